"""Train a comparison's missing runs, the longest first, and guess how long the rest will take."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inkdigit.analysis.comparing import folder, workers
from inkdigit.analysis.comparing.workers import Job
from inkdigit.training.devices import choose_device


@dataclass(frozen=True)
class Pace:
    """How many runs there are to train, how many are done, and a guess at the seconds left."""

    done: int
    runs: int
    seconds_left: float


def train_all(
    jobs: list[Job],
    out: Path,
    device: str,
    cluster: str | None,
    on_progress: Callable[[Pace], None],
    on_note: Callable[[str], None],
) -> None:
    jobs, started = sorted(jobs, key=Job.guessed_seconds, reverse=True), time.perf_counter()
    if cluster:
        count, finished = 1, workers.on_cluster(jobs, device, cluster)
    else:
        device = str(choose_device(device, on_note))
        count = workers.local_workers(jobs, device)
        finished = workers.on_this_machine(jobs, device, count, out / folder.UNFINISHED)
    total, behind = sum(map(Job.guessed_seconds, jobs)), 0.0
    on_progress(Pace(0, len(jobs), total / count))
    for done, (job, files) in enumerate(finished, 1):
        folder.store(job.folder, files)
        behind += (guess := job.guessed_seconds())
        # The other workers are on average halfway through a run of their own.
        under_way = min((count - 1) * guess / 2, total - behind)
        on_progress(Pace(done, len(jobs), (time.perf_counter() - started) * (total / (behind + under_way) - 1)))
