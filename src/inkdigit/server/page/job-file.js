// A job as one file. It is MIME multipart, which every browser writes and reads by itself, with no server.
// The part `job` is JSON with the format, the entries and the keys of the files. The files follow, each a part `file`.

import { FORMAT } from "./database.js";
import { Job } from "./job.js";
import { createWork } from "./work.js";

export const JOB_SUFFIX = ".inkdigit";

export async function jobFile(/** @type {Job} */ job) {
  const all = job.work.under();
  const files = all.filter(([, value]) => value instanceof Blob);
  const entries = all.filter(([, value]) => !(value instanceof Blob));
  const parts = new FormData();
  parts.append("job", JSON.stringify({ format: FORMAT, entries, files: files.map(([key]) => key) }));
  for (const [, content] of files) parts.append("file", content, "file");
  return new Blob([await new Response(parts).blob()], { type: "application/octet-stream" });
}

export async function openJobFile(/** @type {File} */ file) {
  const damaged = new Error(`${file.name} is not a job from inkdigit, or is damaged or cut short.`);
  const { format, entries } = await parsed(file).catch(() => Promise.reject(damaged));
  if (format > FORMAT) throw new Error(`${file.name} is from a newer inkdigit. Update this one to open it.`);
  const mode = entries.get("mode");
  if (format !== FORMAT || typeof entries.get("name") !== "string" || !mode?.kind || !mode.settings) throw damaged;
  return new Job(createWork("job", entries));
}

async function parsed(/** @type {File} */ file) {
  const boundary = (await file.slice(0, 100).text()).match(/^--(\S+)\r\n/)?.[1];
  if (!boundary || !(await file.slice(-100).text()).includes(`--${boundary}--`)) throw new Error("no boundary");
  const headers = { "Content-Type": `multipart/form-data; boundary=${boundary}` };
  const parts = await new Response(file, { headers }).formData();
  const { format, entries, files } = JSON.parse(`${parts.get("job")}`);
  const contents = parts.getAll("file");
  if (format === FORMAT && contents.length !== files.length) throw new Error("files are missing");
  /** @type {Map<string, any>} */
  const all = new Map(format === FORMAT ? [...entries, ...contents.map((x, index) => [files[index], x])] : []);
  return { format, entries: all };
}
