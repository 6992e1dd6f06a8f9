// Files on their way into a job: chosen, dropped or pasted, alone or in folders.

import { count, messageOf, tell } from "./dom.js";
import { newId } from "./ids.js";
import { ask, checkSize, limits } from "./server.js";

const MOST_NAMED = 3;

/**
 * @typedef {import("./job.js").Job} Job
 * @typedef {{file: File, name: string}} Arrival A name has a slash if the file came in a folder.
 */

export const chosen = (/** @type {File[]} */ files) =>
  files.map((file) => ({ file, name: file.webkitRelativePath || file.name }));

/** To be called while the event lasts. @returns {Promise<Arrival[]>} */
export async function dropped(/** @type {DataTransfer} */ transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const arrivals = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? within(entry) : chosen(file ? [file] : []);
  });
  return (await Promise.all(arrivals)).flat();
}

/** @returns {Promise<Arrival[]>} */
async function within(/** @type {FileSystemEntry} */ entry) {
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (const found = []; ; ) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((...settle) => reader.readEntries(...settle)); // a hundred at a time
    if (!some.length) return found;
    found.push(...(await Promise.all(some.map(within))).flat());
  }
}

/** A chosen file only points to the disk, where it may be moved or written over later. */
export async function copyOf(/** @type {File} */ file) {
  checkSize(file.name, file.size);
  return new Blob([await file.arrayBuffer().catch(() => Promise.reject(new Error(`${file.name} cannot be opened.`)))]);
}

const lastPart = (/** @type {string} */ name) => name.split(/[/\\]/).at(-1);
const isHidden = (/** @type {string} */ name) => /\/(\.|__MACOSX)/.test(name);

/** As on the command line, a folder gives only its pictures. */
function isWanted(/** @type {string} */ name) {
  const endsIn = (/** @type {string[]} */ suffixes) => suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  return !name.includes("/") || (endsIn(limits.suffixes) && !endsIn(limits.ownSuffixes));
}

async function areSame(/** @type {Blob} */ first, /** @type {Blob | undefined} */ second) {
  if (first.size !== second?.size) return false;
  // Scans without compression all have one size, and differ early.
  for (let start = 0, end = 1 << 16; start < first.size; start = end, end *= 4) {
    const [a, b] = await Promise.all(
      [first, second].map(async (x) => new Uint8Array(await x.slice(start, end).arrayBuffer())),
    );
    if (a.some((byte, index) => byte !== b[index])) return false;
  }
  return true;
}

let adding = Promise.resolve();

/** Calls run one after another, so that a file that is added twice at once is noticed too. */
export function addFiles(/** @type {Job} */ job, /** @type {Arrival[]} */ arrivals) {
  adding = adding.catch(() => {}).then(() => add(job, arrivals));
  return adding;
}

async function add(/** @type {Job} */ job, /** @type {Arrival[]} */ arrivals) {
  const visible = arrivals.filter(({ name }) => !isHidden(name));
  const wanted = visible.filter(({ name }) => isWanted(name));
  wanted.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  /** @type {Map<string, any>} */
  const patch = new Map();
  const files = job.files;
  const contentOf = (/** @type {string} */ id) => patch.get(`content/${id}`) ?? job.contentOf(id);
  const refusals = [];
  for (const { file, name } of wanted) {
    try {
      const content = await copyOf(file);
      for (const [id, other] of files) {
        if (await areSame(content, contentOf(id))) throw new Error(`${name} is in this job already, as ${other.name}.`);
      }
      let id = await awaitedAs(
        files.filter(([id]) => !contentOf(id)),
        { file, name },
      );
      if (!id && job.work.get("layout") && !job.mode.form) throw new Error(`${name} is not in the table.`);
      if (!id) {
        id = newId();
        files.push([id, { name: freeName(name, files), order: (files.at(-1)?.[1].order ?? 0) + 1 }]);
        patch.set(`file/${id}`, files.at(-1)?.[1]);
      }
      patch.set(`content/${id}`, content);
    } catch (error) {
      refusals.push(messageOf(error));
    }
  }
  if (patch.size) job.work.change("adding files", patch.set("paused", undefined));
  const [more, others] = [refusals.length - MOST_NAMED, visible.length - wanted.length];
  const notes = [
    ...refusals.slice(0, MOST_NAMED),
    more > 0 && `${count(more, "more file")} left out.`,
    others > 0 && `${count(others, "file")} in the folder left out: only pictures and PDFs are read.`,
  ];
  tell(notes.filter(Boolean).join(" "));
}

/** The file of an opened results table that this is the scan of. */
async function awaitedAs(/** @type {[string, JobFile][]} */ awaited, /** @type {Arrival} */ { file, name }) {
  const namesakes = awaited.filter(([, other]) => lastPart(other.name) === lastPart(name));
  if (!awaited.some(([, other]) => other.checksum)) {
    return (namesakes.find(([, other]) => other.name.endsWith(name)) ?? namesakes[0])?.[0];
  }
  const checksum = await ask("checksum", [[name, file]]);
  const [id] = awaited.find(([, other]) => other.checksum === checksum) ?? namesakes.find(([, x]) => !x.checksum) ?? [];
  if (!id && namesakes.length) throw new Error(`${name} is not the scan that the table was read from.`);
  return id;
}

function freeName(/** @type {string} */ name, /** @type {[string, JobFile][]} */ files) {
  for (let copy = 1; ; copy++) {
    const free = copy > 1 ? name.replace(/(\.[^./]*)?$/, ` (${copy})$1`) : name;
    if (!files.some(([, other]) => other.name === free)) return free;
  }
}
