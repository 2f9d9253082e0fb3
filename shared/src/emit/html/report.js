"use strict";

const byId = (id) => document.getElementById(id);
const keys = {};

// Some browsers refuse storage to pages from file://, and the report works without it.
function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`covsnap-${name}`, value);
    return localStorage.getItem(`covsnap-${name}`);
  } catch {
    return value;
  }
}

function setUpTheme() {
  const root = document.documentElement;
  byId("theme").onclick = keys.t = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = remembered("theme", dark ? "light" : "dark");
  };
}

// The choice to see only changes follows the reader from the index to each file.
function setUpChanges(apply) {
  const box = byId("changed");
  if (!box) return;
  box.checked = remembered("changed") === "true";
  box.onchange = () => {
    remembered("changed", box.checked);
    apply();
  };
  keys.c = () => box.click();
}

function setUpIndex(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const top = { children: [] };
  const above = [top];
  const files = [];
  for (const row of body.rows) {
    const depth = Number(row.dataset.depth);
    const node = { row, children: [], path: row.dataset.path, toggle: row.querySelector("button") };
    above[depth].children.push(node);
    above[depth + 1] = node;
    if (node.path !== undefined) files.push(node);
    node.toggle?.addEventListener("click", () => {
      node.toggle.ariaExpanded = node.toggle.ariaExpanded !== "true";
      draw();
    });
  }

  let column = 0;
  let direction = 1;
  const name = (node) => node.path ?? node.toggle.textContent;
  const value = (node) => Number(node.row.cells[column].dataset.value);
  const order = (a, b) =>
    column === 0 ? !a.toggle - !b.toggle || direction * name(a).localeCompare(name(b)) : direction * (value(a) - value(b));

  function draw() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    const wanted = ({ row, path }) =>
      words.every((word) => path.toLowerCase().includes(word)) &&
      (!byId("incomplete").checked || row.cells[1].dataset.value !== "0") &&
      (!byId("changed")?.checked || "changed" in row.dataset);
    const rowsOf = (nodes) =>
      [...nodes].sort(order).flatMap((node) => {
        if (!node.toggle) return wanted(node) ? [node.row] : [];
        const inside = rowsOf(node.children);
        return inside.length ? [node.row].concat(node.toggle.ariaExpanded === "true" ? inside : []) : [];
      });
    const rows = rowsOf(byId("flat").checked ? files : top.children);
    table.classList.toggle("flat", byId("flat").checked);
    body.replaceChildren();
    rows.forEach((row) => body.append(row));
    byId("nothing").hidden = rows.length > 0;
  }

  headings.forEach((heading, index) => {
    heading.onclick = () => {
      // The first click puts the worst on top.
      direction = index === column ? -direction : index === 1 ? -1 : 1;
      column = index;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      draw();
    };
  });
  for (const id of ["filter", "incomplete", "flat"]) byId(id).oninput = draw;
  byId("filter").onkeydown = (event) => event.key === "Enter" && body.querySelector("a")?.click();
  keys["/"] = () => byId("filter").focus();
  setUpChanges(draw);
  draw();
}

function setUpSource(source) {
  const lines = [...source.querySelectorAll(".l")];
  const number = (line) => Number(line.id.slice(1));
  const has = (line, name) => line?.classList.contains(name);
  let misses = [];
  let here = null;

  function show(line) {
    here?.classList.remove("here");
    here = line;
    line?.classList.add("here");
    const at = misses.indexOf(line);
    const total = `${misses.length} ${misses.length === 1 ? "miss" : "misses"}`;
    byId("position").textContent = at < 0 ? total : `${at + 1} of ${total}`;
  }

  // A run of missed lines is one miss, whatever comments lie within it.
  function findMisses() {
    const onlyChanges = byId("changed")?.checked ?? false;
    source.classList.toggle("only-changes", onlyChanges);
    let inRun = false;
    misses = lines.filter((line) => {
      const counts = !onlyChanges || has(line, "new");
      const starts = counts && (has(line, "part") || (has(line, "miss") && !inRun));
      if (line.matches(".hit, .part, .miss")) inRun = counts && has(line, "miss");
      return starts;
    });
    byId("next").disabled = byId("previous").disabled = misses.length === 0;
    show(here);
  }

  function jump(step) {
    const from = here ? number(here) : 0;
    const ahead = step > 0 ? misses : [...misses].reverse();
    const line = ahead.find((miss) => (number(miss) - from) * step > 0) ?? ahead[0];
    if (!line) return;
    history.replaceState(null, "", `#${line.id}`);
    show(line);
    line.scrollIntoView({ block: "center" });
  }

  lines.forEach((line, index) => {
    if (has(line, "new")) lines.slice(Math.max(index - 3, 0), index + 4).forEach((near) => near.classList.add("near"));
  });
  lines.forEach((line, index) => {
    if (index > 0 && has(line, "near") && !has(lines[index - 1], "near")) line.classList.add("resumes");
  });

  const tests = source.dataset.tests && JSON.parse(source.dataset.tests);
  source.onclick = ({ target }) => {
    if (!("set" in target.dataset)) return;
    const line = target.parentElement;
    target.ariaExpanded = target.ariaExpanded !== "true";
    if (target.ariaExpanded === "false") return line.nextElementSibling.remove();
    const list = Object.assign(document.createElement("ul"), { className: "tests" });
    for (const index of tests.sets[target.dataset.set]) {
      list.append(Object.assign(document.createElement("li"), { textContent: tests.names[index] }));
    }
    line.after(list);
  };

  byId("next").onclick = keys.n = keys.j = () => jump(1);
  byId("previous").onclick = keys.p = keys.k = () => jump(-1);
  for (const [key, id] of [["u", "up"], ["[", "before"], ["]", "after"]]) keys[key] = () => byId(id)?.click();
  const followLink = () => show(/^#L\d+$/.test(location.hash) ? byId(location.hash.slice(1)) : null);
  addEventListener("hashchange", followLink);
  setUpChanges(findMisses);
  findMisses();
  followLink();
}

if (remembered("theme")) document.documentElement.dataset.theme = remembered("theme");

addEventListener("DOMContentLoaded", () => {
  setUpTheme();
  if (byId("tree")) setUpIndex(byId("tree"));
  if (byId("source")) setUpSource(byId("source"));
  addEventListener("keydown", (event) => {
    const typing = event.target.type === "search" || event.ctrlKey || event.metaKey || event.altKey;
    if (typing || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
});
