"""`train`: from a recipe to a finished run folder."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import torch

from inkdigit.datasets.names import Data, reloadable
from inkdigit.errors import InkdigitError, describe_os_error
from inkdigit.files import write_whole
from inkdigit.machine import usable_cores
from inkdigit.recipes.library import ADAPTING, DEFAULT_RECIPE, RecipeSource, load_recipe, resolved_text
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings
from inkdigit.training import folders, runs
from inkdigit.training.board import Board
from inkdigit.training.checkpoints import TrainingState
from inkdigit.training.devices import choose_device, repeatable
from inkdigit.training.loop import Loop, Progress
from inkdigit.training.memory import keeping_freed_memory
from inkdigit.training.network import build_network, pace_norms
from inkdigit.training.optimisers import Optimiser
from inkdigit.training.replicas import replicated
from inkdigit.training.runs import Run, RunRecord
from inkdigit.training.starting import BUILTIN, State, starting_state
from inkdigit.training.tasks.choosing import make_task
from inkdigit.training.tasks.task import Task
from inkdigit.training.weights import Weights
from inkdigit.version import __version__

MAX_SEED = 2**32 - 1


class DivergedError(InkdigitError):
    """The loss stopped being a number. `run` holds the last good weights."""

    def __init__(self, run: Run) -> None:
        super().__init__(
            f"Training diverged by step {run.record.steps:,}: the loss is no longer a number. "
            f"{run.path} keeps the last good weights. Try a rate below {run.recipe.peak_rate:g}."
        )
        self.run = run


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the run in `path`, which can be resumed."""

    def __init__(self, path: Path) -> None:
        self.path = path


