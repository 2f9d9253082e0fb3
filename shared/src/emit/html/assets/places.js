
// The places that "Next" steps through. A place is a run of lines.

/** A run goes on over at most so many lines that have no count, such as comments. */
const LONGEST_BREAK = 10;

class Places {
  /** `isWanted` picks among the lines that have a count, and `describe` puts those that it picked into words. */
  constructor(lines, isWanted, describe) {
    this.runs = [];
    const picked = [];
    let run = null;
    for (const line of lines.filter((line) => line.matches(".hit, .part, .miss"))) {
      if (!isWanted(line)) {
        run = null;
        continue;
      }
      if (!run || numberOf(line) - numberOf(run.last) - 1 > LONGEST_BREAK) {
        run = { first: line };
        this.runs.push(run);
      }
      run.last = line;
      picked.push(line);
    }
    this.description = describe(picked);
  }

  /** The first line of the next place in a direction, which is 1 or -1. It goes round at the ends. */
  from(position, direction) {
    const ahead = direction > 0 ? this.runs : this.runs.toReversed();
    const run = ahead.find(({ first }) => (numberOf(first) - position) * direction > 0) ?? ahead[0];
    return run?.first;
  }

  /** Says how many lines and places there are, and which place has this line. */
  status(line) {
    if (this.runs.length === 0) return this.description;
    const number = line ? numberOf(line) : 0;
    const index = this.runs.findIndex(({ first, last }) => numberOf(first) <= number && number <= numberOf(last));
    if (index < 0) return `${this.description}, in ${counted(this.runs.length, "place")}`;
    return `${this.description}: place ${index + 1} of ${this.runs.length}`;
  }
}

function describeMisses(lines) {
  const missed = lines.filter((line) => line.matches(".miss")).length;
  const partly = lines.length - missed;
  if (lines.length === 0) return "No line missed";
  if (partly === 0) return `${counted(missed, "line")} missed`;
  if (missed === 0) return `${counted(partly, "line")} partly run`;
  return `${counted(missed, "line")} missed and ${partly} partly run`;
}
