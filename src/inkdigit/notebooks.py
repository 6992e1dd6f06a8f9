"""Showing things in Jupyter, Colab and VS Code's notebooks. It takes no widgets, which not all of them have."""

import base64
import html
import sys
import time
from collections.abc import Iterable
from typing import Any

FIGURE_PIXELS = 400
REDRAW_SECONDS = 0.2


def in_notebook() -> bool:
    """A kernel has imported IPython already, so a script never pays for that."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def show(markup: str) -> Any:
    """Returns a handle that can update it."""
    return sys.modules["IPython.display"].display({"text/html": markup}, raw=True, display_id=True)


def note_in_notebook(note: str) -> None:
    if in_notebook():
        print(f"Note: {note}")


def png_tag(content: bytes, name: str, width: int = FIGURE_PIXELS) -> str:
    source = f"data:image/png;base64,{base64.b64encode(content).decode()}"
    return f'<img src="{source}" alt="{html.escape(name)}" width="{width}" style="max-width:100%;vertical-align:top">'


def figure_tags(figures: Iterable[tuple[str, bytes]]) -> str:
    return f"<div>{' '.join(png_tag(content, name) for name, content in figures)}</div>"


class NotebookBar:
    """A progress bar that does nothing outside a notebook."""

    def __init__(self) -> None:
        self._is_shown, self._drawn = in_notebook(), 0.0
        self._handle: Any = None

    def update(self, done: int, total: int, text: str) -> None:
        if not self._is_shown or (done < total and time.monotonic() - self._drawn < REDRAW_SECONDS):
            return
        markup = f'<progress value="{done}" max="{total}"></progress> {done:,} of {total:,} {html.escape(text)}'
        if self._handle:
            self._handle.update({"text/html": markup}, raw=True)
        else:
            self._handle = show(markup)
        self._drawn = time.monotonic()
