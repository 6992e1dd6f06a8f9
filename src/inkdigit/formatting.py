"""Values as text for tables and sentences. A user's text never becomes a formula or markup."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """No cell of it runs as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(x) if isinstance(x, str) else x for x in row] for row in rows
    )
    return text.getvalue()


def as_text(text: str) -> str:
    """With an apostrophe before it if a spreadsheet would run it as a formula. A number with a sign is none."""
    return ("'" if re.match(r"\s*([=@]|[-+](?![0-9.,½¼¾]*(%|e[-+][0-9]+)?$))", text) else "") + printable(text)


def printable(text: str) -> str:
    """With control codes, and bytes of a file's name that are no text, escaped: no table can hold them."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)


def html_table(rows: Sequence[Sequence[object]], caption: str = "") -> str:
    """The first row holds the headings."""
    lines = (
        f"<tr>{''.join(f'<{tag}>{html.escape(str(cell))}</{tag}>' for cell in row)}</tr>"
        for tag, row in zip(("th", *["td"] * len(rows)), rows, strict=False)
    )
    title = f"<caption>{html.escape(caption)}</caption>" if caption else ""
    return f"<table>{title}{''.join(lines)}</table>"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:z.2%}"


def listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
