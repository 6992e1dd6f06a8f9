"""Train runs on this machine's cores or on a Dask cluster. A run comes back as its files, so no disk is shared."""

import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from inkdigit.analysis.comparing.folder import files_of
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.errors import InkdigitError, naming_missing_extra
from inkdigit.machine import usable_cores
from inkdigit.recipes.library import resolved_text
from inkdigit.recipes.plan import products_per_image
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.shapes import plan_for_task
from inkdigit.training.devices import choose_device, set_threads
from inkdigit.training.trainer import DivergedError, train

Files = dict[str, bytes]
Datasets = dict[tuple[int, int] | None, Dataset]  # by the recipe's image size

CONNECT_SECONDS = 10
PRODUCTS_A_SECOND, STEP_SECONDS = 2e10, 0.001  # a guess at one core, corrected by the runs that finish

_ONE_AT_A_TIME = threading.Lock()  # PyTorch's seed belongs to the process, and a Dask worker may have many threads
_datasets: Datasets = {}


@dataclass(frozen=True)
class Job:
    folder: Path
    recipe: Recipe
    seed: int

    def guessed_seconds(self, dataset: Dataset) -> float:
        plan = plan_for_task(self.recipe, dataset.image_size, len(dataset.classes))
        steps = self.recipe.total_steps(len(dataset.train[: self.recipe.images]))
        images = 3 * steps * self.recipe.batch + len(dataset.test) + 2 * len(dataset.validation)
        return images * products_per_image(plan) / PRODUCTS_A_SECOND + steps * STEP_SECONDS


def local_workers(jobs: int, device: str) -> int:
    return min(jobs, usable_cores()) if choose_device(device).type == "cpu" else 1


def on_this_machine(jobs: list[Job], datasets: Datasets, device: str) -> Iterator[tuple[Job, Files]]:
    """In the order in which they finish."""
    import loky  # unlike multiprocessing, it does not run the user's script again in each worker

    workers = local_workers(len(jobs), device)
    threads = usable_cores() // workers
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(_to_send(datasets), os.getpid()), timeout=30
    )
    try:
        pending = {
            pool.submit(_train, job.folder.parent.name, job.recipe, job.seed, device, threads): job for job in jobs
        }
        for done in as_completed(pending):
            yield pending.pop(done), done.result()
    except loky.BrokenProcessPool:
        raise InkdigitError("A worker was killed, perhaps for lack of memory. Run it again to go on.") from None
    finally:
        pool.shutdown(kill_workers=True)


def on_cluster(jobs: list[Job], datasets: Datasets, device: str, address: str) -> Iterator[tuple[Job, Files]]:
    """If a worker dies, the scheduler gives its run to another."""
    with naming_missing_extra():
        import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InkdigitError(f"No Dask scheduler answers at {address}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
            # As a task's result, the data goes to each worker once, and is made again if its holder dies.
            with warnings.catch_warnings(action="ignore"):  # that it is large
                data = client.submit(_to_send(datasets).copy, pure=False)
            pending = {
                client.submit(_train, job.folder.parent.name, job.recipe, job.seed, device, None, data, pure=False): job
                for job in jobs
            }
            for done in distributed.as_completed(pending, loop=client.loop):
                yield pending.pop(done), done.result()
        except InkdigitError:
            raise
        except Exception as error:  # whatever went wrong on another machine
            raise InkdigitError(f"The cluster at {address} failed: {error!r}. Run it again to go on.") from None


def _to_send(datasets: Datasets) -> Datasets:
    """Every worker has MNIST."""
    return {size: data for size, data in datasets.items() if data.name != mnist.NAME}


def _start_worker(datasets: Datasets, parent: int) -> None:
    _datasets.update(datasets)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    if os.name == "posix":  # on Windows a launcher may stand between the two
        threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _train(
    name: str, recipe: Recipe, seed: int, device: str, threads: int | None, datasets: Datasets | None = None
) -> Files:
    data = (_datasets if datasets is None else datasets).get(recipe.image_size)
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="inkdigit-") as work:
        set_threads(threads or torch.get_num_threads())
        (source := Path(work, f"{name}.toml")).write_text(resolved_text(recipe), encoding="utf-8")
        with suppress(DivergedError):
            train(source, data=data, out=Path(work, "run"), seed=seed, device=device)
        return files_of(Path(work, "run"))
