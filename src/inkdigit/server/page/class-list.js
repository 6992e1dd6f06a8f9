// A field's allowed values: a file, or cells pasted from a spreadsheet. Python reads both as it reads any class list.

import { button, byId, count, find, make, onChosen, select, setOptions, setText } from "./dom.js";
import { newId } from "./ids.js";
import { copyOf } from "./intake.js";
import { ask } from "./server.js";

const PASTED = /^pasted-\w+\.txt$/;
const BYTE_ORDER_MARK = "\ufeff"; // so that no other encoding is guessed

/** @typedef {import("./form.js").Attachment} Attachment */

/** @type {WeakMap<Blob, Promise<string[]>>} */
const headings = new WeakMap();
const pasted = () => find("list-text", HTMLTextAreaElement);

export class ClassList {
  /** @type {Field | undefined} */
  #field;
  #timer = 0;

  /**
   * @param {import("./form.js").Form} form
   * @param {(change: Partial<Field>, files?: Attachment[]) => void} onEdit
   */
  constructor(form, onEdit) {
    this.form = form;
    const none = { allowed: undefined, column: undefined, bring: undefined };
    onChosen("list-file", async ([file]) => {
      const isTaken = form.file(file.name) && file.name !== this.#field?.allowed;
      const name = isTaken ? `${newId().slice(0, 4)}-${file.name}` : file.name;
      onEdit({ ...none, allowed: name }, [[name, await copyOf(file)]]);
    });
    button("list-remove").onclick = () => onEdit(none);
    pasted().oninput = () => {
      const { value } = pasted();
      const name = PASTED.test(`${this.#field?.allowed}`)
        ? `${this.#field?.allowed}`
        : `pasted-${newId().slice(0, 6)}.txt`;
      if (value.trim()) onEdit({ allowed: name }, [[name, new Blob([BYTE_ORDER_MARK, value])]]);
      else onEdit(none);
    };
    select("list-column").onchange = () => onEdit({ column: select("list-column").value || undefined });
    byId("list-bring").oninput = () => {
      const bring = [...byId("list-bring").querySelectorAll("input")].filter((x) => x.checked).map((x) => x.value);
      onEdit({ bring: bring.length ? bring : undefined });
    };
  }

  async show(/** @type {Field} */ field, /** @type {Element | null} */ typedIn) {
    this.#field = field;
    const { allowed } = field;
    const name = typeof allowed === "string" ? allowed : "";
    const isFile = Boolean(name) && !PASTED.test(name);
    byId("list-pasted").hidden = isFile;
    button("list-remove").hidden = !allowed;
    setText(byId("list-name"), isFile ? name : "");
    clearTimeout(this.#timer);
    if (name) this.#timer = setTimeout(() => this.#showColumns(field, name), typedIn === pasted() ? 300 : 0);
    else byId("list-columns").hidden = true;
    if (typedIn === pasted() || isFile) return;
    const text = name ? await this.form.file(name).text() : [allowed].flat().join("\n");
    if (field === this.#field) pasted().value = text;
  }

  showCount(/** @type {number | undefined} */ listed) {
    setText(byId("list-count"), listed ? `${count(listed, "value")} allowed.` : "");
  }

  async #showColumns(/** @type {Field} */ field, /** @type {string} */ name) {
    const list = this.form.file(name);
    const asked = headings.get(list) ?? ask("headings", [[name, list]]);
    headings.set(list, asked);
    const found = await asked.catch(() => void headings.delete(list)); // the form's check says what is wrong
    if (field !== this.#field) return;
    const { column, bring = [] } = field;
    const all = [...new Set([...(found ?? []), ...(column ? [column] : []), ...bring])];
    byId("list-columns").hidden = all.length < 2 && !column && !bring.length;
    setOptions(
      select("list-column"),
      [["", "Find it"], ...all.map((x) => /** @type {[string, string]} */ ([x, x]))],
      column ?? "",
    );
    const boxes = () => [...byId("list-bring").querySelectorAll("input")];
    if (
      boxes()
        .map((box) => box.value)
        .join("\n") !== all.join("\n")
    ) {
      const ticks = all.map((value) =>
        make("label", { className: "tick" }, make("input", { type: "checkbox", value }), value),
      );
      byId("list-bring").replaceChildren(...ticks);
    }
    for (const box of boxes()) box.checked = bring.includes(box.value);
  }
}
