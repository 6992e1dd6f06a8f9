"""Characters from font files: set as type, or as forms for a made-up hand to follow."""

import random
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray, resized
from inkdigit.synthesis.strokes import DETAIL, Points, points_of, thinned
from inkdigit.synthesis.writing import CHECKBOX, NARROW, RADIO, SUPERSCRIPTS, WIDE, Writing, runs_of

FONT_SUFFIXES = (".ttf", ".otf", ".woff", ".woff2")
UNIT = round(DETAIL)  # pixels in the height of an 8
Letter = tuple[Gray, int, int, float]  # its picture, its left and top from the top of an 8, and its advance


class Font:
    """A font file, or with no path the one that comes with Pillow."""

    def __init__(self, path: Path | None = None) -> None:
        try:
            self._face = ImageFont.truetype(path, 100) if path else ImageFont.load_default(100)
        except OSError:
            raise InkdigitError(f"{path} is not a font that can be read.") from None
        self._letters: dict[str, Letter | None] = {}
        self._paths: dict[str, Points] = {}

    @cached_property
    def _sized(self) -> ImageFont.FreeTypeFont:
        assert isinstance(self._face, ImageFont.FreeTypeFont)
        _, top, _, bottom = self._face.getbbox("8")
        return self._face.font_variant(size=100 * UNIT / max(bottom - top, 20))

    def letter(self, character: str) -> Letter | None:
        if character not in self._letters:
            self._letters[character] = self._drawn(character)
        return self._letters[character]

    def _drawn(self, character: str) -> Letter | None:
        font = self._sized
        if character in SUPERSCRIPTS and (digit := self.letter(str(SUPERSCRIPTS.index(character)))):
            small = resized(digit[0], digit[0].shape[1] * 3 // 5, len(digit[0]) * 3 // 5).astype(np.uint8)
            return small, digit[1], digit[2] - UNIT // 6, 0.62 * digit[3]
        if not character.isascii() and font.getbbox(character) == font.getbbox("\uffff"):
            return None  # the font lacks it, and would draw a box
        left, top, right, bottom = map(int, font.getbbox(character))
        picture = Image.new("L", (right - left + 2, bottom - top + 2))
        ImageDraw.Draw(picture).text((1 - left, 1 - top), character, font=font, fill=255)
        if not (inked := picture.getbbox()):
            return None
        top += inked[1] - int(font.getbbox("8")[1])
        return np.asarray(picture.crop(inked)), left + inked[0], top, font.getlength(character)

    def path(self, character: str) -> Points | None:
        """Its centre lines. An 8 runs from y = 0 to 1, and the rest keep their place."""
        if character not in self._paths and (letter := self.letter(character)):
            x, y = points_of(thinned(np.pad(letter[0] > 110, 1).astype(np.uint8)))
            if len(x):
                self._paths[character] = np.array([x - x.min(), y + letter[2] - 1], np.float32) / np.float32(UNIT)
        return self._paths.get(character)

    def set(self, text: str, size: float, rng: random.Random, pitch: float | None = None) -> Writing:
        """With digits `size` pixels high; and with `pitch`, each character that many heights after the last."""
        tracking, space = rng.choice((0, 0, 0, rng.uniform(-2, 7))), self._sized.getlength(" ") * rng.uniform(1, 1.3)
        x, placed = float(UNIT), list[tuple[str, Gray, int, int]]()
        for index, character in enumerate(text):
            if character in (" ", NARROW, WIDE):
                placed += [(character, np.zeros((1, 1), np.uint8), round(x), UNIT)] * (character == " ")
                x += 0.08 * UNIT if character == NARROW else max(space + 2 * tracking, 0.3 * UNIT)
            elif letter := _control(character, rng) or self.letter(character):
                picture, left, top, advance = letter
                x = UNIT * (1 + (index + 0.5) * pitch) - advance / 2 if pitch else x
                placed.append((character, picture, max(round(x) + left, 0), max(top + UNIT, 0)))
                x += advance + tracking
        if not placed:
            return Writing(np.zeros((1, 1), np.float32), [])
        boxes = np.array([(x, y, x + picture.shape[1], y + len(picture)) for _, picture, x, y in placed])
        boxes -= np.tile(boxes[:, :2].min(0) - 4, 2)
        canvas = np.zeros(boxes[:, :1:-1].max(0) + 4, np.uint8)
        for (_, picture, _, _), (left, top, right, bottom) in zip(placed, boxes.tolist(), strict=True):
            canvas[top:bottom, left:right] |= picture
        zoom = size / UNIT
        ink = resized(canvas, round(canvas.shape[1] * zoom), round(len(canvas) * zoom)) * np.float32(1 / 255)
        return Writing(ink, runs_of([character for character, *_ in placed], boxes * zoom))


def _control(character: str, rng: random.Random) -> Letter | None:
    """A radio button or a box to tick."""
    if character not in (RADIO, CHECKBOX):
        return None
    side, line = round(UNIT * rng.uniform(0.8, 1.5)), rng.randint(2, 6)
    picture = Image.new("L", (side, side))
    draw = ImageDraw.Draw(picture)
    (draw.ellipse if character == RADIO else draw.rectangle)((0, 0, side - 1, side - 1), outline=255, width=line)
    return np.asarray(cv2.blur(np.asarray(picture), (2, 2)), np.uint8), 4, (UNIT - side) // 2, side + 8
