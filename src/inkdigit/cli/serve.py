"""`inkdigit serve`."""

import io
import logging
import os
import re
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

import inkdigit
from inkdigit.cli.shared import ModelOption, tune_for_reading

TOKEN_VARIABLE = "INKDIGIT_TOKEN"
WHITE_ON_BLACK, PLAIN = "\033[97;40m", "\033[0m"


def serve(
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", metavar="RUN", help="A classifier to answer beside the reader: a run or .onnx."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="H", help="0.0.0.0 opens it to the network, for those who have its token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="P", help="0 takes any free one.")] = 8000,
    origins: Annotated[
        list[str] | None, typer.Option("--allow-origin", metavar="URL", help="Another web page that may call it.")
    ] = None,
    no_token: Annotated[bool, typer.Option("--no-token", help="Let in anyone who can reach it.")] = False,
    model: ModelOption = None,
) -> None:
    """Start the drawing and checking page, and the HTTP API.

    On a network it makes a new token at each start. Set INKDIGIT_TOKEN to keep one.
    """
    origins = [origin.rstrip("/").lower() for origin in origins or ()]
    if wrong := [origin for origin in origins if not re.fullmatch(r"[a-z-]+://[^/*]+", origin)]:
        raise inkdigit.InkdigitError(f"An origin looks like http://localhost:3000, not {wrong[0]}.")
    if not re.fullmatch(r"[!-~]*", fixed := os.environ.get(TOKEN_VARIABLE, "")):
        raise inkdigit.InkdigitError(f"{TOKEN_VARIABLE} may hold only ASCII letters, digits and signs, and no spaces.")
    if fixed and no_token:
        raise inkdigit.InkdigitError(f"--no-token does not go with {TOKEN_VARIABLE}. Leave out one of them.")
    tune_for_reading()
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it would quote a damaged upload
    import uvicorn

    from inkdigit.analysis.classifiers import open_classifier
    from inkdigit.server.addresses import is_loopback, listen, reachable_hosts

    token = fixed or (None if no_token or is_loopback(host) else secrets.token_urlsafe(16))
    classifiers = [open_classifier(run, "cpu") for run in runs or ()]
    app = inkdigit.create_app(inkdigit.Reader(*model or ()), classifiers, origins, host, token)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        is_secret = bool(fixed) and not sys.stdout.isatty()  # a log would keep it
        _print_addresses(reachable_hosts(host, listener), listener.getsockname()[1], token, is_secret)
        config = uvicorn.Config(app, log_level="error", access_log=False, ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _print_addresses(hosts: list[str], port: int, token: str | None, is_secret: bool) -> None:
    from inkdigit.server.addresses import is_loopback

    query = f"/?token={'$' + TOKEN_VARIABLE if is_secret else quote(token, safe='')}" if token else ""
    urls = {host: f"http://{f'[{host}]' if ':' in host else host}:{port}{query}" for host in hosts}
    lines = [f"Serving on {urls[hosts[0]]} (Ctrl-C stops it)"]
    lines += (f"On the network: {urls[host]}" for host in hosts[1:])
    if not is_secret and (shared := next((urls[host] for host in hosts if not is_loopback(host)), None)):
        lines += ["To open it on a phone, scan this code:", *_qr_code(shared)]
    print("\n".join(lines), flush=True)


def _qr_code(text: str) -> list[str]:
    import segno

    segno.make_qr(text).terminal(drawn := io.StringIO(), compact=True, border=2)
    has_colours = sys.stdout.isatty() and os.name != "nt"  # the code is drawn for a dark window
    return [f"{WHITE_ON_BLACK}{line}{PLAIN}" if has_colours else line for line in drawn.getvalue().splitlines()]
