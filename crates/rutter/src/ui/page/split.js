// A list of links beside the one item that is open. In a narrow window the item covers the list.

/** @import { Child, Keys } from "./types.js" */
import { h, Region } from "./dom.js";
import { param, replace } from "./route.js";

function isWide() {
  return matchMedia("(width > 60rem)").matches;
}

export class Split {
  #list = new Region(h("section", { class: "list", "aria-label": "List" }));
  /** The address that the open item was drawn for. */
  #drawnFor = "";
  /** The place in the list of the row that was last open. */
  #place = -1;

  /**
   * @param {string} label What the open item is called.
   * @param {HTMLInputElement} search
   * @param {() => string} closed Gives the address at which nothing is open.
   */
  constructor(label, search, closed) {
    this.search = search;
    this.closed = closed;
    this.detail = new Region(h("section", { class: "detail", "aria-label": label, tabindex: "0" }));
    this.element = h("div", { class: "split" }, this.#list.element, this.detail.element);
    /** @type {Keys} */
    this.keys = {
      "/": () => search.focus(),
      j: () => this.#move(1),
      k: () => this.#move(-1),
      Escape: () => replace(closed()),
    };
  }

  /** Whether the open item is the one that the address names, and not one that it is about to replace. */
  get isSettled() {
    return this.#drawnFor === location.hash;
  }

  /** @returns {HTMLAnchorElement[]} */
  get #rows() {
    return [.../** @type {NodeListOf<HTMLAnchorElement>} */ (this.#list.element.querySelectorAll("a.row"))];
  }

  /**
   * Both parts have links that hold the address, so both are drawn anew when that changes.
   * @template List, Item
   * @param {[Promise<List>, (list: List) => Child]} list
   * @param {[Promise<Item> | null, (item: Item) => Child]} item
   */
  async load([list, drawList], [item, drawItem]) {
    if (document.activeElement !== this.search) this.search.value = param("q");
    const address = location.hash;
    const hadFocus = this.element.matches(":focus-within");
    this.element.classList.toggle("open", item !== null);
    const back = h("a", { class: "back", href: this.closed() }, "← Back to the list");
    await Promise.all([
      this.#list.load(
        list.then((data) => ({ data, address })),
        ({ data }) => drawList(data),
      ),
      this.detail.load(
        Promise.resolve(item).then((data) => ({ data, address })),
        ({ data }) => {
          this.#drawnFor = address;
          return data && [back, drawItem(data)];
        },
      ),
    ]);
    const open = this.#rows.findIndex((row) => row.hasAttribute("aria-current"));
    if (open >= 0) this.#place = open;
    if (hadFocus) this.#keepFocus(item !== null);
  }

  /** @param {boolean} isOpen */
  #keepFocus(isOpen) {
    const focused = document.activeElement;
    if (focused !== document.body && focused?.checkVisibility()) return;
    const row = this.#rows[this.#place] ?? this.#rows.at(-1);
    (isOpen ? this.detail.element : row)?.focus();
  }

  /** @param {number} step */
  #move(step) {
    const rows = this.#rows;
    const focused = rows.findIndex((row) => row.matches(":focus"));
    const from = focused >= 0 || document.activeElement === this.search ? focused : this.#place;
    const next = rows[Math.max(0, from + step)];
    next?.focus();
    // In a narrow window a row waits for Enter, unless the list is covered already.
    if (next && (isWide() || this.element.classList.contains("open"))) replace(next.hash);
  }
}
