"""Train runs on this machine's cores or on a Dask cluster. A run comes back as its files, so no disk is shared."""

import hashlib
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import loky  # unlike multiprocessing, it does not run the user's script again in each worker
import psutil
import torch

from inkdigit.analysis.comparing.storage import UNFINISHED, Files, files_of, store
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.errors import InkdigitError, naming_missing_extra
from inkdigit.machine import free_memory, usable_cores
from inkdigit.recipes.plan import multiply_adds_per_image, plan_for_task
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.devices import GpuMemoryError, choose_device, set_threads
from inkdigit.training.own.source import NetworkSource
from inkdigit.training.run_config import RunConfig
from inkdigit.training.runs import RECORD, NetworkRecord, Run
from inkdigit.training.trainer import run_training

CONNECT_SECONDS = 10
MULTIPLY_ADDS_A_SECOND, STEP_SECONDS = 2e10, 0.001  # a guess at one core, corrected by the runs that finish
WORKER_BYTES = 500_000_000  # besides its copies of the data
_ONE_AT_A_TIME = threading.Lock()  # PyTorch's seed belongs to the process, and a Dask worker may have many threads


@dataclass(frozen=True)
class ComparisonProgress:
    """How many runs there are to train, how many are done, and a guess at the seconds left."""

    done: int
    runs: int
    seconds_left: float


@dataclass(frozen=True, eq=False)
class Job:
    """A run that belongs in `folder`. `source` makes the user's own `network`, unless the run is finished already."""

    folder: Path
    recipe: Recipe
    seed: int
    dataset: Dataset
    network: NetworkRecord | None = None
    source: NetworkSource | None = None

    def is_stored(self) -> bool:
        if not self.folder.exists():
            return False
        run = Run.open(self.folder)
        stored = run.recipe.resolved(), run.record.data_digest, run.record.network_digest
        if stored != (self.recipe.resolved(), self.dataset.digest, self.network.digest if self.network else None):
            raise InkdigitError(f"{self.folder} was trained with other settings, layers or data. Choose another --out.")
        return True

    def estimated_seconds(self) -> float:
        size, classes = self.dataset.image_size, len(self.dataset.classes)
        plan = self.network.layers if self.network else plan_for_task(self.recipe, size, classes)
        steps = self.recipe.total_steps(len(self.dataset.train[: self.recipe.images]))
        images = 3 * steps * self.recipe.batch + len(self.dataset.test) + 2 * len(self.dataset.validation)
        return images * multiply_adds_per_image(plan) / MULTIPLY_ADDS_A_SECOND + steps * STEP_SECONDS

    def config(self, device: str) -> RunConfig:
        """Without its data and its place, which depend on the worker."""
        return RunConfig(self.folder.parent.name, self.recipe, None, self.seed, device, None, network=self.source)

    @property
    def data_to_send(self) -> Dataset | None:
        """Every worker has MNIST."""
        return None if self.dataset.name == mnist.NAME else self.dataset


def train_all(
    jobs: list[Job],
    out: Path,
    device: str,
    cluster: str | None,
    on_progress: Callable[[ComparisonProgress], None],
    on_note: Callable[[str], None],
) -> None:
    jobs, started = sorted(jobs, key=Job.estimated_seconds, reverse=True), time.perf_counter()
    if cluster:
        count, finished = 1, on_cluster(jobs, device, cluster)
    else:
        device = str(choose_device(device, on_note))
        count = local_workers(jobs, device)
        finished = on_this_machine(jobs, device, count, out / UNFINISHED)
    total, work_done = sum(map(Job.estimated_seconds, jobs)), 0.0
    on_progress(ComparisonProgress(0, len(jobs), total / count))
    for done, (job, files) in enumerate(finished, 1):
        store(job.folder, files)
        work_done += (guess := job.estimated_seconds())
        # The other workers are on average halfway through a run of their own.
        work_begun = min((count - 1) * guess / 2, total - work_done)
        on_progress(
            ComparisonProgress(
                done, len(jobs), (time.perf_counter() - started) * (total / (work_done + work_begun) - 1)
            )
        )


def local_workers(jobs: list[Job], device: str) -> int:
    if device != "cpu":
        return 1
    each = WORKER_BYTES + 3 * max(job.dataset.train.images.nbytes for job in jobs)
    return max(min(len(jobs), usable_cores(), free_memory() // each), 1)


def on_this_machine(jobs: list[Job], device: str, workers: int, unfinished: Path) -> Iterator[tuple[Job, Files]]:
    """In the order in which they finish. A run that was stopped goes on from its checkpoint in `unfinished`."""
    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(os.getpid(),), timeout=30)
    threads = min(usable_cores() // workers, torch.get_num_threads())  # which OMP_NUM_THREADS may have lowered
    places, pending = {}, {}
    try:
        for job in jobs:
            identity = repr(
                (job.folder.parent.name, job.recipe, job.seed, job.network, job.dataset.name, job.dataset.digest)
            )
            places[job] = unfinished.absolute() / hashlib.sha256(identity.encode()).hexdigest()[:16]
            config = replace(job.config(device), data=job.data_to_send)
            pending[pool.submit(_train_locally, config, places[job], threads)] = job
        for done in as_completed(pending):
            yield (job := pending.pop(done)), done.result()
            shutil.rmtree(places[job], ignore_errors=True)
    except loky.BrokenProcessPool:
        raise InkdigitError("A worker was killed, perhaps for lack of memory. Run it again to go on.") from None
    finally:
        pool.shutdown(kill_workers=True)


def on_cluster(jobs: list[Job], device: str, address: str) -> Iterator[tuple[Job, Files]]:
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
                data = client.submit({job.recipe.image_size: job.data_to_send for job in jobs}.copy, pure=False)
            pending = {client.submit(_train_remotely, job.config(device), data, pure=False): job for job in jobs}
            for done in distributed.as_completed(pending, loop=client.loop):
                yield pending.pop(done), done.result()
        except InkdigitError:
            raise
        except Exception as error:  # whatever went wrong on another machine
            raise InkdigitError(f"The cluster at {address} failed: {error!r}. Run it again to go on.") from None


def _start_worker(parent: int) -> None:
    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    threading.Thread(target=end_with_parent, daemon=True).start()


def _train_locally(config: RunConfig, place: Path, threads: int) -> Files:
    set_threads(threads)
    if not (earlier := Run.open(place) if (place / RECORD).exists() else None):
        shutil.rmtree(place, ignore_errors=True)
    return _train(replace(config, folder=place, earlier=earlier))


def _train_remotely(config: RunConfig, datasets: dict[tuple[int, int] | None, Dataset | None]) -> Files:
    from distributed import print as print_on_client

    config = replace(
        config, device=str(choose_device(config.device, partial(print_on_client, "Note:", file=sys.stderr)))
    )
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="inkdigit-") as place:
        return _train(replace(config, data=datasets[config.recipe.image_size], folder=Path(place)))


def _train(config: RunConfig) -> Files:
    try:
        return files_of(run_training(config).path)
    except GpuMemoryError:  # its advice is for a single run
        raise GpuMemoryError("The GPU ran out of memory. Run it again with --device cpu to go on.") from None
