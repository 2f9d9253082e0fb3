
// The current line of a file. It is the one in the address, and the only one that Tab stops at.

const numberOf = (line) => Number(line.id.slice(1));

class Cursor {
  line = null;

  constructor(source, lines, onMove) {
    this.source = source;
    this.lines = lines;
    this.onMove = onMove;
    source.addEventListener("click", (event) => this.click(event));
    source.addEventListener("keydown", (event) => this.arrow(event));
  }

  moveTo(line) {
    this.line?.classList.remove("here");
    this.line = line;
    line?.classList.add("here");
    if (line) rewriteHistory(history.state, `#${line.id}`);
    this.placeTabStops();
    this.onMove();
  }

  placeTabStops() {
    for (const stop of this.stops ?? []) stop.tabIndex = -1;
    const line = this.line && !this.line.hidden ? this.line : this.lines.find((line) => !line.hidden);
    this.stops = line?.querySelectorAll(":scope > a, :scope > button");
    for (const stop of this.stops ?? []) stop.tabIndex = 0;
  }

  focus() {
    this.line.firstElementChild.focus({ preventScroll: true });
  }

  /** Scrolls the current line to the middle, where no bar can cover it. */
  centre() {
    const line = this.line;
    line.scrollIntoView({ block: "center" });
    // The lines nearby are laid out only now. Those that wrap can push this one away.
    const correct = () => {
      if (line === this.line && !this.isInView()) line.scrollIntoView({ block: "center" });
    };
    requestAnimationFrame(() => requestAnimationFrame(correct));
  }

  /** The top and the bottom of the part of the window that the bars leave free. */
  freeArea() {
    const steps = byId("steps");
    const isAtBottom = getComputedStyle(steps).position === "fixed";
    return {
      top: Math.max(byId("top").getBoundingClientRect().bottom, 0),
      bottom: isAtBottom ? steps.getBoundingClientRect().top : innerHeight,
    };
  }

  isInView() {
    if (!this.line || this.line.hidden) return false;
    const { top, bottom } = this.freeArea();
    const box = this.line.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  }

  /** Where the reader is: on the current line, or just above the first in view if they have scrolled away. */
  readingPosition() {
    if (this.isInView()) return numberOf(this.line);
    const { top } = this.freeArea();
    const reachesView = (element) => element.getBoundingClientRect().bottom > top + 1;
    for (const block of this.source.children) {
      if (!reachesView(block)) continue;
      const first = [...block.querySelectorAll(".l:not([hidden])")].find(reachesView);
      if (first) return numberOf(first) - 0.5;
    }
    return Infinity;
  }

  /** A click on a number or on a line's tests makes that line the current one, and scrolls nothing. */
  click(event) {
    if (!event.target.matches(".l > a, .l > button") || hasModifier(event) || event.shiftKey) return;
    event.preventDefault();
    this.moveTo(event.target.parentElement);
    event.target.focus({ preventScroll: true });
  }

  /** The arrows move the current line while it has the focus and is in view. Otherwise they scroll, as ever. */
  arrow(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || hasModifier(event) || event.shiftKey || !event.target.matches(".l > a, .l > button")) return;
    if (this.line && !this.isInView()) return;
    let index = this.lines.indexOf(event.target.parentElement) + step;
    while (this.lines[index]?.hidden) index += step;
    if (!this.lines[index]) return;
    event.preventDefault();
    this.moveTo(this.lines[index]);
    this.focus();
    this.line.scrollIntoView({ block: "nearest" });
  }
}