def train(
    recipe: RecipeSource | None = None,
    *,
    data: Data | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    settings: Mapping[str, object] | None = None,
    device: str = "auto",
    resume: bool = False,
    start_from: str | os.PathLike[str] | None = None,
    glyphs: Sequence[str | os.PathLike[str]] = (),
    fonts: Sequence[str | os.PathLike[str]] = (),
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> Run:
    """Train a recipe, given by name or as a TOML file, and return its run.

    `data` is a name, a file, a folder or arrays; by default MNIST. `on_note` hears what was done to it.
    `out` defaults to a new folder under runs/. `settings` change the recipe, as in `{"activation": "tanh"}`.
    With `resume`, whatever is left out is taken from the run, and whatever is given must agree with it.
    `start_from` is a run whose weights to begin with, or "builtin" for the shipped reader's.
    `glyphs` and `fonts` add handwriting to the pictures that the reader and finder recipes make up.
    """
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise InkdigitError(f"The seed must be from 0 to {MAX_SEED:,}.")
    folder, name = Path(out) if out else None, Path(recipe).stem if recipe else None
    try:
        if resume:
            folder = folder or folders.latest_folder(name)
        # A run killed before it wrote anything starts afresh, provided that the command says what to train.
        is_stored = resume and folder and ((folder / runs.RECORD).exists() or not (recipe or settings))
        earlier = Run.open(folder) if folder and is_stored else None
        if earlier and not recipe:
            chosen = apply_settings(earlier.recipe, settings or {}, str(folder))
        else:
            start = Run.open(start_from) if start_from and start_from != BUILTIN else None
            name, chosen = _choose_recipe(recipe, settings or {}, start, data is not None)
            if data is None and start and not earlier and chosen.task == "classify":
                data = _remembered_data(start)
        if earlier:
            seed = earlier.record.seed if seed is None else seed
            start_from = start_from or earlier.record.started_from
            data = _remembered_data(earlier) if data is None else data
        elif folder:
            folders.check_is_free(folder)

        processor = choose_device(earlier.record.device if earlier and device == "auto" else device)
        task = make_task(chosen, data, start_from, seed or 0, processor, [*map(Path, glyphs)], [*map(Path, fonts)])
        record = _new_record(name or DEFAULT_RECIPE, seed or 0, task, processor, start_from)
        has_begun = earlier and (earlier.record.status != "training" or (earlier.path / runs.CHECKPOINT).exists())
        weights = starting_state(start_from, chosen, task) if start_from and not has_begun else None
        run = Run(folder or folders.new_folder(record.recipe), record, chosen)
        with folders.claimed(run.path):
            run = _reopen(run) if earlier else _create(run)
            if run.record.status == "training":
                for note in task.notes:
                    on_note(note)
                run = _train_to_end(run, task, processor, weights, on_progress)
    except OSError as error:
        raise InkdigitError(f"Cannot write the run: {describe_os_error(error)}.") from error
    if run.record.status == "diverged":
        raise DivergedError(run)
    return run


def _choose_recipe(
    recipe: RecipeSource | None,
    settings: Mapping[str, object],
    start: Run | None,
    has_data: bool,
) -> tuple[str, Recipe]:
    """A run that is continued keeps its own recipe unless another is named, and always its image size."""
    if start and not recipe:
        name, chosen = start.record.recipe, apply_settings(start.recipe, settings, str(start.path))
    else:
        name, chosen = Path(recipe or DEFAULT_RECIPE).stem, load_recipe(recipe or DEFAULT_RECIPE, settings)
    if recipe == "reader" and has_data:
        chosen = apply_settings(chosen, ADAPTING | dict(settings), name)
    if start and chosen.task == "classify" and not chosen.size:
        chosen = apply_settings(chosen, {"size": list(start.record.image_size)}, name)
    return name, chosen


def _remembered_data(run: Run) -> str | None:
    return reloadable(run.record.data, run.path) if run.record.data_digest else None


def _new_record(name: str, seed: int, task: Task, device: torch.device, start_from: object) -> RunRecord:
    return RunRecord(
        format=runs.FORMAT,
        status="training",
        recipe=name,
        seed=seed,
        started_from=str(start_from) if start_from else None,
        data=task.origin.name,
        data_digest=task.origin.digest,
        fill=task.fill,
        classes=task.classes,
        image_size=(task.plan[0].input[1], task.plan[0].input[2]),
        parameters=sum(layer.parameters for layer in task.plan),
        device=str(device),
        threads=min(torch.get_num_threads(), usable_cores()),
        versions={
            "inkdigit": __version__,
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "numpy": np.__version__,
        },
    )


def _create(run: Run) -> Run:
    folders.check_is_free(run.path)  # again, now that no other command can get in between
    write_whole(run.path / runs.RECIPE, resolved_text(run.recipe).encode())
    run.record.save(run.path)
    return run


def _reopen(wanted: Run) -> Run:
    """The stored run, provided that it is the one that this command describes."""
    stored = Run.open(wanted.path)
    if stored.record.data == wanted.record.data and stored.record.data_digest != wanted.record.data_digest:
        raise InkdigitError(f"Cannot resume {stored.path}: its data, {stored.record.data}, has changed.")
    was, now = _identity(stored.recipe, stored.record), _identity(wanted.recipe, wanted.record)
    if differing := [key for key in was | now if was.get(key) != now.get(key)]:
        differences = (
            "other layers" if key == "layers" else f"{key} {was.get(key, 'unset')}, not {now.get(key, 'unset')}"
            for key in differing
        )
        raise InkdigitError(f"Cannot resume {stored.path}: it was started with {'; '.join(differences)}.")
    return stored


def _identity(recipe: Recipe, record: RunRecord) -> dict[str, object]:
    return recipe.resolved() | record.model_dump(include={"seed", "data", "device", "started_from"})


def _train_to_end(
    run: Run, task: Task, device: torch.device, weights: State | None, on_progress: Callable[[Progress], None]
) -> Run:
    checkpoint = run.path / runs.CHECKPOINT
    with repeatable(device, run.record.seed, run.record.threads), keeping_freed_memory(), ExitStack() as closing_all:
        started = time.perf_counter()
        network = build_network(run.recipe, task.plan).to(device)
        pace_norms(network, task.steps)
        if weights:
            network.load_state_dict(weights)
        replicas = closing_all.enter_context(replicated(network, run.recipe, task.plan, device))
        state = TrainingState(replicas, Optimiser(run.recipe, network, replicas.map), task.state, device)
        if checkpoint.exists():
            state.restore(checkpoint)
        board = closing_all.enter_context(closing(Board(run.path, task.plan, state.step + 1 if state.step else 0)))
        try:
            finished = Loop(task, run.recipe, state, board, checkpoint).run(started, on_progress)
        except KeyboardInterrupt:
            raise Interrupted(run.path) from None

    Weights.of(network.eval().state_dict()).save(run.path / runs.WEIGHTS)
    runs.save_history(run.path, state.history)
    results = {"status": "diverged", "steps": state.step, "train_seconds": round(state.seconds, 3)}
    if finished:
        results |= {"status": "finished", "validation_accuracy": state.history[-1]["validation_accuracy"]}
        results |= task.conclude(network, run.path)
    record = run.record.model_copy(update=results)
    record.save(run.path)
    checkpoint.unlink(missing_ok=True)
    return Run(run.path, record, run.recipe)
