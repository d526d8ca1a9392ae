// The dialog in which a memory is written or reworded.

/** @import { Card, Context, Draft, Fields, Memory, Piece } from "./types.js" */
import { CallError } from "./api.js";
import { fill, h } from "./dom.js";
import { Form } from "./form.js";
import { capitalised } from "./format.js";
import { showDialog } from "./keys.js";
import { button, difference, prose, quiet, terms, wording, writer } from "./parts.js";
import { replace, to } from "./route.js";
import * as toast from "./toast.js";

/** @type {Fields} */
const BLANK = { title: "", body: "", kind: "learning", tags: [], paths: [], authority: "default" };

/** @type {Record<string, string>} */
const SAVE_LABELS = { create: "Save", edit: "Save", keep: "Save and keep", accept: "Save and accept" };

/** @type {Record<string, string>} */
const STORE_LABELS = { local: "You, in this project", team: "The team", user: "You, in every project" };

/**
 * @param {Memory} memory
 * @returns {Fields}
 */
function fieldsOf({ title, body, kind, tags, paths, authority = "default" }) {
  return { title, body, kind, tags, paths, authority };
}

/**
 * The values of `fields` that are not those of `other`.
 * @param {Fields} fields
 * @param {Fields} other
 * @returns {Draft}
 */
function differing(fields, other) {
  const others = new Map(Object.entries(other));
  const isChanged = (/** @type {[string, unknown]} */ [name, value]) =>
    JSON.stringify(value) !== JSON.stringify(others.get(name));
  return Object.fromEntries(Object.entries(fields).filter(isChanged));
}

class Editor {
  #problem = h("div", { role: "alert" });
  /** What is saved with the fields, and cannot be changed here. */
  #terms = h("div", {});
  #isSaving = false;

  /**
   * @param {Context} context
   * @param {string} action
   * @param {Card} [card]
   * @param {() => void} [afterSaving]
   */
  constructor(context, action, card, afterSaving) {
    this.afterSaving = afterSaving;
    this.context = context;
    this.action = action;
    this.card = card;
    this.seen = card?.seen ?? "";
    this.storageKey = `draft ${context.api.project} ${action} ${card?.memory.id ?? ""}`;
    // A rule has fields that no other kind has, so an edit here could not be undone if it crossed that line.
    const fits = (/** @type {string} */ kind) => !card || (kind === "rule") === (card.memory.kind === "rule");
    this.form = new Form(context.setup.kinds.filter(fits));
    const stores = Object.entries(STORE_LABELS).filter(([store]) => context.status.stores.includes(store));
    this.store = h(
      "select",
      {},
      stores.map(([value, label]) => h("option", { value }, label)),
    );
    this.submit = h("button", { class: "main" }, SAVE_LABELS[action]);

    const submit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#attempt(() => this.#save());
    };
    const keydown = (/** @type {Event} */ event) => {
      if (event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        this.submit.click();
      }
    };
    const heading = card ? "Reword" : "New memory";
    /** @type {HTMLDialogElement} */
    this.dialog = h(
      "dialog",
      { "aria-label": heading },
      h(
        "form",
        { submit, keydown, input: () => this.#keepDraft() },
        h("h2", {}, heading),
        this.#problem,
        this.form.element,
        this.#terms,
        !card && h("label", {}, "For", this.store),
        card?.memory.store === "team" && quiet("The team gets this edit with the next sync."),
        h(
          "div",
          { class: "actions" },
          this.submit,
          button("Close", () => this.dialog.close()),
        ),
      ),
    );
    this.#restoreDraft();
  }

