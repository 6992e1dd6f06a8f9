// Runs the exported graph away from the page's own thread. Python made the graph and its tables.

import { defaultDevice, init, jit, numpy, ONNXModel } from "./runtime.js";

/** @import {Tensor} from "./runtime.js" */
/** @import {Reading, Stroke, Tables} from "./shapes.js" */

const PATTERN_ATOM = /\{[\d,]*\}|\\.|\[(?:\\.|[^\]])*\]|[^()|?*+^$]/g;

async function unpacked(/** @type {string} */ name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok || !response.body) throw new Error(`${name} could not be loaded.`);
  return new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function load() {
  const [graph, bytes] = await Promise.all([unpacked("graph.bin"), unpacked("weights.bin"), init("wasm")]);
  defaultDevice("wasm");
  const { model, run } = new ONNXModel(new Uint8Array(graph));
  /** @type {Tables} */
  const tables = JSON.parse(model.metadataProps[0].value);
  /** @type {Record<string, Tensor>} */
  const weights = {};
  let offset = 0;
  for (const { name, type } of model.graph.input.slice(2)) {
    const [rows, columns] = type.value.value.shape.dim.map((side) => Number(side.value.value));
    weights[name] = numpy.array(new Float32Array(new Int8Array(bytes, offset, rows * columns)), {
      shape: [rows, columns],
    });
    offset += rows * columns;
  }
  const compiled = jit((inputs) => run({ ...inputs, ...shared(weights) }));

  async function read(/** @type {Stroke[]} */ strokes, /** @type {string} */ pattern) {
    if (strokes.length > tables.strokes) throw new Error(`The drawing is over the limit of ${tables.strokes} strokes.`);
    const { labels, confidence } = compiled({
      points: numpy.array(packed(strokes, tables.points), { shape: [tables.points, 3] }),
      priors: numpy.array(priors(pattern, tables)),
    });
    const said = Array.from(await labels.data(), (label) => tables.labels[label]).join("");
    return judged(said, (await confidence.data())[0], pattern, tables);
  }
  await read([[[0, 0]]], ""); // the first reading compiles the graph
  return read;
}

/** The runtime frees each array that it is given, unless it gets a further reference. */
const shared = (/** @type {Record<string, Tensor>} */ arrays) =>
  Object.fromEntries(Object.entries(arrays).map(([name, array]) => [name, array.ref]));

/** The graph has room for a fixed count of points, as `packed` in pen_strokes.py explains. */
function packed(/** @type {Stroke[]} */ strokes, /** @type {number} */ count) {
  const stride = Math.ceil(strokes.flat().length / (count - 2 * strokes.length));
  const points = strokes.flatMap((line) =>
    line.filter((_, at) => at % stride === 0 || at === line.length - 1).map(([x, y], at) => [x, y, Number(at > 0)]),
  );
  const [x, y] = points[points.length - 1];
  return new Float32Array([...points, ...Array(count - points.length).fill([x, y, 1])].flat());
}

/** As an input takes its pattern: for the whole value, and not at all if it is no regular expression. */
function fits(/** @type {string} */ text, /** @type {string} */ pattern, otherwise = true) {
  try {
    return pattern ? new RegExp(`^(?:${pattern})$`, "u").test(text) : otherwise;
  } catch {
    return otherwise;
  }
}

/** A label that no part of the pattern allows is taken to be less likely. A flaw must still show. */
function priors(/** @type {string} */ pattern, /** @type {Tables} */ { labels, flaws, misfitPrior }) {
  const atoms = pattern.match(PATTERN_ATOM) ?? [];
  const isFree = (/** @type {string} */ label) => !atoms.length || !label.trim() || flaws.some(([x]) => x === label);
  return Float32Array.from(labels, (x) => (isFree(x) || atoms.some((atom) => fits(x, atom, false)) ? 1 : misfitPrior));
}

/** @returns {Reading} */
function judged(
  /** @type {string} */ said,
  /** @type {number} */ confidence,
  /** @type {string} */ pattern,
  /** @type {Tables} */ { number, flaws, sure, whenDoubted, reasons },
) {
  const text = flaws.reduce((rest, [label]) => rest.replaceAll(label, ""), said).match(number)?.[0] ?? "";
  const flaw = flaws.find(([label]) => said.includes(label))?.[1] ?? (fits(text, pattern) ? null : reasons.misfit);
  if (!text && !reasons.written.includes(flaw ?? "")) return { text, status: "empty", confidence: 1, reason: null };
  if (flaw) return { text, status: "unsure", confidence: Math.min(confidence, whenDoubted), reason: flaw };
  const reason = confidence < sure ? reasons.hard : null;
  return { text, status: reason ? "unsure" : "ok", confidence, reason };
}

const loaded = load();
loaded.catch(() => {}); // each request reports it

self.onmessage = async ({ data: { strokes, pattern }, ports: [port] }) => {
  try {
    port.postMessage({ reading: await (await loaded)(strokes, pattern) });
  } catch (error) {
    port.postMessage({ failure: error instanceof Error ? error.message : String(error) });
  }
};
