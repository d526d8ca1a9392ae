// Past sessions on a timeline, their search, and each branch's hand-off.

/** @import { Child, Context, Conversation, History, Turn, View } from "../types.js" */
import { h } from "../dom.js";
import { clock, counted, day, moment } from "../format.js";
import { empty, facts, hostName, limit, prose, searchBox, showMore, time } from "../parts.js";
import { param, withParams } from "../route.js";
import { Split } from "../split.js";
import { drawHandoff } from "./handoff.js";

const NOTHING_OPEN = { session: "", turn: "", handoff: "" };

/**
 * @param {Record<string, string>} opens What the link puts into the address.
 * @param {Child[]} content
 */
function row(opens, ...content) {
  const isOpen = Object.entries(opens).every(([name, value]) => param(name) === value);
  const href = withParams({ ...NOTHING_OPEN, ...opens });
  const attributes = {
    class: "row",
    href,
    "data-key": Object.values(opens).join(" "),
    "aria-current": isOpen && "true",
  };
  return h("li", {}, h("a", attributes, content));
}

/**
 * @param {History} history
 * @param {Context} context
 */
function drawList({ handoffs, sessions, passages, remaining = 0 }, context) {
  const title = (/** @type {Child} */ text) => h("span", { class: "title" }, text);
  if (passages) {
    const rows = passages.map(({ session, host, branch, at, text }) =>
      row(
        { session, turn: at },
        h("span", { class: "passage" }, text),
        facts(hostName(host, context), branch, time(at, context)),
      ),
    );
    return rows.length > 0
      ? h("ul", {}, rows)
      : empty("No conversation matches", "Try words that were really used, or a file's name.");
  }
  const branches = handoffs.map(({ id, branch, host, at, task, is_mid_turn }) =>
    row(
      { handoff: id },
      title([h("code", {}, branch ?? "no branch"), " ", task]),
      facts(hostName(host, context), time(at, context), is_mid_turn && "in mid-turn"),
    ),
  );
  const timeline = [...new Set(sessions?.map(({ at }) => day(at)))].map((date) => {
    const ofDay = sessions?.filter(({ at }) => day(at) === date) ?? [];
    const rows = ofDay.map(({ session, host, branch, prompt, at, turns }) =>
      row(
        { session },
        title(prompt || "No prompt"),
        facts(clock(at), hostName(host, context), branch, counted(turns, "turn")),
      ),
    );
    return [h("h2", { class: "total" }, date), h("ul", { class: "timeline" }, rows)];
  });
  const nothing = sessions
    ? empty(
        "No sessions yet",
        "Each turn appears here when it ends, and stays on this machine.",
        "`rutter backfill` adds the sessions from before Rutter.",
      )
    : empty("The history is off", "`history.enabled` in your settings turns it on.");
  return [
    branches.length > 0 && [h("h2", { class: "total" }, "Hand-offs"), h("ul", {}, branches)],
    timeline.length > 0 ? timeline : nothing,
    remaining > 0 && showMore(limit(), counted(remaining, "earlier session")),
  ];
}

/**
 * @param {Turn} turn
 * @param {number} number
 */
function drawTurn({ at, prompt, comments = [], replies = [], commands = [], files = [] }, number) {
  const key = `${param("session")} ${number}`;
  const texts = (/** @type {string[]} */ all) => all.map((text) => h("p", { class: "text" }, prose(text)));
  const work = [...commands, ...files].map((text) => h("li", {}, h("code", {}, text)));
  const steps = [
    replies.length > 1 && counted(replies.length - 1, "remark"),
    commands.length > 0 && counted(commands.length, "command"),
    files.length > 0 && counted(files.length, "file"),
  ].filter(Boolean);
  return h(
    "li",
    { class: at === param("turn") ? "turn found" : "turn" },
    h("blockquote", {}, facts("You", moment(at)), texts([prompt, ...comments])),
    steps.length > 0 &&
      h(
        "details",
        { "data-key": key, open: at === param("turn") },
        h("summary", { "data-key": `${key} summary` }, steps.join(", ")),
        texts(replies.slice(0, -1)),
        h("ul", { class: "plain" }, work),
      ),
    texts(replies.slice(-1)),
  );
}

/**
 * @param {Conversation} conversation
 * @param {Context} context
 */
function drawSession({ turns, earlier, resume }, context) {
  const [first] = turns;
  return [
    h("h2", {}, `Session in ${hostName(first?.host ?? "", context)}`),
    facts(
      first?.branch,
      counted(turns.length + earlier, "turn"),
      earlier > 0 && `the latest ${turns.length} are shown`,
      resume && h("code", {}, resume),
    ),
    h("ol", {}, turns.map(drawTurn)),
  ];
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function historyView(context) {
  const { api } = context;
  const search = searchBox("Search past conversations");
  const split = new Split("Session or hand-off", search, () => withParams(NOTHING_OPEN));
  const head = h("div", { class: "head" }, h("h1", {}, "History"), search);
  let scrolledFor = "";

  async function refresh() {
    const session = param("session");
    const id = session || param("handoff");
    await split.load(
      [api.get("history", { q: param("q"), limit: limit() }), (history) => drawList(history, context)],
      [
        id ? api.get(session ? "session" : "handoff", { id }) : null,
        (item) => (session ? drawSession(item, context) : drawHandoff(item, context)),
      ],
    );
    if (scrolledFor !== location.hash) split.element.querySelector(".found")?.scrollIntoView();
    scrolledFor = location.hash;
  }

  return { element: h("div", { class: "view" }, head, split.element), refresh, keys: split.keys };
}
