"""The web export in Chromium: its size, its speed, its accuracy on unseen writers, and whether Python agrees.

    taskset -c 0 python benchmarks/read_drawings.py DATA/data/train/pendigits_strokes.json.gz

The writers are those of that file whom training holds out. Each number is put together from one writer's digits.
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from rapidfuzz.distance import Levenshtein

import inkdigit
from inkdigit.reading.rules import digits_of
from inkdigit.synthesis.glyph_sets import from_strokes
from inkdigit.synthesis.stock import Stock

import made_up_drawings as drawings
from static_host import hosted, read_in


def unseen_writers(path: Path) -> list[dict]:
    held_out = {glyph.writer for glyph in Stock([from_strokes(path)]).part(held_out=True).sets[0]["0"]}
    return [forms for (_, writer), forms in drawings.pen_writers(path).items() if writer in held_out]


def score(title: str, texts: list[str], readings: list[dict]) -> None:
    pairs = [(text, reading["text"]) for text, reading in zip(texts, readings, strict=True)]
    is_right, is_ok = np.array([a == b for a, b in pairs]), np.array([x["status"] == "ok" for x in readings])
    digits = sum(len(digits_of(text)) for text in texts)
    slips = sum(Levenshtein.distance(digits_of(a), digits_of(b)) for a, b in pairs)
    print(
        f"{title}: {is_right.mean():.2%} of {len(texts):,} exact, and {1 - slips / digits:.2%} of {digits:,} digits."
        f" {is_ok.mean():.1%} are ok, and {(is_ok & ~is_right).sum()} of those are wrong."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("strokes", type=Path)
    parser.add_argument("--numbers", type=int, default=1000)
    parser.add_argument("--model", type=Path, help="a reader's run")
    options, rng = parser.parse_args(), random.Random(0)
    writers = unseen_writers(options.strokes)
    texts = [drawings.number(rng) for _ in range(options.numbers)]
    made = [drawings.drawing(text, rng.choice(writers), rng) for text in texts]
    lone = [(digit, {digit: [form]}) for own in writers for digit, forms in own.items() for form in forms]
    made += [drawings.drawing(digit, forms, rng) for digit, forms in lone]

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        print(f"The folder has {inkdigit.export_web(Path(folder, 'web'), model=options.model):,} bytes.")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with hosted(Path(folder, "web")) as address:
            start = time.perf_counter()
            page.goto(address)
            read_in(page, made[:1])
            print(f"The first answer comes {time.perf_counter() - start:.1f} s after the page is opened.")
            readings = read_in(page, made)

    median, slow, slowest = np.percentile([x["ms"] for x in readings], (50, 99, 100))
    print(f"An answer takes {median:.0f} ms; 99% take at most {slow:.0f} ms, and the slowest {slowest:.0f} ms.")
    score(f"Numbers by {len(writers)} writers", texts, readings[: len(texts)])
    score("Each of their digits alone", [digit for digit, _ in lone], readings[len(texts) :])
    reader = inkdigit.Reader(*filter(None, [options.model]))
    pairs = [(reader.read(strokes), reading) for strokes, reading in zip(made, readings, strict=True)]
    print(
        f"Of {len(pairs):,} drawings, Python gives the same text for {sum(a.text == b['text'] for a, b in pairs):,},"
        f" and the same status for {sum(a.status == b['status'] for a, b in pairs):,}."
        f" Confidences differ by at most {max(abs(a.confidence - b['confidence']) for a, b in pairs):.4f}."
    )


if __name__ == "__main__":
    main()
