"""Things that are not writing: desks, borders, and the shapes and textures of ordinary photos."""

import random

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.synthesis.noise import fibres, noise


def surround(shape: tuple[int, ...], keep: tuple[float, ...], rng: random.Random) -> Floats:
    """How much a desk or a scanner's border darkens each pixel. The box `keep` stays paper."""
    height, width = shape
    left, top, right, bottom = keep
    slack = [rng.uniform(0.05, 0.8) if rng.random() < 0.55 else 9 for _ in range(4)]
    left, top = left - slack[0] * max(left, 4), top - slack[1] * max(top, 4)
    right, bottom = right + slack[2] * max(width - right, 4), bottom + slack[3] * max(height - bottom, 4)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) + rng.gauss(0, 1)
    outside = np.full(shape, 255, np.uint8)
    cv2.fillConvexPoly(outside, corners.astype(np.int32), (0,), cv2.LINE_AA)
    if rng.random() < 0.5:  # the edges of the pages underneath
        for step in range(1, rng.randint(2, 4)):
            edge = (corners - (step * rng.uniform(2, 5), 0)).astype(np.int32)
            cv2.line(
                outside, tuple(edge[0].tolist()), tuple(edge[3].tolist()), (rng.randint(20, 160),), rng.randint(1, 3)
            )
    texture = rng.uniform(0.4, 1) + rng.choice((0, 0.02, 0.1)) * noise(rng, shape, rng.uniform(2, 12))
    return np.asarray(np.clip(outside / np.float32(255) * texture, 0, 1), np.float32)


def scenery(shape: tuple[int, ...], rng: random.Random) -> Gray:
    """Overlapping discs, slabs, streaks and textures of all sizes, which share the statistics of photos."""
    height, width = shape
    picture = np.full(shape, rng.randint(0, 255), np.uint8)
    kinds, largest = rng.sample(range(5), rng.randint(1, 4)), rng.choice((6, 15, 40, 80))
    for _ in range(rng.choice((1, 3, 10, 40, 150))):
        x, y, shade = rng.randrange(width), rng.randrange(height), (rng.randint(0, 255),)
        reach = int(largest * rng.random() ** 2) + 2
        kind = rng.choice(kinds)
        if kind == 0:
            axes = reach, int(reach * rng.uniform(0.3, 1)) + 1
            cv2.ellipse(picture, (x, y), axes, rng.uniform(0, 180), 0, 360, shade, -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(picture, (x, y), (x + reach, y + rng.randint(2, 2 * reach)), shade, -1)
        elif kind == 2:
            corners = [(x + rng.gauss(0, reach), y + rng.gauss(0, reach)) for _ in range(rng.randint(3, 9))]
            cv2.fillPoly(picture, [np.array(corners, np.int32)], shade, cv2.LINE_AA)
        elif kind == 3:  # a shaded ball or a bowl
            for ring in range(reach, 0, -max(reach // 4, 1)):
                centre = x + rng.randint(-1, 1), y + rng.randint(-1, 1)
                cv2.circle(picture, centre, ring, (rng.randint(0, 255),), -1, cv2.LINE_AA)
        else:
            dx, dy = rng.choice(((1, 0), (0, 1), (1, rng.gauss(0, 1)), (rng.gauss(0, 0.3), 1)))
            far = rng.uniform(30, 200)
            ends = [(int(x + side * far * dx), int(y + side * far * dy)) for side in (-1, 1)]
            cv2.line(picture, ends[0], ends[1], shade, rng.randint(1, 4), cv2.LINE_AA)
    if rng.random() < 0.35:  # the subject of the photo: a large, rounded thing with a texture of its own
        subject, reach = np.zeros(shape, np.uint8), int(min(shape) * rng.uniform(0.2, 0.48))
        axes = reach, int(reach * rng.uniform(0.6, 1))
        cv2.ellipse(subject, (width // 2, height // 2), axes, rng.uniform(0, 180), 0, 360, (1,), -1)
        shades = rng.randint(20, 235) + rng.uniform(0, 50) * noise(rng, shape, reach * rng.uniform(0.1, 1) + 1)
        picture = np.where(subject, np.clip(shades, 0, 255), picture).astype(np.uint8)
    gray = picture.astype(np.float32)
    if rng.random() < 0.6:
        grid = np.indices(shape, np.float32)
        y_map, x_map = (axis + rng.uniform(0, 5) * noise(rng, shape, rng.uniform(6, 30)) for axis in grid)
        gray = np.asarray(cv2.remap(gray, x_map, y_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT), np.float32)
    if rng.random() < 0.3:
        gray += rng.uniform(3, 40) * fibres(rng, shape)
    if rng.random() < 0.25:  # what repeats: windows, girders, tiles
        tile = gray[: rng.randint(6, 30), : rng.randint(6, 30)]
        repeated = np.tile(tile, (height // len(tile) + 1, width // tile.shape[1] + 1))[:height, :width]
        gray = np.where(noise(rng, shape, 40) > 0, repeated, gray)
    for grain in (1, 2.5, 6, 16):
        gray += rng.choice((0, 0, 2, 6, 20)) * noise(rng, shape, grain)
    return np.clip(cv2.GaussianBlur(gray, (0, 0), rng.uniform(0.3, 1.3)), 0, 255).astype(np.uint8)
