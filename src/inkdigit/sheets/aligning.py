"""Find where a form lies on a page: match features for a first guess, then track its corners exactly."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Floats, Gray, relative_darkness, shrunk

Transform = NDArray[np.float64]  # 3x3, from the reference's pixels to the page's

SIDE = 1000  # pixels of the longer side at which pictures are compared
CORNERS = 300
FEWEST_CORNERS = 12
PATCH = 8  # pixels around a corner that must look alike
LEAST_AGREEMENT, FULL_AGREEMENT = 0.5, 0.8  # shares of the corners


@dataclass(frozen=True)
class _Matcher:
    create: Callable[[], Any]
    norm: int


# ORB is quick. SIFT takes four times as long, and copes with more blur and perspective.
MATCHERS = (
    _Matcher(lambda: cv2.ORB.create(1200, edgeThreshold=19, patchSize=39), cv2.NORM_HAMMING),
    _Matcher(lambda: cv2.SIFT.create(2000), cv2.NORM_L2),
)


class _Sketch:
    """A picture's ink at a small size, free of shadows."""

    def __init__(self, pixels: Gray) -> None:
        small = shrunk(pixels, SIDE / max(pixels.shape))
        self.to_full = scaling(*np.divide(pixels.shape[::-1], small.shape[::-1]))
        ink = cv2.GaussianBlur(relative_darkness(small, 15), (0, 0), 0.8)
        self.ink = np.asarray(cv2.convertScaleAbs(ink, alpha=255 / max(float(ink[::3, ::3].max()), 0.2)), np.uint8)
        self._features: dict[_Matcher, Any] = {}

    def features(self, matcher: _Matcher) -> Any:
        if matcher not in self._features:
            self._features[matcher] = matcher.create().detectAndCompute(self.ink, None)
        return self._features[matcher]


def scaling(x: float, y: float) -> Transform:
    """OpenCV counts from the middle of the first pixel."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


class Aligner:
    def __init__(self, reference: Gray, boxes: Sequence[NDArray[np.float64]]) -> None:
        """What lies inside the `boxes` changes from sheet to sheet."""
        self._sketch, self._boxes = _Sketch(reference), boxes
        if len(self._corners) < FEWEST_CORNERS:
            raise InkdigitError("The reference has too little print to align pages by.")

    @cached_property
    def _corners(self) -> Floats:
        usable = np.pad(np.ones(np.subtract(self._sketch.ink.shape, 2 * PATCH).clip(0), np.uint8), PATCH)
        for box in self._boxes:
            left, top, right, bottom = (box / self._sketch.to_full[0, 0] + (5, 5, -5, -5)).clip(0).astype(int)
            usable[top:bottom, left:right] = 0
        is_usable = usable.shape == self._sketch.ink.shape
        found = cv2.goodFeaturesToTrack(self._sketch.ink, CORNERS, 0.01, 12, mask=usable) if is_usable else None
        return np.zeros((0, 2), np.float32) if found is None else np.asarray(found, np.float32).reshape(-1, 2)

    def align(self, pixels: Gray) -> Transform | None:
        """None if the page does not show this form."""
        page, best, best_agreement = _Sketch(pixels), None, LEAST_AGREEMENT
        for guess in self._guesses(page):
            transform, agreement = self._refined(page, guess)
            if agreement > best_agreement:
                best, best_agreement = page.to_full @ transform @ np.linalg.inv(self._sketch.to_full), agreement
            if best_agreement >= FULL_AGREEMENT:
                break
        return best

    def _guesses(self, page: _Sketch) -> Iterator[Transform]:
        for matcher in MATCHERS:
            (ours, our_codes), (theirs, their_codes) = self._sketch.features(matcher), page.features(matcher)
            if min(len(ours), len(theirs)) < FEWEST_CORNERS:
                continue
            pairs = cv2.BFMatcher(matcher.norm).knnMatch(our_codes, their_codes, 2)
            clear = [best for best, second in pairs if best.distance < 0.85 * second.distance]
            if len(clear) < FEWEST_CORNERS:
                continue
            start = np.array([ours[match.queryIdx].pt for match in clear], np.float32)
            end = np.array([theirs[match.trainIdx].pt for match in clear], np.float32)
            if (homography := cv2.findHomography(start, end, cv2.USAC_FAST, 4)[0]) is not None:
                yield np.asarray(homography, np.float64)
            # Where the matches crowd in one corner, a perspective fitted to them goes astray far from it.
            if (similarity := cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=6)[0]) is not None:
                yield np.vstack([similarity, (0, 0, 1)])

    def _refined(self, page: _Sketch, transform: Transform) -> tuple[Transform, float]:
        """A better transform, and the share of the reference's corners that look alike under it."""
        ours, agreement = self._sketch.ink, 0.0
        for levels in (3, 2, 1):
            theirs = np.asarray(
                cv2.warpPerspective(
                    page.ink, transform, ours.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                ),
                np.uint8,
            )
            tracked = cv2.calcOpticalFlowPyrLK(
                ours,
                theirs,
                self._corners,
                self._corners.copy(),
                winSize=(17, 17),
                maxLevel=levels,
                criteria=(3, 10, 0.05),
            )[0]
            tracked = np.asarray(tracked, np.float32).reshape(-1, 2)
            is_alike = (_patches(ours, self._corners) * _patches(theirs, tracked)).sum(1) > 0.75
            if is_alike.sum() < FEWEST_CORNERS:
                return transform, 0
            change, _ = cv2.findHomography(self._corners[is_alike], tracked[is_alike], cv2.RANSAC, 3)
            if change is None:
                return transform, 0
            transform = transform @ change
            expected = cv2.perspectiveTransform(self._corners[None], change)[0]
            agreement = float(np.mean(is_alike & (np.linalg.norm(expected - tracked, axis=1) < 6)))
            if np.abs(expected - self._corners).max() < 3 and agreement >= FULL_AGREEMENT:
                break
        return transform, agreement


def _patches(ink: Gray, points: Floats) -> Floats:
    """The pixels around each point, with mean 0 and length 1."""
    offsets = np.indices((2 * PATCH + 1,) * 2, np.float32).reshape(2, -1) - PATCH
    patches = cv2.remap(ink, points[:, :1] + offsets[1], points[:, 1:] + offsets[0], cv2.INTER_LINEAR).astype(
        np.float32
    )
    patches -= patches.mean(1, keepdims=True)
    return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1), np.float32)
