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
import { replace, to, withParams } from "../route.js";
import * as toast from "../toast.js";
import { canBecomeRule, canBeShared, MAKE_RULE, SHARE } from "../verbs.js";

/** How many of a memory's uses are shown before the rest are asked for. */
const LATEST_USES = 5;

/**
 * Holds a decision that the server could not take back.
 * @param {Card} card
 * @param {Context} context
 * @param {string} done
 * @param {{ action: string, version?: number }} decision
 */
function hold({ memory, seen }, { api, refresh }, done, decision) {
  toast.hold(`${done} “${memory.title}”`, () =>
    api.decide([{ id: memory.id, seen, ...decision }]).finally(refresh),
  );
}

/**
 * @param {Detail} detail
 * @param {Context} context
 */
function drawActions({ card, is_the_teams }, context) {
  const { api, refresh } = context;
  const { id, title, hidden, state, store } = card.memory;
  if (state === "pending") return h("p", {}, h("a", { href: to("inbox") }, "It waits for you in the inbox."));

  const restore = async () => {
    /** @type {Card} A memory that was forgotten comes back under a new id. */
    const restored = await api.post(`memories/${id}/restore`, {});
    replace(to("memories", { id: restored.memory.id }, api.project));
    await refresh();
  };
  const end = (/** @type {string} */ action, /** @type {string} */ done) => async () => {
    await api.decide([{ id, seen: card.seen, action }]);
    toast.done(`${done} “${title}”`, restore);
    replace(withParams({ id: "" }));
  };
  const add = (/** @type {string} */ label, /** @type {() => Promise<void>} */ act, key = "") =>
    button(label, () => act().catch(toast.fail), { key, id: label });
  const addHeld = (/** @type {Verb} */ { label, key, action, done }) =>
    button(label, () => hold(card, context, done, { action }), { key, id: label });
  const forget = { key: "", label: "Forget for everyone", action: "forget", done: "Forgot, for everyone:" };
  return h(
    "div",
    { class: "actions" },
    button("Edit", () => openEditor(context, "edit", card), { key: "e", id: "edit", isMain: true }),
    canBecomeRule(card) && addHeld(MAKE_RULE),
    canBeShared(card, context) && addHeld(SHARE),
    hidden && add("Stop hiding", restore),
    is_the_teams && !hidden && add("Hide from me", end("hide", "Hid, for you alone:"), "d"),
    is_the_teams || store === "daemon" ? addHeld(forget) : add("Forget", end("forget", "Forgot"), "d"),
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
 */
function drawVersions({ card, versions }, context) {
  const version = (/** @type {Detail["versions"][number]} */ it, /** @type {number} */ at) => {
    const key = `${card.memory.id} version ${it.number}`;
    const revert = () =>
      hold(card, context, `Went back to version ${it.number} of`, { action: "revert", version: it.number });
    const about = facts(`by ${it.author ?? WRITERS[it.origin]}`, time(it.at, context));
    return h(
      "details",
      { "data-key": key },
      h("summary", { "data-key": `${key} summary` }, `Version ${it.number} `, about),
      difference(it.difference),
      at > 0 && button("Go back to this version", revert, { id: `${key} revert` }),
    );
  };
  return section("Versions", versions.map(version));
}

/**
 * @param {Detail} detail
 * @param {Context} context
 */
export function drawMemory(detail, context) {
  const { card } = detail;
  const { id, kind, title, store, tags, created, stale_because, replaced_by = [] } = card.memory;
  const tagLinks = tags.map((tag) => h("a", { class: "tag", href: to("memories", { tag }) }, tag));
  return [
    h("a", { class: "back", href: withParams({ id: "" }) }, "← Back to the list"),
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
    drawActions(detail, context),
    drawEvidence(detail, context),
    drawUses(detail),
    drawVersions(detail, context),
  ];
}
