"""A made-up writer: habits of slant, size, spacing and joining, applied to glyphs from the stock."""

import math
import random
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.contract import DIGITS, FRACTIONS, MARKS, STRUCK
from inkdigit.reading.regions import Sides
from inkdigit.synthesis import gestures
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.strokes import DETAIL, Points, curve, trace_ink
from inkdigit.synthesis.writing import NARROW, REAL_NUMBER, REAL_WORDS, SUPERSCRIPTS, WIDE

FRACTION_PARTS = dict(zip(FRACTIONS, (("1", "2"), ("1", "4"), ("3", "4")), strict=True))
USUAL_PATH_LENGTH = 2.3  # of a 3, in its heights


@dataclass
class Written:
    """The points of one character, or of a piece of real handwriting. Without a `text` it is a mere stroke."""

    text: str
    points: Points

    @property
    def box(self) -> Sides:
        (left, top), (right, bottom) = self.points[:2].min(1).tolist(), self.points[:2].max(1).tolist()
        return left, top, right, bottom


class Hand:
    """It copies digits with their own ink, or follows the paths of glyphs or of a font with its pen."""

    def __init__(self, stock: Stock, rng: random.Random) -> None:
        self._stock, self._rng = stock, rng
        kind = rng.random()
        self._inked_set = stock.inked_set(rng) if kind < 0.42 else None
        self.font = rng.choice(stock.hand_fonts or stock.print_fonts)
        self._follows_font = bool(stock.hand_fonts) and kind > 0.92
        self._own: dict[str, Points] = {}
        self._sloppiness = rng.uniform(0.3, 1.3)
        self._width = math.exp(rng.gauss(0.08, 0.26))
        self._slant = rng.choice((-0.12, 0, 0, 0.1, 0.2, 0.3, 0.45, 0.65)) + rng.gauss(0, rng.choice((0.04, 0.15)))
        self.gap = rng.choices((-0.04, 0.06, 0.16, 0.3, 0.55), (20, 32, 27, 14, 7))[0] * rng.uniform(0.7, 1.3)
        self._joins = 0 if self.gap > 0.4 else rng.choice((0, 0, 0.1, 0.3, 0.8))
        self._zero_size, self._zero_place = rng.choice((1, 1, 0.85, 0.7, 0.55)), rng.random()
        self._has_plain_one = not (self._follows_font or self._inked_set) and rng.random() < 0.35
        self._has_round_zero = self._has_plain_one and rng.random() < 0.3
        self._lean_of_one = rng.choice((0, 0, rng.uniform(0, 0.4)))  # beyond that of the other digits
        self._shrink = rng.choice((1, 1, 1, 0.94, 1.03))
        self._point_height = rng.choice((0.97, 0.97, 0.97, 0.9, 0.75, 0.55, 0.35))
        self._is_old_style = rng.random() < 0.08  # 3, 4, 5, 7 and 9 reach below the line, and 6 and 8 above

    def stroke_width(self) -> float | None:
        """In heights, if its digits bring their own ink."""
        three = self._form("3") if self._inked_set else None
        return None if three is None or len(three) < 3 else float(three[2].sum()) / DETAIL**2 / USUAL_PATH_LENGTH

    def write(self, text: str, pen: float, pitch: float | None = None) -> list[Written]:
        """The text between y = 0 and 1. `pen` is the width of the stroke, and `pitch` that of a form's cells."""
        written: list[Written] = []
        x = 0.0
        for token in text.split(" "):
            if written:
                room = self._rng.uniform(0.75, 1.5) + 2 * max(self.gap, 0)
                written.append(Written(" ", np.array([[x, x + room], [0.5, 0.5]], np.float32)))
                x += room
            if glyphs := self._write_token(token, pen, pitch):
                glyphs = self._marked_up(glyphs) if not pitch else glyphs
                start = 0 if pitch else min(glyph.box[0] for glyph in glyphs)
                for glyph in glyphs:
                    glyph.points[0] += x - start
                x = max(glyph.box[2] for glyph in glyphs)
                written += glyphs
        return written

    def _write_token(self, token: str, pen: float, pitch: float | None) -> list[Written]:
        rng, x, size = self._rng, 0.0, 1.0
        written: list[Written] = []
        gap = min(self.gap, 0.15) if token[:2].isalpha() else self.gap
        for index, character in enumerate(token):
            if character in (NARROW, WIDE):
                x += rng.uniform(0.1, 0.4) if character == NARROW else rng.uniform(0.3, 0.7)
                continue
            if (glyph := self._glyph(character, size, len(token), pen)) is None:
                continue
            is_mark, points = character in MARKS, glyph.points
            points[0] += x - points[0].min() + (0.04 if is_mark else 0)
            if pitch:
                points[0] += (index + 0.5 + rng.gauss(0, 0.08)) * pitch - x - np.ptp(points[0]) / 2
            elif written and written[-1].text in tuple(DIGITS) and character in DIGITS:
                written += self._join(written[-1], glyph)
            written.append(glyph)
            # A narrow 1 or a mark needs some air, or it would vanish into its neighbour.
            is_slight = is_mark or character == "1" or token[index + 1 : index + 2] == "1"
            advance = gap + self._sloppiness * rng.gauss(0, 0.05 + 0.15 * gap)
            if is_mark:
                advance += self._sloppiness * rng.choice((0, 0, rng.uniform(0, 0.35)))
            x = float(points[0].max()) + 0.7 * pen * (len(points) == 2) + max(advance, 0.06 if is_slight else -0.12)
            x -= 0.2 * (character == "/")
            size = max(size * self._shrink, 0.7)
        for glyph in written:
            has_own_slant = len(glyph.text) > 1 or token[0] in (REAL_NUMBER, REAL_WORDS)
            glyph.points[0] += (0.5 * self._slant - 0.1 if has_own_slant else self._slant) * (0.5 - glyph.points[1])
        return written

    def _glyph(self, character: str, size: float, length: int, pen: float) -> Written | None:
        rng = self._rng
        if (points := gestures.gesture(character, rng, self._point_height)) is not None:
            return Written(character, points)
        if character in (REAL_NUMBER, REAL_WORDS):
            return self._real_number() if character == REAL_NUMBER else self._real_words()
        if character in FRACTIONS:
            return Written(character, self._fraction(character))
        if character in SUPERSCRIPTS:
            return Written(character, self._small(str(SUPERSCRIPTS.index(character)), rng.uniform(0.45, 0.6), 0, -0.25))
        if (form := self._form(character)) is None:
            return None
        points = form.copy() if character in "01" and rng.random() < 0.5 else self._bent(form)  # as true as print
        points[0] += self._lean_of_one * (character == "1") * (0.5 - points[1])
        if character == "0" and length > 1:
            size *= max(self._zero_size, min(5 * pen, 1))
        if character.islower() and character not in "bdfhklt" and points[1].min() < 0.1:
            size *= rng.uniform(0.6, 0.9)
        size *= math.exp(self._sloppiness * rng.gauss(0, 0.09))
        lift = (1 - size) * (self._zero_place if character == "0" else rng.uniform(0.3, 1))
        if self._is_old_style and character in "3456789" and length > 1:
            more = rng.uniform(0.15, 0.7)
            points[1] = points[1] * (1 + more) - more * (1 if character in "68" else rng.uniform(0, 0.4))
        elif character in "79" and rng.random() < 0.12 * self._sloppiness:
            points[1] *= rng.uniform(1.1, 1.4)  # a tail below the line
        elif character in "156" and rng.random() < 0.15 * self._sloppiness:
            more = rng.uniform(0.15, 0.45)
            points[1] = points[1] * (1 + more) - more * rng.random()
        points[0] *= (
            min(max(self._width, 0.5 + 2.5 * pen), 1.7) * size**0.7
        )  # a thick pen would fill the loops of narrow writing
        points[1] = points[1] * size + lift + self._sloppiness * rng.gauss(0, 0.055)
        return self._spoilt(Written(character, points)) if character in DIGITS else Written(character, points)

    def _form(self, character: str) -> Points | None:
        """People repeat their own forms, so a hand mostly keeps the first that it picked."""
        rng = self._rng
        if character == "1" and self._has_plain_one:
            return curve((0.3, 0), (0.3, 1))
        if character == "0" and self._has_round_zero:
            turns = np.linspace(0, 2 * math.pi, 400, dtype=np.float32)
            return np.array([0.3 + rng.uniform(0.27, 0.42) * np.sin(turns), 0.5 - 0.5 * np.cos(turns)], np.float32)
        if character not in self._own or rng.random() < 0.6:
            form = rng.choice(self._inked_set[character]).ink if self._inked_set and character in DIGITS else None
            if form is None and not self._follows_font and (character in DIGITS or rng.random() < 0.5):
                form = self._stock.path(character, rng)
            for font in (self.font, self._stock.print_fonts[0]):
                form = font.path(character) if form is None else form
            if form is None and (form := self._stock.path(character, rng)) is None:
                return None
            self._own[character] = form
        return self._own[character]

    def _bent(self, form: Points) -> Points:
        rng, amount, (x, y) = self._rng, self._sloppiness * (0.7 if len(form) == 3 else 1), form[:2]
        bent = form.copy()
        # The first term moves the waist up or down, which makes loops large or small.
        bent[1] += amount * rng.gauss(0, 0.055) * np.sin(math.pi * y) + amount * rng.gauss(0, 0.1) * (x - 0.3)
        bent[1] += amount * rng.gauss(0, 0.025) * np.sin(rng.uniform(4, 9) * x + rng.uniform(0, 7))
        bent[0] = (x - 0.3) * (math.exp(amount * rng.gauss(0, 0.12)) + amount * rng.gauss(0, 0.2) * (y - 0.5))
        bent[0] += amount * (
            rng.gauss(0, 0.09) * y + rng.gauss(0, 0.03) * np.sin(rng.uniform(3, 8) * y + rng.random() * 7)
        )
        return bent

    def _real_number(self) -> Written:
        sample = self._stock.number(self._rng)
        ink, top, height = sample.ink()
        return Written(sample.label, self._waved(trace_ink(ink, height, top)))

    def _real_words(self) -> Written | None:
        line = self._rng.choice(self._stock.lines)
        start = self._rng.randrange(len(line.word_gaps) - 1)
        left, right = (
            line.word_gaps[start],
            line.word_gaps[min(start + self._rng.randint(1, 2), len(line.word_gaps) - 1)],
        )
        ink = line.words(left, min(right, left + 5 * len(line.pixels)))
        return None if ink is None else Written(REAL_WORDS, self._waved(trace_ink(*ink)))

    def _waved(self, points: Points) -> Points:
        rng, (x, y) = self._rng, points[:2].copy()
        points[0] = x * min(self._width, 1.6) ** 0.8 + rng.gauss(0, 0.035) * np.sin(rng.uniform(2, 5) * y + 2 * x)
        points[1] += rng.gauss(0, 0.05) * np.sin(rng.uniform(1, 4) * x + rng.uniform(0, 7))
        points[1] += rng.gauss(0, 0.04) * np.sin(math.pi * y) * np.cos(rng.uniform(1, 4) * x)
        return points

    def _small(self, digit: str, size: float, x: float, y: float) -> Points:
        form = None if digit == "1" and self._rng.random() < 0.7 else self._stock.path(digit, self._rng)
        points = self._bent(curve((0.3, 0), (0.3, 1)) if form is None else form) * size
        return np.asarray(points + np.array([[x - points[0].min()], [y]]), np.float32)

    def _fraction(self, character: str) -> Points:
        """In one movement, or as two small digits beside a slash or over a bar."""
        rng, (upper, lower), kind = self._rng, FRACTION_PARTS[character], self._rng.random()
        if kind < 0.55 and (form := self._stock.path(character, rng)) is not None:
            points = self._bent(form) * rng.uniform(0.8, 1.35)
            points[0] *= rng.uniform(0.65, 1.15)
            points[1] += rng.uniform(-0.25, 0.1)
            return points
        size = rng.uniform(0.42, 0.65)
        if kind > 0.8:
            top, bottom = self._small(upper, size, 0, 0.42 - size), self._small(lower, size, 0, 0.62)
            reach = max(top[0].max(), bottom[0].max()) / 2 + rng.uniform(0, 0.15)
            top[0], bottom[0] = top[0] - top[0].max() / 2, bottom[0] - bottom[0].max() / 2
            bar = curve((-reach, rng.gauss(0.54, 0.03)), (reach, rng.gauss(0.5, 0.03)))
            return np.concatenate([top, bar, bottom], axis=1)
        top, lean = self._small(upper, size, 0, rng.uniform(-0.2, 0.05)), rng.uniform(0.2, 0.7)
        x = float(top[0].max()) + rng.uniform(0.08, 0.2) - 0.55 * lean
        slash = curve((x + lean, rng.uniform(-0.2, 0.1)), (x, rng.uniform(0.95, 1.25)))
        bottom = self._small(lower, size, x + 0.45 * lean + rng.uniform(0.03, 0.18), 1 - size + rng.uniform(-0.05, 0.2))
        return np.concatenate([top, slash, bottom], axis=1)

    def _spoilt(self, glyph: Written) -> Written:
        """Now and then the pen skips, goes over a stroke again, or corrects a digit."""
        rng, points, chance = self._rng, glyph.points, self._rng.random()
        if chance < 0.06:
            spot = points[:2, rng.randrange(points.shape[1]), None]
            points = points[:, np.hypot(*(points[:2] - spot)) > rng.uniform(0.04, 0.11)]
        elif chance < 0.085:
            again = [points.copy() for _ in range(rng.randint(1, 2))]
            for copy in again:
                copy[:2] += np.array([[rng.gauss(0, 0.04)], [rng.gauss(0, 0.04)]], np.float32)
            points = np.concatenate([points, *again], axis=1)
        elif chance < 0.093 and len(points) == 2 and (first := self._stock.path(rng.choice(DIGITS), rng)) is not None:
            nudges = np.array([[[rng.gauss(0, 0.035)] for _ in "xy"] for _ in range(4)], np.float32)
            under = first * np.ptp(points, axis=1)[1] + points.min(1, keepdims=True)
            points = np.concatenate([under, *(points + nudges)], axis=1)  # a correction, pressed over the mistake
        return Written(glyph.text, points) if points.size else glyph

    def _marked_up(self, written: list[Written]) -> list[Written]:
        """Now and then a number or one digit is crossed out, or a number is ringed or underlined."""
        rng, chance, text = self._rng, self._rng.random(), "".join(glyph.text for glyph in written)
        if chance > 0.15 or not text[:1].isdigit():
            return written
        box = Written("", np.concatenate([glyph.points[:2] for glyph in written], axis=1)).box
        if chance < 0.028:
            # 0, 1 and 7 have forms with one stroke through them.
            stroke = gestures.crossing_out(box, rng, may_be_one_stroke=text not in ("0", "1", "7"))
            return [*(Written(glyph.text and STRUCK, glyph.points) for glyph in written), Written("", stroke)]
        if chance < 0.075 and (glyph := rng.choice(written)).text in tuple(DIGITS):
            stroke, glyph.text = gestures.crossing_out(glyph.box, rng, glyph.text not in "017"), STRUCK
            return [*written, Written("", stroke)]
        is_ringed = chance > 0.115 and len(text) < 4
        return [*written, Written("", (gestures.ring if is_ringed else gestures.underline)(box, rng))]

    def _join(self, first: Written, second: Written) -> list[Written]:
        """The trail of a pen that is not lifted: along the top after 0, 5 and 8, from the foot after others."""
        rng = self._rng
        if rng.random() >= self._joins * (1 if first.text in "05" else 0.3):
            return []
        x, y = first.points[:2]
        leaves = x - 2 * y if first.text in "058" else x if first.text in "467" else x + 2 * y
        start = first.points[:2, np.argmax(leaves)]
        end = second.points[:2, np.argmin(second.points[0] * rng.uniform(0.3, 1.5) + second.points[1])]
        middle = (start + end) / 2 + (0, rng.uniform(-0.03, 0.1))
        return [Written("", curve(tuple(start), tuple(middle), tuple(end)))]
