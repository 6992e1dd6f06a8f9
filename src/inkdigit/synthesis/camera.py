"""Turn a canvas into what a drawing program, a scanner or a phone delivers."""

import colorsys
import math
import random

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, Pixels
from inkdigit.synthesis.canvas import Canvas
from inkdigit.synthesis.noise import fibres, noise

GRAY = np.array([0.299, 0.587, 0.114], np.float32)


def photograph(canvas: Canvas, papers: list[Gray], rng: random.Random, surround: Floats | None = None) -> Pixels:
    """Dark writing on light paper, in gray or in colour. `surround` darkens what is not paper, from 0 to 1."""
    shape, size, kind = canvas.ink.shape, min(canvas.size, 40), rng.random()
    paper, colours = _palette(rng, is_clean=kind < 0.17)
    ink, blur = canvas.ink, max(0.35, size * rng.uniform(0.008, rng.choice((0.025, 0.025, 0.025, 0.055))))
    if kind < 0.05:  # drawn with hard edges
        ink = (ink > rng.uniform(0.2, 0.4)).astype(np.float32)
    depth = float((paper - colours[0]) @ GRAY / (paper @ GRAY))
    if rng.random() < 0.55 and np.abs(paper - colours[0]).max() < 2.5 * depth * (paper @ GRAY):
        paper, colours = paper[None] @ GRAY, colours @ GRAY[:, None]
    # Patterns and grain go by what is left of a stroke once it is blurred, or they would drown a hairline.
    strokes = cv2.GaussianBlur(ink, (0, 0), blur)[ink > 0.3]
    depth = max(depth, 0.1) * (float(strokes.mean()) if strokes.size else 0.6)
    layers = cv2.merge([ink, canvas.print * (1 - ink), canvas.tint * (1 - np.maximum(ink, canvas.print))])
    pixels = np.asarray(cv2.transform(layers, np.c_[(colours - paper).T, paper]), np.float32)

    light = np.ones(shape, np.float32) if kind < 0.17 else _light(shape, size, rng)
    if kind > (0.8 if canvas.height < 4 * size else 0.93):
        light *= 1 - depth * rng.uniform(0.15, 0.75) * _security_pattern(shape, size, rng)
    elif kind > 0.66 and papers:
        light *= 1 + min(2 * depth, 1) * (_real_paper(rng.choice(papers), shape, rng) - 1)
    elif kind > 0.6:
        light *= 1 + depth * rng.uniform(0.03, 0.1) * fibres(rng, shape)
    if surround is not None:
        light *= 1 - surround
    pixels = _times(pixels, light)
    if rng.random() < (0.25 if kind < 0.17 else 0.85):
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), blur), np.float32)
    if kind < 0.17:
        return _bytes(pixels)
    grain = depth * rng.choice((0.01, 0.02, 0.04, 0.08)) * noise(rng, shape, rng.choice((1, 1, 2)))
    return developed(_times(pixels, 1 + grain), rng, may_threshold=depth > 0.42 and kind < 0.6 and size > 17)


def developed(pixels: Floats, rng: random.Random, may_threshold: bool = False) -> Pixels:
    """As a device's software leaves it: sharpened, in hard black and white, or compressed."""
    chance = rng.random()
    if chance < 0.15:  # which leaves a bright rim
        pixels = pixels + np.float32(rng.uniform(0.5, 1.5)) * (pixels - cv2.blur(pixels, (5, 5)))
    elif chance < 0.45 and may_threshold and pixels.ndim == 2:
        level = cv2.blur(cv2.dilate(pixels, np.ones((9, 9), np.uint8)), (15, 15)) * rng.uniform(0.72, 0.8)
        pixels = np.asarray(128 + (pixels - level) * rng.choice((4, 100)), np.float32)
    picture = _bytes(pixels)
    if rng.random() < 0.4:
        _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 90)))
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED), np.uint8)
    return picture


