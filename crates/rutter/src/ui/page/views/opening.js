// The exact text that a new session's agent gets, and what is left out of it.

/** @import { Context, LeftOut, Opening, View } from "../types.js" */
import { segment } from "../chart.js";
import { h, Region } from "../dom.js";
import { capitalised, counted, number } from "../format.js";
import { empty, hostName, kindMark, memoryLink, menu, notices, quiet, tile } from "../parts.js";
import { param } from "../route.js";

const ARRIVALS = { start: "At the start", first_prompt: "With the first prompt", later: "With a later hook" };

/** @param {Opening} opening */
function drawTiles({ rules, memories }) {
  const rulesTile = rules
    ? tile(
        "Rules",
        counted(rules.given, "rule"),
        h(
          "div",
          { class: "meter" },
          segment(rules.tokens > rules.budget ? "unwarned" : "tokens", rules.tokens / rules.budget),
        ),
        quiet(`About ${number(rules.tokens)} of the budget's ${number(rules.budget)} tokens`),
      )
    : tile("Rules", "Off", quiet("The settings give this host no rules."));
  const briefTile = memories
    ? tile(
        "Your words and the brief",
        counted(memories.given, "memory"),
        quiet(`About ${number(memories.tokens)} tokens, outside the budget for rules`),
      )
    : tile("Your words and the brief", "Off", quiet("Rutter is paused, or the settings turn injection off."));
  return h("div", { class: "tiles" }, rulesTile, briefTile);
}

/** @param {Opening} opening */
function drawLeftOut({ rules, pending, memories }) {
  const all = [...pending, ...(rules?.left_out ?? []), ...(memories?.left_out ?? [])];
  if (all.length === 0) return null;
  const reasons = [...new Set(all.map(({ why }) => why))];
  const row = (/** @type {LeftOut} */ { id, kind, title }) =>
    h("li", {}, kindMark(kind), " ", memoryLink(id, title));
  const group = (/** @type {string} */ reason) => [
    h("h3", {}, capitalised(reason)),
    h("ul", { class: "plain" }, all.filter(({ why }) => why === reason).map(row)),
  ];
  const unexplained = memories?.unexplained ?? 0;
  const rest =
    unexplained > 0 &&
    quiet(
      `And ${counted(unexplained, "older memory")}, which a prompt, a file or an error can still call up.`,
    );
  return h("section", { class: "panel tile" }, h("h2", {}, "Left out, and why"), reasons.map(group), rest);
}

/**
 * @param {Opening} opening
 * @param {string} host
 */
function draw(opening, host) {
  const messages = opening.messages.map(({ arrival, text, tokens }) =>
    h(
      "section",
      { class: "panel tile" },
      h("h2", {}, ARRIVALS[arrival], h("span", { class: "quiet" }, ` · about ${number(tokens)} tokens`)),
      h("pre", {}, text),
    ),
  );
  const nothing = empty(
    `${host} starts with nothing from Rutter`,
    'A rule comes with every start: `rutter remember "Never push to main" --kind rule`. So do your own words, and the memories that matter most.',
  );
  return [
    notices(opening.rules?.warning ? [opening.rules.warning] : []),
    drawTiles(opening),
    h(
      "div",
      { class: "beside" },
      h("div", { class: "stack" }, messages.length > 0 ? messages : nothing),
      drawLeftOut(opening),
    ),
  ];
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function openingView(context) {
  const { hosts } = context.setup;
  const usual = hosts.find((host) => host.is_set_up) ?? hosts[0];
  const select = menu(
    "host",
    "Host",
    hosts.map(({ id, title, is_set_up }) => [id, is_set_up ? `${title} (set up)` : title]),
  );
  const content = new Region(h("div", { class: "feed stack" }));
  const about = quiet("A session that starts now, in the project's root.");
  const head = h("div", { class: "head" }, h("h1", {}, "What the agent sees"), select, about);
  return {
    element: h("div", { class: "view" }, head, h("div", { class: "scroll", tabindex: "0" }, content.element)),
    refresh() {
      const host = param("host") || (usual?.id ?? "");
      select.value = host;
      const loading = context.api
        .get("opening", { host })
        .then((opening) => [opening, hostName(host, context)]);
      return content.load(loading, ([opening, name]) => draw(opening, name));
    },
  };
}
