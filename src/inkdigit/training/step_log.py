"""`--log-every`: plain lines about training, to paste into a lab report."""

from collections.abc import Callable

from torch import Tensor

from inkdigit.training.tasks.task import Score


class StepLog:
    """A line's loss and accuracy are means over the steps since the line before."""

    def __init__(self, every: int, write: Callable[[str], None]) -> None:
        self._every, self._write, self._count = every, write, 0
        self._loss: Tensor | float = 0
        self._accuracy: Tensor | float = 0

    def add_step(self, step: int, steps: int, loss: Tensor, accuracy: Tensor) -> None:
        self._loss, self._accuracy, self._count = self._loss + loss, self._accuracy + accuracy, self._count + 1
        if step % self._every == 0 or step == steps:
            loss_mean, accuracy_mean = float(self._loss) / self._count, float(self._accuracy) / self._count
            self._write(f"step {step:{len(str(steps))}}  loss {loss_mean:.4f}  accuracy {accuracy_mean:.2%}")
            self._loss = self._accuracy = self._count = 0

    def add_epoch(self, epoch: int, score: Score, sample: int | None) -> None:
        part = f" (first {sample:,} images)" if sample else ""
        self._write(f"epoch {epoch}  validation loss {score.loss:.4f}  validation accuracy {score.accuracy:.2%}{part}")
