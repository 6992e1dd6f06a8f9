"""`compare`: from a question to trained runs, their standings and a report."""

import filecmp
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from inkdigit.analysis.comparing import folder
from inkdigit.analysis.comparing.entrants import Entrant, Entrants, gather
from inkdigit.analysis.comparing.schedule import Pace, train_all
from inkdigit.analysis.comparing.standings import Comparison, rank
from inkdigit.analysis.comparing.workers import Job
from inkdigit.analysis.reporting.report import write_comparison_report
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.loading import load_data
from inkdigit.datasets.names import ARRAYS, Data, data_name, reloadable
from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.machine import quoted
from inkdigit.recipes.shapes import plan_for_task
from inkdigit.training.runs import WEIGHTS, Run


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
    jobs = _jobs(entrants, datasets, out)
    with explaining_os_errors("Cannot write the comparison:"), folder.claimed(out):
        _copy_given(entrants, jobs)
        missing = [x for own in jobs.values() for x in own if not folder.is_stored(x.folder, x.recipe, x.dataset)]
        for note in next(iter(datasets.values())).notes:
            on_note(note)
        if missing:
            train_all(missing, out, device, cluster, on_progress, on_note)
        runs = {name: [Run.open(job.folder) for job in own] for name, own in jobs.items()}
        comparison = Comparison(out, entrants.question, rank(runs, datasets))
        write_comparison_report(comparison, datasets, _command(sources, out, settings or {}, vary or {}, seeds, data))
    return comparison


def _datasets(entrants: Entrants, data: Data | None) -> dict[str, Dataset]:
    """Each variant's data at its image size. By default that of the finished runs, or else MNIST."""
    given = [run for runs in entrants.given.values() for run in runs]
    if data is None:
        data = reloadable(given[0].record.data, given[0].path) if given else mnist.NAME
    datasets = {size: load_data(data, size) for size in {variant.recipe.image_size for variant in entrants.variants}}
    for run in given:
        if run.record.data_digest != (dataset := datasets[run.recipe.image_size]).digest:
            raise InkdigitError(
                f"{run.path} was not trained on {dataset.name} as it is now, so its scores do not compare."
            )
    return {variant.name: datasets[variant.recipe.image_size] for variant in entrants.variants}


def _jobs(entrants: Entrants, datasets: dict[str, Dataset], out: Path) -> dict[str, list[Job]]:
    jobs, places = {}, folder.variant_folders(out, datasets)
    for variant in entrants.variants:
        name, dataset = variant.name, datasets[variant.name]
        plan_for_task(variant.recipe, dataset.image_size, len(dataset.classes))  # names an impossible layer now
        seeds = [run.record.seed for run in entrants.given.get(name, [])] or range(entrants.seeds)
        jobs[name] = [Job(places[name] / f"seed-{seed}", variant.recipe, seed, dataset) for seed in seeds]
    return jobs


def _copy_given(entrants: Entrants, jobs: dict[str, list[Job]]) -> None:
    """So that the folder is complete, and one TensorBoard command shows all."""
    for name, runs in entrants.given.items():
        for run, job in zip(runs, jobs[name], strict=True):
            if not folder.is_stored(job.folder, job.recipe, job.dataset):
                folder.store(job.folder, folder.files_of(run.path))
            elif not filecmp.cmp(run.path / WEIGHTS, job.folder / WEIGHTS, shallow=False):
                raise InkdigitError(f"{job.folder} holds another run than {run.path}. Choose another --out.")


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
    words += ["--seeds", seeds] if seeds else []
    words += [] if data is None else ["--data", "YOUR-DATA" if data_name(data) == ARRAYS else data]
    return quoted(*words, "--out", out)
