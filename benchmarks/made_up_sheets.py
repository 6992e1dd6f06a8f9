"""Two printed forms, filled in with images of real digits, then scanned or photographed. Tests use them too."""

import io
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

A4 = (1654, 2339)  # at 200 dpi
MARKS = ("q1", "q2", "q3", "q4", "q5")
PROSE = (
    "Write clearly with a blue or black pen, and keep inside the boxes. Answer all 5 questions in 90 minutes.",
    "Calculators may be used. Show your working: a result with no working earns no more than half the marks.",
    "Do not turn this page until you are told to. Hand in every sheet, also those that you have left empty.",
    "Each question is marked out of 10, in steps of 0.5. The examiner fills in the marks and signs below.",
)
Box = tuple[int, int, int, int]
Writer = dict[str, list[np.ndarray]]  # each digit's images, as ink from 0 to 1


@dataclass(frozen=True)
class Layout:
    blank: Image.Image
    boxes: dict[str, Box]

    def save(self, folder: Path, class_list: Sequence[str] = (), reference: Image.Image | None = None) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        (reference or self.blank).save(folder / "reference.png", optimize=True)
        rules = dict.fromkeys(MARKS, "pattern = '\\d{1,2}([.,]5)?'\nrange = [0, 10]")
        rules["id"] = "pattern = '\\d{8}'\nunique = true" + '\nallowed = "class.csv"' * bool(class_list)
        if class_list:
            (folder / "class.csv").write_text("\n".join(["id", *class_list, ""]), encoding="utf-8")
        fields = (f'\n[[fields]]\nname = "{x}"\nbox = {json.dumps(box)}\n{rules[x]}\n' for x, box in self.boxes.items())
        (folder / "form.toml").write_text('reference = "reference.png"\n' + "".join(fields), encoding="utf-8")
        return folder / "form.toml"


def _page(title: str, prose_top: int, size: tuple[int, int] = A4) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("L", size, "white")
    draw = ImageDraw.Draw(page)
    _print(draw, 150, 110, title, 56)
    for index, line in enumerate(PROSE):
        _print(draw, 150, prose_top + 50 * index, line, 27)
    return page, draw


def _print(draw: ImageDraw.ImageDraw, x: int, y: int, text: str, size: int = 32) -> None:
    draw.text((x, y), text, 0, ImageFont.load_default(size))


def exam_cover(size: tuple[int, int] = A4) -> Layout:
    """An ID in full boxes, and a row of marks in a table."""
    page, draw = _page("Physics 101: final examination", 820, size)
    _print(draw, 150, 290, "Student number")
    boxes = {"id": (420, 260, 420 + 8 * 72, 350)}
    for left in range(420, boxes["id"][2], 72):
        draw.rectangle((left - 1, 259, left + 73, 351), outline=0, width=3)
    for index, name in enumerate(MARKS):
        left = 150 + 230 * index
        boxes[name] = (left, 570, left + 230, 670)
        draw.rectangle((left - 1, 499, left + 231, 571), outline=0, width=3)
        draw.rectangle((left - 1, 569, left + 231, 671), outline=0, width=3)
        _print(draw, left + 35, 518, f"Question {index + 1}")
    _print(draw, 150, size[1] - 110, "Form 7-B, page 1 of 12", 24)
    return Layout(page, boxes)


def lab_sheet() -> Layout:
    """An ID on a comb of short ticks, and a column of marks, each with /10 printed inside its box."""
    page, draw = _page("Chemistry laboratory: assessment", 1500)
    _print(draw, 700, 300, "Candidate")
    boxes = {"id": (900, 260, 900 + 8 * 62, 345)}
    draw.line((900, 345, boxes["id"][2], 345), 60, 2)
    for left in range(900, boxes["id"][2] + 1, 62):
        draw.line((left, 320, left, 345), 60, 2)
    for index, task in enumerate(("Titration", "Distillation", "Safety", "Notebook", "Report")):
        top = 520 + 150 * index
        boxes[MARKS[index]] = (1100, top, 1400, top + 95)
        _print(draw, 150, top + 30, f"{index + 1}. {task} " + ". " * 32)
        draw.rectangle(boxes[MARKS[index]], outline=90, width=2)
        _print(draw, 1335, top + 45, "/10")
    _print(draw, 150, 2000, "Signature of the demonstrator ______________________     Date ______________")
    return Layout(page, boxes)


def writers_of(images: np.ndarray, labels: np.ndarray, writers: np.ndarray) -> list[Writer]:
    """For images of light ink on dark."""
    inks = images.astype(np.float32) - np.median(images, (1, 2), keepdims=True)
    inks = np.clip(inks / inks.max((1, 2), keepdims=True) * 1.1 - 0.1, 0, 1)
    found = [{str(d): list(inks[(writers == w) & (labels == d)]) for d in range(10)} for w in np.unique(writers)]
    return [writer for writer in found if all(writer.values())]


