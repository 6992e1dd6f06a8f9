// The picture of one page beside the values, and what can be done to that page.

import { button, byId, input, reporting, select, setOptions, setText } from "./dom.js";
import { OPENED, partsOf } from "./job.js";
import { cornersOf, outline, PictureView } from "./picture.js";
import { limits } from "./server.js";

const FOLLOW_MS = 40;

export class PagePane {
  /** The page's key. */
  page = "";
  /** @type {JobPage[]} */
  #pages = [];
  /** @type {Record<string, string>} */
  #notes = {};
  /** By a value's key. @type {Map<string, SVGElement>} */
  #outlines = new Map();
  #isChosen = false;
  #timer = 0;

  constructor(/** @type {import("./job.js").Job} */ job, /** @type {import("./checking.js").Checking} */ checking) {
    this.job = job;
    this.checking = checking;
    const add = reporting((/** @type {Box | undefined} */ box) => checking.add(this.page, box));
    this.view = new PictureView(byId("page-picture"), (point) =>
      job.mode.kind === "numbers" && job.sheetsOf(this.page) ? this.view.drawing(point, add) : undefined,
    );
    select("page").onchange = () => this.choose(select("page").value);
    button("earlier-page").onclick = () => this.#step(-1);
    button("later-page").onclick = () => this.#step(1);
    button("add-number").onclick = () => add(undefined);
    button("turn-page").onclick = () =>
      job.work.change("turning the page", [[`turn/${this.page}`, ((job.pictureOf(this.page)?.turn ?? 0) + 1) % 4]]);
    button("remove-page").onclick = () => job.work.change("removing the page", [[`removed/${this.page}`, true]]);
    button("retry-page").onclick = () => job.work.set([[`reading/${this.page}/${job.mode.settings}`, undefined]]);
    input("typed-rows").max = `${limits.rows}`;
    input("typed-columns").max = `${limits.columns}`;
    byId("typing").onsubmit = (event) => {
      event.preventDefault();
      const [rows, columns] = ["typed-rows", "typed-columns"].map((id) => input(id).valueAsNumber);
      const typed = job.mode.kind === "tables" ? { rows, columns } : { form_page: Number(select("typed-page").value) };
      const earlier = `grid/${this.page}/${job.sheetsOf(this.page)?.[0]?.grids?.length ?? 0}`; // of one typed before
      job.work.change("typing the page in", [
        [`typed/${this.page}/${job.mode.kind}`, typed],
        [earlier, undefined],
      ]);
      checking.awaitPage(this.page);
    };
  }

  /** A person goes to a page, and the list then shows its values too. */
  choose(/** @type {string} */ page) {
    const first = [...this.checking.judged.keys()].find((key) => key.startsWith(`${page}/`));
    if (first) this.checking.moveTo(first);
    this.page = page;
    this.#isChosen = true;
    this.#draw();
    this.view.reveal();
  }

  #step(/** @type {number} */ step) {
    const page = this.#pages[this.#pages.findIndex(({ key }) => key === this.page) + step];
    if (page) this.choose(page.key);
  }

  /** After any change but a correction. */
  show(notes = this.#notes) {
    this.#notes = notes;
    const place = this.#pages.findIndex(({ key }) => key === this.page);
    this.#pages = this.job.pages;
    const keys = this.#pages.map(({ key }) => key);
    const { page } = partsOf(this.checking.current);
    if (!this.#isChosen && keys.includes(page)) this.page = page;
    if (!keys.includes(this.page)) this.page = keys[Math.min(Math.max(place, 0), keys.length - 1)] ?? "";
    setOptions(
      select("page"),
      keys.map((key) => [key, this.job.pageName(key)]),
      this.page,
    );
    byId("page-pane").hidden = !keys.length;
    if (keys.length) this.#draw();
  }

  /** To the value in hand, once the key that moved there has been answered. */
  follow() {
    this.#isChosen = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#isChosen || this.#follow(), FOLLOW_MS);
  }

  stop() {
    clearTimeout(this.#timer);
  }

  #follow() {
    const { current } = this.checking;
    const { page } = partsOf(current);
    if (page !== this.page && this.#pages.some(({ key }) => key === page)) {
      this.page = page;
      this.#draw();
    }
    this.view.layer.querySelector(".current")?.classList.remove("current");
    this.#outlines.get(current)?.classList.add("current");
    this.view.reveal();
  }

  #draw() {
    const { job, page, checking } = this;
    const [picture, sheets, { kind }] = [job.pictureOf(page), job.sheetsOf(page), job.mode];
    const hasScan = Boolean(job.contentOf(partsOf(page).fileId));
    select("page").value = page;
    this.view.show(job.work.get(`preview/${page}`), picture, job.pageName(page));
    this.#outlines.clear();
    const prefix = `${page}/`;
    for (const { key, state } of checking.judged.values()) {
      const value = key.startsWith(prefix) && job.valueAt(key);
      if (!value) continue;
      const corners = value.corners?.length ? value.corners : cornersOf(value.box);
      const shape = outline(corners, key === checking.current ? `${state} current` : state);
      shape.onclick = () => checking.focus(key);
      this.#outlines.set(key, shape);
    }
    this.view.layer.replaceChildren(...this.#outlines.values());
    const waits = sheets ? "" : "It is not read yet.";
    setText(byId("page-note"), this.#notes[page] ?? (hasScan ? waits : "Add this scan to see it here."));
    button("turn-page").hidden = !picture;
    button("add-number").hidden = kind !== "numbers" || !sheets;
    byId("drag-hint").hidden = button("add-number").hidden || !picture;
    button("retry-page").hidden =
      !sheets?.[0]?.message || !this.#notes[page] || job.work.get(`reading/${page}/${OPENED}`);
    this.#drawTyping(page in this.#notes && kind !== "numbers");
  }

  #drawTyping(/** @type {boolean} */ isOffered) {
    const { kind, form } = this.job.mode;
    const numbers = Array.from({ length: form?.description.pages.length ?? 1 }, (_, index) => `${index + 1}`);
    const chosen = select("typed-page").value;
    byId("typing").hidden = !isOffered;
    byId("typed-size").hidden = kind !== "tables";
    byId("typed-form-page").hidden = numbers.length < 2;
    setOptions(
      select("typed-page"),
      numbers.map((x) => [x, x]),
      numbers.includes(chosen) ? chosen : "1",
    );
  }
}
