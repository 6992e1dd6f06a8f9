"""A made-up writer: habits of slant, size, spacing and joining, applied to glyphs from the stock."""

import math
import random
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.contract import DIGITS, LETTER, MARKS, SIGN, SPACE, STRUCK
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.strokes import HEIGHT, Points, spline

SIGNS = "/:+%()$€£°&"


@dataclass
class Written:
    """One character on its way to the paper. `label` is what the reader should say, and empty for a mere stroke."""

    label: str
    points: Points


class Hand:
    def __init__(self, stock: Stock, rng: random.Random, wordy: bool = False) -> None:
        self._stock, self._rng = stock, rng
        kind = rng.random()
        self.is_print = kind < (0.55 if wordy else 0.07)
        uses_font = self.is_print or (bool(stock.hand_fonts) and kind > (0.6 if wordy else 0.86))
        self._font = rng.choice(stock.print_fonts if self.is_print or not stock.hand_fonts else stock.hand_fonts)
        self._writes_in_font = uses_font
        self.is_solid = self.is_print or (uses_font and rng.random() < 0.35)
        self._own: dict[str, Points] = {}
        self._sloppiness = 0 if self.is_print else rng.uniform(0.3, 1.3)
        self._width = math.exp(rng.gauss(0, 0.1) if self.is_solid else rng.gauss(0.07, 0.24))
        self._slant = (
            rng.choice((0, 0, 0, 0.2))
            if self.is_print
            else rng.choice((-0.1, 0, 0, 0.1, 0.2, 0.35, 0.55)) + rng.gauss(0, rng.choice((0.04, 0.15)))
        )
        self.gap = rng.choices((-0.02, 0.07, 0.16, 0.3, 0.6, 1.0), (16, 30, 27, 14, 9, 4))[0] * rng.uniform(0.7, 1.3)
        if self.is_print:
            self.gap = rng.uniform(0.01, 0.14) if rng.random() < 0.85 else max(self.gap, 0.07)
        self._joins = 0 if self.is_print or self.gap > 0.4 else rng.choice((0, 0, 0.1, 0.3, 0.8))
        self._zero_size = 1 if self.is_print else rng.choice((1, 1, 0.85, 0.7, 0.55))
        self._zero_place = rng.random()
        self._has_plain_one = not uses_font and rng.random() < 0.3
        self._shrink = 1 if self.is_print else rng.choice((1, 1, 1, 0.94, 1.03))

    def write(self, text: str, pen: float = 0, cell: float | None = None) -> list[Written]:
        """The text between y = 0 and 1. `pen` is the width of the stroke, and `cell` that of a form's boxes."""
        rng, x, size = self._rng, 0.0, 1.0
        written: list[Written] = []
        gap = min(self.gap, 0.2) if any(map(str.isalpha, text)) else self.gap
        for index, character in enumerate(text):
            if character == " ":
                room = rng.uniform(0.18, 0.55) + 2 * max(gap - 0.14, 0) if self.is_print else rng.uniform(0.55, 1.1)
                written.append(Written(SPACE, np.array([[x - gap, x + room], [0.5, 0.5]], np.float32)))
                x += room
                continue
            if (glyph := self._glyph(character, size, len(text), pen)) is None:
                continue
            is_mark = character in MARKS
            glyph.points[0] += x - glyph.points[0].min() + (0.05 if is_mark else 0)
            if cell:
                glyph.points[0] += (index + rng.gauss(0, 0.07)) * cell - x - np.ptp(glyph.points[0]) / 2
            elif written and text[index - 1] in DIGITS and character in DIGITS:
                written += self._join(written[-1], glyph)
            written.append(glyph)
            # A narrow 1 or a mark needs some air, or it would vanish into its neighbour.
            is_slight = is_mark or character == "1" or text[index + 1 : index + 2] == "1"
            advance = gap + self._sloppiness * rng.gauss(0, 0.05 + 0.15 * gap)
            if len(text) - index == 4 or is_mark:  # people leave a little air before the thousands and after a mark
                advance += self._sloppiness * rng.choice((0, 0, rng.uniform(0, 0.3)))
            x = float(glyph.points[0].max()) + 0.7 * pen + max(advance, 0.07 if is_slight else -0.1)
            size = max(size * self._shrink, 0.7)
        if text.isdigit() and written and not cell:
            written = self._marked_up(written)
        for glyph in written:
            glyph.points[0] += self._slant * (1 - glyph.points[1])
        return written

    def _glyph(self, character: str, size: float, length: int, pen: float) -> Written | None:
        rng = self._rng
        label = character if character in DIGITS + MARKS else "" if character == "=" else LETTER
        label = SIGN if character in SIGNS else label
        if character in MARKS + "=" and not self.is_print:
            return Written(label, self._mark(character))
        if character == "/" and not self.is_print:  # taller than a 1, and leaning further
            top, bottom = rng.uniform(-0.35, -0.05), rng.uniform(1.1, 1.45)
            return Written(SIGN, curve((rng.uniform(0.45, 0.9), top), (0, bottom)))
        if (form := self._form(character)) is None:
            return None
        x, y = form if character == "1" and rng.random() < 0.5 else self._bent(form)  # a 1 may be as straight as ruling
        width = max(self._width, 0.5 + 2.5 * pen)  # a thick pen would fill the loops of narrow writing
        if character == "0" and length > 1:
            size *= max(self._zero_size, min(5 * pen, 1))
        size *= math.exp(self._sloppiness * rng.gauss(0, 0.09))
        place = self._zero_place if character == "0" else rng.uniform(0.3, 1)
        lift = (1 - size) * place + self._sloppiness * rng.gauss(0, 0.055)
        if character in "79" and rng.random() < 0.12 * self._sloppiness:
            y = y * rng.uniform(1.1, 1.35)  # a tail below the line
        if character == "1" and rng.random() < 0.15 * self._sloppiness:
            y = y * 1.25 - rng.uniform(0, 0.25)
        points = np.array([x * (width * size**0.7), y * size + lift], np.float32)
        if label in DIGITS and label and not self.is_solid:
            return self._spoilt(Written(label, points))
        return Written(label, points)

    def _form(self, character: str) -> Points | None:
        """People repeat their own forms, so a hand mostly keeps the first that it picked."""
        if character == "1" and self._has_plain_one:
            return curve((0.3, 0), (0.3, 1))
        if character not in self._own or self._rng.random() < 0.35:
            from_font = self._writes_in_font and (character.isascii() or character in SIGNS)
            form = None if from_font else self._stock.handwritten(character, self._rng)
            if form is None:
                form = self._font.glyph(character, self.is_solid)
            if form is None:
                return None
            self._own[character] = form
        return self._own[character]

    def _bent(self, form: Points) -> tuple[Points, Points]:
        rng, amount = self._rng, self._sloppiness * (0.5 if self.is_solid else 1)
        x, y = form
        if not amount:
            return x, y
        # The first term moves the waist up or down, which makes loops large or small.
        new_y = y + amount * rng.gauss(0, 0.055) * np.sin(math.pi * y) + amount * rng.gauss(0, 0.1) * (x - 0.3)
        new_y += amount * rng.gauss(0, 0.025) * np.sin(rng.uniform(4, 9) * x + rng.uniform(0, 7))
        new_x = (x - 0.3) * (math.exp(amount * rng.gauss(0, 0.12)) + amount * rng.gauss(0, 0.2) * (y - 0.5))
        new_x += amount * (
            rng.gauss(0, 0.09) * y + rng.gauss(0, 0.03) * np.sin(rng.uniform(3, 8) * y + rng.uniform(0, 7))
        )
        return new_x, new_y

    def _spoilt(self, glyph: Written) -> Written:
        """Now and then the pen skips, goes over a stroke again, or crosses the digit out."""
        rng, points = self._rng, glyph.points
        chance = rng.random()
        if chance < 0.07:
            spot = points[:, rng.randrange(points.shape[1]), None]
            points = points[:, np.hypot(*(points - spot)) > rng.uniform(0.04, 0.11)]
        elif chance < 0.09:
            again = points + np.array([[rng.gauss(0, 0.04)], [rng.gauss(0, 0.04)]], np.float32)
            points = np.concatenate([points, again], axis=1)
        elif chance < 0.098:
            return Written(STRUCK, np.concatenate([points, *self._strike(glyph)], axis=1))
        return Written(glyph.label, points) if points.size else glyph

    def _marked_up(self, written: list[Written]) -> list[Written]:
        """Now and then a whole number is struck through, or a short one is circled."""
        rng, chance = self._rng, self._rng.random()
        right = max(float(glyph.points[0].max()) for glyph in written)
        if chance < 0.015 and len(written) > 1:
            ends = (-rng.uniform(0.1, 0.5), rng.gauss(0.55, 0.1)), (right + rng.uniform(0.1, 0.5), rng.gauss(0.45, 0.1))
            return [*(Written(glyph.label and STRUCK, glyph.points) for glyph in written), Written("", curve(*ends))]
        if chance > 0.94 and len(written) < 4:
            across, down, start = right / 2 + rng.uniform(0.35, 0.7), rng.uniform(0.8, 1.15), rng.uniform(0, 7)
            angles = start + np.linspace(0, 2 * math.pi + self._sloppiness * rng.gauss(0.1, 0.3), 13)
            wobble = [1 + self._sloppiness * rng.gauss(0, 0.04) for _ in angles]
            knots = zip(right / 2 + across * np.cos(angles) * wobble, 0.5 + down * np.sin(angles) * wobble, strict=True)
            return [*written, Written("", curve(*knots))]
        return written

    def _strike(self, glyph: Written) -> list[Points]:
        rng, points = self._rng, glyph.points
        (left, top), (right, bottom) = points.min(1) - (0.15, 0), points.max(1) + np.array([0.15, 0])
        if glyph.label not in "017" and rng.random() < 0.4:  # those have forms with one stroke through them
            rise, reach = rng.choice((0, 0.25, 0.45)) + rng.gauss(0, 0.05), rng.uniform(0.05, 0.25)
            return [curve((left - reach, (top + bottom) / 2 + rise), (right + reach, (top + bottom) / 2 - rise))]
        if rng.random() < 0.35:
            return [curve((left, top), (right, bottom)), curve((right, top), (left, bottom))]
        turns, tilt = rng.randint(4, 8), rng.uniform(-0.3, 0.1)
        heights = np.linspace(top + 0.15, bottom - 0.15, turns + 1)
        ends = [((left, right)[i % 2] + rng.gauss(0, 0.05), y + tilt * (i % 2 - 0.5)) for i, y in enumerate(heights)]
        return [curve(ends[i], ends[i + 1]) for i in range(turns)]

    def _mark(self, character: str) -> Points:
        rng = self._rng
        if character == ".":
            y, reach = rng.choice((0.97, 0.97, 0.9, 0.75)) + rng.gauss(0, 0.04), rng.uniform(0.01, 0.05)
            return curve((0, y), (reach, y - reach), (reach * rng.uniform(0.5, 2), y + rng.gauss(0, 0.015)))
        if character == ",":
            top, length = rng.uniform(0.78, 0.97), rng.uniform(0.22, 0.45)
            return curve(
                (0.1, top), (rng.uniform(0.07, 0.14), top + length / 2), (rng.uniform(-0.05, 0.08), top + length)
            )
        y, length = rng.gauss(0.53, 0.1), rng.uniform(0.28, 0.8)
        dash = curve((0, y), (length / 2, y + rng.gauss(0, 0.015)), (length, y + rng.gauss(-0.02, 0.04)))
        if character == "-":
            return dash
        apart = np.array([[0], [rng.uniform(0.1, 0.16)]], np.float32)
        return np.concatenate([dash - apart, dash + apart], axis=1)

    def _join(self, first: Written, second: Written) -> list[Written]:
        """The trail of a pen that is not lifted: along the top after 0, 5 and 8, from the foot after others."""
        rng = self._rng
        if rng.random() >= self._joins * (1 if first.label in "05" else 0.3):
            return []
        x, y = first.points
        leaves = x - 2 * y if first.label in "058" else x if first.label in "467" else x + 2 * y
        start = first.points[:, np.argmax(leaves)]
        end = second.points[:, np.argmin(second.points[0] * rng.uniform(0.3, 1.5) + second.points[1])]
        middle = (start + end) / 2 + (0, rng.uniform(-0.03, 0.1))
        return [Written("", curve(tuple(start), tuple(middle), tuple(end)))]


def curve(*knots: tuple[float, ...]) -> Points:
    """Points close enough to draw, along a smooth curve through a few knots."""
    coarse = spline(np.array(knots, np.float32))
    count = int(np.abs(np.diff(coarse, axis=0)).sum() * HEIGHT * 1.3) + 2
    stops, known = np.linspace(0, len(coarse) - 1, count), np.arange(len(coarse))
    return np.array([np.interp(stops, known, coarse[:, axis]) for axis in (0, 1)], np.float32)
