"""Turn clean ink into what a canvas, a scanner or a phone delivers."""

import math
import random

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.synthesis.noise import fibres, noise


def photograph(ink: Floats, size: float, rng: random.Random, surround: Floats | None = None) -> Gray:
    """Dark writing, `size` pixels high, on light paper. `surround` darkens what is not paper, from 0 to 1."""
    kind = rng.random()
    if kind < 0.22:
        return _drawing(ink, size, rng, surround)
    paper, depth = rng.uniform(110, 255), rng.uniform(0.3, 0.97)
    if kind > 0.58 or rng.random() < 0.5:  # a hairline is as dark as a thick line where the picture is sharp enough
        ink = np.minimum(ink / max(float(ink.max()), 0.3), 1)
    gray = 1 - depth * ink
    depth *= max(float(ink.max()), 0.3)
    if kind > 0.58:
        gray *= 1 - depth * rng.uniform(0.1, 0.5) * _security_pattern(ink.shape, size, rng)
    gray *= paper * _light(ink.shape, size, rng)
    if surround is not None:
        gray *= 1 - surround
    if rng.random() < 0.75:
        gray = np.asarray(
            cv2.GaussianBlur(gray, (0, 0), max(0.3, size * rng.uniform(0.01, 0.04))),
            np.float32,
        )
    gray += paper * depth * rng.choice((0.005, 0.015, 0.03, 0.06)) * noise(rng, ink.shape, rng.choice((1, 1, 2)))
    if rng.random() < 0.12:  # the paper's fibres and creases
        gray += paper * depth * rng.uniform(0.02, 0.07) * fibres(rng, ink.shape)
    if rng.random() < 0.15:  # phones sharpen, which leaves a bright rim
        gray += rng.uniform(0.5, 1.5) * (gray - cv2.blur(gray, (5, 5)))
    picture = np.clip(gray, 0, 255).astype(np.uint8)
    return _compressed(picture, rng.randint(25, 90)) if rng.random() < 0.35 else picture


def _drawing(ink: Floats, size: float, rng: random.Random, surround: Floats | None) -> Gray:
    ink = ink / max(float(ink.max()), 0.05)
    if (kind := rng.random()) < 0.3:
        ink = (ink > rng.uniform(0.2, 0.4)).astype(np.float32)
    elif kind < 0.5:
        ink = np.asarray(cv2.GaussianBlur(ink, (0, 0), max(0.3, size * rng.uniform(0.02, 0.055))), np.float32)
    gray = 255 * (1 - ink * rng.choice((1, 1, 0.5, 0.15)))
    return np.asarray(gray if surround is None else gray * (1 - surround), np.uint8)


def _light(shape: tuple[int, ...], size: float, rng: random.Random) -> Floats:
    """Uneven light, at times with the edge of a shadow."""
    light = 1 + rng.choice((0.01, 0.04, 0.1)) * noise(rng, shape, size * rng.uniform(1.5, 6))
    if rng.random() < 0.15:
        light *= 1 - rng.uniform(0.1, 0.5) * np.clip(noise(rng, shape, size * 5) * rng.uniform(2, 15), 0, 1)
    return np.asarray(light, np.float32)


def _security_pattern(shape: tuple[int, ...], size: float, rng: random.Random) -> Floats:
    """Fine waves, a mesh or a halftone, as on cheques and tickets: 0 to 1."""
    y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)[None]
    period, angle = max(2.5, size * rng.uniform(0.08, 0.3)), rng.choice((0, 0, 0.4, 1.5)) + rng.gauss(0, 0.3)
    layers = []
    for _ in range(rng.choice((1, 2))):
        wave = np.sin(x / (size * rng.uniform(0.1, 1.2)) + rng.uniform(0, 7)) * size * rng.uniform(0, 0.1)
        bend = noise(rng, shape, size * 2) * size * rng.uniform(0, 0.15)
        phase = (y * math.cos(angle) + x * math.sin(angle) + wave + bend) * (2 * math.pi / period)
        layers.append(np.maximum(np.sin(phase), 0) ** 2)
        angle += rng.uniform(0.4, 1.6)
    combine = np.maximum if rng.random() < 0.7 else np.multiply
    return np.asarray(combine(layers[0], layers[-1]), np.float32)


def _compressed(picture: Gray, quality: int) -> Gray:
    _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
