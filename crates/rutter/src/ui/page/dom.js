// Building elements. Text only ever becomes text nodes, so nothing that is stored can become markup.

/** @import { Child } from "./types.js" */

/**
 * Characters that control, hide or reorder text. Tabs, line breaks, joiners and the selector after an
 * emoji are needed as they are.
 */
const HIDDEN =
  /(?![\t\n\u200c\u200d]|(?<=\p{Emoji})\ufe0f)(?:[\p{Cc}\p{Cf}]|\p{Default_Ignorable_Code_Point})/gu;

/**
 * Spells out what a model would read and a person would not see.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
function nodes(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    if (typeof child === "string") return [visible(child)];
    return child ? [child] : [];
  });
}

/**
 * Makes an element. An attribute whose value is a function listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | null | undefined | ((event: Event) => void)>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (typeof value === "string") element.setAttribute(name, value);
    else if (value) element.setAttribute(name, "");
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/**
 * The element in `parent` that has this `data-key`.
 * @param {ParentNode} parent
 * @param {string} key
 * @returns {HTMLElement | null}
 */
export function byKey(parent, key) {
  return parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

/** A part of the page that is drawn anew when its data changes, without the reader losing their place. */
export class Region {
  #drawn = "";
  #loads = 0;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /**
   * Elements with a `data-key` keep the focus, and stay open if they are `details`.
   * @template Data
   * @param {Data} data
   * @param {(data: Data) => Child} draw
   */
  show(data, draw) {
    const json = JSON.stringify(data);
    if (json === this.#drawn) return;
    this.#drawn = json;
    const focused = this.element.querySelector(":focus")?.getAttribute("data-key");
    const open = [...this.element.querySelectorAll("details[open]")].map((it) => it.getAttribute("data-key"));
    fill(this.element, draw(data));
    for (const key of open) byKey(this.element, key ?? "")?.setAttribute("open", "");
    if (focused) byKey(this.element, focused)?.focus({ preventScroll: true });
  }

  /**
   * Shows what `loading` gives or why it fails, unless a later load has begun by then.
   * @template Data
   * @param {Promise<Data>} loading
   * @param {(data: Data) => Child} draw
   */
  async load(loading, draw) {
    const number = ++this.#loads;
    const [outcome] = await Promise.allSettled([loading]);
    if (number !== this.#loads) return;
    if (outcome.status === "fulfilled") this.show(outcome.value, draw);
    else this.show(String(outcome.reason.message), (text) => h("p", { class: "notice bad" }, text));
  }
}
