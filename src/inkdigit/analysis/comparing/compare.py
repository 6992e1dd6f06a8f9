"""`compare`: from a question to trained runs, their standings and a report."""

import filecmp
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from inkdigit.analysis.comparing import storage
from inkdigit.analysis.comparing.comparison import Comparison
from inkdigit.analysis.comparing.effects import Grid
from inkdigit.analysis.comparing.standings import rank
from inkdigit.analysis.comparing.variants import Entrant, Entrants, gather
from inkdigit.analysis.comparing.workers import Job, Pace, train_all
from inkdigit.analysis.reporting.comparison_report import write_comparison_report
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.loading import ARRAYS, Data, data_name, load_data, reloadable
from inkdigit.errors import InkdigitError, explaining_os_errors
from inkdigit.machine import quoted
from inkdigit.notebooks import NotebookBar, note_in_notebook
from inkdigit.recipes.plan import plan_for_task
from inkdigit.training.devices import CPU, choose_device
from inkdigit.training.own.dry_run import checked_network
from inkdigit.training.own.source import Network, NetworkSource
from inkdigit.training.runs import WEIGHTS, Run


def compare(
    *sources: Entrant,
    out: str | os.PathLike[str],
    vary: Mapping[str, Sequence[object]] | None = None,
    settings: Mapping[str, object] | None = None,
    network: Network | None = None,
    seeds: int | None = None,
    data: Data | None = None,
    device: str = "auto",
    cluster: str | None = None,
    on_progress: Callable[[Pace], None] | None = None,
    on_note: Callable[[str], None] = note_in_notebook,
) -> Comparison:
    """Train recipes, or a study, on the same seeds, rank them with any finished runs, and write `out`/report.html.

    `vary` makes a variant for each value, as in `{"activation": ["relu", "tanh"]}`; `settings` change them all.
    A varied `batch` changes the steps too, so that all see as many images, unless `settings` name the steps.
    A module's class, or "FILE.py:Name", is one more variant with the first recipe's settings. As `network`, it takes
    the place of every recipe's layers.
    Runs that `out` already holds are not trained again. `cluster` is the address of a Dask scheduler.
    """
    entrants, out = gather(sources, settings or {}, vary or {}, seeds, network), Path(out)
    datasets = _datasets(entrants, data)
    jobs = _jobs(entrants, datasets, out, None if cluster else device)
    with explaining_os_errors("Cannot write the comparison:"), storage.claimed(out):
        _copy_given(entrants, jobs)
        missing = [x for own in jobs.values() for x in own if not x.is_stored()]
        for note in next(iter(datasets.values())).notes:
            on_note(note)
        if missing:
            train_all(missing, out, device, cluster, on_progress or _notebook_bar(), on_note)
        runs = {name: [Run.open(job.folder) for job in own] for name, own in jobs.items()}
        title = entrants.question if entrants.question and not vary else entrants.title
        grid = Grid.of(entrants.cells, runs, 1 / len(next(iter(datasets.values())).validation))
        comparison = Comparison(out, entrants.question, rank(runs, datasets), title, (*entrants.varied,), grid)
        command = _command(sources, out, settings or {}, vary or {}, network, seeds, data)
        write_comparison_report(comparison, datasets, command, on_note)
    return comparison


def _notebook_bar() -> Callable[[Pace], None]:
    bar = NotebookBar()
    return lambda pace: bar.update(pace.done, pace.runs, "runs")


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


def _jobs(entrants: Entrants, datasets: dict[str, Dataset], out: Path, device: str | None) -> dict[str, list[Job]]:
    """An impossible layer or a wrong network is named now. Without a `device`, the runs train elsewhere."""
    jobs, places = {}, storage.variant_folders(out, datasets)
    for variant in entrants.variants:
        name, dataset = variant.name, datasets[variant.name]
        network, source = None, entrants.networks.get(name)
        if name in entrants.given:
            network = entrants.given[name][0].record.network
        elif source:
            place = choose_device(device) if device else CPU
            network = checked_network(source, dataset, variant.recipe.batch, 0, place).record
        else:
            plan_for_task(variant.recipe, dataset.image_size, len(dataset.classes))
        seeds = [run.record.seed for run in entrants.given.get(name, [])] or range(entrants.seeds)
        jobs[name] = [
            Job(places[name] / f"seed-{seed}", variant.recipe, seed, dataset, network, source) for seed in seeds
        ]
    return jobs


def _copy_given(entrants: Entrants, jobs: dict[str, list[Job]]) -> None:
    """So that the folder is complete, and one TensorBoard command shows all."""
    for name, runs in entrants.given.items():
        for run, job in zip(runs, jobs[name], strict=True):
            if not job.is_stored():
                storage.store(job.folder, storage.files_of(run.path))
            elif not filecmp.cmp(run.path / WEIGHTS, job.folder / WEIGHTS, shallow=False):
                raise InkdigitError(f"{job.folder} holds another run than {run.path}. Choose another --out.")


def _command(
    sources: Sequence[Entrant],
    out: Path,
    settings: Mapping[str, object],
    vary: Mapping[str, Sequence[object]],
    network: Network | None,
    seeds: int | None,
    data: Data | None,
) -> str:
    def typed(value: object) -> str:
        return json.dumps(value) if isinstance(value, list) else str(value)

    def named(source: Entrant) -> object:
        if callable(source):
            return f"FILE.py:{NetworkSource.of(source).name}"
        return source.path if isinstance(source, Run) else source

    words: list[object] = ["inkdigit", "compare", *map(named, sources)]
    words += [] if network is None else ["--network", named(network)]
    words += [word for key, value in settings.items() for word in ("--set", f"{key}={typed(value)}")]
    words += [word for key, values in vary.items() for word in ("--vary", f"{key}={','.join(map(typed, values))}")]
    words += ["--seeds", seeds] if seeds else []
    words += [] if data is None else ["--data", "YOUR-DATA" if data_name(data) == ARRAYS else data]
    return quoted(*words, "--out", out)
