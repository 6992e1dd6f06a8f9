"""How runs were trained: their settings, and the images that they used."""

from pathlib import Path

from inkdigit.analysis.reporting.html_page import Section
from inkdigit.analysis.run_settings import differing_keys, settings_of
from inkdigit.datasets.dataset import Dataset
from inkdigit.training.runs import Run


def images_used(run: Run, dataset: Dataset) -> int:
    """Different ones. A short run ends before it has seen all."""
    return min(run.recipe.images or len(dataset.train), run.images_seen)


def settings(run: Run, dataset: Dataset) -> Section:
    record, used = run.record, images_used(run, dataset)
    which = f"all {used:,}" if used == len(dataset.train) else f"{used:,} of the"
    passes = "once each" if used == run.images_seen else f"{run.images_seen / used:,.1f} times each on average"
    caption = (
        f"It saw {which} training images of {Path(dataset.name).name}, {passes}, in {record.steps:,} steps of "
        f"{run.recipe.batch:,}. Another {len(dataset.validation):,} images validate, and {len(dataset.test):,} test."
    )
    if record.best_step:
        caption += f" Early stopping kept the weights of step {record.best_step:,}, which validated best."
    rows = [("setting", "value"), ("seed", record.seed), *settings_of(run).items()]
    return Section("settings", "Settings", caption, table=rows, shown=rows)


def variants(runs: dict[str, Run]) -> Section | None:
    each = {name: settings_of(run) for name, run in runs.items()}
    if not (keys := differing_keys([*runs.values()])):
        return None
    detailed = {name: settings_of(run, with_layers=True) for name, run in runs.items()}
    columns = [*dict.fromkeys([*(key for own in each.values() for key in own), *keys])]
    table = [("variant", *columns), *((name, *map(own.get, columns)) for name, own in detailed.items())]
    shown = [
        (name, ", ".join(f"{key} = {own[key]}" for key in keys if key in own) or "none of these")
        for name, own in detailed.items()
    ]
    caption = "These settings differ between the variants. All others are the same."
    return Section("variants", "What was varied", caption, table=table, shown=[("variant", "its own settings"), *shown])
