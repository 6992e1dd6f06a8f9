// The work in hand. It is kept in this browser, so that a reload loses nothing.

import { showProblem } from "./common.js";

// `form` is the one that the sheets were read with, and `draft` the one being marked.
export const work = { files: [], sheets: [], form: null, draft: { reference: null, fields: [] } };

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = () => reject(request.error);
});

const opening = indexedDB.open("inkdigit");
opening.onupgradeneeded = () => ["files", "sheets", "forms"].forEach((name) => opening.result.createObjectStore(name));
const database = settled(opening);
let unsaved = 0;

// Two tabs would write over each other's corrections, so only the first keeps its work.
const isOnlyTab = new Promise((resolve) => {
  if (!navigator.locks) return resolve(true);
  const signal = AbortSignal.timeout(1000); // the page before a reload lets go within that
  navigator.locks.request("inkdigit", { signal }, () => new Promise(() => resolve(true))).catch(() => resolve(false));
});

async function change(name, edit) {
  unsaved++;
  try {
    if (!(await isOnlyTab)) throw new Error("it is open in another tab");
    const transaction = (await database).transaction(name, "readwrite");
    edit(transaction.objectStore(name));
    await settled(transaction);
    unsaved--;
  } catch (error) {
    showProblem(`This page cannot keep your work: ${error.message}. Download the table before you leave.`);
  }
}

export async function restore() {
  if (!(await isOnlyTab)) throw new Error("This page is open in another tab, which holds your pictures and corrections.");
  const all = async (name) => settled((await database).transaction(name).objectStore(name).getAll());
  Object.assign(work, { files: await all("files"), sheets: await all("sheets") }, ...(await all("forms")));
}

export const saveForms = () => change("forms", (store) => store.put({ form: work.form, draft: work.draft }, 0));
export const saveSheet = (sheet) => change("sheets", (store) => store.put(sheet, work.sheets.indexOf(sheet)));

export function addFile(file) {
  const key = work.files.push(file) - 1;
  change("files", (store) => store.put(file, key));
}

export function forget(name) {
  work[name] = [];
  return change(name, (store) => store.clear());
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
