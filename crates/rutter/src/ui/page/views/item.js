// One thing in the inbox.

/** @import { Context, Item } from "../types.js" */
/** @import { Verb } from "../verbs.js" */
import { h } from "../dom.js";
import { counted } from "../format.js";
import {
  button,
  difference,
  facts,
  kindMark,
  memoryLink,
  prose,
  terms,
  time,
  wording,
  writer,
} from "../parts.js";
import { verbsOf } from "../verbs.js";

const PROPOSALS = {
  new: "",
  promotion: "This memory would become a rule.",
  change: "A change to a rule that binds.",
  retirement: "This rule would be retired.",
  demotion: "This would no longer be a rule.",
  removal: "Someone has forgotten this rule. Accepting removes it here too.",
};

/**
 * A memory whose words change is another item, so that neither the cursor nor a selection carries over to them.
 * @param {Item} item
 */
export function keyOf({ group, card }) {
  return `${group} ${card.memory.id} ${card.seen}`;
}

/**
 * @param {Item} item
 * @param {Context} context
 * @param {object} on
 * @param {() => void} on.select
 * @param {(verb: Verb, edit?: number) => void} on.decide
 */
export function drawItem(item, context, on) {
  const { card, group, proposed } = item;
  const { memory } = card;
  const key = keyOf(item);
  const verbs = verbsOf(item, context);
  const sessions = new Set(memory.evidence.map(({ session }) => session)).size;
  const why = proposed ? PROPOSALS[proposed] : memory.stale_because;

  const rival = (/** @type {import("../types.js").Piece[]} */ pieces, /** @type {number} */ at) => {
    const { author = "someone", at: when = memory.updated } = memory.conflicts?.[at] ?? {};
    const [choose] = verbs;
    const use = choose && button("Use this one", () => on.decide(choose, at + 1), { id: `${key} ${at}` });
    return h(
      "div",
      { class: "rival" },
      facts(`The other edit, by ${author}`, time(when, context)),
      difference(pieces),
      use,
    );
  };
  const action = (/** @type {Verb} */ verb) =>
    button(verb.label, () => on.decide(verb), {
      key: verb.key,
      id: `${key} ${verb.key}`,
      isMain: verb.key === "y",
    });

  return h(
    "li",
    { class: "item", tabindex: "-1", "data-key": key },
    h("input", {
      type: "checkbox",
      "aria-label": `Select ${memory.title}`,
      "data-key": `${key} x`,
      change: on.select,
    }),
    h(
      "div",
      { class: "content" },
      h(
        "h3",
        {},
        kindMark(memory.kind),
        " ",
        group === "suggested" ? prose(memory.title) : memoryLink(memory.id, memory.title),
      ),
      why && h("p", { class: "why" }, prose(why)),
      item.difference ? [difference(item.difference), terms(card)] : wording(card),
      facts(
        proposed !== "removal" && (group === "suggested" && memory.said ? "you said this" : writer(card)),
        memory.store,
        time(memory.updated, context),
        sessions > 1 && counted(sessions, "session"),
      ),
      item.rivals.map(rival),
    ),
    h("div", { class: "actions" }, verbs.map(action)),
  );
}
