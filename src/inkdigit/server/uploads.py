"""The pictures in a request: its raw body, a multipart upload, or a canvas's data URL. They stay in memory."""

import base64
import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from inkdigit.server.guard import MAX_BODY_BYTES

MAX_FILES = 500


@dataclass(frozen=True)
class Upload:
    """`field` is its name in a form or JSON object, and `name` that of its file."""

    content: bytes
    name: str | None = None
    field: str = ""


@dataclass(frozen=True)
class Parcel:
    uploads: list[Upload]
    texts: dict[str, str]  # the query, and the other fields


class _Parser(MultiPartParser):
    """Starlette's own drops a part that the body ends in, without a word."""

    has_ended = False

    def on_end(self) -> None:
        self.has_ended = True


async def unpack(request: Request) -> Parcel:
    """The body decides its form, since curl labels any bytes as a web form."""
    uploads, texts = list[Upload](), dict(request.query_params)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        fields = await _multipart(request, uploads)
    elif (body := await request.body()).lstrip().startswith(b"{"):
        fields = _json_fields(body)
    elif body.startswith((b"data:", b'"data:')):
        fields = [("", body.decode("latin-1").strip('"'))]
    elif re.match(rb"[ -~]{1,1000}=data(:|%3A)", body):
        fields = parse_qsl(body.decode("latin-1"))
    else:
        fields, uploads = [], [Upload(body)] if body else []
    for field, text in fields:
        if text.startswith("data:"):
            uploads.append(Upload(_from_data_url(text), field=field))
        else:
            texts[field] = text
    if not uploads:
        raise HTTPException(400, "There is no picture. Send one as the body, as a multipart file or as a data URL.")
    return Parcel(uploads, texts)


async def _multipart(request: Request, uploads: list[Upload]) -> list[tuple[str, str]]:
    parser = _Parser(request.headers, request.stream(), max_files=MAX_FILES, max_part_size=MAX_BODY_BYTES)
    parser.spool_max_size = MAX_BODY_BYTES  # or a large file would go to disk
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The multipart body cannot be read: {error}") from None
    uploads += [
        Upload(x.file.read(), x.filename, field) for field, x in form.multi_items() if isinstance(x, UploadFile)
    ]
    await form.close()
    if not parser.has_ended:
        raise HTTPException(400, "The multipart body is cut short: its closing boundary is missing.")
    return [(field, value) for field, value in form.multi_items() if isinstance(value, str)]


def _json_fields(body: bytes) -> list[tuple[str, str]]:
    try:
        return [(field, str(value)) for field, value in json.loads(body).items() if value is not None]
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body starts like JSON, but is not.") from None


def _from_data_url(url: str) -> bytes:
    try:
        return base64.b64decode(url.partition(";base64,")[2].strip().replace(" ", "+"), validate=True)
    except ValueError:
        raise HTTPException(400, "The data URL is not valid base64.") from None
