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
export const HIDE = { key: "d", label: "Hide", action: "hide", done: "Hid, for you alone:" };
/** @type {Verb} */
export const SHARE = { key: "s", label: "Share", action: "share", done: "Shared, with the next sync:" };

/**
 * @param {Context} context
 * @returns {Verb}
 */
export function ruleVerb({ setup }) {
  const [label, done] = setup.is_agent
    ? ["Propose a rule", "Proposed as a rule:"]
    : ["Make a rule", "Made a rule of"];
  return { key: "r", label, action: "make_rule", done };
}

/** @param {Card} card */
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
  const dismiss = card.memory.store === "team" ? HIDE : { key: "d", label: "Dismiss", done: "Dismissed" };
  return [
    KEEP,
    { ...KEEP, key: "e", label: "Reword" },
    ...(canBecomeRule(card) ? [ruleVerb(context)] : []),
    ...(canBeShared(card, context) ? [SHARE] : []),
    { ...dismiss, action: "dismiss" },
  ];
}
