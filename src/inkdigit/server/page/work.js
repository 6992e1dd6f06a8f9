// A job or a form: entries by key, kept in the browser, shared with other tabs, and undone step by step.
// An entry is JSON or a Blob, and is replaced but never changed in place. Two tabs write only the entries that they
// change, so neither loses the other's.

import * as database from "./database.js";
import { byId, messageOf } from "./dom.js";
import { newId } from "./ids.js";

const MOST_STEPS = 1000;

/**
 * @typedef {{label: string, before: Patch, after: Patch, run?: string}} Step
 * @typedef {"here" | "history" | "elsewhere"} Cause
 * @typedef {(keys: string[], cause: Cause) => void} Listener
 */

const tabs = new BroadcastChannel("inkdigit");
/** @type {Map<string, Work>} */
const opened = new Map();
/** @type {Set<() => void>} */
export const libraryListeners = new Set();

export class Work {
  /** @type {Map<string, any>} */
  #entries;
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  /** How many writes of each key are under way. @type {Map<string, number>} */
  #writing = new Map();
  /** Keys that the browser has refused to keep. They go again with the next write. @type {Set<string>} */
  #refused = new Set();
  /** @type {Set<Listener>} */
  listeners = new Set();

  constructor(/** @type {string} */ id, /** @type {Listing["type"]} */ type, /** @type {Patch} */ entries) {
    this.id = id;
    this.type = type;
    this.#entries = entries;
    opened.set(id, this);
  }

  /** @returns {string} */
  get name() {
    return this.get("name");
  }

  get isSaved() {
    return !this.#writing.size && !this.#refused.size;
  }

  get isRefused() {
    return this.#refused.size > 0;
  }

  get nextUndo() {
    return this.#done.at(-1)?.label;
  }

  get nextRedo() {
    return this.#undone.at(-1)?.label;
  }

  get(/** @type {string} */ key) {
    return this.#entries.get(key);
  }

  /**
   * The entries whose keys start with `prefix`, by the rest of their keys.
   * @returns {[string, any][]}
   */
  under(prefix = "") {
    /** @type {[string, any][]} */
    const found = [];
    for (const [key, value] of this.#entries) if (key.startsWith(prefix)) found.push([key.slice(prefix.length), value]);
    return found;
  }

  /** An edit that can be undone. Changes in a row with the same `run`, such as the keys of one number, are one step. */
  change(/** @type {string} */ label, /** @type {Iterable<[string, unknown]>} */ changes, run = "") {
    const after = new Map(changes);
    const before = new Map([...after.keys()].map((key) => [key, this.get(key)]));
    const last = this.#done.at(-1);
    if (run && last?.run === run) {
      Object.assign(last, { before: new Map([...before, ...last.before]), after: new Map([...last.after, ...after]) });
    } else this.#done = [...this.#done.slice(-MOST_STEPS), { label, before, after, run }];
    this.#undone = [];
    this.set(after);
  }

  undo() {
    this.#step(this.#done, this.#undone, "after", "before");
  }

  redo() {
    this.#step(this.#undone, this.#done, "before", "after");
  }

  /**
   * A text that another tab has typed since stays.
   * @param {Step[]} source
   * @param {Step[]} target
   * @param {"before" | "after"} from
   * @param {"before" | "after"} to
   */
  #step(source, target, from, to) {
    const step = source.pop();
    if (!step) return;
    target.push({ ...step, run: "" });
    const isOwn = (/** @type {string} */ key) =>
      typeof this.get(key) !== "string" || this.get(key) === step[from].get(key);
    this.set(
      [...step[to]].filter(([key]) => isOwn(key)),
      "history",
    );
  }

  /** Stores a change that cannot be undone, such as a page that has been read. */
  set(/** @type {Iterable<[string, unknown]>} */ changes, /** @type {Cause} */ cause = "here") {
    const patch = new Map(changes);
    this.#apply(patch);
    this.#save([...patch.keys(), ...this.#refused]);
    this.#announce(patch, cause);
  }

