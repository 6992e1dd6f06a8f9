// The two ways to lay values out: a list, some rows at a time, and a table's grid, one table at a time.

import { make, setChildren } from "./dom.js";

const ROWS_AT_ONCE = 20;

/** @typedef {(key: string, tag: "li" | "td") => HTMLElement} ElementOf */

export class ValueList {
  element = make("ol");
  /** All that it has ever shown, so that a value which comes back is in its old place. @type {string[]} */
  #ever = [];
  /** @type {string[]} */
  keys = [];

  /**
   * Once a person is at work on the list, the rows up to those in view stay where they are.
   * @param {Verdict} verdict
   * @param {{byDoubt: boolean, current: string, isSettled: boolean}} state
   */
  arrange({ values, order }, { byDoubt, current, isSettled }) {
    const judged = byDoubt ? order.map((index) => values[index].key) : values.map((value) => value.key);
    const [present, known] = [new Set(judged), new Set(this.#ever)];
    if (!byDoubt || !isSettled) this.#ever = judged;
    else if (judged.some((key) => !known.has(key))) {
      const fixed = new Set(this.#ever.slice(0, this.#ever.indexOf(this.partOf(current).at(-1) ?? "") + 1));
      this.#ever = [...fixed, ...judged.filter((key) => !fixed.has(key))];
    }
    this.keys = this.#ever.filter((key) => present.has(key));
  }

  /** For values that a person adds. */
  expect(/** @type {string[]} */ keys, /** @type {string} */ after) {
    this.#ever.splice(this.#ever.indexOf(after) + 1, 0, ...keys);
  }

  #startOf(/** @type {string} */ key) {
    return ROWS_AT_ONCE * Math.floor(Math.max(this.keys.indexOf(key), 0) / ROWS_AT_ONCE);
  }

  /** The keys that are shown together with one. */
  partOf(/** @type {string} */ key) {
    return this.keys.slice(this.#startOf(key), this.#startOf(key) + ROWS_AT_ONCE);
  }

  titleOf(/** @type {string} */ key) {
    const numbers = [this.#startOf(key) + 1, this.#startOf(key) + this.partOf(key).length, this.keys.length];
    const [first, last, all] = numbers.map((number) => number.toLocaleString("en"));
    return `Values ${first} to ${last} of ${all}`;
  }

  /** @returns {string | undefined} */
  beside(/** @type {string} */ key, /** @type {Point} */ [across, down]) {
    return across ? undefined : this.keys[this.keys.indexOf(key) + down];
  }

  draw(/** @type {string} */ key, /** @type {ElementOf} */ elementOf) {
    setChildren(
      this.element,
      this.partOf(key).map((each) => elementOf(each, "li")),
    );
  }
}

export class ValueGrid {
  element = make("table");
  /** @type {string[][][]} */
  #tables = [];
  /** @type {string[]} */
  keys = [];

  arrange(/** @type {Verdict} */ { tables }) {
    this.#tables = tables.map((table) => table.cells);
    this.keys = this.#tables.flat(2);
  }

  expect() {}

  #rowsOf(/** @type {string} */ key) {
    return this.#tables.find((rows) => rows.some((row) => row.includes(key))) ?? [];
  }

  partOf(/** @type {string} */ key) {
    return this.#rowsOf(key).flat();
  }

  titleOf(/** @type {string} */ key) {
    return `Table ${this.#tables.indexOf(this.#rowsOf(key)) + 1} of ${this.#tables.length}`;
  }

  /** @returns {string | undefined} */
  beside(/** @type {string} */ key, /** @type {Point} */ [across, down]) {
    const rows = this.#rowsOf(key);
    const y = rows.findIndex((row) => row.includes(key));
    return rows[y + down]?.[rows[y].indexOf(key) + across];
  }

  draw(/** @type {string} */ key, /** @type {ElementOf} */ elementOf) {
    const rows = this.#rowsOf(key).map((keys) => {
      const cells = keys.map((each) => elementOf(each, "td"));
      const row = cells.find((cell) => cell.parentElement)?.parentElement ?? make("tr");
      setChildren(row, cells);
      return row;
    });
    setChildren(this.element, rows);
  }
}
