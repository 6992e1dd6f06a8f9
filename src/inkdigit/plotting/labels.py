"""Make users' names fit the room that a figure has for them. Lengths are in points."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

FONT_SIZE = 8.5  # the smallest in any figure: over 11 pixels on a phone
LINE_HEIGHT = 1.25 * FONT_SIZE
MOST_CHARACTERS = 150


def width_of(text: str) -> float:
    families = tuple(matplotlib.rcParams["font.family"])
    return max(sum(_advance(character, families) for character in line) for line in text.split("\n"))


def fit_label(text: str, room: float, lines: int = 1) -> str:
    """Wrapped, and if that is not enough, without its middle: names often differ only at an end."""
    text = " ".join(text.split())
    for kept in range(min(len(text), MOST_CHARACTERS), 0, -1):
        short = text if kept == len(text) else f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
        if len(parts := _wrapped(short, room)) <= lines:
            return "\n".join(parts)
    return text[:1]


def fit_labels(names: Sequence[str], room: float, lines: int = 1) -> list[str]:
    """Names that would look alike begin instead at the word in which they differ."""
    labels = [fit_label(name, room, lines) for name in names]
    for label in [label for label, count in Counter(labels).items() if count > 1]:
        places = [place for place, own in enumerate(labels) if own == label]
        shared = os.path.commonprefix([names[place] for place in places])  # noqa: RUF071 (they are no paths)
        shared = re.sub(r"[A-Za-z0-9]{1,8}$", "", shared)
        for place in places:
            labels[place] = fit_label(f"…{names[place].removeprefix(shared)}", room, lines)
    return labels


def _wrapped(text: str, room: float) -> list[str]:
    parts = [""]
    for word in re.findall(r"[^ _-]*[ _-]|[^ _-]+", text):
        for piece in [word] if width_of(word.rstrip()) <= room else word:
            if parts[-1] and width_of(parts[-1] + piece.rstrip()) > room:
                parts.append("")
            parts[-1] += piece
    return [part.strip() for part in parts]


@lru_cache(maxsize=4096)
def _advance(character: str, families: tuple[str, ...]) -> float:
    """Between two bars, since a character alone is measured without the space around it."""
    font = FontProperties(family=list(families), size=FONT_SIZE)
    between, bars = (text_to_path.get_text_width_height_descent(x, font, False)[0] for x in (f"|{character}|", "||"))
    return float(between - bars)
