"""A smooth map from a flat form to a photo of it: a perspective, and a Gaussian process for bends and folds."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Mask

FEWEST_POINTS = 10
# For a bend of the whole sheet and for a crease: how far it moves a point, and how far it reaches, in pixels.
BEND, CREASE = (12, 350), (2, 80)
MATCH_ERROR = 0.6
OUTLIER = 3  # standard deviations from where the other points put it


@dataclass(frozen=True)
class Warp:
    homography: Floats
    points: Floats  # [N, 2] on the form
    weights: Floats  # [N, 2]

    @classmethod
    def flat(cls, homography: Floats) -> Self:
        return cls(homography, np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32))

    def __call__(self, points: Floats) -> Floats:
        bent = points + _covariance(points, self.points) @ self.weights
        return np.asarray(cv2.perspectiveTransform(bent[None], self.homography)[0], np.float32)

    def refitted(self, points: Floats, targets: Floats) -> tuple["Warp", Mask]:
        """Through the points that agree with their neighbours, and which those are."""
        homography = cv2.findHomography(points, targets)[0] if len(points) >= FEWEST_POINTS else None
        if homography is None or not np.isfinite(np.linalg.cond(homography)):
            return self, np.zeros(len(points), bool)
        offsets = cv2.perspectiveTransform(targets[None], np.linalg.inv(homography))[0] - points
        precision = np.linalg.inv(_covariance(points, points) + MATCH_ERROR**2 * np.eye(len(points)))
        is_kept = np.ones(len(points), bool)
        while is_kept.sum() > FEWEST_POINTS:
            # Leave-one-out errors come straight from the inverse, and so does the inverse without the worst.
            errors = np.square(precision @ offsets).sum(1) / np.where(is_kept, precision.diagonal(), 1)
            if not (worst := np.flatnonzero(errors > max(OUTLIER**2, errors.max() / 2))).size:
                break
            precision -= precision[:, worst] @ np.linalg.solve(precision[np.ix_(worst, worst)], precision[worst])
            precision[worst], precision[:, worst], is_kept[worst] = 0, 0, False
        return Warp(
            homography.astype(np.float32), points[is_kept], (precision @ offsets)[is_kept].astype(np.float32)
        ), is_kept


def _covariance(a: Floats, b: Floats) -> Floats:
    """Matérn's, of order 3/2."""
    distances = np.hypot(a[:, :1] - b[:, 0], a[:, 1:] - b[:, 1])
    return np.asarray(
        sum(size**2 * (1 + distances / reach) * np.exp(-distances / reach) for size, reach in (BEND, CREASE))
    )
