"""Find where a form lies on a page: match features for a first guess, then track its corners outward from there."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.forms.warp import FEWEST_POINTS, Warp
from inkdigit.pictures.ink import Floats, Gray, Mask, Pixels, gray_of, relative_darkness, shrunk
from inkdigit.reading.regions import Points, Sides, bounds, corners_of, whole

AREA = 700_000  # pixels at which pictures are compared
STROKE, SMOOTHING = 11, 0.8  # in those pixels: the widest stroke of print, and the blur that evens out scanners
FAINTEST_PRINT = 0.12  # the share of the light
STRONG = 110  # in a sketch: ink beyond doubt
FEATURES, DISTINCT = 1500, 0.85  # how many; and Lowe's ratio
CORNERS, WEAKEST_CORNER = 260, 0.03
PATCH = 9  # pixels around a corner that must look alike
ALIKE = 0.7  # a correlation
LEAST_AGREEMENT, GOOD_AGREEMENT = 0.35, 0.6  # shares of the corners in view
LEAST_IN_VIEW = 1 / 3  # of a copy
MOST_ROUNDS, PROGRESS = 6, 1.03  # of tracking, which goes on while the corners found grow by this factor
PERIODS = 8  # the shifts by which a grid repeats, that are tried
WINDOW = 2 * PATCH + 1
GRID = 24  # pixels between corners, and between the points at which a warp is worked out

Matcher = tuple[Callable[[], Any], int]  # what makes its features, and their norm
# ORB is quick. SIFT takes ten times as long, and copes with more blur and perspective.
MATCHERS: tuple[Matcher, ...] = (
    (lambda: cv2.ORB.create(FEATURES, edgeThreshold=WINDOW, patchSize=2 * WINDOW + 1), cv2.NORM_HAMMING),
    (lambda: cv2.SIFT.create(2 * FEATURES), cv2.NORM_L2),
)


class Sketch:
    """A picture's ink at a small size, as strong in a dim or blurred part as in any other."""

    def __init__(self, pixels: Pixels) -> None:
        small = shrunk(gray_of(pixels), (AREA / (pixels.shape[0] * pixels.shape[1])) ** 0.5)
        self.zoom = np.divide(small.shape[::-1], pixels.shape[1::-1])
        ink = np.asarray(cv2.GaussianBlur(relative_darkness(small, STROKE), (0, 0), SMOOTHING), np.float32)
        strongest = cv2.dilate(ink[::2, ::2], np.ones((WINDOW, WINDOW), np.uint8))[::2, ::2]
        scale = cv2.resize(255 / np.maximum(cv2.blur(strongest, (PATCH, PATCH)), FAINTEST_PRINT), small.shape[::-1])
        self.ink = np.asarray(cv2.multiply(ink, scale, dtype=cv2.CV_8U), np.uint8)
        self._features: dict[int, Any] = {}
        self.matchers: Sequence[Matcher] = MATCHERS

    def features(self, matcher: int) -> Any:
        if matcher not in self._features:
            self._features[matcher] = MATCHERS[matcher][0]().detectAndCompute(self.ink, None)
        return self._features[matcher]

    def without(self, outline: Points) -> "Sketch":
        """With a part erased, which is given in the picture's own pixels."""
        rest = copy.copy(self)
        rest.ink, rest._features = self.ink.copy(), {}
        rest.matchers = MATCHERS[: len(self._features)]  # what found one copy will find the others
        cv2.fillPoly(rest.ink, [np.rint(outline * self.zoom).astype(np.int32)], (0,))
        return rest

    def could_hold(self, other: "Alignment") -> bool:
        """Whether it has enough ink for one more copy like that."""
        left, all_ink = (np.count_nonzero(sketch.ink > STRONG) for sketch in (self, other.page))
        return bool(left > LEAST_IN_VIEW * (all_ink - left))


@dataclass(frozen=True)
class Alignment:
    """`flattened` is the page's sketch, drawn where the reference's lies."""

    warp: Warp
    agreement: float
    flattened: Gray
    reference: Sketch
    page: Sketch

    def to_page(self, points: Points) -> Points:
        """From the reference's pixels."""
        sketched = (points.reshape(-1, 2) * self.reference.zoom - 0.5).astype(np.float32)
        return np.asarray((self.warp(sketched) + 0.5) / self.page.zoom).reshape(points.shape)


