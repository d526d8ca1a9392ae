// Where the last session on a branch left its work.

/** @import { Context, Handoff } from "../types.js" */
import { h } from "../dom.js";
import { facts, hostName, prose, section, sessionLink, time } from "../parts.js";

/** @type {Record<string, string>} */
const RUN_STATES = {
  passed: "passed",
  no_failure_shown: "no failure shown",
  failed: "failed",
  unknown: "result unknown",
};

/**
 * @param {string} title
 * @param {string[]} paragraphs
 */
function texts(title, paragraphs) {
  const given = paragraphs.filter(Boolean);
  return (
    given.length > 0 &&
    section(
      title,
      given.map((text) => h("p", { class: "text" }, prose(text))),
    )
  );
}

/**
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => import("../types.js").Child} draw
 */
function list(title, items, draw) {
  return (
    items.length > 0 &&
    section(
      title,
      h(
        "ul",
        { class: "plain" },
        items.map((item) => h("li", {}, draw(item))),
      ),
    )
  );
}

/**
 * @param {Handoff} handoff
 * @param {Context} context
 */
export function drawHandoff(handoff, context) {
  const { since } = handoff;
  const code = (/** @type {string} */ text) => h("code", {}, text);
  return [
    h("h2", {}, "Hand-off of ", code(handoff.branch ?? "no branch")),
    facts(
      hostName(handoff.host, context),
      time(handoff.at, context),
      handoff.is_mid_turn && "in mid-turn",
      sessionLink(handoff.session, "its session"),
    ),
    texts("Task", [handoff.task, ...handoff.later_prompts]),
    texts("Plan", [handoff.plan]),
    list("To do", handoff.todos, ({ text, state }) => [h("span", { class: "flag" }, state), text]),
    texts("The agent's last words", [handoff.closing_words, handoff.later_words]),
    list("Commands", handoff.runs, ({ command, state, error, is_outdated }) => [
      code(command),
      " ",
      facts(RUN_STATES[state], error, is_outdated && "before later edits"),
    ]),
    list("Files changed", handoff.files, code),
    since.is_rewritten && h("p", { class: "notice" }, "The branch has been rewritten since."),
    list("Commits since", since.commits, (commit) => commit),
    list("Files changed since", since.files, code),
  ];
}
