"""All the handwriting and fonts that made-up pictures draw on."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from inkdigit.datasets.dataset import Split
from inkdigit.errors import InkdigitError
from inkdigit.synthesis.fonts import FONT_SUFFIXES, Font
from inkdigit.synthesis.glyph_sets import GLYPH_SUFFIXES, GlyphSet, Tracer, drawn_shapes, from_bitmaps, load_glyph_set
from inkdigit.synthesis.strokes import Points

HELD_OUT_EVERY = 20
LARGEST_WEIGHT = 1_500  # a set counts by its glyphs of a character, up to this many, so MNIST does not drown the rest


class Stock:
    def __init__(self, sets: Sequence[GlyphSet], hand_fonts: Sequence[Font], print_fonts: Sequence[Font]) -> None:
        self.sets, self.hand_fonts, self.print_fonts = sets, hand_fonts, print_fonts
        self._traced: dict[Tracer, Points | None] = {}
        self._choices = {c: [s[c] for s in sets if s.get(c)] for c in sorted({c for s in sets for c in s})}
        self._weights = {c: [min(len(x), LARGEST_WEIGHT) for x in groups] for c, groups in self._choices.items()}
        self.letters = [c for c, groups in self._choices.items() if c.isalpha() and groups]

    @classmethod
    def gather(cls, digits: Split, glyphs: Iterable[Path] = (), fonts: Iterable[Path] = ()) -> "Stock":
        """The given digits and the built-in shapes, with further files or folders of glyph sets and fonts."""
        sets = [from_bitmaps(digits.images, map(str, digits.labels)), drawn_shapes()]
        sets += map(load_glyph_set, _files(glyphs, GLYPH_SUFFIXES))
        faces = [("print" in path.parent.name.lower(), Font(path)) for path in _files(fonts, FONT_SUFFIXES)]
        return cls(
            sets, [f for is_print, f in faces if not is_print], [Font(), *(f for is_print, f in faces if is_print)]
        )

    def __str__(self) -> str:
        glyphs = sum(len(tracers) for glyph_set in self.sets for tracers in glyph_set.values())
        return f"{glyphs:,} glyphs in {len(self.sets)} sets, {len(self.hand_fonts) + len(self.print_fonts)} fonts"

    def part(self, held_out: bool) -> "Stock":
        """The glyphs that validate, or those that train. Fonts serve both."""
        sets = [
            {c: [x for i, x in enumerate(tracers) if (i % HELD_OUT_EVERY == 1) == held_out] for c, tracers in s.items()}
            for s in self.sets
        ]
        return Stock(sets, self.hand_fonts, self.print_fonts)

    def handwritten(self, character: str, rng: random.Random) -> Points | None:
        """A random writer's form of the character, if any set has it."""
        for _ in range(5 if self._choices.get(character) else 0):
            tracer = rng.choice(rng.choices(self._choices[character], self._weights[character])[0])
            if tracer not in self._traced:
                self._traced[tracer] = tracer()
            if (points := self._traced[tracer]) is not None:
                return points
        return None


def _files(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for path in paths:
        inside = [path] if path.is_file() else sorted(x for x in path.rglob("*") if x.name.lower().endswith(suffixes))
        if not inside:
            raise InkdigitError(f"{path} is neither a file nor a folder with {' or '.join(suffixes)} files.")
        found += inside
    return found
