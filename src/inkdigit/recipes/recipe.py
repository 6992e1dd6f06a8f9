"""A recipe: everything that decides how a network is built and trained."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from inkdigit.recipes.layers import (
    Activation,
    ActivationName,
    Conv,
    Dense,
    Dropout,
    Initialisation,
    Layer,
    Residual,
    Share,
    Table,
    Window,
    pair,
)

TaskName = Literal["classify", "read", "find"]
OptimiserName = Literal["sgd", "momentum", "adam", "adamw", "rmsprop", "adagrad", "muon"]
ScheduleName = Literal["constant", "linear", "cosine", "step"]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Part = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, le=10**9)]

SUITABLE_RATE: dict[OptimiserName, float] = {
    "sgd": 0.05,
    "momentum": 0.01,
    "adam": 0.001,
    "adamw": 0.001,
    "rmsprop": 0.001,
    "adagrad": 0.01,
    "muon": 0.03,
}
LAYER_SETTINGS = ("activation", "dropout", "weights", "bias")
ADAMW_DECAY = 0.01
USUAL_STAGES = 3  # of a stepped schedule


class Augmentation(Table):
    """The largest random change of each kind that a training image gets."""

    rotate: Annotated[float, Field(ge=0, le=180)] = 0  # degrees
    scale: Share = 0
    shear: Share = 0
    shift: Share = 0  # of the image's side
    warp: Share = 0  # of the image's side
    until: Part = 1  # the share of the steps after which images are left as they are

    @property
    def distorts(self) -> bool:
        return any((self.rotate, self.scale, self.shear, self.shift, self.warp))


class Recipe(Table):
    task: TaskName = "classify"
    activation: ActivationName = "relu"
    dropout: Share = 0
    weights: Initialisation = "he"
    bias: Annotated[float, Field(ge=-100, le=100)] = 0
    optimiser: OptimiserName = "adam"
    rate: Positive | None = None
    momentum: Share = 0.9
    weight_decay: Share = 0
    schedule: ScheduleName = "constant"
    step_size: Count | None = None  # in epochs, or in steps if the length is
    gamma: Annotated[float, Field(gt=0, lt=1)] = 0.1
    warmup: Share = 0
    hold: Share = 0
    floor: Share = 0  # of the rate, at the last step
    batch: Annotated[int, Field(ge=1, le=65_536)] = 64
    steps: Count | None = None
    epochs: Annotated[float, Field(gt=0, le=100_000)] | None = None
    images: Count | None = None
    size: Window | None = None
    revisit: Part = 1
    replay: Share = 0  # of each batch: made-up examples that earlier steps have seen
    label_smoothing: Share = 0
    bfloat16: bool = False  # where the device has instructions for it
    layers: Annotated[list[Layer], Field(max_length=300)] = Field(default=[])  # none for a user's own network
    augment: Augmentation = Augmentation()
    patience: Count | None = None  # validations
    freeze: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_adamws_decay(cls, table: dict[str, object]) -> dict[str, object]:
        return {"weight_decay": ADAMW_DECAY, **table} if table.get("optimiser") == "adamw" else table

    @field_validator("freeze", mode="before")
    @classmethod
    def _as_names(cls, value: object) -> object:
        """`--set` gives conv1,conv2 as one text, and the names in an nn.Sequential as numbers."""
        return None if value in (None, "none") else re.findall(r"[^\s,'\"()\[\]]+", str(value)) or None

    @property
    def peak_rate(self) -> float:
        return self.rate or SUITABLE_RATE[self.optimiser]

    @property
    def image_size(self) -> tuple[int, int] | None:
        return pair(self.size) if self.size else None

    def total_steps(self, images: int) -> int:
        """How many updates training on that many images takes."""
        return self.steps or math.ceil((self.epochs or 0) * images / self.batch)

    def stage_steps(self, steps: int) -> float:
        """For how many of the run's `steps` a stepped schedule keeps each rate."""
        return steps * self.step_size / (self.epochs or steps) if self.step_size else steps / USUAL_STAGES

    def idle_settings(self) -> dict[str, str]:
        """The settings that would change nothing in this recipe, each with the reason."""
        idle = {}
        if not any(isinstance(x, Residual) or (isinstance(x, Activation) and not x.function) for x in self.layers):
            idle["activation"] = "no layer uses it"
        if not any(isinstance(x, Dropout) and x.share is None for x in self.layers):
            idle["dropout"] = "no dropout layer uses it"
        if not any(isinstance(x, Residual) or (isinstance(x, Conv | Dense) and not x.weights) for x in self.layers):
            idle["weights"] = "every layer names its own"
        if not self.layers:
            idle |= dict.fromkeys(LAYER_SETTINGS, "a network of your own decides that in its code")
        if self.optimiser == "sgd":
            idle["momentum"] = "plain SGD has none; use optimiser=momentum"
        if self.optimiser in ("rmsprop", "adagrad"):
            idle["momentum"] = f"{self.optimiser} has none"
        if self.schedule == "constant":
            idle |= dict.fromkeys(("hold", "floor"), "a constant schedule never falls")
        if self.schedule == "step":
            idle["hold"] = "step_size says when a stepped schedule falls"
            idle["floor"] = "gamma says how far a stepped schedule falls"
        else:
            idle |= dict.fromkeys(("step_size", "gamma"), "it goes with schedule=step")
        if self.task != "classify":
            reason = "this task makes up new pictures for every step"
            idle |= dict.fromkeys(("epochs", "images", "size", "revisit", "augment", "label_smoothing"), reason)
        else:
            idle["replay"] = "it goes with the reader and finder recipes, which make up their pictures"
        return idle

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either steps or epochs")
        for key, reason in self.idle_settings().items():
            if key in self.model_fields_set:
                raise ValueError(f"{key} would have no effect: {reason}")
        if self.warmup + self.hold >= 1:
            raise ValueError("warmup and hold are shares of the steps, and must add up to less than 1")
        if self.step_size and self.step_size >= (length := self.steps or self.epochs or 0):
            unit = "steps" if self.steps else "epochs"
            raise ValueError(f"step_size would have no effect: it counts {unit}, and training ends after {length:g}")
        has_share = "dropout" in self.model_fields_set
        if not has_share and any(isinstance(x, Dropout) and x.share is None for x in self.layers):
            raise ValueError("a dropout layer needs the share to drop: its own share, or the recipe's dropout")
        weighted = sum(isinstance(x, Conv | Dense | Residual) for x in self.layers)
        if self.optimiser == "muon" and self.layers and weighted < 2:
            raise ValueError("optimiser muon would have no effect: it trains hidden layers, and there are none")
        return self

    def resolved(self) -> dict[str, object]:
        """Every setting that applies, defaults included, so that a stored run does not depend on later defaults."""
        settings = self.model_copy(update={"rate": self.peak_rate}).model_dump(
            exclude_none=True, exclude=set(self.idle_settings())
        )
        settings["layers"] = [{"type": layer["type"], **layer} for layer in settings["layers"]]
        return settings


def norm_momentum(steps: int) -> float:
    """Batch norm's statistics must follow a short run's weights closely, and may average more batches in a long one."""
    return min(max(45 / steps, 0.01), 0.3)
