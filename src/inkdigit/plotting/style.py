"""The look of a figure. Each is one panel, as wide as a phone; a wider page sets two side by side."""

import io
import logging
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from inkdigit.plotting.fallback_fonts import Fonts, fonts_for
from inkdigit.plotting.labels import FONT_SIZE, LINE_HEIGHT, fit_labels, width_of

WIDTH, HEIGHT = 266.0, 195.0  # points
DPI = 240
# Okabe and Ito's colours stay apart for colour-blind readers, and the dashes do in print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
LEGEND_KEY = 42  # the room for a line's sample and the gaps beside it


@contextmanager
def house_style(texts: Iterable[str] = ()) -> Iterator[Fonts]:
    """For drawing and saving figures that show the user's `texts`."""
    fonts = fonts_for("".join(texts))
    style = {
        "font.family": [*fonts.families, "sans-serif"],
        "font.size": FONT_SIZE,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
        "svg.fonttype": "none",  # text stays text, in whatever font the browser has for its script
        "svg.hashsalt": "inkdigit",
        "text.parse_math": False,  # a $ in a name is a $
    }
    log = logging.getLogger("matplotlib.font_manager")  # it would say that a font has only another weight
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # see `advice`
            yield fonts
    finally:
        log.setLevel(level)


def new_plot(height: float = HEIGHT, width: float = WIDTH, **labels: Any) -> tuple[Figure, Axes]:
    figure = Figure((width / 72, height / 72), layout="constrained")
    axes = figure.add_subplot(**labels)
    axes.grid(alpha=0.25)
    return figure, axes


def new_canvas(height: float, width: float = WIDTH) -> tuple[Figure, Axes]:
    """For pictures and text that are placed by hand, in points from the top left corner."""
    figure = Figure((width / 72, height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    return figure, axes


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def add_legend(figure: Figure, names: Sequence[str], styles: Iterable[int] | None = None) -> None:
    """Below the figure, which grows to hold it. `styles` are for `line_style`, and count from 0 by default."""
    labels = fit_labels(names, WIDTH - LEGEND_KEY, 2)
    columns = min(max(int(WIDTH // (max(map(width_of, labels)) + LEGEND_KEY)), 1), len(labels))
    lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + lines * (LINE_HEIGHT + 3) / 72)
    samples = [Line2D([], [], **line_style(index)) for index in styles or range(len(names))]
    figure.legend(samples, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)


def percent_ticks(axis: Axis, most: int = 6) -> None:
    """For shares from 0 to 1."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%")


def log_ticks(axis: Axis, text: Callable[[float], str] = "{:g}".format) -> None:
    """Plain numbers on a logarithmic axis, as many as there is room for."""
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.3 else (1,), numticks=8))
    axis.set_major_formatter(lambda value, _: text(value))
    axis.set_minor_formatter(NullFormatter())


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    content = io.BytesIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type")) if kind == "svg" else None
    figure.savefig(content, format=kind, dpi=DPI, metadata=metadata)
    figure.set_layout_engine("none")  # laid out once is enough
    return content.getvalue()
