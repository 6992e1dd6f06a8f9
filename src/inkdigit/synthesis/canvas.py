"""A piece of paper that collects print, writing and stray marks, and remembers what stands where."""

import math
import random
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.reading.regions import Sides
from inkdigit.synthesis.writing import Run, Writing

FRACTION_BITS = 3
Point = tuple[float, float]


@dataclass(frozen=True)
class Cell:
    """A field or a table's cell, and the runs that belong to it, even where they leave it."""

    box: Sides
    runs: list[Run]
    is_printed: bool = False  # the print is its value, and no mere label or unit


class Canvas:
    """Its layers run from 0 to 1: `ink` is what was filled in, `print` the form, and `tint` a watermark or shading.

    `size` is a digit's height. `rules` are the lines that part cells.
    """

    def __init__(self, width: int, height: int, size: float, rng: random.Random) -> None:
        self.width, self.height, self.size, self._rng = width, height, size, rng
        self.ink, self.print, self.tint = np.zeros((3, height, width), np.float32)
        self.runs: list[Run] = []
        self.cells: list[Cell] = []
        self.rules: list[tuple[Point, Point]] = []
        self.is_typed = False  # filled in by a machine
        self.rule_shade = rng.choice((0.25, 0.45, 0.7, 1, 1))
        self.rule_width = max(1, round(size * rng.uniform(0.02, rng.choice((0.07, 0.07, 0.14)))))

    def paste(self, writing: Writing, x: float, y: float, layer: Floats | None = None, strength: float = 1) -> None:
        """Without noting it. `x` and `y` are the top left of its box."""
        left, top = round(x - writing.box[0]), round(y - writing.box[1])
        part = writing.ink[max(-top, 0) : max(self.height - top, 0), max(-left, 0) : max(self.width - left, 0)]
        target = (self.ink if layer is None else layer)[max(top, 0) :, max(left, 0) :][: len(part), : part.shape[1]]
        if strength < 0:
            target *= 1 - part
        else:
            np.maximum(target, part * strength, out=target)

    def write(self, writing: Writing, x: float, y: float, is_form: bool = False, is_light: bool = False) -> list[Run]:
        strength = -1 if is_light else 1 if is_form else self._rng.uniform(0.7, 1)
        self.paste(writing, x, y, self.print if is_form else self.ink, strength)
        left, top = round(x - writing.box[0]), round(y - writing.box[1])
        runs = [replace(run.moved(left, top), is_form=is_form, is_light=is_light) for run in writing.runs]
        self.runs += runs
        return runs

    def rule(self, start: Point, end: Point, weight: int = 1) -> None:
        self.rules.append((start, end))
        self.line(start, end, self.rule_shade, self.rule_width * weight)

    def line(self, start: Point, end: Point, shade: float, width: int = 1, layer: Floats | None = None) -> None:
        left, top = (max(int(min(ends)) - width - 1, 0) for ends in zip(start, end, strict=True))
        right, bottom = (max(int(max(ends)) + width + 2, 0) for ends in zip(start, end, strict=True))
        target = (self.print if layer is None else layer)[top:bottom, left:right]
        if target.size:
            drawn = np.zeros(target.shape, np.uint8)
            a, b = (
                (round((x - left) * 2**FRACTION_BITS), round((y - top) * 2**FRACTION_BITS)) for x, y in (start, end)
            )
            cv2.line(drawn, a, b, (255,), width, cv2.LINE_AA, FRACTION_BITS)
            np.maximum(target, drawn * np.float32(shade / 255), out=target)

    def dotted(self, left: float, right: float, y: float) -> None:
        """Dots or dashes, to write on."""
        pitch, share = max(self.size * self._rng.uniform(0.13, 0.35), 2.6), self._rng.uniform(0.3, 0.65)
        top, start = max(round(y), 0), max(round(left), 0)
        tall = max(round(min(self._rng.uniform(0.3, 0.55) * pitch, 0.14 * self.size)), 1)
        target = self.print[top : top + tall, start : max(round(right), 0)]
        wave = np.cos(np.arange(target.shape[1], dtype=np.float32) * np.float32(2 * math.pi / pitch))
        np.maximum(
            target, np.clip(2 * (wave - math.cos(math.pi * share)) + 0.5, 0, 1) * max(self.rule_shade, 0.5), out=target
        )

    def fill(self, box: Sides, shade: float, layer: Floats) -> None:
        left, top, right, bottom = (max(round(side), 0) for side in box)
        layer[top:bottom, left:right] = shade

    def is_free(self, x: float, y: float, reach: float) -> bool:
        boxes = (run.box for run in self.runs)
        return not any(a - reach < x < c + reach and b - reach < y < d + reach for a, b, c, d in boxes)
