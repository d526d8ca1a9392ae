// The line at the foot of the page that says what was done, and undoes it.

import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { button, prose } from "./parts.js";

/** How long a decision that cannot be taken back waits before it is sent. */
const HOLD_MS = 5000;

/** How long the undo of an edit is offered. */
const OFFER_MS = 20_000;

/** @typedef {{ message: string, undo: () => unknown, send?: () => Promise<unknown>, timer?: number }} Entry */

/** @type {Entry[]} What can be undone. The latest is last, and is the one that is shown. */
const entries = [];

/** @type {Set<Promise<unknown>>} */
const sending = new Set();

const undoable = h("div", { role: "status" });
const news = h("div", { role: "status" });
const errors = h("div", { role: "alert" });
export const element = h("div", { class: "toasts" }, errors, news, undoable);

/**
 * @param {string} message
 * @param {HTMLElement} [action]
 */
function line(message, action) {
  return h("div", { class: "toast" }, h("span", {}, prose(message)), action);
}

function draw() {
  const latest = entries.at(-1);
  fill(undoable, latest && line(latest.message, button("Undo", undo, { key: "u" })));
}

/**
 * @param {Entry} entry
 * @param {number} milliseconds
 */
function add(entry, milliseconds) {
  entry.timer = setTimeout(() => settle(entry), milliseconds);
  entries.push(entry);
  draw();
}

/** @param {Entry} entry */
function remove(entry) {
  clearTimeout(entry.timer);
  entries.splice(entries.indexOf(entry), 1);
  draw();
}

/** @param {Entry} entry */
function settle(entry) {
  // An older change must not come to the top, where it would be undone in this one's place.
  for (const older of entries.slice(0, entries.indexOf(entry))) settle(older);
  remove(entry);
  if (!entry.send) return;
  const sent = entry
    .send()
    .catch((error) => fail(new Error(`Not stored: ${entry.message}. ${capitalised(error.message)}`)));
  sending.add(sent);
  sent.then(() => sending.delete(sent));
}

/**
 * Says that something was done.
 * @param {string} message
 * @param {() => Promise<unknown>} [takeBack]
 */
export function done(message, takeBack) {
  if (takeBack) return add({ message, undo: () => takeBack().catch(fail) }, OFFER_MS);
  const shown = line(message);
  fill(news, shown);
  setTimeout(() => shown.remove(), HOLD_MS);
}

/**
 * Calls `send` in a few seconds, or `cancel` if the user undoes it first.
 * @param {string} message
 * @param {() => Promise<unknown>} send
 * @param {() => void} cancel
 */
export function hold(message, send, cancel) {
  add({ message, send, undo: cancel }, HOLD_MS);
}

export function undo() {
  const latest = entries.at(-1);
  if (!latest) return;
  remove(latest);
  latest.undo();
}

/** Sends every decision that is held, as the user is leaving. */
export async function flush() {
  const lastHeld = entries.findLast((entry) => entry.send);
  if (lastHeld) settle(lastHeld);
  await Promise.all(sending);
}

/**
 * Shows an error until it is closed.
 * @param {Error} error
 */
export function fail(error) {
  /** @type {HTMLElement} */
  const shown = line(
    capitalised(error.message),
    button("Close", () => shown.remove()),
  );
  errors.append(shown);
}
