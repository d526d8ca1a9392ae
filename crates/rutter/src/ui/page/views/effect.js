// What came of the memory, in counts from the project's own log.

/** @import { Child, Context, Day, Effect, View } from "../types.js" */
/** @import { Series } from "../chart.js" */
import { barChart, segment } from "../chart.js";
import { h, Region } from "../dom.js";
import { counted, moment, number } from "../format.js";
import { empty, memoryLink, menu, quiet, tile } from "../parts.js";
import { param } from "../route.js";

const DAY_MS = 86_400_000;
const SPANS = ["30", "7", "90"];

/** @type {Day} */
const QUIET_DAY = { tokens: 0, other_tokens: 0, warned: 0, unwarned: 0, stops: 0 };

/**
 * @param {Effect} effect
 * @param {number} count
 * @returns {[string, Day][]}
 */
function lastDays({ today, days }, count) {
  return Array.from({ length: count }, (_, at) => {
    const date = new Date(Date.parse(today) - (count - 1 - at) * DAY_MS).toISOString().slice(0, 10);
    return [date, days[date] ?? QUIET_DAY];
  });
}

/**
 * @param {Effect} effect
 * @param {number} span
 * @returns {Child}
 */
function draw(effect, span) {
  const { totals, asked, answered, unheeded } = effect;
  if (!totals.since && asked === 0) {
    return empty(
      "Nothing to count yet",
      "Once an agent has been given a memory here, this shows which failures came back, what guards stopped, and what it cost.",
      "If you have worked with an agent since `rutter init`, `rutter doctor` checks that its hooks run.",
    );
  }
  const days = lastDays(effect, span);
  const total = (/** @type {keyof Day} */ field) => days.reduce((sum, [, day]) => sum + day[field], 0);
  const chart = (
    /** @type {string} */ title,
    /** @type {string} */ figure,
    /** @type {string} */ about,
    /** @type {Series[]} */ series,
  ) => tile(title, figure, quiet(about), barChart(title, days, series));
  const repeats = unheeded.map(({ id, title, count }) =>
    h("li", {}, memoryLink(id, title), ` · ${counted(count, "time")}`),
  );
  return [
    h(
      "div",
      { class: "tiles" },
      chart(
        "Known failures that came back",
        `${number(total("warned"))} with a warning, ${number(total("unwarned"))} without`,
        "Once a session. One that a warning prevented cannot be counted.",
        [
          { field: "warned", label: "with a warning" },
          { field: "unwarned", label: "without" },
        ],
      ),
      chart("Calls stopped", number(total("stops")), "Commands and edits that one of your guards denied.", [
        { field: "stops", label: "calls" },
      ]),
      chart(
        "Tokens spent",
        `About ${number(total("tokens") + total("other_tokens"))}`,
        "Estimated from the text that hooks added to a context.",
        [
          { field: "tokens", label: "for memories" },
          { field: "other_tokens", label: "for rules and the rest" },
        ],
      ),
      tile(
        "Asks answered",
        `${number(answered)} of ${number(asked)}`,
        quiet("Suggestions that the agent was asked about and that were then kept, over all time."),
        h("div", { class: "meter" }, segment("tokens", answered / Math.max(1, asked))),
      ),
    ),
    repeats.length > 0 &&
      h(
        "section",
        { class: "panel tile" },
        h("h2", {}, "Came back despite a warning"),
        quiet("Plainer words, or a rule with a guard, may help."),
        h("ul", { class: "plain" }, repeats),
      ),
    totals.since && quiet(`The log goes back to ${moment(totals.since)}.`),
  ];
}

/**
 * @param {Context} context
 * @returns {View}
 */
export function effectView(context) {
  const select = menu(
    "days",
    "Time",
    SPANS.map((days) => [days, `The last ${days} days`]),
  );
  const content = new Region(h("div", { class: "feed stack" }));
  const head = h("div", { class: "head" }, h("h1", {}, "Is it helping?"), select);
  return {
    element: h("div", { class: "view" }, head, h("div", { class: "scroll", tabindex: "0" }, content.element)),
    refresh() {
      select.value = SPANS.find((days) => days === param("days")) ?? "30";
      const loading = context.api.get("effect", { offset: -60 * new Date().getTimezoneOffset() });
      return content.load(
        loading.then((effect) => [effect, Number(select.value)]),
        ([effect, span]) => draw(effect, span),
      );
    },
  };
}
