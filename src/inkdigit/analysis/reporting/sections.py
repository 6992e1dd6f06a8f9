"""The parts of a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Section:
    """`table` holds plain values for `name`.csv, and `shown` is a table on the page. Both have their headings first.

    Each figure is saved under its key. A new file's name must also be added to `page.OWN_FILES`.
    """

    name: str
    title: str
    caption: str
    figures: dict[str, Figure] = field(default_factory=dict)
    table: Rows | None = None
    shown: Rows | None = None
