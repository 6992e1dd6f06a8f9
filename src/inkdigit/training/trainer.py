"""`train`: from a recipe to a finished run folder."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from inkdigit.datasets.loading import Data, load_data
from inkdigit.datasets.mnist import NAME, load_mnist
from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.machine import usable_cores
from inkdigit.notebooks import NotebookBar, note_in_notebook
from inkdigit.recipes.library import RecipeSource
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.summary import summarise
from inkdigit.training import folders, runs
from inkdigit.training.devices import choose_device, explaining_gpu_memory
from inkdigit.training.freezing import frozen_parameters
from inkdigit.training.logs import StepLog
from inkdigit.training.loop import Progress
from inkdigit.training.own.dry_run import OwnNetwork, checked_network
from inkdigit.training.own.source import Network, NetworkSource
from inkdigit.training.run_config import RunConfig, resolve_config
from inkdigit.training.runs import Run, RunRecord
from inkdigit.training.session import Session
from inkdigit.training.tasks.classify import ClassifyTask
from inkdigit.training.tasks.task import Task
from inkdigit.training.warm_start import BUILTIN, initial_weights, start_name
from inkdigit.version import __version__

MAX_SEED = 2**32 - 1


class DivergedError(InkdigitError):
    """The loss became NaN or infinite. The attribute `run` holds the last good weights."""

    def __init__(self, run: Run) -> None:
        super().__init__(
            f"Training diverged by step {run.record.steps:,}: the loss is no longer a number. "
            f"{run.path} keeps the last good weights. Try a rate below {run.recipe.peak_rate:g}."
        )
        self.run = run


def train(
    recipe: RecipeSource | None = None,
    *,
    network: Network | None = None,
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
    on_progress: Callable[[Progress], None] | None = None,
    on_note: Callable[[str], None] = note_in_notebook,
) -> Run:
    """Train a recipe, given by name or as a TOML file, and return its run.

    - `network` takes the place of the recipe's layers. It is a module, its class, or "FILE.py:Name".
    - `data` is a name, a file, a folder or arrays. The default is MNIST.
    - `out` is the run's folder. The default is a new folder under runs/.
    - `settings` change the recipe, as in `{"activation": "tanh"}`.
    - `resume` continues a stopped run. Arguments that you leave out come from the run. Only `device` may differ.
    - `start_from` is a run whose weights to begin with, or "builtin" for the shipped reader's weights.
    - `glyphs` and `fonts` add handwriting to the pictures that the reader and finder recipes make up.
    - `log_every` is the number of steps between lines of loss and accuracy. `on_log` prints them by default.
    - `on_progress` is called with an object that has `step`, `steps`, `loss` and `accuracy`.
    - `on_note` is called with each note, such as how the data was split. A notebook shows notes and progress itself.
    """
    if log_every is not None and log_every < 1:
        raise InkdigitError("log_every must be at least 1.")
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise InkdigitError(f"The seed must be from 0 to {MAX_SEED:,}.")
    config = resolve_config(
        recipe, settings or {}, data=data, folder=Path(out) if out else None, seed=seed, device=device, resume=resume,
        start_from=start_name(start_from), network=None if network is None else NetworkSource.of(network),
    )  # fmt: skip
    log = StepLog(log_every, on_log) if log_every else None
    run = run_training(config, [*map(Path, glyphs)], [*map(Path, fonts)], on_progress or _notebook_bar(), on_note, log)
    if run.record.status == "diverged":
        raise DivergedError(run)
    return run


def _notebook_bar() -> Callable[[Progress], None]:
    bar = NotebookBar()
    return lambda now: bar.update(now.step, now.steps, f"steps, loss {now.loss:.3f}, accuracy {now.accuracy:.1%}")


def run_training(
    config: RunConfig,
    glyphs: Sequence[Path] = (),
    fonts: Sequence[Path] = (),
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_note: Callable[[str], None] = lambda note: None,
    log: StepLog | None = None,
) -> Run:
    """The run, finished or diverged. Whatever can be refused is refused before its folder is made."""
    recipe, earlier, start_from = config.recipe, config.earlier, config.start_from
    with explaining_os_errors("Cannot write the run:"), explaining_gpu_memory("Train with --device cpu."):
        if config.folder and not earlier:
            folders.check_is_free(config.folder)
        device = choose_device(config.device, on_note, earlier.record.device if earlier else None)
        task = _make_task(recipe, config.data, start_from, config.seed, device, glyphs, fonts)
        own = None
        if config.network and isinstance(task, ClassifyTask):
            own = checked_network(config.network, task.dataset, recipe.batch, config.seed, device)
        frozen = frozen_parameters(recipe.freeze or (), own.record.layers if own else summarise(recipe, task.plan))
        has_begun = earlier and (earlier.record.status != "training" or (earlier.path / runs.CHECKPOINT).exists())
        module = own.module if own else None
        weights = initial_weights(start_from, recipe, task, module) if start_from and not has_begun else None

        record = _new_record(config, task, device, own)
        run = Run(config.folder or folders.new_folder(record.name), record, recipe)
        with folders.claimed(run.path):
            run = folders.reopen(run) if earlier else folders.create(run)
            if run.record.status != "training":
                if own:
                    run.network(own.module).to(own.home)
                return run
            for note in task.notes:
                on_note(note)
            with explaining_gpu_memory(f"Go on with: {run.resume_command('--device', 'cpu')}"):
                return Session(run, task, device, own, weights, frozen).train_to_end(on_progress, log)


def _make_task(
    recipe: Recipe,
    data: Data | None,
    start_from: str | os.PathLike[str] | None,
    seed: int,
    device: torch.device,
    glyphs: Sequence[Path],
    fonts: Sequence[Path],
) -> Task:
    if recipe.task == "classify":
        if glyphs or fonts:
            raise InkdigitError("Glyphs and fonts would have no effect: only the reader and finder recipes use them.")
        return ClassifyTask(recipe, load_data(NAME if data is None else data, recipe.image_size), seed, device)

    # Classifiers start sooner without OpenCV and ONNX Runtime.
    from inkdigit.synthesis.stock import Stock
    from inkdigit.training.tasks.find import FindTask
    from inkdigit.training.tasks.read import ReadTask

    stock = Stock.gather(load_mnist().train, glyphs, fonts)
    if data is None:
        return (ReadTask if recipe.task == "read" else FindTask)(recipe, stock, f"mnist ({stock})", seed, device)
    if recipe.task == "find" or not start_from or not isinstance(data, str | os.PathLike):
        raise InkdigitError("To adapt the reader to a table of your numbers: train reader --from builtin --data FILE.")
    from inkdigit.reader import Reader
    from inkdigit.training.tasks.adapt import AdaptTask

    return AdaptTask(recipe, stock, Path(data), Reader() if start_from == BUILTIN else Reader(start_from), seed, device)


def _new_record(config: RunConfig, task: Task, device: torch.device, own: OwnNetwork | None) -> RunRecord:
    *_, height, width = own.images.shape if own else task.plan[0].input
    return RunRecord(
        format=runs.FORMAT,
        status="training",
        recipe=config.name,
        seed=config.seed,
        started_from=config.start_from,
        data=task.origin.name,
        data_digest=task.origin.digest,
        fill=task.fill,
        classes=task.classes,
        image_size=(height, width),
        parameters=sum(x.numel() for x in own.module.parameters()) if own else sum(x.parameters for x in task.plan),
        network=own.record if own else None,
        device=str(device),
        threads=min(torch.get_num_threads(), usable_cores()),
        versions={
            "inkdigit": __version__,
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "numpy": np.__version__,
        },
    )
