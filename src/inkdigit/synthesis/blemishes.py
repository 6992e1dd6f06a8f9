"""What else is on real paper: watermarks, seals, dirt, holes, streaks, and the back showing through."""

import math

import cv2
import numpy as np

from inkdigit.synthesis import texts
from inkdigit.synthesis.canvas import Canvas
from inkdigit.synthesis.layouts import Author
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.writing import Writing


def blemish(canvas: Canvas, author: Author) -> None:
    rng, size, (height, width) = author.rng, canvas.size, canvas.ink.shape
    area = width * height / size**2
    if rng.random() < (0.22 if len(canvas.cells) > 1 else 0.1):
        _watermark(canvas, author)
    if rng.random() < (0.25 if len(canvas.cells) > 1 else 0.1):
        _show_through(canvas, author, int(area / 25) + 1)
    for _ in range(int(rng.choice((0, 0, 0, 0.05, 0.3)) * area + rng.random())):
        # Dust is finer or fainter than the pen. Only away from the writing may it be as bold as a point.
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        is_bold = rng.random() < 0.3 and canvas.is_free(x, y, 0.5 * size)
        reach, shade = size * (0.08 if is_bold else 0.01), rng.uniform(0.3, 1) if is_bold else rng.uniform(0.1, 0.45)
        end = x + rng.gauss(0, reach), y + rng.gauss(0, reach)
        canvas.line((x, y), end, shade, 1 + int(is_bold * size * rng.uniform(0, 0.1)), canvas.ink)
    if rng.random() < 0.05 and height > 2 * size:  # a scanner's streak, or a fold
        x, shade = rng.uniform(0, width), rng.uniform(0.2, 0.9)
        canvas.line((x, -2), (x + rng.gauss(0, 0.01) * height, height + 2), shade, rng.randint(1, 2), canvas.ink)
    if rng.random() < (0.06 if len(canvas.runs) > 1 else 0.3):  # a hole for a binder: rounder than any 0
        x, y, radius = rng.randrange(width), rng.randrange(height), round(size * rng.uniform(0.4, 0.9))
        if radius > 4 and canvas.is_free(x, y, 2 * radius) and not canvas.cells:
            hole = cv2.circle(
                np.zeros((height, width), np.uint8), (x, y), radius, (255,), rng.choice((-1, 1, 1, 2)), cv2.LINE_AA
            )
            lit = np.clip(1 + rng.choice((0, 0.6)) * noise(rng, hole.shape, 1.5 * radius), 0.1, 1)
            np.maximum(canvas.print, hole * lit / np.float32(255), out=canvas.print)
    if rng.random() < 0.25:  # print that has worn, or was copied badly
        canvas.print *= np.clip(
            0.9 + rng.uniform(0.1, 0.45) * noise(rng, (height, width), rng.choice((1.5, 4, 20))), 0, 1
        )


def _show_through(canvas: Canvas, author: Author, count: int) -> None:
    """Anywhere; and in blank boxes, since the back of a sheet often has its own in the same places."""
    rng, size = author.rng, canvas.size
    blur, strength = size * rng.uniform(0.005, rng.choice((0.02, 0.07))), rng.uniform(0.06, 0.3)
    places = [(author.phrase(), rng.uniform(0, canvas.width), rng.uniform(0, canvas.height)) for _ in range(count)]
    for left, top, right, bottom in (cell.box for cell in canvas.cells if not cell.runs):
        places.append((rng.choice((texts.single, texts.short))(rng), (left + right) / 2, (top + bottom) / 2))
    for text, x, y in places:
        back = np.asarray(cv2.GaussianBlur(author.write(text).ink[:, ::-1], (0, 0), blur), np.float32)
        canvas.paste(Writing(back, []), x - back.shape[1] / 2, y - len(back) / 2, strength=strength)


def _watermark(canvas: Canvas, author: Author) -> None:
    """Rings and lettering at any angle, as on seals and official paper."""
    rng, size, (height, width) = author.rng, canvas.size, canvas.ink.shape
    marks = np.zeros((height, width), np.uint8)
    for _ in range(rng.randint(1, 4)):
        centre, radius = (rng.randrange(width), rng.randrange(height)), size * rng.uniform(0.8, 5)
        for ring in range(rng.randint(0, 3)):
            cv2.circle(marks, centre, round(radius * 0.75**ring), (255,), 1 + int(size * rng.uniform(0, 0.3)))
        text = rng.choice((texts.word, texts.word, texts.long))(rng).upper()
        lettering = (author.printed(text, size * math.exp(rng.uniform(-0.7, 1))).ink * 255).astype(np.uint8)
        placing = cv2.getRotationMatrix2D((0, 0), rng.choice((rng.uniform(25, 335), 35)), 1)
        placing[:, 2] = centre
        marks |= np.asarray(cv2.warpAffine(lettering, placing, (width, height)), np.uint8)
    mottled = marks * np.clip(0.8 + rng.choice((0, 0.3)) * noise(rng, marks.shape, rng.uniform(1, 5)), 0, 1) / 255
    np.maximum(canvas.tint, mottled, out=canvas.tint)
