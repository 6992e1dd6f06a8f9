// A results table from the command line, as a job.

import { tell } from "./dom.js";
import { newId } from "./ids.js";
import { Job, OPENED } from "./job.js";
import { ask } from "./server.js";
import { createWork } from "./work.js";

export async function openResults(/** @type {File} */ table) {
  /** @type {{kind: Kind, sheets: Sheet[], layout: Layout | null, leftOut: string[]}} */
  const { kind, sheets, layout, leftOut } = await ask("open-results", [[table.name, table]]);

  /** @type {Map<string, any>} */
  const entries = new Map(Object.entries({ name: table.name.replace(/\.\w+$/, ""), layout: layout ?? undefined }));
  entries.set("mode", { kind, settings: layout ? "numbers" : kind }); // with no form, a scan is read only to be shown
  const ids = new Map(sheets.map((sheet) => [sheet.file, newId()]));
  for (const sheet of sheets) {
    const id = ids.get(sheet.file);
    const file = entries.get(`file/${id}`) ?? { name: sheet.file, order: entries.size, listed: [] };
    const reading = `reading/${id}/${sheet.page}/${OPENED}`;
    const copies = entries.get(reading) ?? [];
    file.checksum ??= sheet.checksum;
    if (!copies.length) file.listed.push(sheet.page);
    for (const [name, { reviewed }] of Object.entries(sheet.values)) {
      if (reviewed !== null) entries.set(`correction/${id}/${sheet.page}/${kind}/${copies.length}/${name}`, reviewed);
    }
    entries.set(`file/${id}`, file).set(reading, [...copies, sheet]);
  }
  if (leftOut.length) tell(`These columns stay in ${table.name} only: ${leftOut.join(", ")}.`);
  return new Job(createWork("job", entries));
}
