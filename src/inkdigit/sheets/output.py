"""The file that a stack is written to."""

from pathlib import Path

from inkdigit.errors import InkdigitError
from inkdigit.sheets.columns import Table
from inkdigit.sheets.journal import journal_path
from inkdigit.sheets.results import Value
from inkdigit.tables import csv_text

SUFFIXES = (".xlsx", ".csv", ".jsonl")


def check_output(out: Path, resume: bool, overwrite: bool) -> None:
    """Stop before any page is read if someone's work would be lost."""
    if out.suffix.lower() not in SUFFIXES:
        raise InkdigitError(f"Cannot write {out}: its name must end in .xlsx, .csv or .jsonl.")
    if out.is_dir() or not out.parent.is_dir():
        raise InkdigitError(f"Cannot write {out}: " + ("it is a folder." if out.is_dir() else "no such folder."))
    if journal_path(out).exists() and not (resume or overwrite):
        raise InkdigitError(f"{out} was begun but not finished. Go on with --resume, or start again with --overwrite.")
    check_replaceable(out, overwrite)


def check_replaceable(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise InkdigitError(f"{out} already exists. Choose another name, or replace it with --overwrite.")
    if out.exists():
        try:
            out.open("r+b").close()  # Windows locks a file that a program has open
        except OSError as error:
            raise InkdigitError(f"Cannot replace {out}: {error.strerror}. Is it open in another program?") from None
    # Excel and LibreOffice keep these beside a file that they have open.
    if locks := [x for name in (f"~${out.name}", f".~lock.{out.name}#") if (x := out.with_name(name)).exists()]:
        raise InkdigitError(f"{out} is open in a spreadsheet program. Close it, or if it is not, delete {locks[0]}.")


def table_bytes(table: Table, suffix: str) -> bytes:
    if suffix.lower() == ".xlsx":
        from inkdigit.sheets.workbook import workbook_bytes  # openpyxl, which a CSV does not need

        return workbook_bytes(table)
    rows = ([x.shown if isinstance(x, Value) else x for x in row] for row in table.rows)
    return csv_text([table.headings, *rows]).encode("utf-8-sig")  # without the mark, Excel garbles other scripts
