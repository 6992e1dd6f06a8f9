"""The routes that only the page calls. The browser keeps all work, so a new server goes on where the last stopped."""

import base64
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Request
from fastapi.responses import Response, StreamingResponse
from pydantic import Field

from inkdigit.pictures.discovery import OWN_SUFFIXES
from inkdigit.pictures.pages import confined_to_page, pages_of
from inkdigit.pictures.sources import SUFFIXES, checksum_of, load_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import Sides
from inkdigit.server.form_cache import Description, FormCache
from inkdigit.server.form_files import list_headings, opened, zipped
from inkdigit.server.guard import MAX_BODY_BYTES
from inkdigit.server.jobs import MAX_VALUES, MOST_TYPED_COLUMNS, MOST_TYPED_ROWS, Job, Kind, Payload
from inkdigit.server.judging import Judgement, judge
from inkdigit.server.readings import preview, reading_line, values_in
from inkdigit.server.references import made_reference
from inkdigit.server.temporary_files import on_disk
from inkdigit.server.thread_pools import ThreadPools
from inkdigit.server.uploads import unpack
from inkdigit.spreadsheets.page_reader import PageReader
from inkdigit.spreadsheets.results_table import read_results

Options = TypeVar("Options", bound=Payload)
Files = dict[str, bytes]


class FileNames(Payload):
    """The names of the uploads, which a multipart header would not carry whole."""

    names: tuple[str, ...] = ()


class ReadOptions(Payload):
    kind: Kind = "numbers"
    ticket: str | None = None
    pages: frozenset[int] | None = None  # all


class PageOptions(Payload):
    page: Annotated[int, Field(ge=1)] = 1
    turn: Annotated[int, Field(ge=0, le=3)] | None = None
    boxes: Annotated[tuple[Sides, ...], Field(max_length=2)] = ()


def page_routes(pipeline: Pipeline, pools: ThreadPools) -> APIRouter:
    """A request with files has them as multipart uploads, and all else as JSON in the part `options`."""
    router, forms = APIRouter(prefix="/page", include_in_schema=False), FormCache(pipeline)

    async def answer(request: Request, kind: type[Options], work: Callable[[Options, Files], object]) -> Response:
        options, files = await _unpacked(request, kind)
        return await respond(partial(work, options, files))

    async def respond(work: Callable[[], object]) -> Response:
        def encoded() -> Response:
            if isinstance(result := work(), bytes):
                return Response(result, media_type="application/octet-stream")
            return Response(json.dumps(result), media_type="application/json")

        return await pools.run(encoded, is_quick=True)  # a person waits for each of these

    def judged(body: bytes) -> Judgement:
        job = Job.parsed(body)
        return judge(job, forms[job.ticket] if job.ticket else None)

    @router.get("/limits")
    async def limits() -> dict[str, Any]:
        return {
            "bytes": MAX_BODY_BYTES,
            "rows": MOST_TYPED_ROWS,
            "columns": MOST_TYPED_COLUMNS,
            "suffixes": sorted(SUFFIXES),
            "ownSuffixes": OWN_SUFFIXES,
        }

    @router.post("/read")
    async def read(request: Request) -> StreamingResponse:
        """A line of JSON for each page of one file, as soon as it is read."""
        options, files = await _unpacked(request, ReadOptions)
        name, content = _first(files)
        cached = forms[options.ticket] if options.ticket else None
        reader = await pools.run(
            lambda: cached.page_reader if cached else PageReader(pipeline, None, tables=options.kind == "tables")
        )
        every = await pools.run(partial(pages_of, content, name))
        pages = [(page, False) for page in every if options.pages is None or page.number in options.pages]
        lines = pools.each(partial(reading_line, reader, pipeline), pages)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    @router.post("/boxes")
    async def boxes(request: Request) -> Response:
        def work(place: PageOptions, files: Files) -> object:
            with confined_to_page():
                picture = load_page(_first(files)[1], place.page - 1, "RGB")
                return values_in(picture, place.boxes, place.turn or 0, pipeline)

        return await answer(request, PageOptions, work)

    @router.post("/verdict")
    async def verdict(request: Request) -> Response:
        body = await request.body()
        return await respond(lambda: judged(body).to_dict())

    @router.post("/results.{kind}")
    async def results(kind: Literal["csv", "xlsx"], request: Request) -> Response:
        body = await request.body()
        return await respond(lambda: judged(body).to_bytes(f".{kind}"))

    @router.post("/open-results")
    async def open_results(request: Request) -> Response:
        def work(_: Payload, files: Files) -> object:
            with on_disk(files) as locate:
                table = read_results(locate(_first(files)[0]), MAX_VALUES)
            layout = asdict(table.layout) if table.layout else None
            kind = "form" if layout else "tables" if table.has_tables else "numbers"
            sheets = [sheet.to_record() for sheet in table.sheets]
            return {"kind": kind, "sheets": sheets, "layout": layout, "leftOut": table.left_out}

        return await answer(request, Payload, work)

    @router.post("/checksum")
    async def checksum(request: Request) -> Response:
        return await answer(request, Payload, lambda _, files: checksum_of(_first(files)[1]))

    @router.post("/preview")
    async def reference_preview(request: Request) -> Response:
        return await answer(
            request, PageOptions, lambda place, files: preview(load_page(_first(files)[1], place.page - 1))
        )

    @router.post("/reference")
    async def reference(request: Request) -> Response:
        def work(place: PageOptions, files: Files) -> object:
            with confined_to_page():
                name, content = made_reference(*_first(files), place.page, place.turn, pipeline)
            return {"name": name, "content": base64.b64encode(content).decode()}

        return await answer(request, PageOptions, work)

    @router.post("/headings")
    async def headings(request: Request) -> Response:
        return await answer(request, Payload, lambda _, files: list_headings(*_first(files)))

    @router.post("/form")
    async def form(request: Request) -> Response:
        def work(description: Description, files: Files) -> object:
            ticket, cached = forms.add(description, files)
            return cached.to_dict() | {"ticket": ticket}

        return await answer(request, Description, work)

    @router.post("/form.zip")
    async def form_zip(request: Request) -> Response:
        def work(description: Description, files: Files) -> object:
            forms.add(description, files)
            return zipped(description, files)

        return await answer(request, Description, work)

    @router.post("/open-form")
    async def open_form(request: Request) -> Response:
        def work(_: Payload, given: Files) -> object:
            description, files = opened(given)
            encoded = {name: base64.b64encode(content).decode() for name, content in files.items()}
            return {"description": description.model_dump(), "files": encoded}

        return await answer(request, Payload, work)

    return router


async def _unpacked(request: Request, kind: type[Options]) -> tuple[Options, Files]:
    body = await unpack(request)
    options = body.texts.get("options", "{}")
    names = dict(enumerate(FileNames.parsed(options).names))
    return kind.parsed(options), {names.get(n) or x.name or "file": x.content for n, x in enumerate(body.uploads)}


def _first(files: Files) -> tuple[str, bytes]:
    return next(iter(files.items()))
