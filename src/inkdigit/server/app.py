"""The public routes, and the page's files."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import Response
from PIL import Image
from pydantic import TypeAdapter
from starlette.requests import ClientDisconnect

from inkdigit.classifying.classifier import Classifier
from inkdigit.classifying.own_pictures import frame_own_picture
from inkdigit.errors import InkdigitError, LimitError
from inkdigit.files import png_bytes
from inkdigit.pictures.pages import PageSource, confined_to_page
from inkdigit.pictures.sources import is_small
from inkdigit.reader import Reader, rule_of
from inkdigit.reading.drawings import read_drawing
from inkdigit.reading.results import Alternative, Reading
from inkdigit.server.access import TokenCheck
from inkdigit.server.guard import Guard
from inkdigit.server.page_routes import page_routes
from inkdigit.server.thread_pools import ThreadPools
from inkdigit.server.uploads import unpack
from inkdigit.version import __version__
from inkdigit.web import STATIC

PAGE = Path(__file__).with_name("page")
ELEMENT = [STATIC / name for name in ("element.js", "element.css", "pad.js")]  # the page draws with it too
# Stated here because Windows may have .js registered as plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data: blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
UNSENT = ("crop", "reviewed", "alternatives", "corners")
BINARY = {"type": "string", "format": "binary"}
IMAGE = {"type": "string", "description": "A data URL, or plain base64"}
POINT = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
STROKES = {"type": "array", "items": {"type": "array", "items": POINT}, "description": "Each a list of [x, y]"}


def _body_schema(**json_fields: object) -> dict[str, Any]:
    content = {
        "application/octet-stream": {"schema": BINARY},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": BINARY}}},
        "application/json": {"schema": {"type": "object", "properties": json_fields}},
    }
    return {"requestBody": {"required": True, "content": content}}


@dataclass
class Results:
    results: list[Reading]


@dataclass
class Refusal:
    detail: str


def create_app(
    reader: Reader | None = None,
    classifiers: Sequence[Classifier] = (),
    origins: Sequence[str] = (),
    host: str = "127.0.0.1",
    token: str | None = None,
) -> FastAPI:
    """The FastAPI app that `inkdigit serve` runs: the page and the HTTP API.

    `origins` are the other web pages that may call it, and `host` is the address that it will listen on.
    With a `token`, every request but /health must carry it.
    """
    # FastAPI's own docs page loads scripts from elsewhere.
    app = FastAPI(
        title="inkdigit", version=__version__, docs_url=None, redoc_url=None, responses={"4XX": {"model": Refusal}}
    )
    reader, pools = reader or Reader(), ThreadPools()

    @app.post("/v1/read", response_model=Results, openapi_extra=_body_schema(image=IMAGE, strokes=STROKES))
    async def read(request: Request, pattern: str | None = None, tables: bool = False) -> Response:
        """Read the numbers on every page, or one from pen strokes. If no page can be read, the answer is a 4xx."""
        body = await unpack(request, takes_strokes=True)
        rule = rule_of(pattern := body.texts.get("pattern") or None)
        tables = tables or body.texts.get("tables", "").lower() in ("1", "true")
        if body.strokes is not None:
            drawn = await pools.run(partial(read_drawing, body.strokes, reader.pipeline, rule), is_quick=True)
            return Response(json.dumps({"results": [drawn.to_dict()]}), media_type="application/json")
        pages, results = await pools.pages(body.uploads), []
        async for result in pools.each(partial(_read, reader, pattern, tables), pages):
            results.append(result)
            if len(results) < len(pages) and await request.is_disconnected():
                break
        if len(faults := [fault for _, fault in results if fault]) == len(results):
            raise faults[0]
        return Response(json.dumps({"results": [reading for reading, _ in results]}), media_type="application/json")

    @app.post("/v1/classify", openapi_extra=_body_schema(image=IMAGE))
    async def classify(request: Request) -> dict[str, list[dict[str, Any]]]:
        """What each classifier given by --run makes of one glyph, and the image that it saw."""
        content = (await unpack(request)).uploads[0].content
        return {
            "results": await pools.run(lambda: [_classify(each, content) for each in classifiers], is_small(content))
        }

    @app.get("/health")
    async def health() -> dict[str, str | list[str]]:
        return {"status": "ok", "version": __version__, "classifiers": [Path(each.name).name for each in classifiers]}

    app.include_router(page_routes(reader.pipeline, pools))
    for path in (path for path in (*PAGE.iterdir(), *ELEMENT) if path.suffix in MEDIA_TYPES):
        app.add_route(
            "/" if path.name == "index.html" else f"/{path.name}", partial(_page_file, path), include_in_schema=False
        )
    app.openapi = partial(_schema, app)  # type: ignore[method-assign]
    for kind in (InkdigitError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, origins=origins, host=host)
    if token:
        app.add_middleware(TokenCheck, token=token)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    return app


def _schema(app: FastAPI) -> dict[str, Any]:
    """A value as the answers have it: without the fields that only Python and the page use."""
    schema = FastAPI.openapi(app)
    value = schema["components"]["schemas"]["Value"]
    shown = {name: x for name, x in value["properties"].items() if name not in UNSENT}
    value["properties"] = shown | {"runners_up": {"type": "array", "items": TypeAdapter(Alternative).json_schema()}}
    return schema


def _read(
    reader: Reader, pattern: str | None, tables: bool, page: PageSource
) -> tuple[dict[str, Any], InkdigitError | None]:
    try:
        with confined_to_page():
            return reader.read_picture(page.load(), page.file, page.number, pattern, tables).to_dict(), None
    except InkdigitError as error:
        return Reading.failed(page.file, page.number, str(error)).to_dict(), error


def _classify(classifier: Classifier, content: bytes) -> dict[str, Any]:
    seen = frame_own_picture(content, classifier.framing, classifier.classes)
    probabilities = np.exp(classifier.log_probabilities(seen[None])[0]).tolist()
    return {
        "name": Path(classifier.name).name,
        "classes": classifier.classes,
        "probabilities": [round(probability, 5) for probability in probabilities],
        "seen": f"data:image/png;base64,{base64.b64encode(png_bytes(Image.fromarray(seen))).decode()}",
    }


async def _page_file(path: Path, request: Request) -> Response:
    return Response(path.read_bytes(), headers=PAGE_HEADERS, media_type=MEDIA_TYPES[path.suffix])


async def _refuse(request: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    body = json.dumps({"detail": detail})
    return Response(body, 413 if isinstance(error, LimitError) else 422, media_type="application/json")
