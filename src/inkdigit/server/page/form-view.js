// The editor of one form. Python checks the form after each change, as the command line would.

import { ClassList } from "./class-list.js";
import {
  blobOf,
  button,
  byId,
  count,
  download,
  find,
  input,
  messageOf,
  reporting,
  select,
  setOptions,
  setText,
  tell,
} from "./dom.js";
import { onFieldEdit, showField } from "./field-editor.js";
import { FormBoxes } from "./form-boxes.js";
import { Job } from "./job.js";
import { chooseReference, referenceFrom } from "./reference-dialog.js";
import { ask, RETRY_MS, Unreachable } from "./server.js";
import { workBar } from "./work-bar.js";

const TYPING_MS = 250;

/** By the reference and its page. @type {WeakMap<Blob, Map<number, Promise<{image: Blob, size: Point}>>>} */
const previews = new WeakMap();
const sums = () => find("sums", HTMLTextAreaElement);

export class FormView {
  #page = 0;
  #chosen = 0;
  /** @type {Cell[]} */
  #cells = [];
  /** @type {Point} */
  #size = [1000, 1000];
  /** The input whose own edit is being stored. @type {Element | null} */
  #typedIn = null;
  #timer = 0;
  #isClosed = false;

  /** `job` is the one that the person came from. */
  constructor(/** @type {import("./form.js").Form} */ form, /** @type {Job | undefined} */ job) {
    this.form = form;
    this.showBar = workBar(form.work);
    this.boxes = new FormBoxes({
      add: (box) => this.#add(box),
      choose: (index) => this.#choose(this.#page, index),
      place: (box, run) => this.#editField("moving the box", { box }, run),
      remove: () => this.#remove(),
    });
    this.list = new ClassList(form, (change, files) => this.#type(change, files));
    onFieldEdit((change) => this.#type(change));
    sums().oninput = () => {
      this.#typedIn = sums();
      const lines = sums()
        .value.split("\n")
        .map((line) => line.trim());
      form.edit("the sums", (description) => Object.assign(description, { sums: lines.filter(Boolean) }), {
        run: "sums",
      });
    };
    select("field").onchange = () => this.#choose(this.#page, Number(select("field").value));
    select("form-page").onchange = () => this.#choose(Number(select("form-page").value), 0);
    button("add-field").onclick = () => this.#add(this.#freeBox());
    button("remove-field").onclick = () => this.#remove();
    this.#startPageButtons(job);
    button("download-form").onclick = reporting(async () =>
      download(`${form.work.name || "form"}.zip`, await form.zipped()),
    );
    setText(button("use-form"), job ? "Read the stack" : "New job with this form");
    button("use-form").onclick = reporting(async () => {
      await form.check();
      const target = job ?? Job.create();
      await form.applyTo(target);
      location.hash = `#job/${target.work.id}`;
    });
    Object.assign(find("back-to-job", HTMLAnchorElement), { hidden: !job, hash: `#job/${job?.work.id}` });
    form.work.listeners.add(this.#onChange);
    byId("form-picture").hidden = true;
    this.#onChange();
  }

  close() {
    this.#isClosed = true;
    setText(byId("form-verdict"), "Checking the form…");
    byId("form-verdict").className = "card";
    this.form.work.listeners.delete(this.#onChange);
    clearTimeout(this.#timer);
  }

  #startPageButtons(/** @type {Job | undefined} */ job) {
    const { form } = this;
    const replace = (/** @type {import("./form.js").Attachment | undefined} */ reference) => {
      if (!reference) return;
      const { fields } = this.#shown;
      const page = { reference: reference[0], size: fields.length ? this.#size : undefined, fields };
      form.edit("changing the picture", ({ pages }) => pages.splice(this.#page, 1, page), { files: [reference] });
    };
    button("change-reference").onclick = reporting(async () => replace(await chooseReference(job)));
    button("turn-reference").onclick = reporting(async () => {
      const { reference, page } = this.#shown;
      replace(await referenceFrom([reference, form.file(reference)], { page, turn: 1 }));
    });
    button("add-form-page").onclick = reporting(async () => {
      const reference = await chooseReference(job);
      if (!reference) return;
      form.edit("adding a page", ({ pages }) => pages.push({ reference: reference[0], fields: [] }), {
        files: [reference],
      });
      this.#choose(form.description.pages.length - 1, 0);
    });
    button("remove-form-page").onclick = () =>
      form.edit("removing the page", ({ pages }) => pages.splice(this.#page, 1));
  }

  get #shown() {
    return this.form.description.pages[this.#page];
  }

  #choose(/** @type {number} */ page, /** @type {number} */ index) {
    [this.#page, this.#chosen] = [page, index];
    this.#show();
  }

  /** @returns {Box} */
  #freeBox() {
    const [width, height] = this.#size;
    const [left, top, right, bottom] = this.#shown.fields[this.#chosen]?.box ?? [
      0.1 * width,
      0,
      0.4 * width,
      0.06 * height,
    ];
    const shift = 2 * bottom - top > height ? -top : bottom - top;
    return /** @type {Box} */ ([left, top + shift, right, bottom + shift].map(Math.round));
  }

  #add(/** @type {Box} */ box) {
    const names = this.form.description.pages.flatMap((page) => page.fields.map((field) => field.name));
    let number = names.length + 1;
    while (names.includes(`field${number}`)) number++;
    this.#chosen = this.#shown.fields.length;
    this.form.edit("adding the field", ({ pages }) => pages[this.#page].fields.push({ name: `field${number}`, box }));
    // With a mouse, the picture stays put for the next box. On a phone, the name must come into view.
    input("field-name").focus({ preventScroll: !matchMedia("(pointer: coarse)").matches });
    input("field-name").select();
  }

  #remove() {
    this.form.edit("removing the field", ({ pages }) => pages[this.#page].fields.splice(this.#chosen, 1));
  }

  #type(/** @type {Partial<Field>} */ change, /** @type {import("./form.js").Attachment[]} */ files = []) {
    this.#typedIn = document.activeElement;
    const isText = this.#typedIn?.matches("textarea, input:not([type=checkbox])");
    this.#editField("the change", change, isText ? `${this.#page} ${this.#chosen} ${this.#typedIn?.id}` : "", files);
  }

  /**
   * @param {string} label
   * @param {Partial<Field>} change
   * @param {string} run
   * @param {import("./form.js").Attachment[]} files
   */
  #editField(label, change, run, files = []) {
    this.form.edit(label, ({ pages }) => Object.assign(pages[this.#page].fields[this.#chosen], change), { run, files });
  }

  #onChange = () => {
    this.showBar();
    this.#show();
    this.#typedIn = null;
    byId("form-verdict").setAttribute("aria-busy", "true");
    this.#checkIn(TYPING_MS);
  };

  #show() {
    const { pages, sums: lines } = this.form.description;
    this.#page = Math.min(this.#page, pages.length - 1);
    const { fields } = this.#shown;
    this.#chosen = Math.max(Math.min(this.#chosen, fields.length - 1), 0);
    setOptions(
      select("form-page"),
      pages.map((_, index) => [`${index}`, `Page ${index + 1} of ${pages.length}`]),
      `${this.#page}`,
    );
    setOptions(
      select("field"),
      fields.map(({ name }, index) => [`${index}`, name]),
      `${this.#chosen}`,
    );
    select("form-page").hidden = button("remove-form-page").hidden = pages.length < 2;
    byId("field-editor").hidden = select("field").hidden = button("remove-field").hidden = !fields.length;
    button("turn-reference").hidden = fields.length > 0;
    if (this.#typedIn !== sums()) sums().value = lines.join("\n");
    if (fields.length) {
      showField(fields[this.#chosen], this.#typedIn);
      this.list.show(fields[this.#chosen], this.#typedIn);
    }
    this.#showCells().catch((error) => tell(messageOf(error)));
  }

  async #showCells() {
    const page = this.#shown;
    const { image, size } = await previewOf(page.reference, this.form.file(page.reference), page.page ?? 1);
    if (this.#isClosed || page !== this.#shown) return;
    this.#size = page.size ?? size;
    const zoom = this.#size[0] / size[0];
    const cells = this.#cells.filter((cell) => cell.page === this.#page);
    const scaled = cells.map((cell) => ({ ...cell, box: /** @type {Box} */ (cell.box.map((side) => side * zoom)) }));
    this.boxes.show(image, this.#size, page.fields, scaled, this.#chosen);
    this.boxes.view.reveal();
    this.list.showCount(cells.find(({ name }) => name === page.fields[this.#chosen]?.name)?.listed);
  }

  #checkIn(/** @type {number} */ ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), ms);
  }

  async #check() {
    const { description } = this.form;
    const isEmpty = description.pages.every((page) => !page.fields.length);
    const outcome = isEmpty ? undefined : await this.form.check().catch((/** @type {Error} */ error) => error);
    if (this.#isClosed || description !== this.form.description) return;
    if (outcome instanceof Unreachable) this.#checkIn(RETRY_MS);
    const verdict = byId("form-verdict");
    const found = outcome instanceof Error ? undefined : outcome;
    const right = found && `The form is right: ${count(found.fields.length, "field")}, ${count(found.sums, "sum")}.`;
    setText(verdict, outcome instanceof Error ? outcome.message : (right ?? "Drag a box around each field."));
    verdict.className = `card ${outcome instanceof Error ? "failed" : found ? "right" : ""}`;
    verdict.setAttribute("aria-busy", "false");
    this.#cells = found?.fields ?? [];
    this.#showCells().catch(() => {}); // the verdict has said why
  }
}

function previewOf(/** @type {string} */ name, /** @type {Blob} */ reference, /** @type {number} */ page) {
  const known = previews.get(reference) ?? new Map();
  previews.set(reference, known);
  if (!known.has(page)) {
    const asked = ask("preview", [[name, reference]], { page });
    known.set(
      page,
      asked.then((x) => ({ image: blobOf(x.preview, "image/jpeg"), size: [x.width, x.height] })),
    );
    asked.catch(() => known.delete(page));
  }
  return /** @type {Promise<{image: Blob, size: Point}>} */ (known.get(page));
}
