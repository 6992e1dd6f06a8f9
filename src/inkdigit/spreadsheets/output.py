"""The file that a stack is written to."""

import os
from collections.abc import Sequence
from pathlib import Path

from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.spreadsheets.journal import journal_path

SUFFIXES = (".xlsx", ".csv", ".jsonl")


def check_output(out: Path, inputs: Sequence[Path], resume: bool, overwrite: bool) -> None:
    """Stop before any page is read if someone's work would be lost."""
    if out.suffix.lower() not in SUFFIXES:
        raise InkdigitError(f"Cannot write {out}: its name must end in .xlsx, .csv or .jsonl.")
    if out.is_dir() or not out.parent.is_dir():
        raise InkdigitError(f"Cannot write {out}: " + ("it is a folder." if out.is_dir() else "no such folder."))
    if holds_work(out):
        for path in inputs:
            with explaining_os_errors(f"{out} is left as it was. Cannot read"):
                facts = path.stat()
            if out.exists() and os.path.samestat(facts, out.stat()):
                raise InkdigitError(f"Cannot write {out}: it is one of the inputs. Choose another name.")
    if journal_path(out).exists() and not (resume or overwrite):
        how = "--resume --overwrite" if out.exists() else "--resume"
        raise InkdigitError(f"{out} was begun but not finished. Go on with {how}, or start again with --overwrite.")
    check_replaceable(out, overwrite)


def holds_work(out: Path) -> bool:
    return out.exists() or journal_path(out).exists()


def check_replaceable(out: Path, overwrite: bool) -> None:
    is_begun = journal_path(out).exists()  # --overwrite alone would then discard the pages read so far
    if out.exists() and not overwrite:
        how = "To go on and replace it, give both --resume and --overwrite."
        raise InkdigitError(
            f"{out} already exists. {how if is_begun else 'Choose another name, or replace it with --overwrite.'}"
        )
    then = " Then go on with the same command and --resume." if is_begun else ""
    if out.exists():
        try:
            out.open("r+b").close()  # Windows locks a file that a program has open
        except OSError as error:
            raise InkdigitError(f"Cannot replace {out}: {error.strerror}. Close it if it is open.{then}") from None
    # Excel and LibreOffice keep these beside a file that they have open.
    if locks := [x for name in (f"~${out.name}", f".~lock.{out.name}#") if (x := out.with_name(name)).exists()]:
        raise InkdigitError(
            f"{out} is open in a spreadsheet program. Close it, or if it is not, delete {locks[0]}.{then}"
        )
