
// The table of a list: folders, filters and sorting.

/** Only so many rows are drawn at a time, which keeps a list of thousands quick. */
const ROWS_AT_A_TIME = 300;

const collator = new Intl.Collator(undefined, { numeric: true });

class Table {
  /** The rows at the top of the tree. Each node has its `row`, and a folder has `children` and a `toggle`. */
  roots = [];
  leaves = [];
  folders = [];
  limit = history.state?.limit ?? ROWS_AT_A_TIME;
  /** The folders that the reader opened or closed, by their ids. */
  toggled = new Set(history.state?.toggled);
  /** The same while a filter is on. Each change of the filter starts with all folders open. */
  toggledInMatches = new Set(history.state?.toggledInMatches);

  constructor(element) {
    this.element = element;
    this.body = element.tBodies[0];
    this.headings = [...element.tHead.rows[0].cells];
    this.writtenColumn = this.headings.findIndex((heading) => heading.hasAttribute("aria-sort"));
    this.readRows();
    this.openDepth = this.deepestLevelThatFits();
    this.setUpFilters();
    this.setUpSorting();
    this.body.addEventListener("click", ({ target }) => this.toggle(target));
    byId("more").addEventListener("click", () => this.showMore());
    this.draw();
    element.classList.add("ready");
  }

  readRows() {
    // The list that takes a row, for each depth.
    const lists = [this.roots];
    for (const [id, row] of [...this.body.rows].entries()) {
      const node = { id, row, depth: Number(row.dataset.depth ?? 0) };
      lists[node.depth].push(node);
      if (row.classList.contains("folder")) {
        node.toggle = row.querySelector("button");
        node.children = lists[node.depth + 1] = [];
        this.folders.push(node);
      } else {
        node.text = row.dataset.text.toLowerCase();
        this.leaves.push(node);
      }
    }
  }

  /** Folders start open down to the last level that can be drawn whole. */
  deepestLevelThatFits() {
    let depth = 0;
    let rows = this.roots.length;
    let level = this.roots;
    while (level.length > 0) {
      // A lone folder is opened whatever it holds.
      const isAlone = level.length === 1;
      level = level.flatMap((node) => node.children ?? []);
      rows += level.length;
      if (rows > ROWS_AT_A_TIME && !isAlone) break;
      depth += 1;
    }
    return depth;
  }

