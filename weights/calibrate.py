"""Fit the reader's confidence on real writing, and store it in the recogniser's file.

python weights/calibrate.py DATA MODELS

DATA holds `paperwork` and `pictures`. Only their tuning half is used: every other picture or sheet, from the first.
MODELS holds reader.onnx and finder.onnx. Each kind of writing is also scored by a fit that left it out.
"""

import csv
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from scipy.optimize import minimize
from scipy.special import expit

from inkdigit import InkdigitError, Reader
from inkdigit.forms.description import load_form
from inkdigit.forms.form_reader import FormReader
from inkdigit.pictures.pages import pages_of
from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE, UNFITTED, Verdict
from inkdigit.reading.page import read_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.rules import QUANTITY, Rule, quantity

Outcome = tuple[str, Verdict, bool]  # the kind of writing, what was read, and whether that is right


def tuning_half(table: Path) -> list[dict[str, str]]:
    rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
    groups = {row.get("group") for row in rows}
    return [row for group in sorted(groups, key=str) for row in [x for x in rows if x.get("group") == group][::2]]


def of_pictures(data: Path, pipeline: Pipeline) -> Iterator[Outcome]:
    """Those that hold one value or none, so that a stray is known to be wrong. Where a label has marks, they count."""
    for table in [*sorted(data.glob("paperwork/crops/*/labels.csv")), data / "pictures/labels.csv"]:
        for row in tuning_half(table):
            if "|" in (label := row["text"] if "text" in row else row["digits"]):
                continue
            kept = r"[^\d½¼¾.+\-/:]" if "text" in row and "group" not in row else r"[^\d½¼¾]"
            for found in read_page(pages_of(table.parent / row["path"])[0].load().pixels, pipeline, Rule()).numbers:
                read, truth = (re.sub(kept, "", x.replace(",", ".")).rstrip("./-") for x in (found.verdict.text, label))
                yield row.get("group", table.parent.name), found.verdict, read == truth


def of_forms(data: Path, pipeline: Pipeline) -> Iterator[Outcome]:
    for folder in sorted(data.glob("paperwork/forms/*")):
        reader = FormReader(load_form(folder / "form.toml"), pipeline)
        for row in tuning_half(folder / "truth.csv"):
            picture = pages_of(folder / row["file"])[0].load()
            with suppress(InkdigitError):
                copy = reader.copies(picture)[0]
                for field, box in zip(copy.layout.fields, copy.layout.boxes, strict=True):
                    if (truth := row[field.name]) != "?":
                        verdict = pipeline.read(picture.pixels, copy.region(box), field)
                        amounts = {quantity(x) if QUANTITY.fullmatch(x) else x for x in (verdict.text, truth)}
                        yield folder.name, verdict, len(amounts) == 1


def fitted(evidence: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Logistic regression, drawn a little towards the weights of an unfitted model."""

    def loss(weights: np.ndarray) -> float:
        return (
            np.logaddexp(0, np.where(is_right, -1, 1) * (evidence @ weights)).sum()
            + np.square(weights - UNFITTED).sum()
        )

    return minimize(loss, UNFITTED).x


def main() -> None:
    data, models = map(Path, sys.argv[1:])
    pipeline = Reader(models).pipeline
    outcomes = [*of_pictures(data, pipeline), *of_forms(data, pipeline)]
    outcomes = [x for x in outcomes if not x[1].candidates[0].flaw and x[1].reason in (None, HARD_TO_READ)]
    kinds, evidence, is_right = (
        np.array(part) for part in zip(*((a, b.evidence, c) for a, b, c in outcomes), strict=True)
    )
    confidences = np.zeros(len(kinds))
    for kind in np.unique(kinds):
        confidences[kinds == kind] = expit(
            evidence[kinds == kind] @ fitted(evidence[kinds != kind], is_right[kinds != kind])
        )
    print(f"{'left out':16} values  right %  confidence %  accepted %  slipped")
    for kind in [*np.unique(kinds), "all"]:
        own = (kinds == kind) | (kind == "all")
        is_accepted = confidences[own] >= OK_CONFIDENCE
        shares = 100 * is_right[own].mean(), 100 * confidences[own].mean(), 100 * is_accepted.mean()
        print(
            f"{kind:16}{own.sum():7}{shares[0]:9.1f}{shares[1]:14.1f}{shares[2]:12.1f}{(~is_right[own][is_accepted]).sum():9}"
        )

    weights = fitted(evidence, is_right).round(4).tolist()
    print("Weights:", weights)
    model = onnx.load(models / "reader.onnx")
    metadata = {entry.key: entry.value for entry in model.metadata_props} | {"calibration": json.dumps(weights)}
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, models / "reader.onnx")


if __name__ == "__main__":
    main()
