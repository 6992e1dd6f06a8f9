// Going through a job's values. Only a person moves the focus, and a key changes only the value that it is typed in.

import { ARROWS, button, byId, find, reporting, revealIn, select, setChildren, setText } from "./dom.js";
import { newId } from "./ids.js";
import { addNumber, removeNumber, splitNumber } from "./numbers.js";
import { reshape } from "./table-shape.js";
import { showCrop, ValueCell } from "./value-cell.js";
import { ValueGrid, ValueList } from "./value-layouts.js";

export class Checking {
  current = "";
  /** @type {Map<string, Judged>} */
  judged = new Map();
  /** @type {Map<string, ValueCell>} */
  #cells = new Map();
  /** @type {ValueList | ValueGrid} */
  #layout = new ValueList();
  /** @type {Verdict | undefined} */
  #verdict;
  #settings = "";
  #hasBegun = false;
  #wantsLetters = false;
  /** Where to go once the judge knows of it, unless a key or a click comes first. */
  #awaited = "";

  constructor(/** @type {import("./job.js").Job} */ job, /** @type {() => void} */ onMove) {
    this.job = job;
    this.onMove = onMove;
    byId("values").replaceChildren();
    byId("job-view").onkeydown = byId("job-view").onpointerdown = () => {
      this.#awaited = "";
    };
    select("order").onchange = () => {
      this.#hasBegun = false;
      if (this.#verdict) this.show(this.#verdict);
    };
    button("next-to-check").onclick = () => this.focus(this.#nextToCheck());
    button("earlier-values").onclick = () => this.#turnPart(-1);
    button("later-values").onclick = () => this.#turnPart(1);
    button("as-read").onclick = () => {
      job.correct(this.current, undefined);
      this.focus(this.current);
    };
    button("letters").onclick = () => {
      this.#wantsLetters = !this.#wantsLetters;
      button("letters").setAttribute("aria-pressed", `${this.#wantsLetters}`);
      this.#draw();
      this.focus(this.current);
    };
    for (const each of byId("table-shape").querySelectorAll("button")) {
      each.onclick = () => {
        const table = this.#verdict?.tables.find(({ cells }) => cells.flat().includes(this.current));
        this.#hasBegun = true;
        if (table) reshape(job, table, this.current, each.value);
      };
    }
    button("remove-number").onclick = () => {
      const { current } = this;
      this.focus(this.#layout.beside(current, [0, 1]) ?? this.#layout.beside(current, [0, -1]));
      removeNumber(job, current);
    };
    button("split-number").onclick = reporting(async () => {
      const [key, { input }] = [this.current, this.#cell(this.current, "li")];
      const caret = input.selectionStart === input.selectionEnd ? input.selectionStart : null;
      this.#expect(await splitNumber(job, key, input.value, caret), key);
    });
  }

  /** A number with no `box` is typed in. */
  async add(/** @type {string} */ page, /** @type {Box | undefined} */ box = undefined) {
    this.#expect([await addNumber(this.job, page, box)], this.current);
  }

  #expect(/** @type {string[]} */ keys, /** @type {string} */ after) {
    this.#layout.expect(keys, after);
    this.#hasBegun = true;
    if (!(document.activeElement instanceof HTMLInputElement)) this.#awaited = keys[0];
  }

  /** Goes to the first value that the judge finds on a page. */
  awaitPage(/** @type {string} */ page) {
    this.#awaited = `${page}/`;
  }

  show(/** @type {Verdict} */ verdict) {
    const { settings, kind } = this.job.mode;
    if (settings !== this.#settings && verdict !== this.#verdict) {
      this.#settings = settings;
      this.#layout = kind === "tables" ? new ValueGrid() : new ValueList();
      this.#cells.clear();
      this.#hasBegun = false;
    }
    const place = this.#layout.keys.indexOf(this.current);
    this.#verdict = verdict;
    this.judged = new Map(verdict.values.map((value) => [value.key, value]));
    const byDoubt = select("order").value === "doubt";
    this.#layout.arrange(verdict, { byDoubt, current: this.current, isSettled: this.#hasBegun });
    const { keys } = this.#layout;
    if (!this.#hasBegun) this.current = keys[0] ?? "";
    else if (!this.judged.has(this.current)) this.current = keys[Math.min(place, keys.length - 1)] ?? keys[0] ?? "";
    this.#draw();
    if (!this.#hasBegun) byId("values").scrollTo(0, 0);
    const awaited = this.#awaited && verdict.values.find(({ key }) => key.startsWith(this.#awaited));
    if (awaited) this.focus(awaited.key);
  }

  /** After a correction here, in another tab, or by undo. */
  showChanges(/** @type {string[]} */ keys, /** @type {import("./work.js").Cause} */ cause) {
    const corrected = keys.filter((key) => key.startsWith("correction/")).map((key) => key.slice("correction/".length));
    for (const key of corrected) this.#refresh(key);
    if (cause === "history" && keys.length === 1 && corrected.length) this.focus(corrected[0]);
    this.#showTools();
  }

  /** It does not take the focus. */
  moveTo(/** @type {string} */ key) {
    const last = this.current;
    this.current = key;
    this.#hasBegun = true;
    this.#awaited = "";
    if (!this.#cells.has(key)) this.#draw();
    this.#refresh(last);
    this.#refresh(key);
    this.#showTools();
    const cell = this.#cells.get(key);
    if (cell) revealIn(byId("values"), cell.element);
    this.onMove();
  }

  focus(/** @type {string | undefined} */ key) {
    if (!key || !this.judged.has(key)) return;
    this.moveTo(key);
    const cell = this.#cells.get(key);
    cell?.input.focus({ preventScroll: true });
    cell?.input.select();
    cell?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #draw() {
    const shown = new Set(this.#layout.partOf(this.current));
    for (const key of this.#cells.keys()) if (!shown.has(key)) this.#cells.delete(key);
    this.#layout.draw(this.current, (key, tag) => this.#cell(key, tag).element);
    setChildren(byId("values"), [this.#layout.element]);
    for (const key of shown) this.#refresh(key);
    byId("checking").hidden = !shown.size;
    byId("parts").hidden = shown.size === this.#layout.keys.length;
    setText(byId("part"), this.#layout.titleOf(this.current));
    this.#showTools();
  }

  #refresh(/** @type {string} */ key) {
    const judged = this.judged.get(key);
    if (judged) this.#cells.get(key)?.show(judged, key === this.current, this.#wantsLetters);
  }

  #showTools() {
    const { kind } = this.job.mode;
    button("as-read").disabled = this.job.correctionOf(this.current) === undefined;
    button("next-to-check").disabled = !this.#verdict?.toCheck;
    button("split-number").hidden = button("remove-number").hidden = kind !== "numbers";
    byId("lens").hidden = byId("table-shape").hidden = kind !== "tables";
    if (kind !== "tables") return;
    setText(byId("cell-note"), this.#cells.get(this.current)?.note ?? "");
    showCrop(find("cell-crop", HTMLImageElement), this.job.valueAt(this.current)?.crop);
  }

  #cell(/** @type {string} */ key, /** @type {"li" | "td"} */ tag) {
    const known = this.#cells.get(key);
    if (known) return known;
    const cell = new ValueCell(this.job, key, tag);
    const { input } = cell;
    let run = "";
    input.onfocus = () => {
      run = newId();
      this.moveTo(key);
      input.select();
    };
    input.onblur = () => this.#refresh(key);
    input.oninput = () => {
      const isStraySpace = input.value && !input.value.trim();
      if (isStraySpace) this.#refresh(key);
      else this.job.correct(key, input.value.trim(), run);
    };
    input.onkeydown = (event) => event.isComposing || this.#onKey(event, cell);
    cell.element.onmousedown = (event) => {
      if (event.target === input && input === document.activeElement) return; // a second click places the caret
      event.preventDefault();
      if (event.target !== cell.confirm) this.focus(key);
    };
    cell.confirm.onclick = () => this.#confirm(cell);
    this.#cells.set(key, cell);
    return cell;
  }

  #onKey(/** @type {KeyboardEvent} */ event, /** @type {ValueCell} */ cell) {
    const { value, selectionStart, selectionEnd } = cell.input;
    const arrow = event.shiftKey || event.altKey || event.ctrlKey || event.metaKey ? undefined : ARROWS[event.key];
    const leavesText = arrow && (arrow[1] || (arrow[0] < 0 ? selectionStart === 0 : selectionEnd === value.length));
    const beside = leavesText ? this.#layout.beside(cell.key, arrow) : undefined;
    if (beside) this.focus(beside);
    else if (event.key === "Enter") this.#confirm(cell);
    else if (event.key === "Escape") this.job.correct(cell.key, undefined);
    else if (event.key === "F2") cell.input.setSelectionRange(value.length, value.length);
    else if (event.key === "PageUp" || event.key === "PageDown") this.#turnPart(event.key === "PageUp" ? -1 : 1, true);
    else if (!arrow?.[1]) return;
    event.preventDefault();
  }

  #confirm(/** @type {ValueCell} */ { key, input }) {
    if (!input.readOnly && this.job.correctionOf(key) === undefined) this.job.correct(key, input.value.trim());
    const later = this.#layout.keys.slice(this.#layout.keys.indexOf(key) + 1);
    const isOpen = (/** @type {string} */ x) => this.#isUnsure(x) && this.job.correctionOf(x) === undefined;
    const next = (select("order").value === "doubt" && later.find(isOpen)) || later[0];
    if (next) this.focus(next);
    else button("download-xlsx").focus();
  }

  #isUnsure(/** @type {string} */ key) {
    return this.judged.get(key)?.state === "unsure";
  }

  /** This includes values that a person has typed, if they break a rule. */
  #nextToCheck() {
    const { keys } = this.#layout;
    const start = keys.indexOf(this.current) + (this.#hasBegun ? 1 : 0);
    return [...keys.slice(start), ...keys.slice(0, start)].find((key) => this.#isUnsure(key));
  }

  #turnPart(/** @type {number} */ step, takesFocus = false) {
    const [{ keys }, part] = [this.#layout, this.#layout.partOf(this.current)];
    const beyond = keys[keys.indexOf(part[step < 0 ? 0 : part.length - 1]) + step];
    if (!beyond) return;
    const [first] = this.#layout.partOf(beyond);
    if (takesFocus) this.focus(first);
    else this.moveTo(first);
  }
}
