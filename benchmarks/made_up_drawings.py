"""Numbers as pen strokes, each put together from the digits of one real writer."""

import gzip
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

from inkdigit.synthesis import texts

KINDS = {texts.short: 3, texts.long: 3, texts.decimal: 2, lambda rng: "-" + texts.short(rng): 1}


def pen_writers(path: Path) -> dict[tuple[str, str], dict]:
    """UCI's pen digits by part and writer. Digits keep their sizes and slants, in the writer's usual height."""
    writers = defaultdict(lambda: defaultdict(list))
    for part, digits in json.loads(gzip.decompress(path.read_bytes())).items():
        for digit in digits:
            strokes = [np.array(stroke, float) * (1, -1) for stroke in digit["strokes"] if stroke]
            writers[part, str(digit["writer"])][str(digit["label"])].append(strokes)
    for own in writers.values():
        height = np.median([np.ptp(np.concatenate(x)[:, 1]) for forms in own.values() for x in forms])
        for forms in own.values():
            forms[:] = [[stroke / height for stroke in strokes] for strokes in forms]
    return writers


def mark(character: str, rng: random.Random) -> list[np.ndarray]:
    """No set has these as strokes, so they are made up."""
    if character == "-":
        y = rng.gauss(0.5, 0.08)
        return [np.array([(0, y), (rng.uniform(0.3, 0.7), y + rng.gauss(0, 0.04))])]
    y = rng.gauss(0.95, 0.05)
    if character == ".":
        return [np.array([(0, y), (rng.gauss(0, 0.02), y + rng.gauss(0, 0.02))][: rng.randint(1, 2)])]
    return [np.array([(0.1, y - 0.05), (0.09, y + 0.08), (rng.uniform(-0.05, 0.08), y + rng.uniform(0.15, 0.3))])]


def number(rng: random.Random) -> str:
    return rng.choices(list(KINDS), KINDS.values())[0](rng)


def drawing(text: str, forms: dict, rng: random.Random) -> list[list[list[float]]]:
    """In whole pixels of a pad, with the uneven gaps and the sloping line of writing without ruling."""
    size, gap, slope, x, strokes = rng.uniform(50, 160), rng.uniform(0.08, 0.5), rng.gauss(0, 0.04), 0.0, []
    for character in text:
        own = rng.choice(forms[character]) if character.isdigit() else mark(character, rng)
        low, high = np.concatenate(own).min(0), np.concatenate(own).max(0)
        y = 0.5 - (low[1] + high[1]) / 2 + rng.gauss(0, 0.06) if character.isdigit() else 0
        strokes += [stroke + np.array([x - low[0], y + slope * x]) for stroke in own]
        x += high[0] - low[0] + max(gap + rng.gauss(0, 0.07), 0.02)
    return [np.rint((stroke + np.array([0.2, 1])) * size).tolist() for stroke in strokes]
