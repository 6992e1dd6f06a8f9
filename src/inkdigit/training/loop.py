"""The one training loop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from inkdigit.recipes.recipe import Recipe
from inkdigit.training.cadence import Cadence
from inkdigit.training.checkpoints import TrainingState
from inkdigit.training.freezing import evaluating
from inkdigit.training.logs import Board, StepLog
from inkdigit.training.optimisers import rate_at
from inkdigit.training.runs import best_row, validated_rows
from inkdigit.training.tasks.task import Score, Task

CHECKPOINT_SECONDS = 10
TENSORBOARD_TAGS = {
    "rate": "learning_rate",
    "train_loss": "loss/train",
    "train_accuracy": "accuracy/train",
    "validation_loss": "loss/validation",
    "validation_accuracy": "accuracy/validation",
}


@dataclass(frozen=True)
class Progress:
    """Where training stands. Loss and accuracy are means over the latest training batches."""

    step: int
    steps: int
    loss: float
    accuracy: float


@dataclass
class Loop:
    task: Task
    recipe: Recipe
    cadence: Cadence
    state: TrainingState
    board: Board
    checkpoint: Path
    on_progress: Callable[[Progress], None]
    log: StepLog | None

    def run(self, started: float) -> bool:
        """Train to the end and return True, or on divergence go back to the last good weights and return False."""
        state, origin, saved = self.state, started - self.state.seconds, time.perf_counter()
        steps, is_done = self.task.steps, False
        if state.step == 0:
            self.board.add_parameters(0, state.network)
        with _deferred_interrupt() as interrupted:
            while not is_done:
                loss, accuracy = self.task.learn(state.replicas, state.step)
                state.optimiser.step(rate_at(self.recipe, state.step, steps))
                state.totals[0].add_(loss)
                state.totals[1].add_(accuracy)
                state.step += 1
                if self.log:
                    self.log.add_step(state.step, steps, loss, accuracy)

                must_save = interrupted.is_set() or time.perf_counter() - saved > CHECKPOINT_SECONDS
                has_row = self.cadence.has_row(state.step)
                if not (must_save or has_row):
                    continue
                totals = state.totals.tolist()  # waits for a GPU, so the clock is read after it
                state.seconds = time.perf_counter() - origin
                if not math.isfinite(totals[0]) or (has_row and not self._add_row(totals)):
                    state.network.load_state_dict(state.kept)
                    return False
                is_done = state.step == steps or self._has_lost_patience()
                if must_save and not is_done:
                    state.save(self.checkpoint)
                    saved = time.perf_counter()
                    if interrupted.is_set():
                        raise KeyboardInterrupt
        if state.keeps_best:
            state.network.load_state_dict(state.kept)
        return True

    def _add_row(self, totals: list[float]) -> bool:
        """False if validation shows that the weights have blown up."""
        state, steps = self.state, self.task.steps
        count = state.step - (state.history[-1]["step"] if state.history else 0)
        loss, accuracy = (total / count for total in totals)
        state.totals.zero_()
        row = {"rate": rate_at(self.recipe, state.step - 1, steps), "train_loss": loss, "train_accuracy": accuracy}
        if is_validated := self.cadence.validates(state.step):
            if not (score := self._validate()):
                return False
            row |= {"validation_loss": score.loss, "validation_accuracy": score.accuracy}
        self.board.add_scalars(state.step, {TENSORBOARD_TAGS[key]: value for key, value in row.items()})
        state.history.append({"step": state.step, "seconds": round(state.seconds, 3), **row})
        if is_validated and (not state.keeps_best or best_row(state.history) is state.history[-1]):
            state.keep_weights()
        self.on_progress(Progress(state.step, state.step if self._has_lost_patience() else steps, loss, accuracy))
        return True

    def _validate(self) -> Score | None:
        state = self.state
        with evaluating(state.network):
            score = self.task.validate(state.replicas, self.cadence.curve_images)
        # A buffer such as a mask may hold infinities from the start.
        tensors = state.network.state_dict().items()
        if not math.isfinite(score.loss) or any(_is_finite(state.kept[k]) for k, x in tensors if not _is_finite(x)):
            return None
        self.board.add_parameters(state.step, state.network)
        if self.log and (epoch := self.cadence.epoch_ending_at(state.step)):
            self.log.add_epoch(epoch, score, self.cadence.curve_images if self.cadence.is_sample else None)
        return score

    def _has_lost_patience(self) -> bool:
        if not (self.recipe.patience and self.cadence.validates(self.state.step)):
            return False
        best = best_row(self.state.history)["step"]
        return sum(row["step"] > best for row in validated_rows(self.state.history)) >= self.recipe.patience


def _is_finite(tensor: Tensor) -> bool:
    return bool(tensor.isfinite().all())


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag, so that it never lands in the middle of an update."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
