"""A form as files: a ZIP of form.toml with its references and lists, and the way back."""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from itertools import count, islice
from pathlib import Path

import tomlkit

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.files import read_toml
from inkdigit.forms.description import MAX_FORM_BYTES, PAGE_KEYS, form_from
from inkdigit.forms.fields import READABLE
from inkdigit.rows import read_rows
from inkdigit.server.form_cache import FORM_FILE, Description
from inkdigit.server.guard import MAX_BODY_BYTES
from inkdigit.server.references import standing_alone
from inkdigit.server.temporary_files import on_disk

HEAD = "# Keep this file beside the others. Then: inkdigit read SHEETS --form form.toml --out results.xlsx\n"
MOST_TITLE_ROWS, MOST_HEADINGS = 20, 100


def zipped(description: Description, files: Mapping[str, bytes]) -> bytes:
    """The ZIP file of a form, which must have been checked already."""
    members, lists, pages = dict[str, bytes](), dict[str, str](), []
    for page in description.pages:
        page, reference = standing_alone(page, files)
        members[page["reference"]] = reference
        fields = [{key: x for key, x in field.items() if x is not None} for field in page.pop("fields", [])]
        for field in (field for field in fields if isinstance(field.get("allowed"), str)):
            name = field["allowed"]
            field["allowed"] = lists.setdefault(name, _free_name(name, members))
            members[lists[name]] = files[name]
        pages.append(page | {"fields": fields})
    members[FORM_FILE] = (HEAD + tomlkit.dumps(Description(sums=description.sums, pages=pages).to_table())).encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def _free_name(name: str, taken: Mapping[str, bytes]) -> str:
    plain = re.sub(r"[^\w .()-]", "_", _last_part(name)).lstrip(". ")
    names = (f"{number}-{plain}" if number > 1 else plain for number in count(1))
    return next(x for x in names if x and x.lower() not in (FORM_FILE, *map(str.lower, taken)))


def opened(given: Mapping[str, bytes]) -> tuple[Description, dict[str, bytes]]:
    """Open a ZIP, or a form.toml with its files. Those are returned under the names that the form uses."""
    files = {name: x for each in given.items() for name, x in _members(*each).items()}
    tomls = [name for name in files if name.lower().endswith(".toml") and not _last_part(name).startswith(".")]
    if len(tomls) != 1:
        raise InkdigitError("Choose a form's ZIP file, or one form.toml together with its picture and its lists.")
    with on_disk(files) as locate:
        table, used = read_toml(locate(tomls[0]), MAX_FORM_BYTES), dict[str, bytes]()

        def beside(name: str) -> Path:
            found = posixpath.normpath(posixpath.join(posixpath.dirname(tomls[0]), name.replace("\\", "/")))
            found = found if found in files else _last_part(name)  # a browser tells no folders
            path, used[name] = locate(found), files[found]
            return path

        form_from(table, beside)
    first = {key: table[key] for key in PAGE_KEYS if key in table}
    pages = [{"fields": [], **page} for page in [first] * bool(first) + table.get("pages", [])]
    for field in (field for page in pages for field in page["fields"] if isinstance(field.get("allowed"), list)):
        field["allowed"] = [str(value) for value in field["allowed"]]  # JavaScript would round a long number
    return Description(sums=table.get("sums", []), pages=pages), used


def _members(name: str, content: bytes) -> dict[str, bytes]:
    if not name.lower().endswith(".zip"):
        return {name: content}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BODY_BYTES:
                raise LimitError(f"{name} unpacks to more than the limit of {MAX_BODY_BYTES // 10**6} MB.")
            return {member.filename: archive.read(member) for member in archive.infolist()}
    except InkdigitError:
        raise
    except Exception:  # ZIP and each of its codecs raise kinds of their own
        raise InkdigitError(f"{name} is not a ZIP file that can be read.") from None


def _last_part(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def list_headings(name: str, content: bytes) -> list[str]:
    """The headings of a class list: the fullest row above the first row that has a number."""
    with on_disk({name: content}) as locate:
        rows = [[text for text in row.texts if text] for row in islice(read_rows(locate(name)), MOST_TITLE_ROWS)]
    end = next((index for index, row in enumerate(rows) if any(map(READABLE.fullmatch, row))), 1)
    return list(dict.fromkeys(sorted([[], *rows[:end]], key=len)[-1]))[:MOST_HEADINGS]
