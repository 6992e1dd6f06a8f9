"""Find fonts on this machine for the scripts that Matplotlib's own font lacks."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

OWN_FONT = "DejaVu Sans"  # Latin, Greek and Cyrillic
KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")


class Fonts(NamedTuple):
    """`files` hold the `families`, in the order in which to try them. None of them has the characters `missing`."""

    families: list[str]
    files: list[str]
    missing: str

    @property
    def advice(self) -> str | None:
        if not self.missing:
            return None
        is_cjk = unicodedata.east_asian_width(self.missing[0]) == "W" and unicodedata.category(self.missing[0]) != "So"
        font, package = ("Noto Sans CJK", "fonts-noto-cjk") if is_cjk else ("Noto Sans", "fonts-noto-core")
        return (
            f"No font on this machine has {self.missing[:8]}, so PNG pictures show boxes there. Install one that does, "
            f"such as {font} (on Debian or Ubuntu: sudo apt install {package}), and run this again."
        )


def fonts_for(text: str) -> Fonts:
    families, files = [OWN_FONT], [str(font_manager.findfont(OWN_FONT))]
    missing = {x for x in text if not x.isascii() and unicodedata.category(x) not in ("Cc", "Cf", "Cs", "Zs")}
    if missing := missing - _held(files[0], missing):
        # Matplotlib's own list is a cache, which lacks a font that was installed since.
        paths = {*font_manager.findSystemFonts(), *(entry.fname for entry in fontManager.ttflist)}
        held = {path: _held(path, missing) for path in sorted(paths, key=_preference)}
        while missing & held[path := max(held, key=lambda each: len(missing & held[each]))]:
            missing -= held[path]
            families.append(_family(path, prefers_chinese=not KANA_OR_HANGUL.search(text)))
            files.append(path)
    return Fonts(families, files, "".join(sorted(missing)))


def _held(path: str, characters: set[str]) -> set[str]:
    if characters and "lastresort" not in Path(path).name.lower():  # which has a box for everything
        with suppress(OSError, RuntimeError):
            if (font := FT2Font(path)).scalable:
                return {x for x in characters if font.get_char_index(ord(x))}
    return set()


def _preference(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name.lower()
    return bool(re.search("bold|bd|black|light|thin|italic|oblique", name)), "serif" in name, name


def _family(path: str, prefers_chinese: bool) -> str:
    """One file may hold a family for each of China, Japan and Korea, which draw some characters differently."""
    if not any(entry.fname == path for entry in fontManager.ttflist):
        fontManager.addfont(path)
    names = [entry.name for entry in fontManager.ttflist if entry.fname == path]
    return next((name for name in names if prefers_chinese and name.endswith(" SC")), names[0])
