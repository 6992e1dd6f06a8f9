"""The one training loop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor, nn

from inkdigit.recipes.recipe import Recipe
from inkdigit.training.board import Board
from inkdigit.training.checkpoints import TrainingState
from inkdigit.training.optimisers import rate_at
from inkdigit.training.tasks.task import Task

CHECKPOINT_SECONDS = 10
HISTORY_ROWS = 100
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


class Loop:
    def __init__(self, task: Task, recipe: Recipe, state: TrainingState, board: Board, checkpoint: Path) -> None:
        self.task, self.recipe, self.state, self.board, self.checkpoint = task, recipe, state, board, checkpoint
        self._log_every = math.ceil(task.steps / HISTORY_ROWS)
        # A short run validates less often and on fewer examples, so that its curve costs a few percent of its time.
        examples = task.steps * recipe.batch
        checks = min(max(examples // 20_000, 5), 25)
        self._validate_every = self._log_every * math.ceil(task.steps / self._log_every / checks)
        self._validation_size = max(examples // checks // 10, 1_000)
        self._last_good = _copy_weights(state.network)

    def run(self, started: float, on_progress: Callable[[Progress], None]) -> bool:
        """Train to the end and return True, or on divergence go back to the last good weights and return False."""
        state, origin, saved = self.state, started - self.state.seconds, time.perf_counter()
        if state.step == 0:
            self.board.add_parameters(0, state.network)
        with _deferred_interrupt() as interrupted:
            while state.step < self.task.steps:
                loss, accuracy = self.task.learn(state.replicas, state.step)
                state.optimiser.step(rate_at(self.recipe, state.step, self.task.steps))
                state.totals[0].add_(loss)
                state.totals[1].add_(accuracy)
                state.step += 1

                is_last = state.step == self.task.steps
                must_save = interrupted.is_set() or time.perf_counter() - saved > CHECKPOINT_SECONDS
                is_logged = is_last or state.step % self._log_every == 0
                if not (must_save or is_logged):
                    continue
                totals = state.totals.tolist()  # waits for a GPU, so the clock is read after it
                state.seconds = time.perf_counter() - origin
                if not math.isfinite(totals[0]) or (is_logged and not self._log(totals, on_progress)):
                    state.network.load_state_dict(self._last_good)
                    return False
                if must_save and not is_last:
                    state.save(self.checkpoint)
                    saved = time.perf_counter()
                    if interrupted.is_set():
                        raise KeyboardInterrupt
        return True

    def _log(self, totals: list[float], on_progress: Callable[[Progress], None]) -> bool:
        """Add a row to the history. False if validation shows that the weights have blown up."""
        state, steps = self.state, self.task.steps
        count = state.step - (state.history[-1]["step"] if state.history else 0)
        loss, accuracy = (total / count for total in totals)
        state.totals.zero_()
        row = {"rate": rate_at(self.recipe, state.step - 1, steps), "train_loss": loss, "train_accuracy": accuracy}
        if state.step == steps or state.step % self._validate_every == 0:
            state.network.eval()
            score = self.task.validate(state.replicas, None if state.step == steps else self._validation_size)
            weights = _copy_weights(state.network.train())
            if not (math.isfinite(score.loss) and all(tensor.isfinite().all() for tensor in weights.values())):
                return False
            self._last_good = weights
            row |= {"validation_loss": score.loss, "validation_accuracy": score.accuracy}
            self.board.add_parameters(state.step, state.network)
        self.board.add_scalars(state.step, {TENSORBOARD_TAGS[key]: value for key, value in row.items()})
        state.history.append({"step": state.step, "seconds": round(state.seconds, 3), **row})
        on_progress(Progress(state.step, steps, loss, accuracy))
        return True


def _copy_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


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
