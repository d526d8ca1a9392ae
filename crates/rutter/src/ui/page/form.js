// The fields of the editor.

/** @import { Fields } from "./types.js" */
import { h } from "./dom.js";

export class Form {
  title = h("input", { required: true, autofocus: true });
  body = h("textarea", { rows: "7" });
  tags = h("textarea", { rows: "2" });
  paths = h("textarea", { rows: "2", spellcheck: "false" });
  isAbsolute = h("input", { type: "checkbox" });

  /** @param {string[]} kinds */
  constructor(kinds) {
    this.kind = h(
      "select",
      { change: () => this.#showRuleFields() },
      kinds.map((kind) => h("option", {}, kind)),
    );
    this.ruleFields = h(
      "label",
      { class: "check" },
      this.isAbsolute,
      "Absolute: never shortened or left out",
    );
    this.element = h(
      "div",
      { class: "form" },
      h("label", {}, "Title", this.title),
      h("label", {}, "Details", this.body),
      h(
        "div",
        { class: "columns" },
        h("label", {}, "Kind", this.kind),
        h("label", {}, "Paths, one on each line", this.paths),
        h("label", {}, "Tags, one on each line", this.tags),
      ),
      this.ruleFields,
    );
  }

  #showRuleFields() {
    this.ruleFields.hidden = this.kind.value !== "rule";
  }

  /** @param {Fields} fields */
  write({ title, body, kind, tags, paths, authority }) {
    this.title.value = title;
    this.body.value = body;
    this.kind.value = kind;
    this.tags.value = tags.join("\n");
    this.paths.value = paths.join("\n");
    this.isAbsolute.checked = authority === "absolute";
    this.#showRuleFields();
  }

  /** @returns {Fields} */
  read() {
    const lines = (/** @type {HTMLTextAreaElement} */ area) =>
      area.value.split("\n").filter((line) => line.trim());
    return {
      title: this.title.value,
      body: this.body.value,
      kind: this.kind.value,
      tags: lines(this.tags),
      paths: lines(this.paths),
      authority: this.isAbsolute.checked ? "absolute" : "default",
    };
  }
}
