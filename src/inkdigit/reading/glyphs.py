"""The glyphs that the finder saw, as one table."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

SURE = 0.85  # the score from which a glyph is trusted


@dataclass(frozen=True)
class Glyphs:
    """One row for each glyph. All but `boxes` are probabilities."""

    boxes: Numbers  # [N, 4]: left, top, right, bottom
    scores: Numbers
    is_digit: Numbers
    is_light: Numbers
    turns: Numbers  # [N, 4]: that it has undergone 0, 1, 2 or 3 quarter turns anticlockwise

    @classmethod
    def joined(cls, parts: list["Glyphs"]) -> "Glyphs":
        nothing = cls(np.zeros((0, 4)), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros((0, 4)))
        return cls(*(np.concatenate([getattr(part, f.name) for part in (nothing, *parts)]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Glyphs":
        return Glyphs(self.boxes[rows], self.scores[rows], self.is_digit[rows], self.is_light[rows], self.turns[rows])

    def between(self, left: float, right: float) -> "Glyphs":
        x = self.centres[:, 0]
        return self[(x >= left) & (x < right)]

    def moved_to(self, boxes: Numbers) -> "Glyphs":
        return replace(self, boxes=boxes)

    @property
    def centres(self) -> Numbers:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def extents(self) -> Numbers:
        """Width and height."""
        return self.boxes[:, 2:] - self.boxes[:, :2]

    @property
    def sizes(self) -> Numbers:
        """The longer side."""
        return np.asarray(self.extents.max(1))
