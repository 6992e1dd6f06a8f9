// The one unnamed piece of work that release 0.3.0 kept, as a job and its forms.

import { blobOf } from "./dom.js";
import { newId } from "./ids.js";

export const STORES_OF_FORMAT_1 = ["files", "sheets", "forms"];
const NOT_READ = /^(Not read to the end|Reading was stopped here)\./;

/**
 * @typedef {Omit<Sheet, "values"> & Partial<Picture> & {values: (Value & {name: string})[], pages?: number, preview?: string}} OldSheet
 * @typedef {{file: string, page: number, fields: Field[]}} OldForm
 * @typedef {{reference: string | null, fields: Record<string, any>[]}} Draft
 */

/**
 * @param {File[]} files
 * @param {OldSheet[]} sheets
 * @param {{form: OldForm | null, draft: Draft} | undefined} forms
 */
export function fromFormat1(files, sheets, forms) {
  const used = forms?.form && formOf("Earlier form", forms.form, files, sheets);
  const draft = forms && markedForm(forms.draft, sheets);
  const isOther = draft && JSON.stringify(draft) !== JSON.stringify(forms?.form);
  const marked = isOther && formOf(used ? "Earlier form, changed" : "Earlier form", draft, files, sheets);
  return [files.length && jobOf(files, sheets, used), used, marked].filter((each) => !!each);
}

function stored(/** @type {Listing["type"]} */ type, /** @type {string} */ name) {
  /** @type {Map<string, any>} */
  const entries = new Map([["name", name]]);
  return { listing: { id: newId(), type, name, changed: Date.now() }, entries };
}

/**
 * @param {string} name
 * @param {OldForm} old
 * @param {File[]} files
 * @param {OldSheet[]} sheets
 */
function formOf(name, old, files, sheets) {
  const marked = sheets.find((sheet) => sheet.file === old.file && sheet.page === old.page && sheet.width);
  const size = marked && [marked.width, marked.height];
  const form = stored("form", name);
  const page = { reference: old.file, page: old.page, size, fields: JSON.parse(JSON.stringify(old.fields)) };
  form.entries.set("description", { sums: [], pages: [page] }).set("edition", newId());
  form.entries.set(
    `attachment/${old.file}`,
    files.find((file) => file.name === old.file),
  );
  return form;
}

/** The fields that were being marked were kept as the texts of their inputs. */
function markedForm(/** @type {Draft} */ draft, /** @type {OldSheet[]} */ sheets) {
  const shown = sheets.filter((sheet) => sheet.preview);
  const sheet = shown.find((x) => x.file + (x.page > 1 ? ` page ${x.page}` : "") === draft.reference) ?? shown[0];
  if (!sheet || !draft.fields.length) return null;
  const fields = draft.fields.map(({ name, box, pattern, lowest, highest, allowed = "", decimals, unique }) => ({
    name: name.trim(),
    box: box
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(Number),
    pattern: pattern || undefined,
    range: lowest || highest ? [Number(lowest || 0), Number(highest || 1e15)] : undefined,
    allowed: allowed.trim()
      ? allowed.trim().split(/^[^\s;]*,[^\s;]*,[^\s;]*$/.test(allowed.trim()) ? "," : /,?\s+|;\s*/)
      : undefined,
    decimals: decimals ? Number(decimals) : undefined,
    unique: unique || undefined,
  }));
  return /** @type {OldForm} */ ({ file: sheet.file, page: sheet.page, fields });
}

/**
 * @param {File[]} files
 * @param {OldSheet[]} sheets
 * @param {ReturnType<typeof stored> | null | undefined} form
 */
function jobOf(files, sheets, form) {
  const job = stored("job", "Earlier work");
  const { entries } = job;
  /** @type {Mode} */
  const mode = form ? { kind: "form", settings: "format1" } : { kind: "numbers", settings: "numbers" };
  if (form) {
    const [description, edition] = [form.entries.get("description"), form.entries.get("edition")];
    const cells = description.pages[0].fields.map((/** @type {Field} */ { name, box }) => ({ name, box, page: 0 }));
    mode.form = { id: form.listing.id, name: form.listing.name, edition, description, cells };
    for (const [key, value] of form.entries) if (key.startsWith("attachment/")) entries.set(key, value);
  }
  entries.set("mode", mode);
  const ids = new Map(files.map((file) => [file.name, newId()]));
  files.forEach((file, order) => {
    const id = ids.get(file.name);
    entries.set(`file/${id}`, { name: file.name, order }).set(`content/${id}`, file);
  });
  // What was not read to the end is left out, and so is read now. A page that came twice keeps both sets of corrections.
  for (const sheet of sheets.filter((x) => !NOT_READ.test(x.message ?? ""))) {
    const id = ids.get(sheet.file ?? "");
    const page = `${id}/${sheet.page}`;
    /** @type {Sheet["values"]} */
    const values = {};
    for (const { name, reviewed, text, status, confidence, reason, box, crop } of sheet.values) {
      values[name] = { text, status, confidence, reason, box, crop };
      if (typeof reviewed === "string") entries.set(`correction/${page}/${mode.kind}/0/${name}`, reviewed);
    }
    const record = { file: sheet.file, page: sheet.page, values, message: sheet.message };
    entries.set(`count/${id}`, sheet.pages ?? 1).set(`reading/${page}/${mode.settings}`, [record]);
    if (sheet.preview) {
      entries.set(`picture/${page}`, { width: sheet.width, height: sheet.height, turn: 0 });
      entries.set(`preview/${page}`, blobOf(sheet.preview, "image/jpeg"));
    }
  }
  return job;
}
