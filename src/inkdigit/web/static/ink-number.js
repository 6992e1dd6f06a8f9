// Defines <ink-number>, which reads with the graph in this folder. All the elements of a page share one worker.

import { InkElement } from "./element.js";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
/** @type {Promise<never>} */
const broken = new Promise((_, reject) => {
  worker.onerror = () => reject(new Error("The reader could not be started."));
});
broken.catch(() => {}); // each reading reports it

export class InkNumber extends InkElement {
  /** @type {import("./shapes.js").Read} */
  reader = async (strokes, pattern) => {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ strokes, pattern }, [port2]);
    const { data } = await Promise.race([new Promise((resolve) => (port1.onmessage = resolve)), broken]);
    port1.close();
    if (data.failure) throw new Error(data.failure);
    return data.reading;
  };
}

customElements.define("ink-number", InkNumber);
