// The frame around the views: the project, the navigation, the theme and the notices.

/** @import { Setup, Status } from "./types.js" */
import { fill, h, Region } from "./dom.js";
import { number } from "./format.js";
import { showHelp } from "./keys.js";
import { button, notices } from "./parts.js";
import { current, to } from "./route.js";
import * as toast from "./toast.js";

const AGENT_NOTICE =
  "An agent started this page, so it can do only what an agent may. To accept rules, run `rutter ui` in your own terminal.";
const PAUSE_NOTICE =
  "Rutter is paused here: it learns nothing, and gives only rules. `rutter resume` ends that.";

function themeMenu() {
  const apply = () => {
    document.documentElement.dataset.theme = select.value;
    localStorage.setItem("theme", select.value);
  };
  const themes = Object.entries({ system: "Auto", light: "Light", dark: "Dark" });
  const options = themes.map(([value, label]) => h("option", { value }, label));
  const select = h("select", { "aria-label": "Theme", change: apply }, options);
  select.value = localStorage.getItem("theme") ?? "system";
  apply();
  return select;
}

export class Shell {
  main = h("main", { tabindex: "-1" });
  #links = new Region(h("ul", {}));
  #notices = new Region(h("div", { class: "notices", role: "status" }));
  #count = h("span", { class: "count" });

  /**
   * @param {Setup} setup
   * @param {{ name: string, title: string }[]} views
   */
  constructor(setup, views) {
    this.setup = setup;
    this.views = views;
    const label = (/** @type {Setup["projects"][number]} */ { name, path }) =>
      setup.projects.filter((other) => other.name === name).length > 1 ? path : name;
    const options = setup.projects.map((it) => h("option", { value: it.id, title: it.path }, label(it)));
    const change = () => location.assign(to(current().view, {}, this.projects.value));
    /** @type {HTMLSelectElement} */
    this.projects = h("select", { "aria-label": "Project", "aria-keyshortcuts": "p", change }, options);
    const brand = h("p", { class: "brand" }, h("img", { src: "/assets/icon.svg", alt: "" }), "Rutter");
    const foot = h("div", { class: "foot" }, themeMenu(), button("Keys", showHelp, { key: "?" }));
    const header = h("header", {}, brand, this.projects, h("nav", {}, this.#links.element), foot);
    fill(document.body, header, this.main, toast.element);
  }

  /** @param {HTMLElement} view */
  show(view) {
    const { project, view: shown } = current();
    this.projects.value = project;
    const title = this.views.find(({ name }) => name === shown)?.title;
    document.title = `${title} · ${this.projects.selectedOptions[0]?.text} · Rutter`;
    this.#links.show([project, shown], () =>
      this.views.map(({ name, title: text }, at) => {
        const attributes = { href: to(name), "aria-current": name === shown && "page", "data-key": name };
        const link = h(
          "a",
          { ...attributes, "aria-keyshortcuts": `${at + 1}` },
          text,
          name === "inbox" && this.#count,
        );
        return h("li", {}, link);
      }),
    );
    fill(this.main, this.#notices.element, view);
  }

  /** @param {number} waiting */
  showCount(waiting) {
    fill(this.#count, waiting > 0 && number(waiting));
  }

  /** @param {Status | Error} status */
  showStatus(status) {
    const messages =
      status instanceof Error
        ? [status.message]
        : [
            this.setup.is_agent ? [AGENT_NOTICE] : [],
            status.is_paused ? [PAUSE_NOTICE] : [],
            status.warnings,
          ].flat();
    this.#notices.show(messages, notices);
  }
}
