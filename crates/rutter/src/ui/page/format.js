// Numbers and times in words.

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const plural = noun.endsWith("ry") ? `${noun.slice(0, -1)}ies` : `${noun}s`;
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/**
 * @param {string} time
 * @param {string} now
 */
export function age(time, now) {
  const seconds = (Date.parse(time) - Date.parse(now)) / 1000;
  const [unit, length] = UNITS.find((it) => Math.abs(seconds) >= it[1]) ?? [];
  if (!unit || !length) return "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / length), unit);
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} time */
export function day(time) {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "full" });
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
