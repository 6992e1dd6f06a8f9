// The browser's store, format 2. `listings` names each job and form, and `entries` holds them under [id, key].

import { tell } from "./dom.js";
import { fromFormat1, STORES_OF_FORMAT_1 } from "./format1.js";

export const FORMAT = 2;

/** @returns {Promise<any>} */
const answerOf = (/** @type {IDBRequest} */ request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @returns {Promise<IDBDatabase>} */
async function open() {
  const request = indexedDB.open("inkdigit", FORMAT);
  request.onblocked = () => tell("An older inkdigit is open in another tab. Close that tab to go on.");
  request.onupgradeneeded = ({ oldVersion }) => {
    for (const name of ["listings", "entries"]) request.result.createObjectStore(name);
    const upgrade = /** @type {IDBTransaction} */ (request.transaction);
    if (oldVersion === 1) migrate(upgrade).catch(() => upgrade.abort());
  };
  const opened = await answerOf(request);
  opened.onversionchange = () => opened.close();
  return opened;
}

/** It runs in the upgrade's transaction, so a failure leaves the old work as it was. */
async function migrate(/** @type {IDBTransaction} */ upgrade) {
  const [files, sheets, forms] = await Promise.all(
    STORES_OF_FORMAT_1.map((name) => answerOf(upgrade.objectStore(name).getAll())),
  );
  const found = fromFormat1(files, sheets, forms[0]);
  for (const { listing, entries } of found) put(upgrade, listing, entries);
  for (const name of STORES_OF_FORMAT_1) upgrade.db.deleteObjectStore(name);
  tell(found.length ? "Your earlier work is now under Jobs and Forms." : "");
}

const database = open();
database.catch(() => {}); // each use of it reports the failure

const begin = async (/** @type {IDBTransactionMode} */ mode) =>
  (await database).transaction(["listings", "entries"], mode);

const allOf = (/** @type {string} */ id) => IDBKeyRange.bound([id], [id, []]);

function put(/** @type {IDBTransaction} */ transaction, /** @type {Listing} */ listing, /** @type {Patch} */ patch) {
  const entries = transaction.objectStore("entries");
  transaction.objectStore("listings").put(listing, listing.id);
  for (const [key, value] of patch) {
    if (value === undefined) entries.delete([listing.id, key]);
    else entries.put(value, [listing.id, key]);
  }
}

async function transact(/** @type {(transaction: IDBTransaction) => void} */ edit) {
  const transaction = await begin("readwrite");
  edit(transaction);
  transaction.commit(); // at once, so that a reload just after a key does not undo it
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("the browser refused"));
  });
}

export const write = (/** @type {Listing} */ listing, /** @type {Patch} */ patch) =>
  transact((transaction) => put(transaction, listing, patch));

export const erase = (/** @type {string} */ id) =>
  transact((transaction) => {
    transaction.objectStore("listings").delete(id);
    transaction.objectStore("entries").delete(allOf(id));
  });

/** @returns {Promise<Listing[]>} */
export const listings = async () => answerOf((await begin("readonly")).objectStore("listings").getAll());

/**
 * The entries under `keys`, or else all of them.
 * @param {string} id
 * @param {string[]} [keys]
 * @returns {Promise<Patch>}
 */
export async function read(id, keys) {
  const entries = (await begin("readonly")).objectStore("entries");
  const [names, values] = await Promise.all(
    keys
      ? [keys, Promise.all(keys.map((key) => answerOf(entries.get([id, key]))))]
      : [
          answerOf(entries.getAllKeys(allOf(id))).then((/** @type {string[][]} */ all) => all.map(([, key]) => key)),
          answerOf(entries.getAll(allOf(id))),
        ],
  );
  return new Map(names.map((key, index) => [key, values[index]]));
}

/** Whether the browser has promised not to clear the store when it is short of room. */
export const isPersistent = async () => Boolean(await navigator.storage?.persisted?.().catch(() => false));

export const askToPersist = async () => Boolean(await navigator.storage?.persist?.().catch(() => false));
