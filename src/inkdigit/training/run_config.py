"""What a call of `train` means: whatever it leaves out comes from the run that it resumes or starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from inkdigit.datasets.loading import Data, reloadable
from inkdigit.errors import InkdigitError
from inkdigit.recipes.library import ADAPTING, DEFAULT_RECIPE, RecipeSource, load_recipe
from inkdigit.recipes.plan import check_has_layers
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings, for_own_network
from inkdigit.training import folders
from inkdigit.training.own.source import NetworkSource
from inkdigit.training.runs import RECORD, Run
from inkdigit.training.warm_start import BUILTIN, refuse_outdated


@dataclass(frozen=True)
class RunConfig:
    """`earlier` is the run that is resumed. Without a `folder`, a new one is made."""

    name: str
    recipe: Recipe
    data: Data | None
    seed: int
    device: str
    folder: Path | None
    earlier: Run | None = None
    start_from: str | None = None
    network: NetworkSource | None = None


def resolve_config(
    recipe: RecipeSource | None,
    settings: Mapping[str, object],
    *,
    data: Data | None,
    folder: Path | None,
    seed: int | None,
    device: str,
    resume: bool,
    start_from: str | None,
    network: NetworkSource | None,
) -> RunConfig:
    if resume:
        folder = folder or folders.latest_folder(network.name if network else Path(recipe).stem if recipe else None)
    # A run killed before it wrote anything starts afresh, provided that the command says what to train.
    if resume and folder and ((folder / RECORD).exists() or not (recipe or settings)):
        earlier = Run.open(folder)
        refuse_outdated(earlier)
        if earlier.record.network and not network:
            raise InkdigitError(f"{folder} holds no code, so give its network again: {earlier.resume_command()}")
        return RunConfig(
            earlier.record.recipe,
            _resumed_recipe(recipe, settings, earlier),
            data=_remembered_data(earlier) if data is None else data,
            seed=earlier.record.seed if seed is None else seed,
            device=device,
            folder=folder,
            earlier=earlier,
            start_from=start_from or earlier.record.started_from,
            network=network,
        )
    start = Run.open(start_from) if start_from and start_from != BUILTIN else None
    name = start.record.recipe if start and not recipe else Path(recipe or DEFAULT_RECIPE).stem
    chosen = _new_recipe(recipe, settings, start, has_data=data is not None, is_own=bool(network))
    if not network:
        check_has_layers(chosen)
    if data is None and start and chosen.task == "classify":
        data = _remembered_data(start)
    return RunConfig(name, chosen, data, seed or 0, device, folder, start_from=start_from, network=network)


def _new_recipe(
    recipe: RecipeSource | None, settings: Mapping[str, object], start: Run | None, has_data: bool, is_own: bool
) -> Recipe:
    """A run that is started from gives its recipe unless another is named, and always its image size."""
    source = recipe or (start.path if start else DEFAULT_RECIPE)
    base = start.recipe if start and not recipe else load_recipe(source)
    if is_own:
        base = for_own_network(base, settings)
    if base.task == "read" and has_data and recipe in (None, "reader"):
        settings = ADAPTING | dict(settings)
    if start and base.task == "classify" and not base.size:
        settings = {"size": list(start.record.image_size), **settings}
    return apply_settings(base, settings, str(source)) if settings else base


def _resumed_recipe(recipe: RecipeSource | None, settings: Mapping[str, object], earlier: Run) -> Recipe:
    """What the command asks for, to be held against the run's. Its recipe's bare name asks for nothing new."""
    if recipe in (None, earlier.record.recipe):
        return apply_settings(earlier.recipe, settings, str(earlier.path))
    start = earlier if earlier.record.started_from else None
    return _new_recipe(recipe, settings, start, has_data=False, is_own=bool(earlier.record.network))


def _remembered_data(run: Run) -> str | None:
    return reloadable(run.record.data, run.path) if run.record.data_digest else None
