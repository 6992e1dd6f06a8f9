"""The glyphs that the finder saw, as one table."""

from dataclasses import dataclass, replace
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
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls(np.zeros((0, 4)), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros((0, 4)))
        return cls(*map(np.concatenate, zip(*(part._columns for part in parts), strict=True)))

    @property
    def _columns(self) -> tuple[Numbers, ...]:
        return self.boxes, self.scores, self.is_digit, self.is_light, self.turns

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Glyphs":
        return Glyphs(*[column[rows] for column in self._columns])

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