def rephotographed(picture: Gray, rng: random.Random) -> Pixels:
    """A real scan as it might have come out with another ink, paper and device."""
    shape, paper = picture.shape, float(np.percentile(picture, 75)) + 1
    ink = np.clip(1 - picture / np.float32(paper), -0.1, 1)
    ink = np.sign(ink) * np.abs(ink / max(float(ink.max()), 0.2)) ** math.exp(rng.gauss(-0.1, 0.22))
    sway = rng.uniform(0, 0.022) * len(picture)
    y, x = (axis + sway * noise(rng, shape, len(picture) / 4) for axis in np.indices(shape, np.float32))
    ink = np.asarray(cv2.remap(ink, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32)
    if rng.random() < 0.3:
        ink = np.asarray(cv2.GaussianBlur(ink, (0, 0), len(picture) * rng.uniform(0.005, 0.012)), np.float32)
    light = _light(shape, len(picture) / 2, rng) * (1 + rng.choice((0, 0.01, 0.03)) * noise(rng, shape))
    if rng.random() < 0.15:
        light *= 1 - rng.uniform(0.04, 0.2) * _security_pattern(shape, len(picture) / 2, rng)
    colour, inks = _palette(rng, is_clean=False)
    if rng.random() < 0.5:
        return developed(_times(np.subtract(255, rng.uniform(120, 255) * ink, dtype=np.float32), light), rng)
    return developed(_times(colour + ink[..., None] * (inks[0] - colour), light), rng)


def _palette(rng: random.Random, is_clean: bool) -> tuple[Floats, Floats]:
    """The colour of the paper; and those of the ink, the print and the tint."""

    def colour(hue: float, saturation: float, value: float) -> Floats:
        return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value), np.float32)

    paper = colour(rng.choice((0.12, rng.random())), rng.choice((0, 0.05, 0.15, 0.35)) * rng.random(), 255)
    paper = (
        np.full(3, 255, np.float32)
        if is_clean and rng.random() < 0.8
        else paper * rng.uniform(rng.choice((0.45, 0.75)), 1)
    )
    hue = rng.choices((0.66, 0, rng.random()), (6, 2, 1))[0] + rng.gauss(0, 0.03)
    pen = (
        colour(0, 0, rng.uniform(0, 0.25))
        if rng.random() < 0.45
        else colour(hue, rng.uniform(0.5, 1), rng.uniform(0.3, 0.85))
    )
    strength = rng.choices((1, rng.uniform(0.5, 1), rng.uniform(0.25, 0.5), rng.uniform(0.1, 0.25)), (45, 40, 12, 3))[0]
    ink = 1 - strength * (1 - pen)
    chance = rng.random()
    printed = (
        ink
        if chance < 0.1
        else colour(rng.random(), 0.7 * (chance < 0.25), rng.uniform(0, 0.3) + 0.4 * (chance < 0.25))
    )
    tint = 1 - rng.uniform(0.08, rng.choice((0.45, 0.7))) * max(strength, 0.4) * (
        1 - colour(rng.random(), rng.random(), rng.uniform(0.3, 1))
    )
    colours = np.array([ink, printed, tint], np.float32) * paper
    if rng.random() < 0.025:  # ink that differs from its paper in hue, and little or not at all in brightness
        paper, other = (colour(hue + turn, rng.uniform(0.6, 1), 200) for turn in (rng.uniform(0.25, 0.75), 0))
        colours[0] = np.minimum(other * (paper @ GRAY) / (other @ GRAY) * rng.uniform(0.7, 1.1), 255)
        colours[1:] = paper * 0.2, paper * 0.9
    return np.maximum(paper, 1), colours


def _times(pixels: Floats, factor: Floats) -> Floats:
    return np.asarray(pixels * (cv2.merge([factor] * 3) if pixels.ndim == 3 else factor), np.float32)


def _bytes(pixels: Floats) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(np.maximum(pixels, 0)), np.uint8)


def _light(shape: tuple[int, ...], size: float, rng: random.Random) -> Floats:
    """Uneven light, at times with the edge of a shadow."""
    light = 1 + rng.choice((0.01, 0.03, 0.08)) * noise(rng, shape, size * rng.uniform(1.5, 6))
    if rng.random() < 0.15:
        light *= 1 - rng.uniform(0.1, 0.5) * np.clip(noise(rng, shape, size * 5) * rng.uniform(2, 15), 0, 1)
    return np.asarray(light, np.float32)


def _real_paper(patch: Gray, shape: tuple[int, ...], rng: random.Random) -> Floats:
    """The light that it gives back, with its own ruling faded."""
    zoom = rng.uniform(0.7, 1.5)
    placing = np.array([[zoom, 0, rng.uniform(-200, 0)], [0, zoom, rng.uniform(-100, 0)]])
    tiled = cv2.warpAffine(patch, placing, shape[::-1], borderMode=cv2.BORDER_REFLECT)
    return np.asarray(np.clip(tiled / np.float32(np.median(patch) + 1), 0.8, 1.1), np.float32)


def _security_pattern(shape: tuple[int, ...], size: float, rng: random.Random) -> Floats:
    """Fine waves, a mesh or a halftone, as on cheques and tickets: 0 to 1."""
    y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)[None]
    period, angle = max(2.5, size * rng.uniform(0.08, 0.35)), rng.choice((0, 0, 0.4, 1.5)) + rng.gauss(0, 0.3)
    layers = []
    for _ in range(rng.choice((1, 2))):
        wave = np.sin(x / (size * rng.uniform(0.1, 1.2)) + rng.uniform(0, 7)) * size * rng.uniform(0, 0.1)
        bend = noise(rng, shape, size * 2) * size * rng.uniform(0, 0.2)
        phase = (y * math.cos(angle) + x * math.sin(angle) + wave + bend) * (2 * math.pi / period)
        layers.append(np.square(np.maximum(np.sin(phase), 0)))
        angle += rng.uniform(0.4, 1.6)
    combine = np.maximum if rng.random() < 0.7 else np.multiply
    return np.asarray(combine(layers[0], layers[-1]), np.float32)
