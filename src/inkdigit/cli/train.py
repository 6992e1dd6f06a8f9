"""`inkdigit train`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

import inkdigit
from inkdigit.cli.shared import (
    DataOption,
    DeviceOption,
    JsonOption,
    NetworkOption,
    SettingsOption,
    print_note,
    progress_bar,
)
from inkdigit.machine import quoted

if TYPE_CHECKING:
    from inkdigit.training.loop import Progress


def train(
    recipe: Annotated[str | None, typer.Argument(help="A name from `inkdigit recipes`, or a TOML file.")] = None,
    network: NetworkOption = None,
    data: DataOption = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="A new folder. [default: runs/RECIPE]")] = None,
    seed: Annotated[int | None, typer.Option(help="Decides every random choice. [default: 0]")] = None,
    settings: SettingsOption = None,
    device: DeviceOption = "auto",
    resume: Annotated[bool, typer.Option("--resume", help="Continue a run that was stopped.")] = False,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="RUN", help="Begin with a run's weights, or the reader's: builtin.")
    ] = None,
    glyphs: Annotated[list[Path] | None, typer.Option(help="For reader and finder: more handwriting.")] = None,
    fonts: Annotated[
        list[Path] | None, typer.Option(help="For reader and finder: a font, or a folder of them.")
    ] = None,
    log_every: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Print the step, loss and accuracy every N steps.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a network, by default the standard recipe on MNIST."""
    from inkdigit.recipes.settings import parse_settings

    changes = parse_settings(settings or [])
    if data in (None, "mnist"):
        Thread(target=inkdigit.load_mnist).start()  # unzips on another core while PyTorch loads
    from inkdigit.training.session import Interrupted

    try:
        with _progress_bar() as show:
            run = inkdigit.train(
                recipe,
                network=network,
                data=data,
                out=out,
                seed=seed,
                settings=changes,
                device=device,
                resume=resume,
                start_from=start_from,
                glyphs=glyphs or (),
                fonts=fonts or (),
                log_every=log_every,
                on_log=partial(_print_line, sys.stderr if as_json else sys.stdout),
                on_progress=(lambda _: None) if log_every else show,
                on_note=print_note,
            )
    except Interrupted as stop:
        print(f"Stopped. Continue with: {stop.run.resume_command()}", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        print(json.dumps({"run": str(run.path), **run.record.model_dump()}))
    else:
        _print_summary(run)


def _print_line(stream: TextIO, line: str) -> None:
    with suppress(BrokenPipeError):  # `| head` has seen enough, which must not cost the run
        print(line, file=stream, flush=True)


def _print_summary(run: "inkdigit.Run") -> None:
    record, path = run.record, quoted(run.path)
    print(f"Trained {record.name} ({record.parameters:,} parameters) in {record.train_seconds:.1f} s into {run.path}")
    if record.best_step:
        print(f"Early stopping kept the weights of step {record.best_step:,}, the best validated of {record.steps:,}.")
    if run.recipe.task != "classify":
        print(f"Accuracy on made-up pictures: {record.validation_accuracy:.2%}")
        if record.test_accuracy is not None:
            print(f"Held-out numbers: {record.test_accuracy_before:.1%} exact before, {record.test_accuracy:.1%} after")
            if record.test_accuracy < (record.test_accuracy_before or 0):
                print_note("The taught reader does worse on them than the one that it began from. Keep using that one.")
        commands = [f"inkdigit read --model {path} PICTURE"]
    else:
        print(f"Test accuracy: {record.test_accuracy:.2%} (validation {record.validation_accuracy:.2%})")
        commands = [f"inkdigit evaluate {path}", f"inkdigit predict {path}", f"inkdigit report {path}"]
    print("\nNext:", *commands, f"tensorboard --logdir {path}", sep="\n  ")


@contextmanager
def _progress_bar() -> Iterator[Callable[["Progress"], None]]:
    from rich.progress import TextColumn, TimeRemainingColumn

    with progress_bar(TextColumn("{task.description}"), TimeRemainingColumn(elapsed_when_finished=True)) as bar:
        yield lambda now: bar.show(now.step, now.steps, description=f"loss {now.loss:.3f}  accuracy {now.accuracy:.1%}")
