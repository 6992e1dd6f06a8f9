"""`inkdigit data`."""

from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import DataOption, print_note, print_table
from inkdigit.files import png_bytes, refuse_existing, write_whole


def data(
    data: DataOption = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Also save examples of each class.")] = None,
) -> None:
    """Show the size of each split and how many images each class has."""
    if sheet:
        if sheet.suffix.lower() != ".png":
            raise inkdigit.InkdigitError(f"The sheet is a PNG picture: name it {sheet.stem}.png.")
        refuse_existing(sheet)
    dataset = inkdigit.load_data("mnist" if data is None else data)
    for note in dataset.notes:
        print_note(note)
    height, width = dataset.image_size
    print(f"{dataset.name}: {len(dataset.classes)} classes, {width}x{height} pixels\n")
    counts = [[*dataset.class_counts(split), len(split)] for split in dataset.splits.values()]
    rows = zip((*dataset.classes, "all"), *counts, strict=True)
    print_table(("class", *dataset.splits), ((name, *(f"{n:,}" for n in row)) for name, *row in rows))
    if sheet:
        write_whole(sheet, png_bytes(inkdigit.contact_sheet(dataset, print_note)))
        print(f"\nSaved {sheet}")
