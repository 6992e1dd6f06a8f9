"""Coordinates in which a photographed table's rows are level and its columns upright."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from inkdigit.reading.regions import Affine, Points, apply, rotation

# The powers of the place along a line, and of the place across the lines, in the polynomial that straightens them.
POWERS = np.array([(1, 0), (1, 1), (2, 0), (2, 1), (1, 2), (3, 0), (2, 2), (3, 1), (4, 0)])
STIFFNESS = 30 * 4.0 ** (POWERS.sum(1) - 1)
REACH = 1.5  # a polynomial is wild far from its data
ROUNDS = 6  # of reweighting, and of inverting


@dataclass(frozen=True)
class Flattening:
    """The page is first turned and brought to a size of about 1 by `to_unit`, then bent by two polynomials."""

    to_unit: Affine
    size: float
    coefficients: Points  # [2, terms]: of the change in x, and in y

    @classmethod
    def fitted(cls, points: Points, angle: float, pairs: tuple[Points, Points], slack: tuple[Points, Points]) -> Self:
        """For a table around `points`. `pairs` `[N, 2, 2]` should come level, and upright, within their `slack`."""
        size = max(float(np.ptp(points, axis=0).max()) / 2, 1)
        to_unit = rotation(-angle) / size
        to_unit[:, 2] = -apply(to_unit, points.mean(0))
        across, down = (apply(to_unit, each) for each in pairs)
        return cls(to_unit, size, np.stack([_fit(down[..., ::-1], slack[1] / size), _fit(across, slack[0] / size)]))

    def __call__(self, points: Points) -> Points:
        unit = apply(self.to_unit, points)
        return np.asarray((unit + self._bend(unit)) * self.size)

    def inverse(self, flat: Points) -> Points:
        unit = wanted = flat / self.size
        for _ in range(ROUNDS):
            unit = wanted - self._bend(unit)
        return np.asarray((unit - self.to_unit[:, 2]) @ np.linalg.inv(self.to_unit[:, :2]).T)

    def _bend(self, unit: Points) -> Points:
        unit = unit.clip(-REACH, REACH)
        return np.stack([_terms(unit[..., ::-1]) @ self.coefficients[0], _terms(unit) @ self.coefficients[1]], axis=-1)


def _terms(points: Points) -> Points:
    return np.asarray((points[..., None, :] ** POWERS).prod(-1))


def _fit(pairs: Points, slack: Points) -> Points:
    """Least squares that heeds a pair less the further it is from agreeing."""
    terms, misses = _terms(pairs[:, 0]) - _terms(pairs[:, 1]), pairs[:, 1, 1] - pairs[:, 0, 1]
    coefficients, weights = np.zeros(len(POWERS)), 1 / slack**2
    for _ in range(ROUNDS):
        weighted = terms.T * weights
        coefficients = np.linalg.solve(weighted @ terms + np.diag(STIFFNESS), weighted @ misses)
        weights = 1 / (slack**2 + (terms @ coefficients - misses) ** 2)
    return coefficients
