// The example's service worker. It keeps the folder, so that the page also opens with no network.

const FILES = "./ index.html ink-number.js element.js element.css pad.js worker.js runtime.js graph.bin weights.bin"
  .split(" ")
  .map((name) => new URL(name, location.href).href);
const STORE = `inkdigit ${location.href}`;

/** @typedef {Event & {request: Request, waitUntil(work: unknown): void, respondWith(answer: unknown): void}} Fetching */

addEventListener("install", (event) => {
  /** @type {Fetching} */ (event).waitUntil(caches.open(STORE).then((store) => store.addAll(FILES)));
});

// The network comes first, so a newer export shows at once.
addEventListener("fetch", (given) => {
  const event = /** @type {Fetching} */ (given);
  const [url] = event.request.url.split(/[?#]/);
  if (event.request.method !== "GET" || !FILES.includes(url)) return;
  const keep = (/** @type {Response} */ response) => {
    const copy = response.clone();
    if (response.ok) event.waitUntil(caches.open(STORE).then((store) => store.put(url, copy)));
    return response;
  };
  event.respondWith(fetch(event.request).then(keep, () => caches.match(url, { cacheName: STORE })));
});
