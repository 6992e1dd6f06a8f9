"""The run folder: what it holds, and reading it back. docs/runs.md states the format."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from inkdigit.classifying.classifier import MNIST_FILL
from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.files import write_whole
from inkdigit.formatting import csv_text, html_table
from inkdigit.machine import quoted
from inkdigit.notebooks import figure_tags
from inkdigit.recipes.library import load_recipe
from inkdigit.recipes.plan import PlannedLayer, plan_for_task
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.summary import LayerSummary, summarise
from inkdigit.training.weights import Weights, to_channels_first

if TYPE_CHECKING:
    from torch import nn

FORMAT = 2
RECORD, RECIPE, HISTORY = "run.json", "recipe.toml", "history.csv"
WEIGHTS, CHECKPOINT = "weights.safetensors", "checkpoint.safetensors"
NETWORK = "network.onnx"
SCORES = ("train_loss", "train_accuracy", "validation_loss", "validation_accuracy")
HISTORY_COLUMNS = ("step", "epoch", "seconds", "rate", *SCORES)

History = list[dict[str, float]]


class NetworkRecord(BaseModel):
    """What a run remembers of a user's own module. `file` is only ever shown: it is never loaded."""

    model_config = ConfigDict(frozen=True)

    name: str
    file: str | None
    digest: str
    layers: list[LayerSummary]


class RunRecord(BaseModel):
    """The contents of run.json."""

    model_config = ConfigDict(frozen=True)

    format: int
    status: Literal["training", "finished", "diverged"]
    recipe: str
    seed: int
    data: str
    classes: tuple[str, ...]
    image_size: tuple[int, int]
    parameters: int
    device: str
    threads: int
    versions: dict[str, str]
    data_digest: str | None = None
    fill: Annotated[float, Field(gt=0, le=1)] | None = MNIST_FILL
    started_from: str | None = None
    steps: int = 0
    best_step: int | None = None  # whose weights early stopping kept
    train_images: int | None = None
    curve_images: int | None = None  # that each validation in the history scored
    train_seconds: float = 0
    validation_accuracy: float | None = None
    test_accuracy: float | None = None
    test_accuracy_before: float | None = None
    temperature: PositiveFloat = 1
    network: NetworkRecord | None = None

    @property
    def name(self) -> str:
        return self.network.name if self.network else self.recipe

    @property
    def network_digest(self) -> str | None:
        return self.network.digest if self.network else None

    @property
    def network_option(self) -> list[str]:
        """The words that name its own network in a command."""
        return ["--network", self.network.file or f"FILE.py:{self.network.name}"] if self.network else []

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, self.model_dump_json(indent=2).encode() + b"\n")


class _FormatOnly(BaseModel):
    format: int


@dataclass(frozen=True)
class Run:
    """The folder that a training wrote. `record` holds the contents of its run.json."""

    path: Path
    record: RunRecord
    recipe: Recipe

    @classmethod
    def open(cls, run: "Run | str | os.PathLike[str]") -> "Run":
        """Open a run's folder, from this release or an earlier one."""
        if isinstance(run, Run):
            return run
        path = Path(run)
        if not (path / RECORD).is_file():
            raise InkdigitError(
                f"{path} is not a run: " + (f"it has no {RECORD}." if path.exists() else "no such folder.")
            )
        with explaining_os_errors():
            content = (path / RECORD).read_bytes()
        try:
            if (number := _FormatOnly.model_validate_json(content).format) > FORMAT:
                raise InkdigitError(f"{path} has run format {number}, which needs a newer inkdigit.")
            return cls(path, RunRecord.model_validate_json(content), load_recipe(path / RECIPE))
        except ValidationError:
            raise InkdigitError(f"{path / RECORD} is damaged.") from None

    @property
    def test_accuracy(self) -> float | None:
        return self.record.test_accuracy

    @property
    def train_seconds(self) -> float:
        return self.record.train_seconds

    @property
    def images_seen(self) -> int:
        """An image counts each time that it is trained on."""
        return self.record.steps * self.recipe.batch

    def history(self) -> History:
        """Return one row for each logged step. Only some rows have validation scores."""
        try:
            rows = csv.DictReader((self.path / HISTORY).read_text(encoding="utf-8").splitlines())
            return [{key: float(value) for key, value in row.items() if value} for row in rows]
        except (OSError, ValueError, TypeError):
            raise InkdigitError(f"{self.path / HISTORY} is missing or damaged.") from None

    def plan(self) -> list[PlannedLayer]:
        return plan_for_task(self.recipe, self.record.image_size, len(self.record.classes))

    def layers(self) -> list[LayerSummary]:
        return self.record.network.layers if self.record.network else summarise(self.recipe, self.plan())

    def _repr_html_(self) -> str:
        shown = ("name", "seed", "status", "parameters", "train_seconds", "validation_accuracy", "test_accuracy")
        table = html_table([shown, [getattr(self.record, key) for key in shown]], caption=str(self.path))
        if self.record.status == "training":
            return table
        from inkdigit.plotting.style import figure_bytes, house_style  # Matplotlib, which training does without
        from inkdigit.training.curves import run_curves

        with house_style():
            return table + figure_tags((name, figure_bytes(figure)) for name, figure in run_curves(self).items())

    def check_has_ended(self) -> None:
        if self.record.status == "training":
            raise InkdigitError(f"{self.path} has not finished. Continue it: {self.resume_command()}")

    def resume_command(self, *options: str) -> str:
        return quoted("inkdigit", "train", "--resume", "--out", self.path, *self.record.network_option, *options)

    def weights(self) -> Weights:
        """Load the weights. Their `arrays` are NumPy arrays by name, in PyTorch's layout for every format of run."""
        self.check_has_ended()
        stored = Weights.load(self.path / WEIGHTS)
        return to_channels_first(stored, self.plan()) if self.record.format == 1 else stored

    def network(self, module: "nn.Module | None" = None) -> "nn.Module":
        """Return the trained PyTorch network in evaluation mode, on the CPU. Or load the weights into `module`."""
        from inkdigit.training.network import load_into, network_with

        if module is not None:
            return load_into(module, self.weights()).eval()
        if self.record.network:
            raise InkdigitError(f"{self.path} holds no code. Give it the module: run.network({self.record.name}()).")
        return network_with(self.weights(), self.recipe, self.plan()).eval()


def validated_rows(history: History) -> History:
    return [row for row in history if "validation_accuracy" in row]


def best_row(history: History) -> dict[str, float]:
    """The one with the highest validation accuracy; of equals, the first."""
    return max(validated_rows(history), key=lambda row: row["validation_accuracy"])


def save_history(folder: Path, history: History, epochs_after: Callable[[int], float | None]) -> None:
    whole = ({**row, "epoch": epochs_after(int(row["step"]))} for row in history)
    rows = ([None if row.get(key) is None else f"{row[key]:.10g}" for key in HISTORY_COLUMNS] for row in whole)
    write_whole(folder / HISTORY, csv_text([HISTORY_COLUMNS, *rows]).encode())
