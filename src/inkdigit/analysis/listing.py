"""Predictions as the text of a file."""

import json

from inkdigit.analysis.prediction import Prediction
from inkdigit.errors import InkdigitError
from inkdigit.rows import csv_text

FIELDS = ("name", "predicted", "confidence", "true", "message")


def format_predictions(predictions: list[Prediction], form: str) -> str:
    """`kaggle` is a submission. `csv` and `jsonl` add confidence, and the true class where it is known."""
    if form == "kaggle":
        if failed := next((prediction for prediction in predictions if prediction.message), None):
            raise InkdigitError(f"A submission needs every picture, but {failed.name}: {failed.message}")
        return csv_text([("ImageId", "Label"), *((n, x.predicted) for n, x in enumerate(predictions, 1))])
    rows = [(x.name, x.predicted, x.confidence and round(x.confidence, 4), x.true, x.message) for x in predictions]
    if form == "jsonl":
        return "".join(json.dumps(dict(zip(FIELDS, row, strict=True))) + "\n" for row in rows)
    if form == "csv":
        return csv_text([FIELDS, *rows])
    raise InkdigitError(f"There is no format {form!r}. Choose from kaggle, csv, jsonl.")
