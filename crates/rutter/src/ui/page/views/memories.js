// The list of memories, with its search and filters.

/** @import { Card, Context, Rows, View } from "../types.js" */
import { h, Region } from "../dom.js";
import { openEditor } from "../editor.js";
import { counted } from "../format.js";
import { listKeys } from "../keys.js";
import {
  button,
  empty,
  facts,
  flags,
  kindMark,
  limit,
  menu,
  notices,
  prose,
  searchBox,
  showMore,
  time,
  WRITERS,
  writer,
} from "../parts.js";
import { param, replace, to, withParams } from "../route.js";
import { drawMemory } from "./memory.js";

const FILTERS = ["q", "kind", "store", "origin", "tag", "all"];

/**
 * @param {string} first What the choice of no filter is called.
 * @param {string[]} values
 * @param {(value: string) => string} label
 * @returns {[string, string][]}
 */
function options(first, values, label = (value) => value) {
  return [["", first], ...values.map((value) => /** @type {[string, string]} */ ([value, label(value)]))];
}

/**
 * @param {Card} card
 * @param {Context} context
 */
function drawRow(card, context) {
  const { id, kind, title, store, updated } = card.memory;
  const link = h(
    "a",
    { class: "row", href: withParams({ id }), "data-key": id, "aria-current": id === param("id") && "true" },
    h("span", { class: "title" }, prose(title)),
    h(
      "span",
      {},
      kindMark(kind),
      " ",
      flags(card.memory),
      facts(store, writer(card), time(updated, context)),
    ),
  );
  return h("li", {}, link);
}

/**
 * @param {Rows} found
 * @param {Context} context
 */
function drawList({ rows, remaining, warnings }, context) {
  if (rows.length === 0 && FILTERS.some(param)) {
    const scope = param("q")
      ? "A search covers only the memories that are in use."
      : "None passes these filters.";
    return [
      notices(warnings),
      empty("No memory matches", scope),
      h("p", { class: "more" }, h("a", { href: to("memories") }, "Show all memories")),
    ];
  }
  if (rows.length === 0) {
    const advice = "Rutter keeps what your agent learns the hard way, and what you ask it to remember.";
    return [
      notices(warnings),
      empty(
        "No memories yet",
        advice,
        "`rutter backfill` learns from past sessions, or you can write one now.",
      ),
    ];
  }
  const count = counted(rows.length + remaining, param("q") ? "result" : "memory");
  const untag = param("tag") && button(`Tagged ${param("tag")} ×`, () => replace(withParams({ tag: "" })));
  const list = h(
    "ul",
    {},
    rows.map((card) => drawRow(card, context)),
  );
  return [notices(warnings), h("p", { class: "total" }, count, untag), list, showMore(remaining)];
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function memoriesView(context) {
  const { api, setup, status } = context;
  const search = searchBox("Search memories");
  const menus = [
    menu("kind", "Kind", options("Any kind", setup.kinds)),
    menu("store", "Store", options("Any store", status.stores)),
    menu(
      "origin",
      "Written by",
      options("By anyone", setup.origins, (origin) => `By ${WRITERS[origin]}`),
    ),
    menu(
      "all",
      "State",
      options("In use", ["true"], () => "Also out of use"),
    ),
  ];
  const create = button("New", () => openEditor(context, "create"), { key: "n" });
  const list = new Region(h("section", { class: "list", "aria-label": "List" }));
  const detail = new Region(h("section", { class: "detail", "aria-label": "Memory", tabindex: "0" }));
  const split = h("div", { class: "split" }, list.element, detail.element);
  const press = (/** @type {string} */ key) => () => {
    /** @type {HTMLElement | null} */
    const action = detail.element.querySelector(`[aria-keyshortcuts="${key}"]`);
    action?.click();
  };

  async function refresh() {
    if (document.activeElement !== search) search.value = param("q");
    for (const select of menus) select.value = param(select.name);
    const id = param("id");
    split.classList.toggle("open", id !== "");
    const filters = Object.fromEntries(FILTERS.map((name) => [name, param(name)]));
    const rows = api.get("memories", { ...filters, limit: limit() });
    const shown = id ? api.get(`memories/${encodeURIComponent(id)}`) : Promise.resolve(null);
    // The links hold the rest of the address, so they are drawn anew when that changes.
    const withAddress = (/** @type {any} */ data) => [data, location.hash];
    await Promise.all([
      list.load(rows.then(withAddress), ([found]) => drawList(found, context)),
      detail.load(shown.then(withAddress), ([memory]) => memory && drawMemory(memory, context)),
    ]);
  }

  return {
    element: h(
      "div",
      { class: "view" },
      h("div", { class: "head" }, h("h1", {}, "Memories"), search, menus, create),
      split,
    ),
    refresh,
    keys: {
      ...listKeys(search, list.element),
      ...Object.fromEntries(["e", "r", "s", "d"].map((key) => [key, press(key)])),
      Escape: () => replace(withParams({ id: "" })),
    },
  };
}
