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
LEAST_AGREEMENT, GOOD_AGREEMENT, FULL_AGREEMENT = 0.5, 0.85, 0.97  # shares of the corners
TRACKING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05)


@dataclass(frozen=True)
class _Matcher:
    create: Callable[[], Any]
    norm: int


# ORB is quick. SIFT takes four times as long, and copes with more blur and perspective.
MATCHERS = (
    _Matcher(lambda: cv2.ORB.create(1200, edgeThreshold=19, patchSize=39), cv2.NORM_HAMMING),
    _Matcher(lambda: cv2.SIFT.create(2000), cv2.NORM_L2),
)


@dataclass(frozen=True)
class _Fit:
    """A transform between two sketches, and which of the reference's corners look alike under it."""

    transform: Transform
    agrees: NDArray[np.bool_]

    def agreement(self) -> float:
        return float(self.agrees.mean())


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
        page, best = _Sketch(pixels), _Fit(np.eye(3), np.zeros(len(self._corners), bool))
        for guess in self._guesses(page):
            best = max(best, self._refined(page, guess), key=_Fit.agreement)
            while LEAST_AGREEMENT / 2 < best.agreement() < FULL_AGREEMENT:
                if (shifted := self._refined(page, self._shifted(page, best))).agreement() <= best.agreement() + 0.02:
                    break
                best = shifted
            if best.agreement() >= GOOD_AGREEMENT:
                break
        if best.agreement() < LEAST_AGREEMENT:
            return None
        return page.to_full @ best.transform @ np.linalg.inv(self._sketch.to_full)

    def _shifted(self, page: _Sketch, fit: _Fit) -> Transform:
        """A grid also fits one row off. The print that then disagrees, such as its title, shows by how far."""
        near = np.zeros(self._sketch.ink.shape, np.uint8)
        near[tuple(self._corners[~fit.agrees, ::-1].astype(int).T)] = 1
        astray = self._sketch.ink * cv2.dilate(near, np.ones((2 * PATCH + 1,) * 2, np.uint8))
        ours, theirs = (np.asarray(cv2.pyrDown(x), np.float32) for x in (astray, self._warped(page, fit.transform)))
        ours -= cv2.blur(ours, (9, 9))
        reach = max(ours.shape) // 4
        _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(np.pad(theirs, reach), ours, cv2.TM_CCORR))
        return np.asarray(fit.transform @ [[1, 0, 2 * (x - reach)], [0, 1, 2 * (y - reach)], [0, 0, 1]], np.float64)

    def _warped(self, page: _Sketch, transform: Transform) -> Gray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpPerspective(page.ink, transform, self._sketch.ink.shape[::-1], flags=flags), np.uint8)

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

    def _refined(self, page: _Sketch, transform: Transform) -> _Fit:
        ours, corners = self._sketch.ink, self._corners
        fit = _Fit(transform, np.zeros(len(corners), bool))
        for levels in (3, 2, 1):
            theirs = self._warped(page, fit.transform)
            flow = cv2.calcOpticalFlowPyrLK(
                ours, theirs, corners, corners.copy(), winSize=(17, 17), maxLevel=levels, criteria=TRACKING
            )
            tracked = np.asarray(flow[0], np.float32).reshape(-1, 2)
            is_alike = (_patches(ours, corners) * _patches(theirs, tracked)).sum(1) > 0.75
            if is_alike.sum() < FEWEST_CORNERS:
                break
            if (change := cv2.findHomography(corners[is_alike], tracked[is_alike], cv2.RANSAC, 3)[0]) is None:
                break
            expected = cv2.perspectiveTransform(corners[None], change)[0]
            fit = _Fit(fit.transform @ change, is_alike & (np.linalg.norm(expected - tracked, axis=1) < 6))
            if np.abs(expected - corners).max() < 3 and fit.agreement() >= GOOD_AGREEMENT:
                break
        return fit


def _patches(ink: Gray, points: Floats) -> Floats:
    """The pixels around each point, with mean 0 and length 1."""
    offsets = np.indices((2 * PATCH + 1,) * 2, np.float32).reshape(2, -1) - PATCH
    patches = cv2.remap(ink, points[:, :1] + offsets[1], points[:, 1:] + offsets[0], cv2.INTER_LINEAR).astype(
        np.float32
    )
    patches -= patches.mean(1, keepdims=True)
    return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1), np.float32)
