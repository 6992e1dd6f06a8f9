// Asks Python what a job comes to: for the page after each change, and for a download. No key waits for the answer.

import { messageOf } from "./dom.js";
import { withTicket } from "./form.js";
import { partsOf } from "./job.js";
import { jsonOf, post, RETRY_MS, Unreachable } from "./server.js";

const TYPING_MS = 120;
const READING_SHARE = 0.2; // of the time, at most, that judging takes from reading
const IDLE = /^(name|paused|(preview|picture|content)\/)/;

/** @typedef {import("./job.js").Job} Job */

/** Readings never change, so each is turned into text once. @type {WeakMap<Sheet[], string>} */
const texts = new WeakMap();
const withoutPictures = (/** @type {string} */ key, /** @type {unknown} */ value) =>
  (key === "crop" && typeof value === "string") || (key === "corners" && Array.isArray(value)) ? undefined : value;

function sheetsText(/** @type {Sheet[] | undefined} */ sheets, /** @type {boolean} */ hasCrops) {
  if (!sheets || hasCrops) return JSON.stringify(sheets ?? null);
  const text = texts.get(sheets) ?? JSON.stringify(sheets, withoutPictures);
  texts.set(sheets, text);
  return text;
}

/** By their page, and then by the last part of their key. */
function byPage(/** @type {[string, unknown][]} */ entries) {
  /** @type {Record<string, object>} */
  const pages = {};
  for (const [key, entry] of entries) {
    const { page } = partsOf(key);
    pages[page] = { ...pages[page], [key.slice(key.lastIndexOf("/") + 1)]: entry };
  }
  return pages;
}

/** The large part of a request, which no correction changes. */
function pagesOf(/** @type {Job} */ job, hasCrops = false) {
  const { work, mode } = job;
  const [added, grids] = [byPage(work.under("added/")), byPage(work.under("grid/"))];
  const pages = job.pages.map(({ key, number, file }) => {
    const changes = { typed: work.get(`typed/${key}/${mode.kind}`), added: added[key], grids: grids[key] };
    const page = { key, file: file.name, page: number, turn: job.pictureOf(key)?.turn, ...changes };
    return `${JSON.stringify(page).slice(0, -1)},"sheets":${sheetsText(job.sheetsOf(key), hasCrops)}}`;
  });
  return new Blob([`[${pages.join(",")}]`]);
}

/** As `Job` in jobs.py. */
function bodyOf(/** @type {Job} */ { work, mode }, /** @type {string | null} */ ticket, /** @type {Blob} */ pages) {
  const corrections = Object.fromEntries(work.under("correction/"));
  const removed = work.under("removed/").map(([key]) => key);
  const rest = { kind: mode.kind, ticket, layout: work.get("layout"), corrections, removed };
  return new Blob([`${JSON.stringify(rest).slice(0, -1)},"pages":`, pages, "}"]);
}

export async function results(/** @type {Job} */ job, /** @type {"xlsx" | "csv"} */ kind) {
  const send = (/** @type {string | null} */ ticket) =>
    post(`page/results.${kind}`, bodyOf(job, ticket, pagesOf(job, kind === "xlsx")));
  return (await withTicket(job, send)).blob();
}

export class Judge {
  /** @type {Verdict} */
  verdict = { summary: "", toCheck: 0, values: [], order: [], tables: [], notes: {} };
  /** Why there is no fresh verdict. */
  problem = "";
  #isStale = true;
  #isAsking = false;
  #isStopped = false;
  #timer = 0;
  #dueAt = Number.POSITIVE_INFINITY;
  #lastMs = 0;
  /** @type {Blob | undefined} */
  #pages;

  constructor(/** @type {Job} */ job, /** @type {() => void} */ onVerdict) {
    this.job = job;
    this.onVerdict = onVerdict;
    job.work.listeners.add(this.#onChange);
    this.#askIn(0);
  }

  get isFresh() {
    return !this.#isStale && !this.#isAsking;
  }

  stop() {
    this.#isStopped = true;
    this.job.work.listeners.delete(this.#onChange);
    clearTimeout(this.#timer);
  }

  #onChange = (/** @type {string[]} */ keys) => {
    if (keys.every((key) => IDLE.test(key))) return;
    if (!keys.every((key) => key.startsWith("correction/"))) this.#pages = undefined;
    this.#isStale = true;
    const isReading = keys[0].startsWith("reading/") && this.job.pages.some((page) => this.job.isDue(page));
    this.#askIn(isReading ? Math.max(TYPING_MS, this.#lastMs / READING_SHARE) : TYPING_MS);
  };

  /** Plans the next request, unless an earlier one is planned already. */
  #askIn(/** @type {number} */ ms) {
    if (performance.now() + ms >= this.#dueAt) return;
    this.#dueAt = performance.now() + ms;
    clearTimeout(this.#timer);
    if (!this.#isAsking) this.#timer = setTimeout(() => this.#ask(), ms);
  }

  async #ask() {
    const [start, { mode }] = [performance.now(), this.job];
    this.#isAsking = true;
    this.#isStale = false;
    this.#dueAt = Number.POSITIVE_INFINITY;
    try {
      const send = (/** @type {string | null} */ ticket) => {
        this.#pages ??= pagesOf(this.job);
        return post("page/verdict", bodyOf(this.job, ticket, this.#pages));
      };
      const verdict = await jsonOf(await withTicket(this.job, send));
      if (mode === this.job.mode) this.verdict = verdict;
      this.problem = "";
    } catch (error) {
      this.problem = mode === this.job.mode ? messageOf(error) : "";
      this.#isStale = true;
      if (error instanceof Unreachable) this.#askIn(RETRY_MS);
    }
    this.#lastMs = performance.now() - start;
    this.#isAsking = false;
    if (this.#isStopped) return;
    if (Number.isFinite(this.#dueAt)) this.#timer = setTimeout(() => this.#ask(), this.#dueAt - performance.now());
    this.onVerdict();
  }
}
