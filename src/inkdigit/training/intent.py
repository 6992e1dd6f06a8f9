"""What a call of `train` means: whatever it leaves out comes from the run that it resumes or starts from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from inkdigit.datasets.names import Data, reloadable
from inkdigit.recipes.library import ADAPTING, DEFAULT_RECIPE, RecipeSource, load_recipe
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings
from inkdigit.training import folders
from inkdigit.training.runs import RECORD, Run
from inkdigit.training.starting import BUILTIN


@dataclass(frozen=True)
class Intent:
    """`earlier` is the run that is resumed. Without a `folder`, a new one is made."""

    name: str
    recipe: Recipe
    data: Data | None
    seed: int
    device: str
    folder: Path | None
    earlier: Run | None = None
    start_from: str | os.PathLike[str] | None = None


def settle(
    recipe: RecipeSource | None,
    settings: Mapping[str, object],
    *,
    data: Data | None,
    folder: Path | None,
    seed: int | None,
    device: str,
    resume: bool,
    start_from: str | os.PathLike[str] | None,
) -> Intent:
    if resume:
        folder = folder or folders.latest_folder(Path(recipe).stem if recipe else None)
    # A run killed before it wrote anything starts afresh, provided that the command says what to train.
    earlier = (
        Run.open(folder) if resume and folder and ((folder / RECORD).exists() or not (recipe or settings)) else None
    )
    start = Run.open(start_from) if start_from and start_from != BUILTIN and (recipe or not earlier) else None
    name, chosen = _choose_recipe(recipe, settings, earlier or start, data is not None)
    if start and chosen.task == "classify" and not chosen.size:  # its weights fit only that size
        chosen = apply_settings(chosen, {"size": list(start.record.image_size)}, name)
    if earlier:
        return Intent(
            name,
            chosen,
            data=_remembered_data(earlier) if data is None else data,
            seed=earlier.record.seed if seed is None else seed,
            device=earlier.record.device if device == "auto" else device,
            folder=folder,
            earlier=earlier,
            start_from=start_from or earlier.record.started_from,
        )
    if data is None and start and chosen.task == "classify":
        data = _remembered_data(start)
    return Intent(name, chosen, data, seed or 0, device, folder, start_from=start_from)


def _choose_recipe(
    recipe: RecipeSource | None, settings: Mapping[str, object], continued: Run | None, has_data: bool
) -> tuple[str, Recipe]:
    """A run that is continued keeps its own recipe unless another is named."""
    if continued and not recipe:
        return continued.record.recipe, apply_settings(continued.recipe, settings, str(continued.path))
    if recipe == "reader" and has_data:
        settings = ADAPTING | dict(settings)
    return Path(recipe or DEFAULT_RECIPE).stem, load_recipe(recipe or DEFAULT_RECIPE, settings)


def _remembered_data(run: Run) -> str | None:
    return reloadable(run.record.data, run.path) if run.record.data_digest else None
