"""`train`: from a recipe to a finished run folder."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import torch

from inkdigit.datasets.names import Data
from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.files import retry_while_held
from inkdigit.recipes.library import RecipeSource
from inkdigit.training import folders, records, runs
from inkdigit.training.board import Board
from inkdigit.training.cadence import Cadence
from inkdigit.training.checkpoints import TrainingState
from inkdigit.training.devices import choose_device, explaining_gpu_memory, repeatable
from inkdigit.training.flattening import to_channels_first
from inkdigit.training.freezing import freeze, frozen_layers
from inkdigit.training.intent import Intent, settle
from inkdigit.training.loop import Loop, Progress
from inkdigit.training.memory import keeping_freed_memory
from inkdigit.training.network import network_to_train, pace_norms
from inkdigit.training.optimisers import Optimiser
from inkdigit.training.replicas import replicated
from inkdigit.training.runs import Run
from inkdigit.training.starting import State, start_name, starting_state
from inkdigit.training.step_log import StepLog
from inkdigit.training.tasks.choosing import make_task
from inkdigit.training.tasks.task import Task
from inkdigit.training.weights import Weights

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
    start_from: Run | str | os.PathLike[str] | None = None,
    glyphs: Sequence[str | os.PathLike[str]] = (),
    fonts: Sequence[str | os.PathLike[str]] = (),
    log_every: int | None = None,
    on_log: Callable[[str], None] = lambda line: print(line, flush=True),
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> Run:
    """Train a recipe, given by name or as a TOML file, and return its run.

    `data` is a name, a file, a folder or arrays; by default MNIST. `on_note` hears what was done to it.
    `out` defaults to a new folder under runs/. `settings` change the recipe, as in `{"activation": "tanh"}`.
    With `resume`, whatever is left out is taken from the run, and whatever is given but `device` must agree with it.
    `start_from` is a run whose weights to begin with, or "builtin" for the shipped reader's.
    `glyphs` and `fonts` add handwriting to the pictures that the reader and finder recipes make up.
    `log_every` prints the step, loss and accuracy every so many steps, or gives those lines to `on_log`.
    """
    if log_every is not None and log_every < 1:
        raise InkdigitError("log_every must be at least 1.")
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise InkdigitError(f"The seed must be from 0 to {MAX_SEED:,}.")
    intent = settle(
        recipe, settings or {}, data=data, folder=Path(out) if out else None, seed=seed, device=device, resume=resume,
        start_from=start_name(start_from),
    )  # fmt: skip
    log = StepLog(log_every, on_log) if log_every else None
    run = carry_out(intent, [*map(Path, glyphs)], [*map(Path, fonts)], on_progress, on_note, log)
    if run.record.status == "diverged":
        raise DivergedError(run)
    return run


def carry_out(
    intent: Intent,
    glyphs: Sequence[Path] = (),
    fonts: Sequence[Path] = (),
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
    log: StepLog | None = None,
) -> Run:
    """The run, finished or diverged. Whatever can be refused is refused before its folder is made."""
    recipe, earlier, start_from = intent.recipe, intent.earlier, intent.start_from
    with explaining_os_errors("Cannot write the run:"), explaining_gpu_memory("Train with --device cpu."):
        if intent.folder and not earlier:
            folders.check_is_free(intent.folder)
        device = choose_device(intent.device, on_note, earlier.record.device if earlier else None)
        task = make_task(recipe, intent.data, start_from, intent.seed, device, glyphs, fonts)
        frozen = frozen_layers(recipe.freeze or (), [layer.name for layer in task.plan if layer.parameters])
        has_begun = earlier and (earlier.record.status != "training" or (earlier.path / runs.CHECKPOINT).exists())
        weights = starting_state(start_from, recipe, task) if start_from and not has_begun else None

        run = Run(intent.folder or folders.new_folder(intent.name), records.new_record(intent, task, device), recipe)
        with folders.claimed(run.path):
            run = records.reopen(run) if earlier else records.create(run)
            if run.record.status != "training":
                return run
            for note in task.notes:
                on_note(note)
            with explaining_gpu_memory(f"Go on with: {run.resume_command('--device', 'cpu')}"):
                return _train_to_end(run, task, device, weights, frozen, on_progress, log)


def _train_to_end(
    run: Run,
    task: Task,
    device: torch.device,
    weights: State | None,
    frozen: list[str],
    on_progress: Callable[[Progress], None],
    log: StepLog | None,
) -> Run:
    checkpoint, cadence = run.path / runs.CHECKPOINT, Cadence(run, task)
    with repeatable(device, run.record.seed, run.record.threads), keeping_freed_memory(), ExitStack() as closing_all:
        started = time.perf_counter()
        network = network_to_train(run.recipe, task.plan).to(device)
        pace_norms(network, task.steps)
        if weights:
            network.load_state_dict(weights)
        freeze(network, frozen)
        replicas = closing_all.enter_context(replicated(network, run.recipe, task.plan, device))
        optimiser = Optimiser(run.recipe, network, replicas.map)
        state = TrainingState(replicas, optimiser, task.state, device, keeps_best=bool(run.recipe.patience))
        if checkpoint.exists():
            state.restore(checkpoint)
        board = closing_all.enter_context(closing(Board(run.path, task.plan, state.step + 1 if state.step else 0)))
        try:
            finished = Loop(task, run.recipe, cadence, state, board, checkpoint, on_progress, log).run(started)
        except KeyboardInterrupt:
            raise Interrupted(run.path) from None

    to_channels_first(Weights.of(network.eval().state_dict()), task.plan).save(run.path / runs.WEIGHTS)
    runs.save_history(run.path, state.history, cadence.epochs_after)
    results = {
        "format": runs.FORMAT,
        "status": "diverged",
        "steps": state.step,
        "train_seconds": round(state.seconds, 3),
    }
    results |= {"train_images": cadence.train_images, "curve_images": cadence.curve_images}
    if finished:
        kept = runs.best_row(state.history) if state.keeps_best else state.history[-1]
        results |= {"status": "finished", "validation_accuracy": kept["validation_accuracy"]}
        results |= {"best_step": kept["step"] if state.keeps_best else None}
        results |= task.conclude(network, run.path)
    record = run.record.model_copy(update=results)
    record.save(run.path)
    retry_while_held(lambda: checkpoint.unlink(missing_ok=True))
    return Run(run.path, record, run.recipe)
