
// The page of a file: which lines it is about, moving between them, their tests, and copying.

/** The lines that "Only changes" keeps. */
const CHANGES = ".new, .lost, .varies, .gained, .added";

class SourcePage {
  constructor(source) {
    this.source = source;
    this.lines = [...source.querySelectorAll(".l")];
    this.tests = JSON.parse(source.dataset.tests ?? '{"names": [], "sets": []}');
    this.test = view.get("test");
    this.cursor = new Cursor(source, this.lines, () => this.drawStatus());
    this.folds = new Folds(source, this.lines, (line) => {
      this.cursor.moveTo(line);
      this.cursor.focus();
    });
    if (this.test) this.markLinesOfTest();
    this.setUpControls();
    this.applyView();
    this.arrive();
  }

  setUpControls() {
    for (const id of ["changed", "ran"]) bindCheckbox(id, () => this.changeView());
    for (const [id, direction, letters] of [["next", 1, "nj"], ["previous", -1, "pk"]]) {
      byId(id).addEventListener("click", () => this.step(direction));
      for (const letter of letters) {
        keys.set(letter, () => {
          if (this.step(direction)) this.cursor.focus();
        });
      }
    }
    for (const [key, id] of [["u", "up"], ["[", "before"], ["]", "after"]]) {
      const link = byId(id);
      if (!link) continue;
      link.dataset.any = link.getAttribute("href");
      keys.set(key, () => {
        if (!link.hidden) link.click();
      });
    }
    this.source.addEventListener("click", ({ target }) => {
      if (target.matches(".l > button")) this.toggleTests(target);
    });
    this.source.addEventListener("keydown", ({ key, target }) => {
      const open = target.closest(".l")?.querySelector("button[aria-expanded='true']");
      if (key === "Escape") open?.click();
    });
    addEventListener("hashchange", () => this.goTo(linkedLine()));
    document.addEventListener("copy", (event) => copyCode(event, this.lines));
  }

  /** Goes to the linked line, or else to the first that the chosen test ran. */
  arrive() {
    const line = linkedLine() ?? (this.test ? this.places.from(0, 1) : null);
    const [navigation] = performance.getEntriesByType("navigation");
    if (line && navigation && navigation.type !== "navigate") {
      // After Back or a reload, the browser returns to where the reader was.
      this.folds.reveal(line);
      this.cursor.moveTo(line);
    } else {
      this.goTo(line);
    }
  }

  goTo(line) {
    if (line) this.folds.reveal(line);
    this.cursor.moveTo(line);
    if (!line) return;
    this.cursor.centre();
    this.cursor.focus();
    // The browser goes to the anchor too, and takes the focus off its link.
    requestAnimationFrame(() => {
      if (document.activeElement === document.body) this.cursor.focus();
    });
  }

  /** Goes to the next place in a direction, and returns whether there is one. */
  step(direction) {
    const line = this.places.from(this.cursor.readingPosition(), direction);
    if (!line) return false;
    this.folds.reveal(line);
    this.cursor.moveTo(line);
    this.cursor.centre();
    return true;
  }

  /** Applies a change of the checkboxes, and keeps the current line in view if it was and still can be. */
  changeView() {
    const wasInView = this.cursor.isInView();
    this.applyView();
    if (wasInView && !this.cursor.line.hidden) this.cursor.centre();
  }

  applyView() {
    const onlyChanges = isChecked("changed");
    const onlyRan = isChecked("ran") && this.test !== "";
    const isInScope = (line) => !onlyChanges || line.matches(CHANGES);
    this.folds.keep((line) => isInScope(line) && (!onlyRan || line.matches(".ran")));

    const wanted = this.test ? ".ran" : ".miss, .part";
    const describe = (lines) => {
      if (!this.source.querySelector(".hit, .part, .miss")) return "Not measured";
      const words = this.test ? `It ran ${counted(lines.length, "line")} here` : describeMisses(lines);
      return onlyChanges ? `Changes only · ${words}` : words;
    };
    this.places = new Places(this.lines, (line) => isInScope(line) && line.matches(wanted), describe);
    byId("next").disabled = byId("previous").disabled = this.places.runs.length === 0;
    this.cursor.placeTabStops();
    this.drawStatus();
    this.drawLinks(onlyChanges);
  }

  drawStatus() {
    byId("position").textContent = this.places.status(this.cursor.line);
    if (this.test) byId("all-tests").href = withQuery(location.pathname + location.hash, view.query("changed"));
  }

  /** The links to other pages carry the view along. With only changes, they pass over the files that have none. */
  drawLinks(onlyChanges) {
    byId("up").href = withQuery(byId("up").dataset.any, onlyChanges ? view.query("changed") : "");
    const query = onlyChanges ? view.query("changed", "test", "ran") : view.query("test", "ran");
    for (const link of [byId("before"), byId("after")].filter(Boolean)) {
      const page = onlyChanges ? link.dataset.changed : link.dataset.any;
      link.hidden = !page;
      if (page) link.href = withQuery(page, query);
    }
  }

  markLinesOfTest() {
    const test = this.tests.names.indexOf(this.test);
    const setHasTest = this.tests.sets.map((set) => set.includes(test));
    for (const button of this.source.querySelectorAll("[data-set]")) {
      if (setHasTest[button.dataset.set]) button.parentElement.classList.add("ran");
    }
    this.source.classList.add("of-test");
    byId("test-view").hidden = false;
    byId("test-name").textContent = this.test;
    byId("test-name").search = view.query("test");
  }

  /** Opens or closes the list of the tests that ran a line. Each leads to its own lines in this file. */
  toggleTests(button) {
    const line = button.parentElement;
    const open = line.querySelector(".tests");
    button.setAttribute("aria-expanded", !open);
    if (open) {
      open.remove();
      return;
    }
    const names = this.tests.sets[button.dataset.set].map((index) => this.tests.names[index]);
    const list = create("ul", { className: "tests" });
    for (const test of names.sort()) {
      const link = create("a", { href: `?${new URLSearchParams({ test })}#${line.id}` }, test);
      list.append(create("li", {}, link));
    }
    line.append(list);
  }
}

function linkedLine() {
  return /^#L\d+$/.test(location.hash) ? byId(location.hash.slice(1)) : null;
}

/** Puts only the selected code on the clipboard: no numbers, counts, remarks or tests. */
function copyCode(event, lines) {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  // Firefox splits a selection into several ranges, around what cannot be selected.
  const whole = selection.getRangeAt(0).cloneRange();
  const last = selection.getRangeAt(selection.rangeCount - 1);
  whole.setEnd(last.endContainer, last.endOffset);

  const texts = [];
  for (const line of lines) {
    const code = line.children[2];
    if (line.hidden || !whole.intersectsNode(code)) continue;
    const part = new Range();
    part.selectNodeContents(code);
    if (code.contains(whole.startContainer)) part.setStart(whole.startContainer, whole.startOffset);
    if (code.contains(whole.endContainer)) part.setEnd(whole.endContainer, whole.endOffset);
    texts.push(part.toString());
  }
  if (texts.length === 0) return;
  event.clipboardData.setData("text/plain", texts.join("\n"));
  event.preventDefault();
}
