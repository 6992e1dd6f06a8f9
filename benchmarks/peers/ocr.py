"""A general OCR engine on labelled pictures, as JSON lines. Needs rapidocr, onnxruntime, pytesseract and Tesseract.

    python ocr.py rapidocr|rapidocr-line|tesseract PICTURE...

Each gets its best case. RapidOCR falls back to its recogniser where it detects nothing; rapidocr-line is that
recogniser alone; Tesseract is limited to digits and told the layout, by the name of the picture's folder.
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

TESSERACT_LAYOUTS = {"digit": 10, "page": 6, "none": 6}


def on_white(path: Path) -> Image.Image:
    with Image.open(path) as picture:
        paper, paint = Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
    paper.paste(paint, mask=paint)
    return paper


@cache
def rapid_engine():
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def rapid_result(path: Path, detect: bool):
    bgr = np.ascontiguousarray(np.asarray(on_white(path))[..., ::-1])
    return rapid_engine()(bgr, use_det=detect, use_cls=False, use_rec=True)


def rapidocr_line(path: Path) -> str:
    return "".join(rapid_result(path, detect=False).txts or ())


def rapidocr(path: Path) -> str:
    result = rapid_result(path, detect=True)
    if not getattr(result, "txts", None):
        return rapidocr_line(path)
    centres, bottoms = result.boxes.mean(1), result.boxes[..., 1].max(1)
    rows, floor = [], -np.inf
    for index in np.argsort(centres[:, 1]):
        if centres[index, 1] > floor:
            rows.append([])
        rows[-1].append((centres[index, 0], result.txts[index]))
        floor = bottoms[index]
    return "\n".join(" ".join(text for _, text in sorted(row)) for row in rows)


def tesseract(path: Path) -> str:
    from pytesseract import image_to_string

    layout = TESSERACT_LAYOUTS.get(path.parent.name, 7)
    return image_to_string(on_white(path), config=f"--psm {layout} -c tessedit_char_whitelist=0123456789")


if __name__ == "__main__":
    engine = {"rapidocr": rapidocr, "rapidocr-line": rapidocr_line, "tesseract": tesseract}[sys.argv[1]]
    for name in sys.argv[2:]:
        print(json.dumps({"file": name, "text": engine(Path(name))}))
