"""An exported folder on a plain web server, and its element driven from Python."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

READ_EACH = """async (drawings) => {
  await customElements.whenDefined("ink-number");
  const element = document.querySelector("ink-number"), readings = [];
  for (const strokes of drawings) {
    const answer = new Promise((resolve) => element.addEventListener("change", resolve, { once: true }));
    const start = performance.now();
    element.strokes = strokes;
    readings.push({ ...(await answer).detail, ms: performance.now() - start });
  }
  return readings;
}"""


class Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript"}  # noqa: RUF012 (Windows may have it as plain text)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def hosted(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def read_in(page, drawings: list) -> list[dict]:
    """What the page's element says of each drawing, and after how many `ms`."""
    return page.evaluate(READ_EACH, drawings)
