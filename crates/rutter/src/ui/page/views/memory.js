// One memory in full: what it says, where it came from, its versions and each time that it was used.

/** @import { Card, Context, Detail } from "../types.js" */
/** @import { Verb } from "../verbs.js" */
import { h } from "../dom.js";
import { openEditor } from "../editor.js";
import { counted, moment } from "../format.js";
import {
  button,
  difference,
  facts,
  flags,
  guardLines,
  hostName,
  kindMark,
  memoryLink,
  prose,
  quiet,
  section,
  sessionLink,
  time,
  WRITERS,
  wording,
  writer,
} from "../parts.js";
import { to } from "../route.js";
import * as toast from "../toast.js";
import { canBecomeRule, canBeShared, HIDE, ruleVerb, SHARE } from "../verbs.js";

/** How many of a memory's uses are shown before the rest are asked for. */
const LATEST_USES = 5;

/** @typedef {(card: Card, verb: Pick<Verb, "action" | "done">, version?: number) => void} Decide */

/** @type {Verb} */
const FORGET = { key: "d", label: "Forget", action: "forget", done: "Forgot" };
/** @type {Verb} It has no key, because it is not for a slip of the finger. */
const FORGET_FOR_ALL = {
  key: "",
  label: "Forget for everyone",
  action: "forget",
  done: "Forgot, for everyone:",
};

/**
 * @param {Detail} detail
 * @param {Context} context
 * @param {Decide} decide
 */
function drawActions({ card, has_proposal, is_the_teams }, context, decide) {
  const { id, hidden, store } = card.memory;
  // An edit would turn the proposal down unread.
  if (has_proposal)
    return h(
      "p",
      { class: "notice" },
      h("a", { href: to("inbox") }, "A proposal about it waits in the inbox."),
      " Decide on that first.",
    );

  const unhide = () => context.api.post(`memories/${id}/restore`, {}).then(context.refresh, toast.fail);
  const add = (/** @type {Verb} */ verb) =>
    button(verb.label, () => decide(card, verb), { key: verb.key, id: verb.label });
  return h(
    "div",
    { class: "actions" },
    button("Edit", () => openEditor(context, "edit", card), { key: "e", id: "edit", isMain: true }),
    canBecomeRule(card) && add(ruleVerb(context)),
    canBeShared(card, context) && add(SHARE),
    hidden && button("Stop hiding", unhide, { id: "unhide" }),
    is_the_teams && !hidden && add(HIDE),
    add(is_the_teams || store === "daemon" ? FORGET_FOR_ALL : FORGET),
  );
}

/**
 * @param {Detail} detail
 * @param {Context} context
 */
function drawEvidence({ card, turn }, context) {
  const sessions = [...new Set(card.memory.evidence.map(({ session }) => session))];
  if (sessions.length === 0) return null;
  const links = sessions.map((session) => [" ", sessionLink(session, session.slice(0, 8))]);
  return section(
    "Evidence",
    h("p", {}, `Seen in ${counted(sessions.length, "session")}:`, links),
    turn &&
      h(
        "blockquote",
        {},
        h("p", { class: "text" }, turn.text),
        facts(hostName(turn.host, context), turn.branch, moment(turn.at)),
      ),
  );
}

/** @param {Detail} detail */
function drawUses({ card, injections, stops }) {
  const uses = [
    ...injections.map(({ at, session, cue, score }) => ({ at, session, what: cue, score })),
    ...stops.map(({ at, session, offence }) => ({ at, session, what: `Stopped ${offence}`, score: null })),
  ].toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at));
  const row = (/** @type {(typeof uses)[number]} */ { at, session, what, score }) =>
    h(
      "tr",
      {},
      h("td", {}, sessionLink(session, moment(at))),
      h("td", { class: "wide" }, prose(what)),
      h("td", {}, score?.toFixed(2)),
    );
  const headings = ["When", "For", "Score"].map((label) => h("th", { scope: "col" }, label));
  const never =
    card.memory.kind === "rule"
      ? [
          "Rules come with each start, which is not logged. ",
          h("a", { href: to("agent") }, "See what the agent gets."),
        ]
      : "No agent has been given it, as far back as the log goes.";
  const title = uses.length > 0 ? `Used ${counted(uses.length, "time")}` : "Use";
  const table = (/** @type {typeof uses} */ some) => h("table", {}, h("tr", {}, headings), some.map(row));
  const earlier = uses.slice(LATEST_USES);
  const key = `${card.memory.id} uses`;
  const summary = h("summary", { "data-key": `${key} summary` }, `${earlier.length} earlier`);
  return section(
    title,
    uses.length > 0 ? table(uses.slice(0, LATEST_USES)) : quiet(never),
    earlier.length > 0 && h("details", { "data-key": key }, summary, table(earlier)),
  );
}

/**
 * @param {Detail} detail
 * @param {Context} context
 * @param {Decide} [decide]
 */
function drawVersions({ card, versions }, context, decide) {
  const version = (/** @type {Detail["versions"][number]} */ it) => {
    const key = `${card.memory.id} version ${it.number}`;
    const revert = () =>
      decide?.(card, { action: "revert", done: `Went back to version ${it.number} of` }, it.number);
    const about = facts(
      it.is_current && "current",
      `by ${it.author ?? WRITERS[it.origin]}`,
      time(it.at, context),
    );
    return h(
      "details",
      { "data-key": key },
      h("summary", { "data-key": `${key} summary` }, `Version ${it.number} `, about),
      difference(it.difference),
      guardLines(it.guard),
      decide && !it.is_current && button("Use this version", revert, { id: `${key} revert` }),
    );
  };
  return section("Versions", versions.map(version));
}

/**
 * @param {Detail} detail
 * @param {Context} context
 * @param {Decide} [decide] There is none while an earlier decision about it is held.
 */
export function drawMemory(detail, context, decide) {
  const { card } = detail;
  const { id, kind, title, store, tags, created, stale_because, replaced_by = [] } = card.memory;
  const tagLinks = tags.map((tag) => h("a", { class: "tag", href: to("memories", { tag }) }, tag));
  return [
    h("h2", {}, prose(title)),
    h(
      "p",
      {},
      kindMark(kind),
      " ",
      flags(card.memory),
      facts(h("code", {}, id.slice(0, 8)), store, writer(card), ["written ", time(created, context)]),
    ),
    stale_because && h("p", { class: "notice" }, prose(`Stale: ${stale_because}`)),
    replaced_by.map((successor) => h("p", {}, "Replaced by ", memoryLink(successor.id, successor.title))),
    wording(card),
    tags.length > 0 && h("p", {}, tagLinks),
    decide
      ? drawActions(detail, context, decide)
      : h("p", { class: "notice" }, "Your decision is stored in a moment, unless you undo it."),
    drawEvidence(detail, context),
    drawUses(detail),
    drawVersions(detail, context, decide),
  ];
}
