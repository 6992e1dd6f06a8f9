"""The parts of a report, and the look that its figures share."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

WIDTH = 7.5  # inches
# Okabe and Ito's colours stay apart for colour-blind readers, and the dashes do in print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
# The first has Latin, Greek and Cyrillic. A PNG takes any other script from whichever of the rest is installed.
FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Nirmala UI",
    "Arial Unicode MS",
    "Hiragino Sans",
)

Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Section:
    """`name` is for its files. The table has its headings first; one that is not `shown` is only saved."""

    name: str
    title: str
    caption: str
    figure: Figure | None = None
    table: Rows | None = None
    shows_table: bool = False


@contextmanager
def house_style() -> Iterator[None]:
    installed = {font.name for font in fontManager.ttflist}
    style = {
        "font.family": [*(font for font in FONTS if font in installed), "sans-serif"],
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
        "svg.fonttype": "none",  # text stays text, in whatever font the browser has for its script
        "svg.hashsalt": "inkdigit",
        "text.parse_math": False,  # a $ in a name is a $
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure(height: float, columns: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False)[0])


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def add_legend(figure: Figure, axes: Axes, names: Sequence[str]) -> None:
    """For the axes' first lines, one for each name."""
    columns = max(min(len(names), 90 // (max(map(len, names)) + 8)), 1)
    figure.legend(axes.lines[: len(names)], names, loc="outside lower center", ncols=columns)


def rendered(figure: Figure) -> dict[str, bytes]:
    """As PNG and SVG."""
    files = {}
    for kind, metadata in (("png", None), ("svg", {"Date": None, "Creator": None, "Format": None, "Type": None})):
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=150, metadata=metadata)
        figure.set_layout_engine("none")  # laid out once is enough
        files[kind] = content.getvalue()
    return files


def inline(svg: bytes, prefix: str) -> str:
    """To stand in a page among others, where it needs no header, and IDs of its own."""
    text = svg.decode()
    return re.sub(
        r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}-", tag[0]), text[text.index("<svg") :]
    )
