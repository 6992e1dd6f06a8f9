"""The examples read as they did, so that a change in any stage shows. After a change that you meant:

python tests/test_reference.py
"""

import json
from pathlib import Path

import pytest

import inkdigit
from inkdigit.reading.confidence import OK_CONFIDENCE

EXAMPLES = Path(__file__).parents[1] / "examples"
STORED = Path(__file__).parent / "stored/reference.jsonl"
# Other processors round differently, which can move a crop by a pixel.
CONFIDENCE_SLACK, BOX_SLACK = 0.05, 3


def predictions():
    stacks = (
        inkdigit.read_stack(EXAMPLES / "amount.jpg", EXAMPLES / "drawing.png", EXAMPLES / "notebook.jpg"),
        inkdigit.read_stack(EXAMPLES / "table.jpg", tables=True),
        inkdigit.read_stack(EXAMPLES / "form/sheets.pdf", form=EXAMPLES / "form/form.toml"),
    )
    return [
        {"place": f"{Path(sheet.file).name}, page {sheet.page}, {name}", **value.to_dict()}
        for stack in stacks
        for sheet in stack.sheets
        for name, value in sheet.values.items()
    ]


def test_the_examples_read_as_the_stored_reference_says():
    now, stored = predictions(), [*map(json.loads, STORED.read_text(encoding="utf-8").splitlines())]
    assert [(x["place"], x["text"]) for x in now] == [(x["place"], x["text"]) for x in stored]
    for value, reference in zip(now, stored, strict=True):
        assert value["confidence"] == pytest.approx(reference["confidence"], abs=CONFIDENCE_SLACK), value["place"]
        assert value["box"] == pytest.approx(reference["box"], abs=BOX_SLACK), value["place"]
        if abs(reference["confidence"] - OK_CONFIDENCE) > CONFIDENCE_SLACK:
            assert (value["status"], value["reason"]) == (reference["status"], reference["reason"]), value["place"]


if __name__ == "__main__":
    STORED.write_bytes(b"".join(json.dumps(each).encode() + b"\n" for each in predictions()))
