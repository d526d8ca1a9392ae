// Everything that waits for a decision.

/** @import { Context, Group, Inbox, Item, View } from "../types.js" */
/** @import { Verb } from "../verbs.js" */
import { byKey, h, Region } from "../dom.js";
import { openEditor } from "../editor.js";
import { counted, number } from "../format.js";
import { button, empty, limit, notices, quiet, showMore } from "../parts.js";
import * as toast from "../toast.js";
import { verbsOf } from "../verbs.js";
import { drawItem, keyOf } from "./item.js";

/** @type {[Group, string, string][]} */
const GROUPS = [
  ["proposed", "Rules and guards", "Nothing here binds an agent until you accept it."],
  ["conflict", "Conflicts", "Two edits were made at once. The other stays among the versions."],
  ["pulled", "From others", "In use, but ranked after your own until you keep them."],
  [
    "suggested",
    "Suggestions",
    "Plausible but not proven. No agent gets them, and they expire if you leave them.",
  ],
  ["stale", "Stale", "Their files have changed, so they are left out of the brief."],
  ["new", "Newly learned", "Already in use. Keeping one only takes it off this list."],
];

/** How many of each group are shown at first, so that a long group does not bury the next. */
const GROUP_SIZE = 10;

const BULK_LABELS = { y: "Keep or accept", r: "Make rules", s: "Share", d: "Dismiss" };

