"""All the handwriting, fonts and paper that made-up pictures draw on."""

import random
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path

import numpy as np

from inkdigit.datasets.dataset import Split
from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray
from inkdigit.reading.contract import DIGITS
from inkdigit.synthesis import glyph_sets
from inkdigit.synthesis.fonts import FONT_SUFFIXES, Font
from inkdigit.synthesis.glyph_sets import Glyph, GlyphSet
from inkdigit.synthesis.handwriting import Sample, load_samples
from inkdigit.synthesis.strokes import Points

SET_SUFFIXES = (".npz", ".json.gz", ".zip")
HELD_OUT_EVERY = 20  # writers
LARGEST_WEIGHT = 2_000  # a set counts by its glyphs of a character, up to this many, so MNIST does not drown the rest
SHAPES_WEIGHT = 3  # the built-in shapes hold the rare forms, so they count as this many sets
RUNNING_WEIGHT = 6  # a digit cut out of running handwriting counts as this many that were written one by one


@dataclass
class Stock:
    sets: list[GlyphSet]
    hand_fonts: list[Font] = field(default_factory=list)
    print_fonts: list[Font] = field(default_factory=lambda: [Font()])
    samples: list[Sample] = field(default_factory=list)
    papers: list[Gray] = field(default_factory=list)

    @classmethod
    def gather(cls, digits: Split, glyphs: Iterable[Path] = (), fonts: Iterable[Path] = ()) -> "Stock":
        """The given digits and the built-in shapes, with further files or folders of handwriting and fonts."""
        stock = cls([glyph_sets.from_bitmaps(digits.images, map(str, digits.labels), count())])
        stock.sets += [glyph_sets.drawn_shapes()] * SHAPES_WEIGHT
        for path in _files(glyphs, SET_SUFFIXES):
            try:
                stock._add(path)
            except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile):
                raise InkdigitError(f"{path} is not a set of handwriting: see docs/reader-training.md.") from None
        for path in _files(fonts, FONT_SUFFIXES):
            (stock.print_fonts if "print" in path.parent.name.lower() else stock.hand_fonts).append(Font(path))
        return stock

    def _add(self, path: Path) -> None:
        if path.suffix == ".zip":
            samples = load_samples(path)
            self.samples += [sample for sample in samples if sample.box]
            cut_out = ((digit, Glyph(x.writer, ink.view)) for x in samples if x.label for digit, ink in x.digits())
            self.sets.append({c: glyphs * RUNNING_WEIGHT for c, glyphs in glyph_sets.grouped(cut_out).items()})
        elif path.suffix == ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                if arrays.files == ["x"]:
                    self.papers += list(arrays["x"])
                else:
                    self.sets.append(glyph_sets.from_arrays(arrays))
        else:
            self.sets.append(glyph_sets.from_strokes(path))

    def __str__(self) -> str:
        glyphs = len({glyph for glyph_set in self.sets for glyphs in glyph_set.values() for glyph in glyphs})
        fonts = len(self.hand_fonts) + len(self.print_fonts)
        return f"{glyphs:,} glyphs, {len(self.samples):,} pieces of running handwriting, {fonts} fonts"

    def part(self, held_out: bool) -> "Stock":
        """The writers that validate, or those that train. Fonts and paper serve both."""

        def is_wanted(writer: str) -> bool:
            return (zlib.crc32(writer.encode()) % HELD_OUT_EVERY == 1) == held_out

        sets = [{c: [x for x in glyphs if is_wanted(x.writer)] for c, glyphs in each.items()} for each in self.sets]
        return replace(self, sets=sets, samples=[sample for sample in self.samples if is_wanted(sample.writer)])

    @cached_property
    def letters(self) -> list[str]:
        return sorted({c for each in self.sets for c, glyphs in each.items() if glyphs and c.isalpha()})

    @cached_property
    def lines(self) -> list[Sample]:
        return [sample for sample in self.samples if not sample.label]

    @cached_property
    def numbers(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.label]

    @cached_property
    def _number_weights(self) -> list[float]:
        """Summed up. A text or a writer that comes often counts for less, or it would be expected everywhere."""
        texts, writers = Counter(x.label for x in self.numbers), Counter(x.writer for x in self.numbers)
        return list(
            accumulate(max(texts[x.label], 8) ** -0.6 * max(writers[x.writer], 30) ** -0.3 for x in self.numbers)
        )

    def number(self, rng: random.Random) -> Sample:
        return rng.choices(self.numbers, cum_weights=self._number_weights)[0]

    @cached_property
    def _inked_sets(self) -> list[GlyphSet]:
        return [
            each for each in self.sets if all(map(each.get, DIGITS)) and any(x.ink is not None for x in each["8"][:9])
        ]

    def inked_set(self, rng: random.Random) -> GlyphSet:
        """One whose digits bring their own ink."""
        return _weighted_choice(self._inked_sets, "3", rng)

    def path(self, character: str, rng: random.Random) -> Points | None:
        """A random writer's form of the character, if any set has it."""
        sets = [each for each in self.sets if each.get(character)]
        return rng.choice(_weighted_choice(sets, character, rng)[character]).path if sets else None


def _weighted_choice(sets: list[GlyphSet], character: str, rng: random.Random) -> GlyphSet:
    return rng.choices(sets, [min(len(each[character]), LARGEST_WEIGHT) for each in sets])[0]


def _files(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for path in paths:
        inside = [path] if path.is_file() else sorted(x for x in path.rglob("*") if x.name.lower().endswith(suffixes))
        if not inside:
            raise InkdigitError(f"{path} is neither a file nor a folder with {' or '.join(suffixes)} files.")
        found += inside
    return found
