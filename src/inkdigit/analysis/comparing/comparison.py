"""`compare`: from a question to trained runs, their standings and a report."""

import filecmp
import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inkdigit.analysis.comparing import folder, workers
from inkdigit.analysis.comparing.entrants import Entrant, Entrants, gather
from inkdigit.analysis.comparing.standings import Comparison, rank
from inkdigit.analysis.comparing.workers import Datasets, Job
from inkdigit.analysis.reporting.report import write_comparison_report
from inkdigit.datasets import mnist
from inkdigit.datasets.loading import load_data
from inkdigit.datasets.names import ARRAYS, Data, data_name, reloadable
from inkdigit.errors import InkdigitError, describe_os_error
from inkdigit.machine import quoted
from inkdigit.training.runs import WEIGHTS, Run


@dataclass(frozen=True)
class Pace:
    """How many runs there are to train, how many are done, and a guess at the seconds left."""

    done: int
    runs: int
    seconds_left: float


def compare(
    *sources: Entrant,
    out: str | os.PathLike[str],
    vary: Mapping[str, Sequence[object]] | None = None,
    settings: Mapping[str, object] | None = None,
    seeds: int | None = None,
    data: Data | None = None,
    device: str = "auto",
    cluster: str | None = None,
    on_progress: Callable[[Pace], None] = lambda pace: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> Comparison:
    """Train recipes, or a study, on the same seeds, rank them with any finished runs, and write `out`/report.html.

    `vary` makes a variant for each value, as in `{"activation": ["relu", "tanh"]}`; `settings` change them all.
    Runs that `out` already holds are not trained again. `cluster` is the address of a Dask scheduler.
    """
    entrants, out = gather(sources, settings or {}, vary or {}, seeds), Path(out)
    datasets = _datasets(entrants, data)
    places = folder.variant_folders(out, (variant.name for variant in entrants.variants))
    jobs = {
        variant.name: [
            Job(places[variant.name] / f"seed-{seed}", variant.recipe, seed)
            for seed in [run.record.seed for run in entrants.given.get(variant.name, [])] or range(entrants.seeds)
        ]
        for variant in entrants.variants
    }
    # Guessing lays out every network, so an impossible one is named before anything is written.
    guesses = {job.folder: job.guessed_seconds(datasets[job.recipe.image_size]) for own in jobs.values() for job in own}
    try:
        with folder.claimed(out):
            _copy_given(entrants, jobs, datasets)
            missing = [
                x
                for own in jobs.values()
                for x in own
                if not folder.is_stored(x.folder, x.recipe, datasets[x.recipe.image_size])
            ]
            for note in next(iter(datasets.values())).notes:
                on_note(note)
            if missing:
                _train(
                    sorted(missing, key=lambda job: -guesses[job.folder]),
                    guesses,
                    datasets,
                    device,
                    cluster,
                    on_progress,
                )
            runs = {name: [Run.open(job.folder) for job in own] for name, own in jobs.items()}
            own_data = {variant.name: datasets[variant.recipe.image_size] for variant in entrants.variants}
            comparison = Comparison(out, entrants.question, rank(runs, own_data))
            write_comparison_report(
                comparison, own_data, _command(sources, out, settings or {}, vary or {}, seeds, data)
            )
    except OSError as error:
        raise InkdigitError(f"Cannot write the comparison: {describe_os_error(error)}.") from error
    return comparison


def _datasets(entrants: Entrants, data: Data | None) -> Datasets:
    """By default that of the finished runs, or else MNIST. All must share it, or their scores would not compare."""
    given = [run for runs in entrants.given.values() for run in runs]
    if data is None:
        data = reloadable(given[0].record.data, given[0].path) if given else mnist.NAME
    datasets = {size: load_data(data, size) for size in {variant.recipe.image_size for variant in entrants.variants}}
    for run in given:
        if run.record.data_digest != (dataset := datasets[run.recipe.image_size]).digest:
            raise InkdigitError(
                f"{run.path} was not trained on {dataset.name} as it is now, so its scores do not compare."
            )
    return datasets


def _copy_given(entrants: Entrants, jobs: dict[str, list[Job]], datasets: Datasets) -> None:
    """So that the folder is complete, and one TensorBoard command shows all."""
    for name, runs in entrants.given.items():
        for run, job in zip(runs, jobs[name], strict=True):
            if not folder.is_stored(job.folder, job.recipe, datasets[job.recipe.image_size]):
                folder.store(job.folder, folder.files_of(run.path))
            elif not filecmp.cmp(run.path / WEIGHTS, job.folder / WEIGHTS, shallow=False):
                raise InkdigitError(f"{job.folder} holds another run than {run.path}. Choose another --out.")


def _train(
    jobs: list[Job],
    guesses: dict[Path, float],
    datasets: Datasets,
    device: str,
    cluster: str | None,
    on_progress: Callable[[Pace], None],
) -> None:
    total, behind, started = sum(guesses[job.folder] for job in jobs), 0.0, time.perf_counter()
    count = 1 if cluster else workers.local_workers(len(jobs), device)
    on_progress(Pace(0, len(jobs), total / count))
    finished = (
        workers.on_cluster(jobs, datasets, device, cluster)
        if cluster
        else workers.on_this_machine(jobs, datasets, device)
    )
    for done, (job, files) in enumerate(finished, 1):
        folder.store(job.folder, files)
        behind += guesses[job.folder]
        # The other workers are on average halfway through a run of their own.
        under_way = min((count - 1) * guesses[job.folder] / 2, total - behind)
        on_progress(Pace(done, len(jobs), (time.perf_counter() - started) * (total / (behind + under_way) - 1)))


def _command(
    sources: Sequence[Entrant],
    out: Path,
    settings: Mapping[str, object],
    vary: Mapping[str, Sequence[object]],
    seeds: int | None,
    data: Data | None,
) -> str:
    def typed(value: object) -> str:
        return json.dumps(value) if isinstance(value, list) else str(value)

    words: list[object] = [
        "inkdigit",
        "compare",
        *(source.path if isinstance(source, Run) else source for source in sources),
    ]
    words += [word for key, value in settings.items() for word in ("--set", f"{key}={typed(value)}")]
    words += [word for key, values in vary.items() for word in ("--vary", f"{key}={','.join(map(typed, values))}")]
    words += ["--seeds", seeds] * bool(seeds)
    words += [] if data is None else ["--data", "YOUR-DATA" if data_name(data) == ARRAYS else data]
    return quoted(*words, "--out", out)
