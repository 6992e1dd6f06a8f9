// What a job's entries mean. A page's key is FILE/NUMBER, and a value's key is PAGE/KIND/COPY/NAME.
//
//   name, mode, paused        attachment/NAME  the files of its form      layout  of a results table that was opened
//   file/FILE, content/FILE, count/FILE (of its pages)
//   picture/PAGE, preview/PAGE, turn/PAGE (as a person has set it), removed/PAGE, typed/PAGE/KIND
//   reading/PAGE/SETTINGS     its sheets; those from a results table have the settings `opened`
//   grid/PAGE/TABLE           the rows and columns of a table whose shape a person has changed
//   correction/VALUE, added/VALUE, removed/VALUE

import { createWork } from "./work.js";

export const OPENED = "opened";

export const plainMode = (/** @type {Kind} */ kind) => ({ kind, settings: kind });

export function partsOf(/** @type {string} */ key) {
  const [fileId, number, kind, copy, ...name] = key.split("/");
  return {
    fileId,
    number: Number(number),
    page: `${fileId}/${number}`,
    kind,
    copy: Number(copy),
    name: name.join("/"),
  };
}

export function holdsMiddle(/** @type {Box} */ outer, /** @type {Box} */ [left, top, right, bottom]) {
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return outer[0] < x && x < outer[2] && outer[1] < y && y < outer[3];
}

export class Job {
  constructor(/** @type {import("./work.js").Work} */ work) {
    this.work = work;
  }

  static create(name = `Job of ${new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`) {
    return new Job(createWork("job", Object.entries({ name, mode: plainMode("numbers") })));
  }

  /** @returns {Mode} */
  get mode() {
    return this.work.get("mode");
  }

  /** @returns {[id: string, file: JobFile][]} */
  get files() {
    return this.work.under("file/").sort(([a, first], [b, second]) => first.order - second.order || (a < b ? -1 : 1));
  }

  /** Whether it came from a results table. */
  get isOpened() {
    return this.files.some(([, file]) => file.listed);
  }

  /** With removed pages. A file is one page until the server has counted them. @returns {JobPage[]} */
  pagesOf(/** @type {string} */ fileId) {
    /** @type {JobFile} */
    const file = this.work.get(`file/${fileId}`);
    const numbers = file.listed ?? Array.from({ length: this.work.get(`count/${fileId}`) ?? 1 }, (_, n) => n + 1);
    return numbers.map((number) => ({ key: `${fileId}/${number}`, fileId, number, file }));
  }

  get pages() {
    return this.files.flatMap(([id]) => this.pagesOf(id)).filter(({ key }) => !this.isRemoved(key));
  }

  isRemoved(/** @type {string} */ key) {
    return Boolean(this.work.get(`removed/${key}`));
  }

  /** @returns {Blob | undefined} */
  contentOf(/** @type {string} */ fileId) {
    return this.work.get(`content/${fileId}`);
  }

  /** The name of a page, from its own key or a value's. */
  pageName(/** @type {string} */ key) {
    const { fileId, number } = partsOf(key);
    const name = this.work.get(`file/${fileId}`)?.name ?? "";
    return number > 1 || this.work.get(`count/${fileId}`) > 1 ? `${name} page ${number}` : name;
  }

  /** @returns {Sheet[] | undefined} */
  #readHere(/** @type {string} */ page) {
    return this.work.get(`reading/${page}/${this.mode.settings}`);
  }

  /** An opened table keeps its own values. Its scans are read only to be looked at. @returns {Sheet[] | undefined} */
  sheetsOf(/** @type {string} */ page) {
    return this.work.get(`reading/${page}/${OPENED}`) ?? this.#readHere(page);
  }

  isDue(/** @type {JobPage} */ { key, fileId }) {
    return Boolean(this.contentOf(fileId)) && !this.#readHere(key) && !this.isRemoved(key);
  }

  /** @returns {Picture | undefined} */
  pictureOf(/** @type {string} */ page) {
    const picture = this.work.get(`picture/${page}`);
    return picture && { ...picture, turn: this.work.get(`turn/${page}`) ?? picture.turn };
  }

  /**
   * With its box and crop. An opened table may lack those, and then its scan gives them.
   * @returns {Value | undefined}
   */
  valueAt(/** @type {string} */ key) {
    const { page, kind, copy, name } = partsOf(key);
    const [sheet, scanned] = [this.sheetsOf(page)?.[copy], this.#readHere(page)?.[copy]];
    const own = this.work.get(`added/${key}`) ?? sheet?.values[name];
    if (!own || !scanned || sheet === scanned || (own.crop && own.box[2])) return own;
    const shapeOf = (/** @type {Sheet | undefined} */ each) => `${each?.grids?.map(([, ...size]) => size)}`;
    const isSameLayout = kind === "form" ? this.mode.form : shapeOf(sheet) === shapeOf(scanned);
    const seen =
      kind === "numbers"
        ? Object.values(scanned.values).find(({ box }) => holdsMiddle(box, own.box))
        : isSameLayout && scanned.values[name];
    return seen ? { ...own, box: seen.box, corners: seen.corners, crop: own.crop || seen.crop } : own;
  }

  /** @returns {string | undefined} */
  correctionOf(/** @type {string} */ key) {
    return this.work.get(`correction/${key}`);
  }

  /** No `text` gives the value back to the reader. */
  correct(/** @type {string} */ key, /** @type {string | undefined} */ text, run = "") {
    if (text !== this.correctionOf(key)) this.work.change("the correction", [[`correction/${key}`, text]], run);
  }

  removeFile(/** @type {string} */ fileId) {
    const own = this.work.under().filter(([key]) => key.split("/")[1] === fileId);
    this.work.change(
      "removing the file",
      own.map(([key]) => [key, undefined]),
    );
  }

  /** Readings by an earlier form, and those of files whose adding was undone. No person's work is among them. */
  dropLeftovers() {
    const kept = [this.mode.settings, OPENED, "numbers", "tables"];
    const leftovers = this.work.under().filter(([key]) => {
      const [sort, fileId, , settings] = key.split("/");
      if (!["reading", "picture", "preview", "count"].includes(sort)) return false;
      return !this.work.get(`file/${fileId}`) || (sort === "reading" && !kept.includes(settings));
    });
    if (leftovers.length) this.work.set(leftovers.map(([key]) => [key, undefined]));
  }
}
