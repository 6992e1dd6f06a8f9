"""`compare`: from a question to trained runs, their standings and a report."""

import filecmp
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from inkdigit.analysis.comparing import storage
from inkdigit.analysis.comparing.comparison import Comparison
from inkdigit.analysis.comparing.effects import Grid
from inkdigit.analysis.comparing.experiment import Experiment, VariantSource, plan_experiment
from inkdigit.analysis.comparing.standings import rank
from inkdigit.analysis.comparing.workers import ComparisonProgress, Job, train_all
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
    *sources: VariantSource,
    out: str | os.PathLike[str],
    vary: Mapping[str, Sequence[object]] | None = None,
    settings: Mapping[str, object] | None = None,
    network: Network | None = None,
    seeds: int | None = None,
    data: Data | None = None,
    device: str = "auto",
    cluster: str | None = None,
    on_progress: Callable[[ComparisonProgress], None] | None = None,
    on_note: Callable[[str], None] = note_in_notebook,
) -> Comparison:
    """Train variants on the same seeds, rank them, and write report.html into the folder `out`.

    - `sources` are recipes, studies and finished runs. A module's class, or "FILE.py:Name", is one more variant with
      the first recipe's settings.
    - `vary` makes a variant for each value, as in `{"activation": ["relu", "tanh"]}`. If you vary `batch`, the steps
      change so that all variants see equally many images, unless `settings` name the steps.
    - `settings` change all variants, and `network` takes the place of every recipe's layers.
    - `cluster` is the address of a Dask scheduler.

    Runs that `out` already holds are not trained again.
    """
    experiment, out = plan_experiment(sources, settings or {}, vary or {}, seeds, network), Path(out)
    datasets = _datasets(experiment, data)
    jobs = _jobs(experiment, datasets, out, None if cluster else device)
    with explaining_os_errors("Cannot write the comparison:"), storage.claimed(out):
        _copy_finished_runs(experiment, jobs)
        missing = [x for own in jobs.values() for x in own if not x.is_stored()]
        for note in next(iter(datasets.values())).notes:
            on_note(note)
        if missing:
            train_all(missing, out, device, cluster, on_progress or _notebook_bar(), on_note)
        runs = {name: [Run.open(job.folder) for job in own] for name, own in jobs.items()}
        title = experiment.question if experiment.question and not vary else experiment.title
        grid = Grid.of(experiment.cells, runs, 1 / len(next(iter(datasets.values())).validation))
        comparison = Comparison(out, experiment.question, rank(runs, datasets), title, (*experiment.varied,), grid)
        command = _command(sources, out, settings or {}, vary or {}, network, seeds, data)
        write_comparison_report(comparison, datasets, command, on_note)
    return comparison


def _notebook_bar() -> Callable[[ComparisonProgress], None]:
    bar = NotebookBar()
    return lambda progress: bar.update(progress.done, progress.runs, "runs")


def _datasets(experiment: Experiment, data: Data | None) -> dict[str, Dataset]:
    """Each variant's data at its image size. By default that of the finished runs, or else MNIST."""
    given = [run for runs in experiment.finished_runs.values() for run in runs]
    if data is None:
        data = reloadable(given[0].record.data, given[0].path) if given else mnist.NAME
    datasets = {size: load_data(data, size) for size in {variant.recipe.image_size for variant in experiment.variants}}
    for run in given:
        if run.record.data_digest != (dataset := datasets[run.recipe.image_size]).digest:
            raise InkdigitError(
                f"{run.path} was not trained on {dataset.name} as it is now, so its scores do not compare."
            )
    return {variant.name: datasets[variant.recipe.image_size] for variant in experiment.variants}


def _jobs(experiment: Experiment, datasets: dict[str, Dataset], out: Path, device: str | None) -> dict[str, list[Job]]:
    """An impossible layer or a wrong network is named now. Without a `device`, the runs train elsewhere."""
    jobs, places = {}, storage.variant_folders(out, datasets)
    for variant in experiment.variants:
        name, dataset = variant.name, datasets[variant.name]
        network, source = None, experiment.networks.get(name)
        if name in experiment.finished_runs:
            network = experiment.finished_runs[name][0].record.network
        elif source:
            place = choose_device(device) if device else CPU
            network = checked_network(source, dataset, variant.recipe.batch, 0, place).record
        else:
            plan_for_task(variant.recipe, dataset.image_size, len(dataset.classes))
        seeds = [run.record.seed for run in experiment.finished_runs.get(name, [])] or range(experiment.seeds)
        jobs[name] = [
            Job(places[name] / f"seed-{seed}", variant.recipe, seed, dataset, network, source) for seed in seeds
        ]
    return jobs


def _copy_finished_runs(experiment: Experiment, jobs: dict[str, list[Job]]) -> None:
    """So that the folder is complete, and one TensorBoard command shows all."""
    for name, runs in experiment.finished_runs.items():
        for run, job in zip(runs, jobs[name], strict=True):
            if not job.is_stored():
                storage.store(job.folder, storage.files_of(run.path))
            elif not filecmp.cmp(run.path / WEIGHTS, job.folder / WEIGHTS, shallow=False):
                raise InkdigitError(f"{job.folder} holds another run than {run.path}. Choose another --out.")


def _command(
    sources: Sequence[VariantSource],
    out: Path,
    settings: Mapping[str, object],
    vary: Mapping[str, Sequence[object]],
    network: Network | None,
    seeds: int | None,
    data: Data | None,
) -> str:
    def typed(value: object) -> str:
        return json.dumps(value) if isinstance(value, list) else str(value)

    def named(source: VariantSource) -> object:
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
