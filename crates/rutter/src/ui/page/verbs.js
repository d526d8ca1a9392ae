// What can be decided about each thing in the inbox.

/** @import { Card, Context, Item } from "./types.js" */

/**
 * @typedef {object} Verb
 * @property {string} key
 * @property {string} label
 * @property {string} action The server's name for it.
 * @property {string} done What is said afterwards, before the title.
 */

/** @type {Verb} */
const KEEP = { key: "y", label: "Keep", action: "keep", done: "Kept" };
/** @type {Verb} */
export const MAKE_RULE = { key: "r", label: "Make a rule", action: "make_rule", done: "Made a rule of" };
/** @type {Verb} */
export const SHARE = { key: "s", label: "Share", action: "share", done: "Shared, with the next sync:" };

/**
 * @param {Card} card
 * @returns {boolean}
 */
export function canBecomeRule({ memory }) {
  return memory.kind !== "rule" && memory.store !== "machine";
}

/**
 * @param {Card} card
 * @param {Context} context
 */
export function canBeShared({ memory }, { status }) {
  const isPrivate = memory.store === "local" || memory.store === "user";
  return isPrivate && memory.state === "active" && status.stores.includes("team");
}

/**
 * The verb with the key `e` takes a draft from the editor.
 * @param {Item} item
 * @param {Context} context
 * @returns {Verb[]}
 */
export function verbsOf({ group, proposed, card }, context) {
  // The server would refuse an agent nearly all of the rest.
  if (context.setup.is_agent && group !== "suggested") return [];
  if (group === "conflict") return [{ ...KEEP, label: "Keep the one in use", action: "choose" }];
  if (group === "proposed") {
    const accept = { key: "y", label: "Accept", action: "accept", done: "Accepted" };
    const decline = { key: "d", label: "Decline", action: "decline", done: "Declined" };
    const hasNewWords = proposed !== "removal" && proposed !== "retirement";
    return hasNewWords ? [accept, { ...accept, key: "e", label: "Reword" }, decline] : [accept, decline];
  }
  const [label, done] =
    card.memory.store === "team" ? ["Hide", "Hid, for you alone:"] : ["Dismiss", "Dismissed"];
  return [
    KEEP,
    { ...KEEP, key: "e", label: "Reword" },
    ...(canBecomeRule(card) ? [MAKE_RULE] : []),
    ...(canBeShared(card, context) ? [SHARE] : []),
    { key: "d", label, action: "dismiss", done },
  ];
}
