"""The pictures in a request: its raw body, a multipart upload, a data URL or base64. They stay in memory."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.pictures.pen_strokes import MAX_POINTS
from inkdigit.pictures.sources import from_base64
from inkdigit.server.guard import MAX_BODY_BYTES

MAX_FILES = 500
BASE64 = re.compile(r"(?!P[1-3]\s)[-\w+/\s]{40,}+=*\s*", re.ASCII)  # a plain PBM file has the same letters
WEB_FORM = re.compile(rb"[ -~]{1,1000}=data(:|%3A)|[\w.%-]{1,100}=[^=\s]")
NO_PICTURE = "There is no picture. Send one as the body, as a multipart file, as a data URL or in base64."


@dataclass(frozen=True)
class Upload:
    content: bytes
    name: str | None = None


@dataclass(frozen=True)
class Body:
    """`strokes` are a drawing, which stands in place of the uploads."""

    uploads: list[Upload]
    texts: dict[str, str]  # the query, and the other fields
    strokes: list[Any] | None = None


class _Parser(MultiPartParser):
    """Notes whether the body is whole. Starlette's own parser silently drops a part that is cut short."""

    has_ended = False

    def on_end(self) -> None:
        self.has_ended = True


async def unpack(request: Request, takes_strokes: bool = False) -> Body:
    """A data URL may be in any field. Plain base64 and strokes count only where there is no other picture."""
    uploads, texts = list[Upload](), dict(request.query_params)
    for field, text in (fields := await _fields(request, uploads)):
        if text.startswith("data:"):
            uploads.append(_decoded(text.partition(";base64,")[2] or text))
        else:
            texts[field] = text
    if uploads:
        return Body(uploads, texts)
    if takes_strokes and "strokes" in texts:
        if not isinstance(strokes := _json(texts["strokes"].encode(errors="replace")), list):
            raise HTTPException(400, "strokes must be a list, as in [[[10, 5], [10, 40]]].")
        return Body([], texts, strokes)
    if BASE64.fullmatch(longest := max((text for _, text in fields), key=len, default="")):
        return Body([_decoded(longest)], texts)
    raise HTTPException(400, NO_PICTURE)


async def _fields(request: Request, uploads: list[Upload]) -> list[tuple[str, str]]:
    """Files are added to `uploads`. The body itself decides its form, since curl labels any bytes as a web form."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _multipart(request, uploads)
    body = await request.body()
    if (start := body[:1000].lstrip()).startswith(b"{"):
        given = _json(body).items()
        return [(field, x if isinstance(x, str) else json.dumps(x)) for field, x in given if x is not None]
    if start.startswith(b"["):
        return [("strokes", body.decode("latin-1"))]
    text = body.decode().strip().strip('"') if body.isascii() else ""
    if text.startswith("data:") or BASE64.fullmatch(text):
        return [("", text)]
    if WEB_FORM.match(body):
        return parse_qsl(body.decode("latin-1"))
    uploads += [Upload(body)] if body else []
    return []


async def _multipart(request: Request, uploads: list[Upload]) -> list[tuple[str, str]]:
    parser = _Parser(request.headers, request.stream(), max_files=MAX_FILES, max_part_size=MAX_BODY_BYTES)
    parser.spool_max_size = MAX_BODY_BYTES  # otherwise a large file would go to disk
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The multipart body cannot be read: {error}") from None
    uploads += [Upload(x.file.read(), x.filename) for _, x in form.multi_items() if isinstance(x, UploadFile)]
    await form.close()
    if not parser.has_ended:
        raise HTTPException(400, "The multipart body is cut short: its closing boundary is missing.")
    return [(field, value) for field, value in form.multi_items() if isinstance(value, str)]


def _json(content: bytes) -> Any:
    if content.count(b"[") > 2 * MAX_POINTS:  # parsing millions of lists would hold up every other request
        raise LimitError(f"The request is over the limit of {MAX_POINTS:,} points.")
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body starts like JSON, but is not.") from None


def _decoded(text: str) -> Upload:
    try:
        return Upload(from_base64(text))
    except InkdigitError as error:
        raise HTTPException(400, str(error)) from None
