// Rows, columns and whole tables that the reader missed or made up.

/**
 * @param {import("./job.js").Job} job
 * @param {Table} table
 * @param {string} cell The key of the one in hand.
 * @param {string} change Such as "rows before", "columns after", "rows remove" or "table remove".
 */
export function reshape(job, table, cell, change) {
  const [axis, how] = change.split(" ");
  /** @type {Pick<Table, "rows" | "columns">} */
  const { rows, columns } = structuredClone(job.work.get(`grid/${table.key}`) ?? table);
  const y = table.cells.findIndex((row) => row.includes(cell));
  const [places, own] =
    axis === "columns" ? [columns, table.columns[table.cells[y].indexOf(cell)]] : [rows, table.rows[y]];
  const index = places.indexOf(own);
  if (axis === "table") rows.length = 0;
  else if (index < 0)
    return; // it is removed already, and the judge has yet to say so
  else if (how === "remove") places.splice(index, 1);
  else places.splice(index + Number(how === "after"), 0, Date.now()); // a place that no cell has had
  job.work.change("the change to the table", [[`grid/${table.key}`, { rows, columns }]]);
}
