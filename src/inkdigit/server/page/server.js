// Calls to `inkdigit serve`.

/** The server is stopped, out of reach or busy. The same request may work later. */
export class Unreachable extends Error {
  constructor(message = "The server does not answer. Is inkdigit serve still running?") {
    super(message);
  }
}

export class Refusal extends Error {
  constructor(/** @type {string} */ detail, /** @type {number} */ status) {
    super(detail);
    this.status = status;
  }
}

export const RETRY_MS = 1000;
const PASSING = [408, 429, 502, 503, 504];
const NEW_TOKEN = "The server has a new token. Open the address that inkdigit serve printed, and your work goes on.";

/** @type {Limits} */
export const limits = await (await fetch("page/limits")).json();

/** @returns {never} */
function unreachable() {
  throw new Unreachable();
}

export async function post(
  /** @type {string} */ path,
  /** @type {BodyInit} */ body,
  /** @type {AbortSignal | undefined} */ signal = undefined,
) {
  const response = await fetch(path, { method: "POST", body, signal }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) throw new Unreachable(NEW_TOKEN);
  if (PASSING.includes(response.status)) unreachable();
  const { detail } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw new Refusal(detail, response.status);
}

export const jsonOf = (/** @type {Response} */ response) => response.json().catch(unreachable);

/**
 * @param {string} route
 * @param {[name: string, content: Blob][]} files
 * @param {object} options
 * @param {AbortSignal} [signal]
 */
export async function upload(route, files, options = {}, signal = undefined) {
  checkSize(
    files.map(([name]) => name).join(", "),
    files.reduce((sum, [, content]) => sum + content.size, 0),
  );
  const body = new FormData();
  body.append("options", JSON.stringify({ ...options, names: files.map(([name]) => name) }));
  for (const [, content] of files) body.append("file", content, "file");
  return post(`page/${route}`, body, signal);
}

/** As `upload`, for an answer in JSON. */
export const ask = async (/** @type {Parameters<typeof upload>} */ ...given) => jsonOf(await upload(...given));

export function checkSize(/** @type {string} */ name, /** @type {number} */ bytes) {
  if (bytes > limits.bytes) throw new Refusal(`${name} is over the limit of ${limits.bytes / 1e6} MB.`, 413);
}

export async function* jsonLines(/** @type {Response} */ response) {
  const reader = (response.body ?? unreachable()).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Not `health`, which answers without the token. */
export const isAnswering = () =>
  fetch("page/limits", { cache: "no-store" }).then(
    (response) => response.ok,
    () => false,
  );

export const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
