// The small pieces that several views are made of.

/** @import { Card, Child, Context, Memory, Piece } from "./types.js" */
import { h } from "./dom.js";
import { age, moment } from "./format.js";
import { param, replace, to, withParams } from "./route.js";

/** How many more items "Show more" asks for. */
const PAGE_SIZE = 50;

/** The most items that the server lists. */
const MAX_ITEMS = 1000;

/** How long a search waits for the next key. */
const TYPING_MS = 80;

/** @type {Record<string, string>} */
export const WRITERS = {
  person: "a person",
  agent: "an agent",
  capture: "capture",
  import: "an import",
  sync: "another clone",
};

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {{ key?: string, id?: string, isMain?: boolean }} [options] The `id` lets it keep the focus.
 */
export function button(label, click, { key, id, isMain } = {}) {
  const attributes = {
    type: "button",
    class: isMain ? "main" : null,
    "data-key": id,
    "aria-keyshortcuts": key,
  };
  return h("button", { ...attributes, click }, label, key && h("kbd", { "aria-hidden": "true" }, key));
}

/**
 * Text in which backticks mark code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** @param {string} kind */
export function kindMark(kind) {
  return h("span", { class: "kind", "data-kind": kind }, kind);
}

/**
 * @param {string} at
 * @param {Context} context
 */
export function time(at, context) {
  return h("time", { datetime: at, title: moment(at) }, age(at, context.status.now));
}

/**
 * @param {string} id
 * @param {Context} context
 */
export function hostName(id, context) {
  return context.setup.hosts.find((host) => host.id === id)?.title ?? id;
}

/**
 * A quiet line of facts.
 * @param {Child[]} all
 */
export function facts(...all) {
  const given = all.filter(Boolean).map((fact) => h("span", {}, fact));
  return h("span", { class: "facts" }, given);
}

/** @param {Card} card */
export function writer({ memory, is_users_words }) {
  return is_users_words ? "your words" : `by ${memory.author ?? WRITERS[memory.origin]}`;
}

/**
 * What sets a memory apart from one that is simply in use.
 * @param {Memory} memory
 */
export function flags(memory) {
  const all = [
    memory.state !== "active" && memory.state,
    memory.ended && "ended",
    memory.hidden && "hidden",
    memory.stale && "stale",
    memory.conflicts && "conflict",
  ];
  return all.map((flag) => flag && h("span", { class: "flag" }, flag));
}

/**
 * All that a memory says, apart from its title.
 * @param {Card} card
 */
export function wording(card) {
  const { title, body, summary } = card.memory;
  return [
    body && body !== title && h("p", { class: "text" }, prose(body)),
    summary && h("p", { class: "text quiet" }, `An agent's summary: ${summary}`),
    terms(card),
  ];
}

/**
 * What a memory stops and retires, and where and how long it holds.
 * @param {Card} card
 */
export function terms({ memory, guard, hazard, retires }) {
  const list = (/** @type {string} */ label, /** @type {string[]} */ items = []) =>
    items.length > 0 && [label, items.map((item) => [" ", h("code", {}, item)])];
  return [
    guardLines(guard),
    retires.map((old) =>
      h(
        "div",
        { class: "notice" },
        `Accepting retires this ${old.memory.kind}: `,
        prose(old.memory.title),
        guardLines(old.guard),
      ),
    ),
    hazard && h("p", { class: "notice" }, `Take care: its advice ${hazard}.`),
    facts(
      memory.kind === "rule" && `${memory.authority} authority, priority ${memory.priority}`,
      memory.kind === "rule" && list("only for", memory.scopes),
      list("about", memory.paths),
      memory.until && `until ${moment(memory.until)}`,
    ),
  ];
}

/** @param {string[]} phrases What a guard stops. */
export function guardLines(phrases) {
  return phrases.map((phrase) => h("p", { class: "guard" }, "Guard: ", prose(phrase)));
}

/** @param {Piece[]} pieces */
export function difference(pieces) {
  const piece = (/** @type {Piece} */ { change, text }) =>
    change === "same" ? text : h(change === "added" ? "ins" : "del", {}, text);
  return h("p", { class: "text difference" }, pieces.map(piece));
}

/**
 * @param {string} id
 * @param {string} title
 */
export function memoryLink(id, title) {
  return h("a", { href: to("memories", { id }), "data-key": `link ${id}` }, prose(title));
}

/**
 * @param {string} session
 * @param {string} label
 */
export function sessionLink(session, label) {
  return h("a", { href: to("history", { session }) }, label);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return h("section", { class: "part" }, h("h3", {}, title), content);
}

/** @param {Child} text */
export function quiet(text) {
  return h("p", { class: "quiet" }, text);
}

/**
 * A box with one figure that stands out.
 * @param {string} title
 * @param {string} figure
 * @param {Child[]} rest
 */
export function tile(title, figure, ...rest) {
  return h("section", { class: "panel tile" }, h("h2", {}, title), h("p", { class: "figure" }, figure), rest);
}

/**
 * What a view shows when it has nothing to list.
 * @param {string} title
 * @param {string[]} paragraphs
 */
export function empty(title, ...paragraphs) {
  const advice = paragraphs.map((text) => h("p", {}, prose(text)));
  return h("div", { class: "empty" }, h("h2", {}, title), advice);
}

/** @param {string[]} messages */
export function notices(messages) {
  return messages.map((message) => h("p", { class: "notice" }, prose(message)));
}

/**
 * How many items the address asks for.
 * @param {number} [atFirst]
 */
export function limit(atFirst = PAGE_SIZE) {
  return Math.min(Number.parseInt(param("limit"), 10) || atFirst, MAX_ITEMS);
}

/**
 * @param {number} shown How many items were asked for.
 * @param {string} rest What is said of those beyond them.
 */
export function showMore(shown, rest) {
  const more = () => replace(withParams({ limit: String(shown + PAGE_SIZE) }));
  return h("p", { class: "more" }, rest, shown < MAX_ITEMS && button("Show more", more, { id: "more" }));
}

/**
 * A box that keeps the address's `q` at what is typed into it.
 * @param {string} label
 */
export function searchBox(label) {
  let timer = 0;
  const input = () => {
    clearTimeout(timer);
    timer = setTimeout(() => box.isConnected && replace(withParams({ q: box.value, limit: "" })), TYPING_MS);
  };
  const box = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    "aria-keyshortcuts": "/",
    input,
  });
  return box;
}

/**
 * A menu that keeps the address's value `name` at what is chosen in it.
 * @param {string} name
 * @param {string} label
 * @param {[string, string][]} options Each value with its label.
 */
export function menu(name, label, options) {
  const change = () => replace(withParams({ [name]: select.value, limit: "" }));
  const choices = options.map(([value, text]) => h("option", { value }, text));
  const select = h("select", { name, "aria-label": label, change }, choices);
  return select;
}
