"""`inkdigit serve`."""

import logging
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import ModelOption, tune_for_reading


def serve(
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", metavar="RUN", help="A classifier to answer beside the reader: a run or .onnx."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="H", help="0.0.0.0 opens it to the network, with no password.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="P", help="0 takes any free one.")] = 8000,
    origins: Annotated[
        list[str] | None, typer.Option("--allow-origin", metavar="URL", help="Another web page that may call it.")
    ] = None,
    model: ModelOption = None,
) -> None:
    """Start the drawing and checking page, and the HTTP API."""
    origins = [origin.rstrip("/").lower() for origin in origins or ()]
    if wrong := [origin for origin in origins if not re.fullmatch(r"[a-z-]+://[^/*]+", origin)]:
        raise inkdigit.InkdigitError(f"An origin looks like http://localhost:3000, not {wrong[0]}.")
    tune_for_reading()
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it would quote a damaged upload
    import uvicorn

    from inkdigit.analysis.classifiers import open_classifier

    classifiers = [open_classifier(run, "cpu") for run in runs or ()]
    app = inkdigit.create_app(inkdigit.Reader(*model or ()), classifiers, origins, host)
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        shown = f"[{host}]" if ":" in host else "127.0.0.1" if host == "0.0.0.0" else host
        print(f"Serving on http://{shown}:{listener.getsockname()[1]} (Ctrl-C stops it)", flush=True)
        config = uvicorn.Config(app, log_level="error", access_log=False, ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise inkdigit.InkdigitError(
            f"Cannot listen on {host} port {port}: {reason}. Try another --port or --host."
        ) from None
    # Or a short answer would wait for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
