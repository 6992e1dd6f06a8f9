// Reads whichever pages of a job have no reading yet. So it goes on after a reload or a restart, and doubles no page.

import { blobOf, messageOf } from "./dom.js";
import { withTicket } from "./form.js";
import { isAnswering, jsonLines, pause, RETRY_MS, Unreachable, upload } from "./server.js";

const FILES_AT_ONCE = 3; // of the six connections that a browser opens
const MOST_BREAKS = 4; // of one file's connection in a row, while the server answers others
const BEARS_ON_READING = /^(mode|paused|(file|content|count|reading|removed)\/)/;

export class Reading {
  /** By the file's id. @type {Map<string, {settings: string, stopper: AbortController}>} */
  #tasks = new Map();
  #isStopped = false;
  isWaiting = false;

  constructor(/** @type {import("./job.js").Job} */ job, /** @type {() => void} */ onWaiting) {
    this.job = job;
    this.onWaiting = onWaiting;
    job.work.listeners.add(this.#onChange);
    this.#advance();
  }

  stop() {
    this.#isStopped = true;
    this.job.work.listeners.delete(this.#onChange);
    this.#advance();
  }

  #onChange = (/** @type {string[]} */ keys) => {
    if (keys.some((key) => BEARS_ON_READING.test(key))) this.#advance();
  };

  #advance() {
    const { job } = this;
    const isIdle = this.#isStopped || job.work.get("paused");
    const due = new Set(isIdle ? [] : job.pages.filter((page) => job.isDue(page)).map((page) => page.fileId));
    for (const [fileId, { settings, stopper }] of this.#tasks) {
      const isWanted = !isIdle && job.contentOf(fileId) && settings === job.mode.settings;
      if (isWanted) continue;
      stopper.abort();
      this.#tasks.delete(fileId);
    }
    for (const fileId of due) {
      if (this.#tasks.size < FILES_AT_ONCE && !this.#tasks.has(fileId)) this.#start(fileId);
    }
  }

  async #start(/** @type {string} */ fileId) {
    const task = { settings: this.job.mode.settings, stopper: new AbortController() };
    const { signal } = task.stopper;
    this.#tasks.set(fileId, task);
    for (let breaks = 0; !signal.aborted; await pause(RETRY_MS)) {
      const before = this.#duePages(fileId).length;
      try {
        await this.#read(fileId, task.settings, signal);
        if (this.#duePages(fileId).length === before) throw new Error("The file has no such page.");
        break;
      } catch (error) {
        if (signal.aborted) break;
        const isDown = error instanceof Unreachable && !(await isAnswering());
        breaks = isDown || this.#duePages(fileId).length < before ? 0 : breaks + 1;
        this.#setWaiting(isDown);
        if (signal.aborted || (error instanceof Unreachable && breaks < MOST_BREAKS)) continue;
        this.#fail(
          fileId,
          error instanceof Unreachable ? "The file could not be sent to the server." : messageOf(error),
        );
        break;
      }
    }
    if (this.#tasks.get(fileId) === task) this.#tasks.delete(fileId);
    this.#advance();
  }

  #duePages(/** @type {string} */ fileId) {
    return this.job.contentOf(fileId) ? this.job.pagesOf(fileId).filter((page) => this.job.isDue(page)) : [];
  }

  async #read(/** @type {string} */ fileId, /** @type {string} */ settings, /** @type {AbortSignal} */ signal) {
    const { job } = this;
    const pages = job.pagesOf(fileId);
    const { name, listed } = pages[0].file;
    const due = this.#duePages(fileId).map((page) => page.number);
    const options = { kind: job.mode.kind, ...(listed || pages.length > 1 ? { pages: due } : {}) };
    const content = /** @type {Blob} */ (job.contentOf(fileId));
    const response = await withTicket(job, (ticket) =>
      upload("read", [[name, content]], { ...options, ticket }, signal),
    );
    this.#setWaiting(false);
    for await (const { page, pages: count, sheets, picture } of jsonLines(response)) {
      if (signal.aborted) return;
      const key = `${fileId}/${page}`;
      /** @type {Patch} */
      const patch = new Map().set(`reading/${key}/${settings}`, sheets).set(`count/${fileId}`, count);
      if (picture) {
        const { preview, turn, ...size } = picture;
        patch.set(`picture/${key}`, { ...size, turn: turn ?? job.work.get(`picture/${key}`)?.turn ?? 0 });
        if (!job.work.get(`preview/${key}`)) patch.set(`preview/${key}`, blobOf(preview, "image/jpeg"));
      }
      job.work.set(patch);
    }
  }

  #fail(/** @type {string} */ fileId, /** @type {string} */ message) {
    const { settings } = this.job.mode;
    const failed = (/** @type {JobPage} */ { number, file }) => [
      { file: file.name, page: number, values: {}, message },
    ];
    this.job.work.set(this.#duePages(fileId).map((page) => [`reading/${page.key}/${settings}`, failed(page)]));
  }

  #setWaiting(/** @type {boolean} */ isWaiting) {
    if (isWaiting === this.isWaiting) return;
    this.isWaiting = isWaiting;
    this.onWaiting();
  }
}