  get #stored() {
    return this.card ? fieldsOf(this.card.memory) : BLANK;
  }

  get #draft() {
    return differing(this.form.read(), this.#stored);
  }

  /** What was typed outlives the dialog and a reload, so closing needs no confirmation. */
  #keepDraft() {
    sessionStorage.setItem(
      this.storageKey,
      JSON.stringify({ seen: this.seen, draft: this.#draft, store: this.store.value }),
    );
  }

  #restoreDraft() {
    /** @type {{ seen: string, draft: Draft, store: string } | null} */
    const kept = JSON.parse(sessionStorage.getItem(this.storageKey) ?? "null");
    this.form.write({ ...this.#stored, ...kept?.draft });
    this.store.value = kept?.store ?? "local";
    // A draft from earlier has yet to meet any version that has come since.
    this.seen = kept?.seen ?? this.card?.seen ?? "";
    fill(this.#terms, this.card && terms(this.card));
    const discard = () => {
      sessionStorage.removeItem(this.storageKey);
      this.#restoreDraft();
      this.form.title.focus();
    };
    const notice = h("p", { class: "notice" }, "This is your unsaved draft. ", button("Discard it", discard));
    fill(this.#problem, kept && notice);
  }

  /** @param {() => Promise<void>} save */
  async #attempt(save) {
    if (this.#isSaving) return;
    this.#isSaving = true;
    try {
      await save();
      sessionStorage.removeItem(this.storageKey);
      this.dialog.close();
      await this.context.refresh();
      this.afterSaving?.();
    } catch (error) {
      if (error instanceof CallError) await this.#explain(error);
      else throw error;
    } finally {
      this.#isSaving = false;
    }
  }

  async #save() {
    if (!this.card) return this.#create(this.store.value);
    const { api, refresh } = this.context;
    const { id } = this.card.memory;
    const earlier = differing(this.#stored, this.form.read());
    const [saved] = await api.decide([{ id, seen: this.seen, action: this.action, draft: this.#draft }]);
    if (!saved) return;
    const undo = () => api.decide([{ id, seen: saved.seen, action: "edit", draft: earlier }]).then(refresh);
    const isProposed = saved.memory.state === "pending";
    const message = `${isProposed ? "Proposed" : "Saved"} “${saved.memory.title}”`;
    toast.done(message, this.action === "edit" && !isProposed ? undo : undefined);
  }

  /** @param {string} store */
  async #create(store) {
    /** @type {Card} */
    const { memory } = await this.context.api.post("memories", { store, draft: this.form.read() });
    toast.done(`${memory.state === "pending" ? "Proposed" : "Saved"} “${memory.title}”`);
    replace(to("memories", { id: memory.id }, this.context.api.project));
  }

  /** @param {CallError} error */
  async #explain(error) {
    const asNew = button("Save mine as a new memory", () => this.#attempt(() => this.#create("local")));
    const show = (/** @type {CallError} */ { message, status }) =>
      fill(
        this.#problem,
        h("p", { class: "notice bad" }, prose(capitalised(message)), " ", status === 404 && asNew),
      );
    if (error.status !== 409 || !this.card) return show(error);
    await this.context.api
      .post(`memories/${this.card.memory.id}/compare`, {
        draft: this.#draft,
        is_of_proposal: this.action === "accept",
      })
      .then((compared) => this.#showBoth(compared, asNew), show);
  }

  /**
   * Shows the version that came first beside the draft, which from now on builds on it.
   * @param {{ card: Card, difference: Piece[] }} compared
   * @param {HTMLElement} asNew
   */
  #showBoth({ card, difference: pieces }, asNew) {
    const draft = this.#draft;
    this.card = card;
    this.seen = card.seen;
    this.form.write({ ...this.#stored, ...draft });
    this.#keepDraft();
    fill(this.#terms, terms(card));
    if (this.action === "edit") this.submit.textContent = "Save mine as the next version";
    const theirs = [h("p", { class: "text" }, card.memory.title), wording(card)];
    fill(
      this.#problem,
      h(
        "p",
        { class: "notice" },
        "It changed while you were writing. The newer version stays, whatever you do. ",
        asNew,
      ),
      h(
        "div",
        { class: "columns both" },
        h("div", {}, h("h3", {}, `Newer version, ${writer(card)}`), theirs),
        h("div", {}, h("h3", {}, "What yours would change"), difference(pieces)),
      ),
    );
  }
}

/**
 * Opens the editor. `action` is `create`, or the decision that takes the draft of `card`.
 * @param {Context} context
 * @param {string} action
 * @param {Card} [card]
 * @param {() => void} [afterSaving]
 */
export function openEditor(context, action, card, afterSaving) {
  showDialog(new Editor(context, action, card, afterSaving).dialog);
}
