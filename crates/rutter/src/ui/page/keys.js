// The keyboard.

/** @import { Keys } from "./types.js" */
import { h } from "./dom.js";
import { button } from "./parts.js";

/** @type {Record<string, string>} */
const SYNONYMS = { ArrowDown: "j", ArrowUp: "k" };

/** @type {[string, [string, string][]][]} */
const HELP = [
  [
    "Everywhere",
    [
      ["1–5", "Go to a view"],
      ["p", "Switch the project"],
      ["j k", "Next and previous"],
      ["/", "Search"],
      ["u", "Undo"],
    ],
  ],
  [
    "On a memory",
    [
      ["y", "Keep or accept"],
      ["e", "Reword"],
      ["r", "Make a rule"],
      ["s", "Share with the team"],
      ["d", "Dismiss, hide or forget"],
      ["n", "Write a new one"],
    ],
  ],
  [
    "In the inbox",
    [
      ["x", "Select"],
      ["a", "Select the group"],
      ["Esc", "Select nothing"],
    ],
  ],
];

/**
 * Has each key press outside a field or a dialog do what `keys` says at that moment.
 * @param {() => Keys} keys
 */
export function listen(keys) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
    // Escape first empties a search box, and then leaves it.
    if (event.key === "Escape" && target.matches("[type=search]:placeholder-shown")) target.blur();
    const leavesSearch = target.matches("[type=search]") && event.key === "ArrowDown";
    const isTyping = target.matches("textarea, select, input:not([type=checkbox])") && !leavesSearch;
    // Arrows scroll a pane that has the focus.
    const isScrolling = event.key in SYNONYMS && target.closest(".detail");
    if (isTyping || isScrolling || document.querySelector("dialog[open]")) return;
    const key = SYNONYMS[event.key] ?? event.key;
    const action = keys()[key];
    // A key that is held down must not decide about one memory after another.
    if (!action || (event.repeat && key !== "j" && key !== "k")) return;
    event.preventDefault();
    action();
  });
}

/**
 * Shows `dialog` until it is closed.
 * @param {HTMLDialogElement} dialog
 */
export function showDialog(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

export function showHelp() {
  const row = (/** @type {[string, string]} */ [key, meaning]) => [
    h("dt", {}, h("kbd", {}, key)),
    h("dd", {}, meaning),
  ];
  const groups = HELP.map(([title, rows]) => h("div", {}, h("h3", {}, title), h("dl", {}, rows.map(row))));
  const close = button("Close", () => dialog.close());
  const content = [
    h("h2", {}, "Keys"),
    h("div", { class: "help" }, groups),
    h("div", { class: "actions" }, close),
  ];
  const dialog = h("dialog", { "aria-label": "Keys" }, content);
  showDialog(dialog);
}
