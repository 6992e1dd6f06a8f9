"""Write the record of a new run, or check that a stored one is the run that a command describes."""

import platform
from dataclasses import replace

import numpy as np
import torch

from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole
from inkdigit.machine import usable_cores
from inkdigit.recipes.library import resolved_text
from inkdigit.training import folders, runs
from inkdigit.training.intent import Intent
from inkdigit.training.own.dry_run import OwnNetwork
from inkdigit.training.runs import Run, RunRecord
from inkdigit.training.starting import start_name
from inkdigit.training.tasks.task import Task
from inkdigit.version import __version__


def new_record(intent: Intent, task: Task, device: torch.device, own: OwnNetwork | None) -> RunRecord:
    *_, height, width = own.images.shape if own else task.plan[0].input
    return RunRecord(
        format=runs.FORMAT,
        status="training",
        recipe=intent.name,
        seed=intent.seed,
        started_from=intent.start_from,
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


def create(run: Run) -> Run:
    folders.check_is_free(run.path)  # again, now that no other command can get in between
    write_whole(run.path / runs.RECIPE, resolved_text(run.recipe).encode())
    run.record.save(run.path)
    return run


def reopen(wanted: Run) -> Run:
    """The stored run, provided that it is the one that this command describes. It may go on on another device."""
    stored = Run.open(wanted.path)
    if stored.record.data == wanted.record.data and stored.record.data_digest != wanted.record.data_digest:
        raise InkdigitError(f"Cannot resume {stored.path}: its data, {stored.record.data}, has changed.")
    was, now = _identity(stored), _identity(wanted)
    if differing := [key for key in was | now if was.get(key) != now.get(key)]:
        differences = (
            "other layers" if key == "layers" else f"{key} {was.get(key, 'unset')}, not {now.get(key, 'unset')}"
            for key in differing
        )
        raise InkdigitError(f"Cannot resume {stored.path}: it was started with {'; '.join(differences)}.")
    if stored.record.status == "training" and stored.record.device != wanted.record.device:
        stored = replace(stored, record=stored.record.model_copy(update={"device": wanted.record.device}))
        stored.record.save(stored.path)
    return stored


def _identity(run: Run) -> dict[str, object]:
    start = start_name(run.record.started_from)  # older runs hold it as it was typed
    layers = {"layers": run.record.network_digest} if run.record.network else {}
    return run.recipe.resolved() | layers | run.record.model_dump(include={"seed", "data"}) | {"started_from": start}
