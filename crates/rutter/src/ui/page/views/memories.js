// The list of memories, with its search and filters.

/** @import { Card, Context, Rows, View } from "../types.js" */
/** @import { Decide } from "./memory.js" */
import { h } from "../dom.js";
import { openEditor } from "../editor.js";
import { counted, number } from "../format.js";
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
import { Split } from "../split.js";
import * as toast from "../toast.js";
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
 * @param {boolean} isHeld
 */
function drawRow(card, context, isHeld) {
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
      isHeld && h("span", { class: "flag" }, "about to change"),
      facts(store, writer(card), time(updated, context)),
    ),
  );
  return h("li", {}, link);
}

/**
 * @param {Rows & { held: string[] }} found
 * @param {Context} context
 */
function drawList({ rows, remaining, warnings, held }, context) {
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
  const results = (remaining > 0 ? "More than " : "") + counted(rows.length, "result");
  const count = param("q").trim() ? results : counted(rows.length + remaining, "memory");
  const untag = param("tag") && button(`Tagged ${param("tag")} ×`, () => replace(withParams({ tag: "" })));
  const list = h(
    "ul",
    {},
    rows.map((card) => drawRow(card, context, held.includes(card.memory.id))),
  );
  return [
    notices(warnings),
    h("p", { class: "total" }, count, untag),
    list,
    remaining > 0 && showMore(limit(), `${number(rows.length)} are shown`),
  ];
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
  const split = new Split("Memory", search, () => withParams({ id: "" }));
  /** @type {Set<string>} The memories with a decision that is held or on its way. */
  const held = new Set();

  /** @type {Decide} */
  function decide({ memory: { id, title }, seen }, { action, done }, version = 0) {
    const release = () => {
      held.delete(id);
      return context.refresh();
    };
    const send = () => api.decide([{ id, seen, action, version }]).finally(release);
    if (held.has(id)) return;
    held.add(id);
    toast.hold(`${done} “${title}”`, send, release);
    if (action === "forget" || action === "hide") replace(withParams({ id: "" }));
    else refresh();
  }

  function refresh() {
    for (const select of menus) select.value = param(select.name);
    const id = param("id");
    const filters = Object.fromEntries(FILTERS.map((name) => [name, param(name)]));
    const withHeld = (/** @type {any} */ data) => ({ ...data, held: [...held] });
    return split.load(
      [api.get("memories", { ...filters, limit: limit() }).then(withHeld), (rows) => drawList(rows, context)],
      [
        id ? api.get(`memories/${encodeURIComponent(id)}`).then(withHeld) : null,
        (detail) => drawMemory(detail, context, held.has(detail.card.memory.id) ? undefined : decide),
      ],
    );
  }

  const press = (/** @type {string} */ key) => () => {
    /** @type {HTMLElement | null} */
    const action = split.detail.element.querySelector(`[aria-keyshortcuts="${key}"]`);
    if (split.isSettled) action?.click();
  };
  const head = h("div", { class: "head" }, h("h1", {}, "Memories"), search, menus, create);
  return {
    element: h("div", { class: "view" }, head, split.element),
    refresh,
    keys: { ...split.keys, ...Object.fromEntries(["e", "r", "s", "d"].map((key) => [key, press(key)])) },
  };
}