class InboxView {
  /** @type {Inbox | undefined} */
  #inbox;
  /** @type {Set<string>} */
  #selected = new Set();
  /** @type {Set<string>} The items whose decision is held or on its way. */
  #decided = new Set();
  /** @type {string | undefined} The item that keys act on. It never moves to another by itself. */
  #cursor;
  /** Where in the list the cursor last was. */
  #place = 0;
  #list = new Region(h("div", { class: "feed", focusin: (event) => this.#followFocus(event) }));
  #bulk = new Region(h("div", { class: "actions bulk" }));

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    const head = h("div", { class: "head" }, h("h1", {}, "Inbox"), this.#bulk.element);
    this.element = h("div", { class: "view" }, head, h("div", { class: "scroll" }, this.#list.element));
    const verbKeys = ["y", "e", "r", "s", "d"].map((key) => [key, () => this.#press(key)]);
    this.keys = {
      ...Object.fromEntries(verbKeys),
      j: () => this.#move(1),
      k: () => this.#move(-1),
      x: () => this.#toggle([this.#cursor ?? ""]),
      a: () => this.#toggleGroup(this.#current?.group),
      Escape: () => this.#toggle([...this.#selected]),
    };
  }

  get #items() {
    return this.#inbox?.items.filter((item) => !this.#decided.has(keyOf(item))) ?? [];
  }

  get #current() {
    return this.#items.find((item) => keyOf(item) === this.#cursor);
  }

  async refresh() {
    const loading = this.context.api.get("inbox", { limit: limit(GROUP_SIZE) });
    await this.#list.load(
      loading.then((inbox) => [inbox, [...this.#decided]]),
      ([inbox]) => this.#drawAll(inbox),
    );
    this.#mark();
  }

  #redraw() {
    const inbox = this.#inbox;
    if (inbox) this.#list.show([inbox, [...this.#decided]], () => this.#drawAll(inbox));
    this.#mark();
  }

  /** @param {Inbox} inbox */
  #drawAll(inbox) {
    this.#inbox = inbox;
    const groups = GROUPS.map((group) => this.#drawGroup(inbox, ...group));
    const nothing = empty(
      "Nothing waits for you",
      "Suggestions, rules that an agent proposes, your team's changes and stale memories arrive here as you work.",
      "`rutter backfill` learns from past sessions, and `rutter sync` fetches your team's memories.",
    );
    return [notices(inbox.warnings), groups.some(Boolean) ? groups : nothing];
  }

  /**
   * @param {Inbox} inbox
   * @param {Group} group
   * @param {string} title
   * @param {string} explanation
   */
  #drawGroup(inbox, group, title, explanation) {
    const items = this.#items.filter((item) => item.group === group);
    const unlisted = inbox.counts[group] - inbox.items.filter((item) => item.group === group).length;
    if (items.length + unlisted === 0) return null;
    const draw = (/** @type {Item} */ item) =>
      drawItem(item, this.context, {
        select: () => this.#toggle([keyOf(item)]),
        decide: (verb, edit) => this.#decide([[item, verb]], edit),
      });
    const heading = h("h2", {}, title, " ", h("span", { class: "count" }, number(items.length + unlisted)));
    const all =
      items.length > 1 &&
      button(`Select these ${items.length}`, () => this.#toggleGroup(group), { id: group });
    const head = h("div", { class: "group" }, heading, quiet(explanation), all);
    return h(
      "section",
      {},
      head,
      h("ul", { class: "panel" }, items.map(draw)),
      unlisted > 0 && showMore(limit(GROUP_SIZE), `${number(unlisted)} more`),
    );
  }

  /** Marks the cursor and the selection in place. Drawing anew would swallow the click that moved them. */
  #mark() {
    const keys = this.#items.map(keyOf);
    this.#cursor ??= keys[0] ?? "";
    if (keys.includes(this.#cursor)) this.#place = keys.indexOf(this.#cursor);
    this.#selected = new Set(keys.filter((key) => this.#selected.has(key)));
    for (const key of keys) {
      const element = byKey(this.#list.element, key);
      element?.classList.toggle("current", key === this.#cursor);
      const box = element?.querySelector("input");
      if (box) box.checked = this.#selected.has(key);
    }
    const offered = Object.entries(BULK_LABELS).filter(([key]) => this.#selectedWith(key).length > 0);
    this.#bulk.show([this.#selected.size, offered], () => [
      this.#selected.size > 0 && h("span", {}, `${this.#selected.size} selected`),
      offered.map(([key, label]) => button(label, () => this.#press(key), { key, id: key })),
    ]);
  }

  /** @param {Event} event */
  #followFocus({ target }) {
    const item = target instanceof Element && target.closest(".item");
    if (!item) return;
    this.#cursor = item.getAttribute("data-key") ?? "";
    this.#mark();
  }

  /** @param {string | undefined} key */
  #focus(key) {
    const element = key ? byKey(this.#list.element, key) : null;
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} step */
  #move(step) {
    const keys = this.#items.map(keyOf);
    const nearest = keys[Math.min(this.#place, keys.length - 1)];
    this.#focus(this.#current ? keys[this.#place + step] : nearest);
  }

  /** @param {string[]} keys */
  #toggle(keys) {
    const areSelected = keys.every((key) => this.#selected.has(key));
    for (const key of keys) this.#selected[areSelected ? "delete" : "add"](key);
    this.#mark();
  }

  /** @param {Group | undefined} group */
  #toggleGroup(group) {
    this.#toggle(this.#items.filter((item) => item.group === group).map(keyOf));
  }

  /**
   * Those of `items` that have a verb with `key`, each with that verb.
   * @param {Item[]} items
   * @param {string} key
   * @returns {[Item, Verb][]}
   */
  #withVerb(items, key) {
    return items.flatMap((item) => {
      const verb = verbsOf(item, this.context).find((it) => it.key === key);
      return verb ? [[item, verb]] : [];
    });
  }

  /** @param {string} key */
  #selectedWith(key) {
    return this.#withVerb(
      this.#items.filter((item) => this.#selected.has(keyOf(item))),
      key,
    );
  }

  /** @param {string} key */
  #press(key) {
    const isBulk = this.#selected.size > 0 && key in BULK_LABELS;
    this.#decide(
      isBulk ? this.#selectedWith(key) : this.#withVerb(this.#current ? [this.#current] : [], key),
    );
  }

  /**
   * @param {[Item, Verb][]} choices
   * @param {number} [edit] Which side of a conflict is chosen.
   */
  #decide(choices, edit = 0) {
    const [first] = choices;
    if (!first) return;
    const [{ card }, verb] = first;
    const keys = choices.map(([item]) => keyOf(item));
    const later = this.#items.map(keyOf).slice(this.#place);
    const next = later.find((key) => !keys.includes(key));
    if (verb.key === "e") return openEditor(this.context, verb.action, card, () => this.#focus(next));

    const decisions = choices.map(([it, { action }]) => ({
      id: it.card.memory.id,
      seen: it.card.seen,
      action,
      edit,
    }));
    const release = () => {
      for (const key of keys) this.#decided.delete(key);
      this.#redraw();
    };
    const send = () =>
      this.context.api.decide(decisions).finally(() => this.context.refresh().finally(release));
    const cancel = () => {
      release();
      this.#focus(keys[0]);
    };
    const what = choices.length > 1 ? counted(choices.length, "memory") : `“${card.memory.title}”`;
    toast.hold(`${verb.done} ${what}`, send, cancel);
    for (const key of keys) this.#decided.add(key);
    this.#redraw();
    this.#focus(next);
  }
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function inboxView(context) {
  return new InboxView(context);
}