def random_values(rng: random.Random, student: str) -> dict[str, str]:
    return {"id": student} | {name: "" if rng.random() < 0.1 else f"{rng.randint(0, 20) / 2:g}" for name in MARKS}


def filled(layout: Layout, values: dict[str, str], writer: Writer, rng: random.Random) -> Image.Image:
    """Digits wander, and at times run over the lines."""
    ink, height = np.zeros(layout.blank.size[::-1], np.float32), rng.uniform(42, 64)
    for name, text in values.items():
        left, top, right, bottom = layout.boxes[name]
        x, level = left + rng.uniform(8, 45), (top + bottom) / 2 + rng.gauss(2, 5)
        for index, character in enumerate(text):
            glyph = _glyph(character, writer, height * rng.uniform(0.9, 1.1), rng)
            if name == "id":
                x = left + (index + 0.5) * (right - left) / 8 - glyph.shape[1] / 2 + rng.gauss(0, 4)
            y = level + rng.gauss(0, 2.5) + (-glyph.shape[0] / 2 if character not in ".," else height / 2 - 8)
            region = ink[round(y) : round(y) + glyph.shape[0], round(x) : round(x) + glyph.shape[1]]
            np.maximum(region, glyph, out=region)
            x += glyph.shape[1] + height * rng.uniform(0.04, 0.25)
    return Image.fromarray((np.asarray(layout.blank) * (1 - rng.uniform(0.6, 0.95) * ink)).astype(np.uint8))


def _glyph(character: str, writer: Writer, height: float, rng: random.Random) -> np.ndarray:
    if character == "-":
        dash = cv2.line(np.zeros((12, 36), np.float32), (4, rng.randint(5, 7)), (31, 6), 1, 4)
        return cv2.GaussianBlur(dash, (0, 0), 0.8)
    if not character.isdigit():
        mark = np.zeros((28 if character == "," else 12, 12), np.float32)
        cv2.line(mark, (7, 4), (rng.randint(3, 8), len(mark) - rng.randint(4, 8)), 1, rng.randint(4, 6))
        return cv2.GaussianBlur(mark, (0, 0), 0.8)
    image = rng.choice(writer[character])
    x, y, width, rows = cv2.boundingRect((image > 0.2).astype(np.uint8))
    zoom = height / max(width, rows)
    cropped = np.pad(image, 1)[y : y + rows + 2, x : x + width + 2]
    return cv2.resize(cropped, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC).clip(0, 1)


def captured(sheet: Image.Image, rng: random.Random, is_photo: bool) -> Image.Image:
    """A scan is a little askew. A photo also has perspective, a bend, a desk and a shadow. Some are upside down."""
    width, height = sheet.size
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    turn = rng.uniform(-1, 1) * (7 if is_photo else 2.5) + 180 * (rng.random() < 0.1)
    placing = cv2.getRotationMatrix2D(
        (width / 2, height / 2), turn, rng.uniform(0.72, 0.9) if is_photo else rng.uniform(0.96, 1.02)
    )
    moved = cv2.transform(corners[None], placing)[0] + [
        [rng.uniform(-1, 1) * (70 if is_photo else 8) for _ in "xy"] for _ in corners
    ]
    pixels, (y, x) = np.asarray(sheet), np.indices((height, width), np.float32)
    if is_photo:
        bend = rng.uniform(1, 5) * np.sin(x[:1] / width * rng.uniform(3, 7) + rng.uniform(0, 6))
        pixels = cv2.remap(pixels, x, y + bend, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    transform = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    pixels = cv2.warpPerspective(pixels, transform, sheet.size, borderValue=rng.randint(40, 140) if is_photo else 250)
    across = (x - rng.uniform(0, width)) * rng.uniform(-1, 1) + (y - rng.uniform(0, height / 2)) * rng.uniform(-1, 1)
    depth = rng.uniform(0.05, 0.25) if is_photo else rng.uniform(0, 0.05)
    light = rng.uniform(0.8, 1) * (1 - depth + depth * np.tanh(across / rng.uniform(25, 200)))
    grain = np.random.default_rng(rng.getrandbits(32)).standard_normal(pixels.shape, np.float32) * rng.uniform(1, 4)
    blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.3) if is_photo else rng.uniform(0.4, 0.8))
    content = io.BytesIO()
    Image.fromarray((blurred * light + grain).clip(0, 255).astype(np.uint8)).save(
        content, "JPEG", quality=rng.randint(35, 80)
    )
    return Image.open(content)
