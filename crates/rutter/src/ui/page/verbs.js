// What can be decided about each thing in the inbox.

/** @import { Card, Context, Item, Memory } from "./types.js" */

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

/** @param {Memory} memory */
function isInUse({ state, hidden, ended }) {
  return state === "active" && !hidden && !ended;
}

/** @param {Card} card */
export function canBecomeRule({ memory }) {
  return isInUse(memory) && memory.kind !== "rule" && memory.store !== "machine";
}

/**
 * @param {Card} card
 * @param {Context} context
 */
export function canBeShared({ memory }, { status }) {
  const isPrivate = memory.store === "local" || memory.store === "user";
  return isPrivate && isInUse(memory) && status.stores.includes("team");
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
  if (proposed === "removal" || proposed === "retirement") {
    return [
      { key: "y", label: "End the rule", action: "accept", done: "Ended the rule" },
      { key: "d", label: "Leave it in force", action: "decline", done: "Left in force:" },
    ];
  }
  if (proposed) {
    const what = {
      new: "",
      promotion: " as a rule:",
      change: " the change to",
      demotion: " as no longer a rule:",
    }[proposed];
    const accept = { key: "y", label: "Accept", action: "accept", done: `Accepted${what}` };
    const decline = { key: "d", label: "Decline", action: "decline", done: `Declined${what}` };
    return [accept, { ...accept, key: "e", label: "Reword" }, decline];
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