  #apply(/** @type {Patch} */ patch) {
    for (const [key, value] of patch) {
      if (value === undefined) this.#entries.delete(key);
      else this.#entries.set(key, value);
    }
  }

  #announce(/** @type {Patch} */ patch, /** @type {Cause} */ cause) {
    for (const listener of this.listeners) listener([...patch.keys()], cause);
  }

  async #save(/** @type {string[]} */ keys) {
    if (!opened.has(this.id)) return; // it has been deleted
    const patch = new Map(keys.map((key) => [key, this.get(key)]));
    const tally = (/** @type {number} */ change) => {
      for (const key of patch.keys()) {
        const writes = (this.#writing.get(key) ?? 0) + change;
        if (writes) this.#writing.set(key, writes);
        else this.#writing.delete(key);
      }
    };
    tally(1);
    try {
      await database.write({ id: this.id, type: this.type, name: this.name, changed: Date.now() }, patch);
    } catch (error) {
      for (const key of keys) this.#refused.add(key);
      return showRefusal(messageOf(error));
    } finally {
      tally(-1);
    }
    for (const key of keys) this.#refused.delete(key);
    showRefusal();
    broadcast(this.id, keys);
  }

  /** Loads what another tab has stored, except the entries that this tab has changed since. */
  async catchUp(/** @type {string[]} */ keys) {
    const stored = await database.read(this.id, keys);
    const patch = new Map([...stored].filter(([key]) => !this.#writing.has(key) && !this.#refused.has(key)));
    this.#apply(patch);
    this.#announce(patch, "elsewhere");
  }
}

function showRefusal(cause = "") {
  if (cause) byId("not-kept-cause").textContent = cause;
  byId("not-kept").hidden = ![...opened.values()].some((work) => work.isRefused);
}

/** No `keys` means that it has been deleted. */
function broadcast(/** @type {string} */ id, /** @type {string[] | null} */ keys) {
  tabs.postMessage({ id, keys });
  announceLibrary(keys);
}

function announceLibrary(/** @type {string[] | null} */ keys) {
  if (!keys || keys.includes("name") || keys.includes("edition")) for (const listener of libraryListeners) listener();
}

tabs.onmessage = async ({ data: { id, keys } }) => {
  if (keys) await (await (opening.get(id) ?? opened.get(id)))?.catchUp(keys);
  else if (opened.delete(id)) await database.erase(id); // with what this tab has written meanwhile
  announceLibrary(keys);
};

export const isDeleted = (/** @type {Work} */ work) => opened.get(work.id) !== work;

export function createWork(/** @type {Listing["type"]} */ type, /** @type {Iterable<[string, unknown]>} */ entries) {
  const work = new Work(newId(), type, new Map());
  work.set(entries);
  database.askToPersist();
  return work;
}

/** @type {Map<string, Promise<Work | undefined>>} */
const opening = new Map();

export async function openWork(/** @type {Listing["type"]} */ type, /** @type {string} */ id) {
  if (!opened.has(id) && !opening.has(id)) {
    const loaded = database.read(id).then((entries) => (entries.size ? new Work(id, type, entries) : undefined));
    opening.set(
      id,
      loaded.finally(() => opening.delete(id)),
    );
  }
  return opened.get(id) ?? opening.get(id);
}

/** Newest first. What the browser has refused to keep is listed too. */
export async function listWork(/** @type {Listing["type"]} */ type) {
  const stored = await database.listings().catch(() => []);
  const ids = new Set(stored.map(({ id }) => id));
  const others = [...opened.values()].filter(({ id }) => !ids.has(id));
  return [...stored, ...others.map((x) => ({ id: x.id, type: x.type, name: x.name, changed: Date.now() }))]
    .filter((listing) => listing.type === type)
    .sort((a, b) => b.changed - a.changed);
}

export async function deleteWork(/** @type {string} */ id) {
  opened.delete(id);
  await database.erase(id);
  broadcast(id, null);
}

addEventListener("beforeunload", (event) => {
  if ([...opened.values()].some((work) => !work.isSaved)) event.preventDefault();
});
