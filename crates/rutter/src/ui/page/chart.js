// A chart with one bar for each day, and the table of its numbers.

/** @import { Day } from "./types.js" */
import { h } from "./dom.js";
import { number } from "./format.js";

/** A single event should not fill a chart. */
const MIN_SCALE = 3;

/** @typedef {{ field: keyof Day, label: string }} Series */

/** @param {string} date */
function shortDate(date) {
  return new Date(date).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
}

/**
 * A part of a bar or of a meter, which takes `share` of its length.
 * @param {string} series
 * @param {number} share
 */
export function segment(series, share) {
  const element = h("span", { class: "segment", "data-series": series });
  element.style.setProperty("--share", `${Math.min(1, share) * 100}%`);
  return element;
}

/**
 * @param {string} title
 * @param {[string, Day][]} days
 * @param {Series[]} series They are stacked, the first at the bottom.
 */
export function barChart(title, days, series) {
  const sum = (/** @type {Day} */ day) => series.reduce((total, { field }) => total + day[field], 0);
  const most = Math.max(MIN_SCALE, ...days.map(([, day]) => sum(day)));
  const bar = (/** @type {[string, Day]} */ [date, day]) => {
    const values = series.map(({ field, label }) => `${number(day[field])} ${label}`).join(", ");
    const segments = series.map(({ field }) => segment(field, day[field] / most));
    return h("div", { class: "bar", title: `${shortDate(date)}: ${values}` }, segments);
  };
  const ends = [days[0], days.at(-1)].map((day) => h("span", {}, day && shortDate(day[0])));
  const legend = series.map(({ field, label }) =>
    h("span", { class: "legend", "data-series": field }, label),
  );
  const row = (/** @type {[string, Day]} */ [date, day]) =>
    h(
      "tr",
      {},
      h("td", {}, shortDate(date)),
      series.map(({ field }) => h("td", {}, number(day[field]))),
    );
  const headings = ["day", ...series.map(({ label }) => label)].map((label) =>
    h("th", { scope: "col" }, label),
  );
  return [
    h("p", { class: "axis" }, h("span", {}, number(most)), h("span", {}, series.length > 1 && legend)),
    h("div", { class: "bars", role: "img", "aria-label": `${title}, for each day` }, days.map(bar)),
    h("p", { class: "axis" }, ends),
    h(
      "details",
      { "data-key": title },
      h("summary", { "data-key": `${title} summary` }, "The numbers"),
      h("table", {}, h("tr", {}, headings), days.filter(([, day]) => sum(day) > 0).map(row)),
    ),
  ];
}
