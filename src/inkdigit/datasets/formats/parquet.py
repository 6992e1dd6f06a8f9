"""Hugging Face's parquet: a column of encoded pictures and a column of labels."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars

from inkdigit.datasets.formats.arrays import LABEL_HEADINGS, as_labels
from inkdigit.datasets.labelled import Labelled, PartName, Parts, Pictures, leaving_out, parts_named
from inkdigit.errors import InkdigitError


def read_parquet(files: Iterable[Path]) -> Parts:
    """The shards of each part are joined in the order of their names."""
    names = {file: file.stem if parts_named([file.stem]) else file.parent.name for file in sorted(files)}
    parts, shards, strays = parts_named(names.values()), defaultdict[PartName, list[Labelled]](list), []
    for file, name in names.items():
        if name in parts or "train" not in parts.values():
            shards[parts.get(name, "train")].append(_read_shard(file))
        else:
            strays.append(file)
    return leaving_out({part: _joined(group) for part, group in shards.items()}, strays)


def _read_shard(file: Path) -> Labelled:
    try:
        table, metadata = polars.read_parquet(file, glob=False), polars.read_parquet_metadata(file)
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException):
        raise InkdigitError(f"{file} is not a parquet file, or is cut short.") from None
    columns = (
        column.struct.unnest().get_column("bytes", default=column) if column.dtype == polars.Struct else column
        for column in table
    )
    encoded = next((column for column in columns if column.dtype == polars.Binary), None)
    if encoded is None:
        raise InkdigitError(f"{file} has no column of pictures, only {', '.join(table.columns[:8])}.")
    pictures = Pictures([x or b"" for x in encoded], [f"{file}, row {row + 1:,}" for row in range(len(table))])
    heading = next((name for name in table.columns if name.lower() in LABEL_HEADINGS), None)
    if heading is None or (table[heading].dtype.is_signed_integer() and (table[heading] == -1).all()):
        return Labelled(str(file), pictures, None)  # -1 is how the hub withholds labels
    shard = Labelled(str(file), pictures, as_labels(table[heading].to_numpy(), str(file)))
    try:
        names = json.loads(metadata["huggingface"])["info"]["features"][heading]["names"]
    except (KeyError, ValueError, TypeError):
        return shard
    return shard.named(tuple(map(str, names)))


def _joined(shards: list[Labelled]) -> Labelled:
    pictures = [shard.images for shard in shards if isinstance(shard.images, Pictures)]
    labels: list[Any] = [shard.labels for shard in shards if shard.labels is not None]
    return Labelled(
        shards[0].name,
        Pictures([x for part in pictures for x in part.sources], [x for part in pictures for x in part.places]),
        np.concatenate(labels) if labels else None,
        shards[0].classes,
    )
