"use strict";

// What every page has: keys, the theme, and the state that is kept in the address.

const byId = (id) => document.getElementById(id);

/** What each key does on this page. */
const keys = new Map();

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Whether the browser would do something of its own with this click or key. */
function hasModifier(event) {
  // Some keyboards need AltGr for a bracket.
  return (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
}

function setUpKeys() {
  addEventListener("keydown", (event) => {
    const action = keys.get(event.key);
    if (!action || event.target.type === "search" || hasModifier(event)) return;
    event.preventDefault();
    action();
  });
}

/** The choices that make a view. They are in the address, so a link, Back and a reload all give the same view. */
const view = {
  choices: new URLSearchParams(location.search),

  get(name) {
    return this.choices.get(name) ?? "";
  },

  set(name, value) {
    if (value) this.choices.set(name, value);
    else this.choices.delete(name);
    const address = new URL(location.href);
    address.search = this.choices;
    rewriteHistory(history.state, address);
  },

  /** The query for a link that carries only these choices to another page. */
  query(...names) {
    return new URLSearchParams([...this.choices].filter(([name]) => names.includes(name))).toString();
  },
};

/** Gives a relative address another query. */
function withQuery(address, query) {
  const [, page, anchor] = address.match(/^([^?#]*)[^#]*(.*)$/);
  return query ? `${page}?${query}${anchor}` : page + anchor;
}

function rewriteHistory(state, address) {
  try {
    history.replaceState(state, "", address);
  } catch {
    // A browser may refuse this in a frame, or when it comes too often. The page works without it.
  }
}

/** Ties a checkbox, if the page has it, to the choice of the same name. */
function bindCheckbox(id, onChange) {
  const box = byId(id);
  if (!box) return;
  box.checked = view.get(id) !== "";
  box.addEventListener("change", () => {
    view.set(id, box.checked ? "1" : "");
    onChange();
  });
  if (id === "changed") keys.set("c", () => box.click());
}

function isChecked(id) {
  return byId(id)?.checked ?? false;
}

const THEME_KEY = "covsnap-theme";

// Some browsers refuse storage to pages from file://. The theme then lasts for one page.
function loadTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
  } catch {}
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, root.dataset.theme);
  } catch {}
}

function setUpTheme() {
  byId("theme").addEventListener("click", switchTheme);
  keys.set("t", switchTheme);
  // Back can bring a page out of the browser's cache, as it was before the theme was switched.
  addEventListener("pageshow", loadTheme);
  addEventListener("storage", loadTheme);
}
