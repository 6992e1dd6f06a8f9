"""Bring a whole set of images to one framing, and leave a set that has it already as it is."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import MNIST_FILL, Framing
from inkdigit.classifying.framing import INK_LEVEL, frame_ink, thickened
from inkdigit.classifying.own_pictures import frame_picture
from inkdigit.pictures.ink import Floats, Gray, resized

SAMPLE, PICTURE_SAMPLE = 400, 60
LARGEST_THUMBNAIL = 128  # a larger image is taken for a photo or scan, with shadows and clutter
USUAL_SIDE, LONGEST_SIDE = 28, 112
FILL_SLACK = 0.08
LEAST_FILL = 0.6  # a smaller glyph wastes the network's pixels
BLACK = 3


class ImageList(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Gray: ...


@dataclass(frozen=True)
class Survey:
    """What a sample says about a set. `shape` is None unless all are thumbnails of one size."""

    shape: tuple[int, ...] | None
    is_dark_ink: bool
    is_on_paper: bool
    is_clean: bool  # full contrast on an even ground, in one polarity
    fills: Floats

    def has_fill(self, fill: float, share: float) -> bool:
        return self.is_clean and bool(np.mean(abs(self.fills - fill) <= FILL_SLACK) >= share)

    def framing(self, size: tuple[int, int] | None) -> Framing:
        """The framing to train in: the set's own if it has a good one, and otherwise MNIST's."""
        height, width = self.shape or (1, 1)
        zoom = min(USUAL_SIDE / min(height, width), LONGEST_SIDE / max(height, width))
        size = size or (max(round(height * zoom), USUAL_SIDE), max(round(width * zoom), USUAL_SIDE))
        fill = round(float(np.median(self.fills)) * USUAL_SIDE) / USUAL_SIDE  # so that like sets get the same
        if fill >= LEAST_FILL and self.has_fill(fill, 0.7):
            return Framing(size, fill)
        return Framing(size, MNIST_FILL if self.is_on_paper else None)


def survey(images: ImageList) -> Survey:
    count = min(len(images), SAMPLE if isinstance(images, np.ndarray) else PICTURE_SAMPLE)
    shapes, facts = set(), []
    for index in np.linspace(0, len(images) - 1, count).astype(int).tolist():
        image = images[index]
        shapes.add(image.shape)
        facts.append(_facts(image if max(image.shape) <= LARGEST_THUMBNAIL else resized(image, 96, 96)))
    is_dark, paper, contrast, unevenness, fills = np.array(facts, np.float32).T
    shape = shapes.pop()
    is_alike = not shapes and max(shape) <= LARGEST_THUMBNAIL
    has_one_polarity = abs(is_dark.mean() - 0.5) > 0.35
    return Survey(
        shape=shape if is_alike else None,
        is_dark_ink=bool(is_dark.mean() > 0.5),
        is_on_paper=bool(np.median(unevenness) < 0.2),
        is_clean=bool(is_alike and has_one_polarity and np.mean((paper <= BLACK) & (contrast >= 200)) > 0.9),
        fills=fills,
    )


def prepare(images: ImageList, framing: Framing, are_digits: bool, seen: Survey | None = None) -> NDArray[np.uint8]:
    """Images `[N, H, W]`. `seen` is the survey of the training part, so that all parts are treated alike."""
    seen = seen or survey(images)
    is_framed = framing.fill is None or seen.has_fill(framing.fill, 0.6)
    inverts = seen.is_dark_ink and framing.fill is not None
    if is_framed and isinstance(images, np.ndarray) and images.shape[1:] == framing.size:
        return 255 - images if inverts else images
    prepared = np.empty((len(images), *framing.size), np.uint8)
    for index in range(len(images)):
        image = images[index]
        if framing.fill is None or image.shape != seen.shape:
            prepared[index] = frame_picture(image, framing, are_digits)
        elif is_framed:
            prepared[index] = np.rint(resized(255 - image if inverts else image, *framing.size[::-1]))
        else:
            prepared[index] = frame_ink(_thumbnail_ink(image, inverts), framing.size, framing.fill)
    return prepared


def _rim(image: Gray | Floats) -> NDArray[np.float32]:
    """The edge's pixels, sorted."""
    return np.sort(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]).astype(np.float32))


def _facts(image: Gray | Floats) -> tuple[bool, float, float, float, float]:
    rim = _rim(image)
    is_dark = bool(rim[len(rim) // 2] > (float(image.min()) + float(image.max())) / 2)
    light, rim = (255 - image, 255 - rim[::-1]) if is_dark else (image, rim)
    paper = float(rim[len(rim) // 2])
    contrast = max(float(light.max()) - paper, 1)
    _, _, width, height = cv2.boundingRect((light > paper + INK_LEVEL * contrast).astype(np.uint8))
    unevenness = float(rim[len(rim) * 13 // 20] - rim[len(rim) // 4]) / contrast
    return is_dark, paper, contrast, unevenness, max(height / image.shape[0], width / image.shape[1])


def _thumbnail_ink(image: Gray, is_dark: bool) -> Floats:
    """Ink from 0 to 1, in the set's polarity unless nearly all of this image's edge says otherwise."""
    rim, middle = _rim(image), (float(image.min()) + float(image.max())) / 2
    is_dark = rim[len(rim) * 19 // 20] > middle if is_dark else rim[len(rim) // 20] > middle
    light = (255 - image if is_dark else image).astype(np.float32)
    paper = 255 - rim[len(rim) * 3 // 5] if is_dark else rim[len(rim) * 2 // 5]
    # Gray paper has a grain, which must not pass for faint ink.
    grain = 0.1 * (light.max() - paper) if is_dark or paper > BLACK else 0
    ink = np.clip((light - paper - grain) / max(light.max() - paper - 3 * grain, 1), 0, 1)
    return thickened(resized(ink, 2 * ink.shape[1], 2 * ink.shape[0]) if max(ink.shape) < 48 else ink)