  setUpFilters() {
    const refilter = () => {
      this.toggledInMatches.clear();
      this.limit = ROWS_AT_A_TIME;
      this.draw();
    };
    for (const id of ["incomplete", "changed", "flat", "partly"]) bindCheckbox(id, refilter);

    const filter = byId("filter");
    filter.value = view.get("filter");
    filter.addEventListener("input", () => {
      view.set("filter", filter.value);
      refilter();
    });
    filter.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      const first = this.body.querySelector("a");
      if (event.key === "Enter") first?.click();
      if (event.key === "Escape" && filter.value === "") filter.blur();
      if (event.key === "ArrowDown") {
        event.preventDefault();
        first?.focus();
      }
    });
    keys.set("/", () => {
      filter.focus();
      filter.select();
    });
  }

  setUpSorting() {
    for (const [column, heading] of this.headings.entries()) {
      heading.addEventListener("click", () => {
        const now = this.sorting();
        view.set("sort", String(column));
        view.set("reverse", now.column === column && !now.isReversed ? "1" : "");
        this.draw();
      });
    }
  }

  sorting() {
    const chosen = parseInt(view.get("sort"));
    const column = this.headings[chosen] ? chosen : this.writtenColumn;
    // A table may be written in an order that is not that of any column.
    if (column < 0) return { column, isReversed: false };
    const isReversed = view.get("reverse") !== "";
    const isAscending = (this.headings[column].dataset.first === "ascending") !== isReversed;
    return { column, isReversed, isAscending };
  }

  sorted(nodes) {
    const { column, isReversed, isAscending } = this.sorting();
    if (column === this.writtenColumn && !isReversed) return nodes;
    const sign = isAscending ? 1 : -1;
    const isText = this.headings[column].classList.contains("text");
    const keyed = nodes.map((node) => {
      const cell = node.row.cells[column];
      return { node, key: isText ? cell.textContent : Number(cell.dataset.value) };
    });
    const foldersFirst = (a, b) => Boolean(b.node.children) - Boolean(a.node.children);
    if (isText) keyed.sort((a, b) => foldersFirst(a, b) || sign * collator.compare(a.key, b.key));
    else keyed.sort((a, b) => sign * (a.key - b.key));
    return keyed.map(({ node }) => node);
  }

  isFiltered() {
    return byId("filter").value.trim() !== "" || isChecked("incomplete") || isChecked("changed");
  }

  /** Sets `isWanted` on each row that passes the filters, and on the folders above it. */
  markWanted() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    const needed = ["incomplete", "changed"].filter(isChecked);
    const wantsPartly = isChecked("partly");
    for (const leaf of this.leaves) {
      leaf.isWanted =
        words.every((word) => leaf.text.includes(word)) &&
        needed.every((flag) => leaf.row.hasAttribute(`data-${flag}`)) &&
        (wantsPartly || !leaf.row.hasAttribute("data-partly"));
    }
    for (const folder of this.folders.toReversed()) {
      folder.isWanted = folder.children.some((child) => child.isWanted);
    }
  }

  isOpen(folder) {
    if (this.isFiltered()) return !this.toggledInMatches.has(folder.id);
    const startsOpen = folder.depth < this.openDepth;
    return startsOpen !== this.toggled.has(folder.id);
  }

  /** Adds the rows that a reader can reach without opening a folder. */
  collect(nodes, rows) {
    for (const node of this.sorted(nodes.filter((node) => node.isWanted))) {
      rows.push(node.row);
      if (!node.children) continue;
      const isOpen = this.isOpen(node);
      node.toggle.setAttribute("aria-expanded", isOpen);
      if (isOpen) this.collect(node.children, rows);
    }
    return rows;
  }

  draw() {
    this.markWanted();
    const rows = this.collect(isChecked("flat") ? this.leaves : this.roots, []);
    const drawn = rows.slice(0, this.limit);
    for (const row of drawn) {
      const link = row.querySelector("a[href^='files/']");
      if (link) link.setAttribute("href", withQuery(link.getAttribute("href"), view.query("changed", "test")));
    }

    // A row loses the focus when it is taken out, even if it is put back at once.
    const focused = document.activeElement;
    this.body.replaceChildren(...drawn);
    focused?.focus({ preventScroll: true });

    this.element.classList.toggle("flat", isChecked("flat"));
    this.drawHeadings();
    const left = rows.length - drawn.length;
    byId("nothing").hidden = rows.length > 0;
    byId("more").hidden = left === 0;
    byId("more").textContent = `Show more (${counted(left, "row")} left)`;
    const state = { limit: this.limit, toggled: [...this.toggled], toggledInMatches: [...this.toggledInMatches] };
    rewriteHistory(state, location.href);
  }

  drawHeadings() {
    const { column, isAscending } = this.sorting();
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[column]?.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  }

  toggle(button) {
    const folder = this.folders.find((folder) => folder.toggle === button);
    if (!folder) return;
    const toggled = this.isFiltered() ? this.toggledInMatches : this.toggled;
    if (!toggled.delete(folder.id)) toggled.add(folder.id);
    // What the folder holds must not be cut off just below it.
    this.limit = Math.max(this.limit, folder.row.sectionRowIndex + ROWS_AT_A_TIME);
    this.draw();
  }

  showMore() {
    const firstNew = this.limit;
    this.limit *= 2;
    this.draw();
    this.body.rows[firstNew].querySelector("a, button").focus({ preventScroll: true });
  }
}
