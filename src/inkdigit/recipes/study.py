"""A study: the variants that a comparison trains."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from inkdigit.errors import InkdigitError, suggest
from inkdigit.files import read_toml
from inkdigit.recipes.layers import Table
from inkdigit.recipes.library import MAX_RECIPE_BYTES, load_recipe, recipe_names
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings, for_own_network

FOLDER = Path(__file__).with_name("studies")
MAX_VARIANTS, MAX_SEEDS = 50, 100


@dataclass(frozen=True)
class Variant:
    """`changes` are the values that it has of the varied settings."""

    name: str
    recipe: Recipe
    changes: dict[str, object] = field(default_factory=dict)


class _Entry(Table):
    name: Annotated[str, Field(min_length=1, max_length=100)]
    recipe: str
    set: dict[str, Any] = Field(default={})
    shared: bool = True  # whether the study's own `set` and `vary` apply to it


class Study(Table):
    question: str | None = None
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] | None = None
    recipes: list[str] = Field(default=[])
    variants: list[_Entry] = Field(default=[])
    set: dict[str, Any] = Field(default={})
    vary: dict[str, Any] = Field(default={})

    def expand(
        self, folder: Path, settings: Mapping[str, object], vary: Mapping[str, Sequence[object]], is_own: bool = False
    ) -> list[Variant]:
        """Every recipe with every mix of the varied values. Recipe files count from `folder`.

        `is_own` leaves the layers out, for a network of the user's own.
        """
        varied: dict[str, Any] = {k: v for k, v in _flat(self.vary).items() if k not in settings} | dict(vary)
        for key, values in varied.items():
            if isinstance(values, str) or not isinstance(values, Sequence) or not values:
                raise InkdigitError(f"{key} must vary over a list of values.")
            if key in settings:
                raise InkdigitError(f"{key} is both set and varied.")
        entries = [_Entry(name=Path(recipe).stem, recipe=recipe) for recipe in self.recipes] + self.variants
        if (count := len(entries) * math.prod(map(len, varied.values()))) > MAX_VARIANTS:
            raise InkdigitError(f"{count:,} variants are over the limit of {MAX_VARIANTS}.")
        variants = []
        for entry in entries:
            source = entry.recipe if entry.recipe in recipe_names() or folder == Path() else folder / entry.recipe
            base = (_flat(self.set) if entry.shared else {}) | _flat(entry.set)
            own = varied if entry.shared else {}
            # Whoever varies the batch and also names the steps means both.
            keeps_steps = "steps" in {*settings, *own} or ("steps" in base and "batch" not in vary)
            for values in itertools.product(*own.values()):
                changes = dict(zip(own, values, strict=True))
                wanted, plain = _merged(base, {**settings, **changes}), load_recipe(source)
                recipe = apply_settings(for_own_network(plain, wanted) if is_own else plain, wanted, str(source))
                if "batch" in changes and not keeps_steps:
                    recipe = _with_equal_images(recipe, base.get("batch", plain.batch), str(source))
                variants.append(Variant(entry.name, recipe, changes))
        return variants


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def list_studies() -> dict[str, str]:
    """Return the name and the question of each built-in study."""
    return {name: open_study(name)[0].question or "" for name in study_names()}


def open_study(source: str) -> tuple[Study, Path]:
    """A study by name or file, and the folder that its recipes count from. A recipe is a study of itself."""
    path = FOLDER / f"{source}.toml" if source in study_names() else Path(source)
    if source not in recipe_names() and not (path.suffix or path.is_file()):
        raise InkdigitError(
            f"There is no recipe, study or run {source!r}. {suggest(source, recipe_names() + study_names())}"
        )
    if source in recipe_names() or not (table := read_toml(path, MAX_RECIPE_BYTES)).keys() & {"recipes", "variants"}:
        return Study(recipes=[source]), Path()
    try:
        return Study.model_validate(table), path.parent
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise InkdigitError(f"{path}: {place}: {first['msg'].lower()}.") from None


def _with_equal_images(recipe: Recipe, usual_batch: object, source: str) -> Recipe:
    """With as many images as its steps would take at the usual batch. A length in epochs has that already."""
    if not isinstance(usual_batch, int):
        raise InkdigitError(f"{source}: batch cannot be {usual_batch!r}.")
    counts = {"steps": recipe.steps, "step_size": recipe.step_size} if recipe.steps else {}
    scaled = {key: max(round(count * usual_batch / recipe.batch), 1) for key, count in counts.items() if count}
    return apply_settings(recipe, scaled, source)


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    """TOML makes a table of conv1.channels = 8, unless the key is in quotes."""
    pairs = (
        [(f"{key}.{k}", v) for k, v in value.items()] if isinstance(value, dict) else [(key, value)]
        for key, value in table.items()
    )
    return dict(itertools.chain.from_iterable(pairs))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A new length of training replaces the study's, whichever way that was given."""
    lengths = {"steps", "epochs"}
    return {key: value for key, value in base.items() if not (key in lengths and lengths & changes.keys())} | changes
