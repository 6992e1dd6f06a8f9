"""A field of a form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from inkdigit.reading.results import Box
from inkdigit.reading.rules import Rule

READABLE = re.compile(r"[-+.,]*[0-9½¼¾][-+.,/:0-9½¼¾]*")
RESERVED_NAMES = ("file", "page", "checked", "status", "reason", "as read", "form")  # the table's own columns


@dataclass(frozen=True)
class Field(Rule):
    """`box` is in its reference's pixels. `listed` has, for each allowed value, its cells under `list_columns`."""

    name: str
    box: Box
    unique: bool = False
    required: bool = False
    crop_only: bool = False
    list_columns: tuple[str, ...] = ()
    listed: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