class Aligner:
    def __init__(self, reference: Pixels, boxes: Sequence[Sides]) -> None:
        """What lies inside the `boxes` changes from sheet to sheet."""
        self.sketch = Sketch(reference)
        usable = np.zeros_like(self.sketch.ink)
        usable[PATCH:-PATCH, PATCH:-PATCH] = 1
        for box in boxes:
            left, top, right, bottom = (np.tile(self.sketch.zoom, 2) * box + (2, 2, -2, -2)).clip(0).astype(int)
            usable[top:bottom, left:right] = 0
        found = cv2.goodFeaturesToTrack(self.sketch.ink, CORNERS, WEAKEST_CORNER, GRID, mask=usable)
        if found is None or len(found) < FEWEST_POINTS:
            raise InkdigitError("The reference has too little print to align pages by.")
        self._corners = np.asarray(found, np.float32).reshape(-1, 2)
        self._patches = _patches(self.sketch.ink, self._corners)
        self._periods = _periods(self._corners, self._patches)
        self._grid_shape = [-(-side // GRID) for side in self.sketch.ink.shape]
        self._grid = (np.indices(self._grid_shape, np.float32)[::-1].reshape(2, -1).T + 0.5) * GRID - 0.5

    def outline(self) -> Points:
        """Around its print, in the reference's pixels."""
        left, top, right, bottom = bounds(self._corners.astype(np.float64))
        return np.asarray(corners_of((left - PATCH, top - PATCH, right + PATCH, bottom + PATCH)) / self.sketch.zoom)

    def align(self, page: Sketch) -> Alignment | None:
        """None if the page does not show this form."""
        best = None
        for guess in self._guesses(page):
            fit = self._unshifted(self._refined(page, guess))
            best = fit if not best or len(fit.warp.points) > len(best.warp.points) else best
            if best.agreement >= GOOD_AGREEMENT:
                break
        return best if best and best.agreement >= LEAST_AGREEMENT else None

    def _guesses(self, page: Sketch) -> Iterator[Floats]:
        for matcher, (_, norm) in enumerate(page.matchers):
            (ours, our_codes), (theirs, their_codes) = self.sketch.features(matcher), page.features(matcher)
            if min(len(ours), len(theirs)) < FEWEST_POINTS:
                continue
            pairs = cv2.BFMatcher(norm).knnMatch(their_codes, our_codes, 2)
            clear = [best for best, second in pairs if best.distance < DISTINCT * second.distance]
            if len(clear) < FEWEST_POINTS:
                continue
            start = np.array([ours[match.trainIdx].pt for match in clear], np.float32)
            end = np.array([theirs[match.queryIdx].pt for match in clear], np.float32)
            homography = cv2.findHomography(start, end, cv2.USAC_ACCURATE, PATCH / 2)[0]
            # Where the matches crowd in one corner, a perspective fitted to them goes astray far from it.
            affine = cv2.estimateAffine2D(start, end, ransacReprojThreshold=PATCH)[0]
            for guess in (homography, None if affine is None else np.vstack([affine, (0, 0, 1)])):
                if guess is not None and self._is_plausible(guess):
                    yield np.asarray(guess, np.float32)

    def _is_plausible(self, homography: Any) -> bool:
        """It shows the sheet from the front."""
        outline = cv2.perspectiveTransform(corners_of(whole(self.sketch.ink))[None], homography)[0]
        outline = outline.astype(np.float32)
        return cv2.isContourConvex(outline) and cv2.contourArea(outline, oriented=True) > WINDOW**2

    def _refined(self, page: Sketch, homography: Floats) -> Alignment:
        warp, corners = Warp.flat(homography), self._corners
        for _ in range(MOST_ROUNDS):
            theirs = self._flattened(page, warp)
            tracked = cv2.calcOpticalFlowPyrLK(
                self.sketch.ink, theirs, corners, corners.copy(), winSize=(WINDOW, WINDOW), maxLevel=1
            )[0].reshape(-1, 2)
            tracked = np.asarray(tracked, np.float32)
            is_alike = self._are_alike(theirs, tracked)
            known, (warp, _) = len(warp.points), warp.refitted(corners[is_alike], warp(tracked[is_alike]))
            if not PROGRESS * known < len(warp.points) < len(corners) / PROGRESS:
                break
        in_view = self._in_view(page, warp(corners)).sum()
        agreement = len(warp.points) / max(in_view, LEAST_IN_VIEW * len(corners))
        return Alignment(warp, agreement, self._flattened(page, warp), self.sketch, page)

    def _are_alike(self, ink: Gray, places: Floats) -> Mask:
        """For each corner, whether `ink` shows it at its place."""
        return np.asarray((self._patches * _patches(ink, places)).sum(1) > ALIKE)

    def _unshifted(self, fit: Alignment) -> Alignment:
        """A grid also fits quite well where it is a row or a column off."""
        shifts = [np.zeros(2, np.float32), *self._periods]
        shift = max(shifts, key=lambda x: int(self._are_alike(fit.flattened, self._corners + x).sum()))
        if not shift.any():
            return fit
        moved = self._refined(
            fit.page, fit.warp.homography @ np.array([[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]], np.float32)
        )
        return self._unshifted(moved) if len(moved.warp.points) > len(fit.warp.points) else fit

    def _flattened(self, page: Sketch, warp: Warp) -> Gray:
        height, width = self.sketch.ink.shape
        coarse = warp(self._grid.astype(np.float32)).reshape(*self._grid_shape, 2)
        # One more point on each side, so that the edges are interpolated too.
        coarse = np.pad(coarse, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
        places = cv2.resize(coarse, None, fx=GRID, fy=GRID)[GRID : GRID + height, GRID : GRID + width]
        return np.asarray(cv2.remap(page.ink, places, None, cv2.INTER_LINEAR), np.uint8)

    @staticmethod
    def _in_view(page: Sketch, points: Floats) -> Mask:
        return np.asarray(((points >= 0) & (points < page.ink.shape[::-1])).all(1))


def _periods(corners: Floats, patches: Floats) -> list[Floats]:
    """The commonest shifts from a corner to another that looks the same."""
    first, second = np.nonzero((patches @ patches.T > ALIKE) & ~np.eye(len(corners), dtype=bool))
    shifts = corners[second] - corners[first]
    _, kinds, counts = np.unique(np.rint(shifts / PATCH), axis=0, return_inverse=True, return_counts=True)
    return [np.median(shifts[kinds.ravel() == kind], axis=0) for kind in np.argsort(-counts, kind="stable")[:PERIODS]]


def _patches(ink: Gray, points: Floats) -> Floats:
    """The pixels around each point, with mean 0 and length 1."""
    offsets = np.indices((WINDOW, WINDOW), np.float32).reshape(2, -1) - PATCH
    x, y = points[:, :1] + offsets[1], points[:, 1:] + offsets[0]
    patches = cv2.remap(ink, x, y, cv2.INTER_LINEAR).astype(np.float32)
    patches -= patches.mean(1, keepdims=True)
    return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1), np.float32)
