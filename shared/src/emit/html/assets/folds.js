
// Folds away the lines that a view is not about. Each fold is a button that opens it.

/** So many lines stay on each side of one that is wanted. */
const CONTEXT_LINES = 3;

class Folds {
  constructor(source, lines, onOpen) {
    this.source = source;
    this.lines = lines;
    this.onOpen = onOpen;
  }

  /** Shows the lines that `isWanted` picks. If it picks none, all are shown, so that no page is ever blank. */
  keep(isWanted) {
    this.isShown = this.lines.map(() => false);
    for (const [index, line] of this.lines.entries()) {
      if (isWanted(line)) this.showAround(index);
    }
    if (!this.isShown.includes(true)) this.isShown.fill(true);
    this.draw();
  }

  /** Brings a line out of its fold. */
  reveal(line) {
    if (!line.hidden) return;
    this.showAround(this.lines.indexOf(line));
    this.draw();
  }

  showAround(index) {
    this.isShown.fill(true, Math.max(index - CONTEXT_LINES, 0), index + CONTEXT_LINES + 1);
  }

  draw() {
    for (const fold of this.source.querySelectorAll(".fold")) fold.remove();
    for (const [index, line] of this.lines.entries()) {
      const isFolded = !this.isShown[index];
      if (line.hidden !== isFolded) line.hidden = isFolded;
      if (isFolded && (index === 0 || this.isShown[index - 1])) line.before(this.foldFrom(index));
    }
    this.source.classList.toggle("folded", this.isShown.includes(false));
  }

  foldFrom(start) {
    const nextShown = this.isShown.indexOf(true, start);
    const end = nextShown < 0 ? this.lines.length : nextShown;
    const button = create("button", { type: "button", className: "fold" }, `Show ${counted(end - start, "line")}`);
    button.addEventListener("click", () => {
      this.isShown.fill(true, start, end);
      this.draw();
      this.onOpen(this.lines[start]);
    });
    return button;
  }
}
