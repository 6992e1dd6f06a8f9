"""Networks that someone trained with release 0.3.0, converted to today's contract as they are opened.

Each keeps the say on what it was taught: the characters, or where the digits are. The shipped one adds the rest.
"""

import math

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Mask
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, CELL_VALUES, CLASS_OF, CROP_HEIGHT, SPACE
from inkdigit.reading.crops import linear
from inkdigit.reading.models import Network
from inkdigit.reading.recognition import frames_of

ALPHABET = "0123456789.,-?#/ "  # its / stood for any sign beside a number
LINE_HEIGHT, GLYPH_SIZE = 32, 20
NEVER = -30.0
SMALLEST, OFF_SIZE = 0.1, 0.3  # in heights of the writing; and the log of a ratio to that
PRINT, PRINT_SLACK = 0.2, 5  # the ink in a reference that counts; and the pixels across which it may lie
REACH = 0.75  # in heights: how far to each side a glyph joins its neighbours


def recognizer(taught: Network, shipped: Network) -> Network:
    targets = [0, *(CLASS_OF[SPACE if character == "/" else character] for character in ALPHABET)]

    def converted(channels: Floats) -> Floats:
        outputs = shipped(channels)
        frames = frames_of(outputs)
        classes = frames[:, contract.LOGITS].argmax(1)
        sides = frames[(classes > 0) & (classes <= len(contract.NUMERALS)), contract.SIDES]
        # It knows only writing that fills its strip, so the shipped network must first have found that.
        if not len(sides) or abs(math.log(max(sides[:, 3].max() - sides[:, 1].min(), SMALLEST))) > OFF_SIZE:
            return outputs
        ink = channels[contract.INK] * ~_print_in(channels, frames)
        is_near = cv2.dilate(
            (channels[contract.MASK] > 0).any(0).astype(np.uint8)[None], np.ones((1, LINE_HEIGHT // 2), np.uint8)
        )
        ink = ink[(CROP_HEIGHT - LINE_HEIGHT) // 2 :][:LINE_HEIGHT]
        logits = taught((linear(ink) * is_near)[None].astype(np.float32))[:, 0].T.reshape(len(frames), -1)
        frames[:, contract.LOGITS] = NEVER
        for source, target in enumerate(targets):
            frames[:, target] = np.logaddexp(frames[:, target], logits[:, source] - logits.max(1))
        return frames.reshape(-1, len(outputs)).T[:, None]

    return converted


def _print_in(channels: Floats, frames: Floats) -> Mask:
    """Release 0.3.0 erased a form's print first. That is the reference's ink, except where the number stands."""
    is_print = cv2.dilate(
        (channels[contract.REFERENCE] > PRINT).astype(np.uint8), np.ones((PRINT_SLACK,) * 2, np.uint8)
    )
    classes = frames[:, contract.LOGITS].argmax(1)
    for frame in np.flatnonzero((classes > 0) & (classes <= len(contract.NUMERALS + contract.MARKS))).tolist():
        middle = (frame + 0.5) * contract.FRAME_WIDTH, CROP_HEIGHT / 2
        left, top, right, bottom = (
            np.maximum(frames[frame, contract.SIDES] * contract.WRITING_HEIGHT + middle * 2, 0).round().astype(int)
        )
        is_print[top:bottom, left:right] = 0
    return np.asarray(is_print, bool)


def detector(taught: Network, shipped: Network) -> Network:
    def converted(contrast: Floats) -> Floats:
        outputs, glyphs = shipped(contrast), taught(contrast[:1])
        _, rows, columns = outputs.shape
        cells, glyphs = (
            x.reshape(-1, 2, 2, rows, columns).transpose(0, 3, 1, 4, 2).reshape(-1, 2 * rows, 2 * columns)
            for x in (outputs, glyphs)
        )
        cells[contract.NUMBER] = NEVER
        # Score, offset in cells, log size, and whether it is a digit. The surest glyph is painted last.
        places = np.argwhere((glyphs[0] > 0) & (glyphs[5] > 0))
        for row, column in sorted(places.tolist(), key=lambda place: glyphs[0, place[0], place[1]]):
            score, dx, dy, log_width, log_height = glyphs[:5, row, column].tolist()
            width, height = GLYPH_SIZE * math.exp(log_width), GLYPH_SIZE * math.exp(log_height)
            reach, line = round(REACH * height / CELL), min(max(round(row + dy), 0), 2 * rows - 1)
            painted = np.arange(max(column - reach, 0), min(column + reach + 1, 2 * columns))
            to_glyph = (column + dx - painted) * CELL
            cells[contract.NUMBER, line, painted] = score
            cells[contract.LOG_HEIGHT, line, painted] = math.log(height / contract.USUAL_HEIGHT)
            cells[contract.TO_MIDDLE, line, painted] = (row + dy - line) * CELL / height
            cells[contract.TO_START, line, painted] = (width / 2 - to_glyph) / height
            cells[contract.TO_END, line, painted] = (width / 2 + to_glyph) / height
            cells[contract.IS_LIGHT, line, painted] = glyphs[6, row, column]
        return np.asarray(
            cells.reshape(CELL_VALUES, rows, 2, columns, 2).transpose(0, 2, 4, 1, 3).reshape(outputs.shape)
        )

    return converted
