// What a form's entries mean, and how a job takes a copy of one.
//
//   name, description, edition (new with each change), attachment/NAME (its references and lists)

import { blobOf } from "./dom.js";
import { newId } from "./ids.js";
import { holdsMiddle, partsOf } from "./job.js";
import { ask, Refusal, upload } from "./server.js";
import { createWork, openWork } from "./work.js";

/**
 * @typedef {import("./work.js").Work} Work
 * @typedef {import("./job.js").Job} Job
 * @typedef {[name: string, content: Blob]} Attachment
 */

/** @returns {[string, unknown][]} */
const entriesOf = (/** @type {Attachment[]} */ files) =>
  files.map(([name, content]) => [`attachment/${name}`, content]);

const namesIn = (/** @type {Description} */ { pages }) =>
  pages.flatMap((page) => [page.reference, ...page.fields.map((field) => field.allowed)]);

export class Form {
  constructor(/** @type {Work} */ work) {
    this.work = work;
  }

  static create(/** @type {string} */ name, /** @type {Description} */ description, /** @type {Attachment[]} */ files) {
    return new Form(
      createWork("form", [...Object.entries({ name, description, edition: newId() }), ...entriesOf(files)]),
    );
  }

  /** A new form, with no fields yet. */
  static on(/** @type {Attachment} */ reference, /** @type {string} */ name) {
    return Form.create(name, { sums: [], pages: [{ reference: reference[0], fields: [] }] }, [reference]);
  }

  /** Opens a ZIP, or a form.toml with its files. */
  static async open(/** @type {File[]} */ chosen) {
    const { description, files } = await ask(
      "open-form",
      chosen.map((file) => [file.name, file]),
    );
    const name = chosen.find((file) => /\.(zip|toml)$/i.test(file.name))?.name.replace(/\.\w+$/, "") ?? "form";
    return Form.create(
      name,
      description,
      Object.entries(files).map(([name, content]) => [name, blobOf(content)]),
    );
  }

  /** The one that a job was read with. If that is not in this browser, the job's own copy becomes one. */
  static async of(/** @type {Job} */ job) {
    const copy = /** @type {NonNullable<Mode["form"]>} */ (job.mode.form);
    const work = await openWork("form", copy.id);
    if (work) return new Form(work);
    const form = Form.create(copy.name, copy.description, job.work.under("attachment/"));
    job.work.set([["mode", { ...job.mode, form: { ...copy, id: form.work.id, edition: form.edition } }]]);
    return form;
  }

  /** @returns {Description} */
  get description() {
    return this.work.get("description");
  }

  /** @returns {string} */
  get edition() {
    return this.work.get("edition");
  }

  /** @returns {Attachment[]} */
  get files() {
    return this.work.under("attachment/");
  }

  /** @returns {Blob} */
  file(/** @type {string} */ name) {
    return this.work.get(`attachment/${name}`);
  }

  /**
   * `edit` changes a copy of the description. Files that it no longer names are dropped.
   * @param {string} label
   * @param {(description: Description) => void} edit
   * @param {{run?: string, files?: Attachment[]}} options
   */
  edit(label, edit, { run = "", files = [] } = {}) {
    const copy = structuredClone(this.description);
    edit(copy);
    const description = JSON.parse(JSON.stringify(copy)); // without the keys that were set to undefined
    const named = namesIn(description);
    /** @type {[string, unknown][]} */
    const dropped = this.files.filter(([name]) => !named.includes(name)).map(([x]) => [`attachment/${x}`, undefined]);
    this.work.change(
      label,
      [...Object.entries({ description, edition: newId() }), ...dropped, ...entriesOf(files)],
      run,
    );
  }

  /** Rejects with what Python finds wrong. @returns {Promise<FormCheck>} */
  check() {
    return ask("form", this.files, this.description);
  }

  async zipped() {
    return (await upload("form.zip", this.files, this.description)).blob();
  }

  /** The job is read again if anything that bears on reading has changed. Its corrections stay. */
  async applyTo(/** @type {Job} */ job) {
    const { description, edition, files } = this;
    const { settings, fields: cells } = await this.check();
    const columns = cells.flatMap((cell) => [cell.name, ...cell.brings]);
    /** @type {Layout | undefined} */
    const layout = job.work.get("layout");
    const lost = layout?.columns.find((name) => !columns.includes(name));
    if (lost) throw new Error(`This form is not the table's: it has no column ${lost}.`);
    /** @type {[string, unknown][]} */
    const old = job.work.under("attachment/").map(([name]) => [`attachment/${name}`, undefined]);
    const mode = {
      kind: "form",
      settings,
      form: { id: this.work.id, name: this.work.name, edition, description, cells },
    };
    const moved =
      job.mode.form?.id === this.work.id && !layout ? movedCorrections(job, job.mode.form.cells, cells) : [];
    job.work.change("reading with the form", [
      ...old,
      ...entriesOf(files),
      ...moved,
      ["mode", mode],
      ["paused", undefined],
    ]);
  }
}

/**
 * A correction follows its box when that gets another name.
 * @returns {[string, unknown][]}
 */
function movedCorrections(/** @type {Job} */ job, /** @type {Cell[]} */ before, /** @type {Cell[]} */ after) {
  const place = (/** @type {Cell} */ cell) => `${cell.page} ${cell.box}`;
  const isGone = (/** @type {Cell} */ cell) => !after.some(({ name }) => name === cell.name);
  const isNew = (/** @type {Cell} */ cell) => !before.some(({ name }) => name === cell.name);
  const successor = (/** @type {Cell} */ cell) => {
    const rivals = after.filter((other) => place(other) === place(cell));
    if (rivals.length) return (rivals.find(({ name }) => name === cell.name) ?? rivals[0]).name;
    const covers = (/** @type {Cell} */ { page, box }) => page === cell.page && holdsMiddle(box, cell.box);
    return (isGone(cell) && after.find((other) => isNew(other) && covers(other))?.name) || cell.name;
  };
  const names = new Map(before.map((cell) => [cell.name, successor(cell)]));
  /** @type {[string, unknown][][]} */
  const [cleared, filled] = [[], []];
  for (const [key, text] of job.work.under("correction/")) {
    const { page, kind, copy, name } = partsOf(key);
    if (kind !== "form" || (names.get(name) ?? name) === name) continue;
    cleared.push([`correction/${key}`, undefined]);
    filled.push([`correction/${page}/form/${copy}/${names.get(name)}`, text]);
  }
  return [...cleared, ...filled];
}

/** @type {WeakMap<object, Promise<FormCheck>>} */
const checks = new WeakMap();

/**
 * Calls `send` with the ticket under which the server holds the job's form. A new server is given the form again.
 * @template T
 * @param {Job} job
 * @param {(ticket: string | null) => Promise<T>} send
 * @returns {Promise<T>}
 */
export async function withTicket(job, send) {
  const { form } = job.mode;
  if (!form) return send(null);
  const files = job.work.under("attachment/");
  for (let tries = 1; ; tries++) {
    const check = checks.get(form) ?? ask("form", files, form.description);
    checks.set(form, check);
    const { ticket } = await check.catch((error) => {
      checks.delete(form);
      throw error;
    });
    try {
      return await send(ticket);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409 && tries < 3)) throw error;
      if (checks.get(form) === check) checks.delete(form);
    }
  }
}
