"""At which steps a run adds a row to its history and validates, and on how many images."""

import math

from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import ClassifyTask
from inkdigit.training.tasks.task import Task

HISTORY_ROWS = 100
FEWEST_IMAGES = 1_000
FEWEST_POINTS = 3  # that make a curve


class Cadence:
    """Every point of a curve scores the same `curve_images`, few enough to cost little beside the training.

    Both it and `train_images` are None where a task makes up its pictures.
    """

    def __init__(self, run: Run, task: Task) -> None:
        recipe, steps = run.recipe, task.steps
        self.steps, self._batch, self._row_every = steps, recipe.batch, math.ceil(steps / HISTORY_ROWS)
        self.train_images = images = task.train_images if isinstance(task, ClassifyTask) else None
        self._epoch_ends: dict[int, int] = {}
        # A stopped run of format 1 goes on as it began, or its curve would change its images halfway.
        if images and recipe.epochs and recipe.epochs >= 1 and run.record.format > 1:
            self._epoch_ends = {math.ceil(n * images / recipe.batch): n for n in range(1, int(recipe.epochs) + 1)}
            parts, affordable = math.ceil(FEWEST_POINTS / recipe.epochs), images // 4
            ends = range(1, int(recipe.epochs * parts) + 1)
            self._checks = {steps, *(math.ceil(n * images / (parts * recipe.batch)) for n in ends)}
        else:
            count = min(max(steps * recipe.batch // 20_000, 5), 25)
            every = self._row_every * math.ceil(steps / self._row_every / count)
            affordable = steps * recipe.batch // count // 10
            self._checks = {steps, *range(every, steps, every)}
        self.curve_images, self.is_sample = None, False
        if isinstance(task, ClassifyTask):
            every_image = len(task.dataset.validation)  # early stopping must not choose by a sample
            self.curve_images = every_image if recipe.patience else min(max(affordable, FEWEST_IMAGES), every_image)
            self.is_sample = self.curve_images < every_image

    def has_row(self, step: int) -> bool:
        return step % self._row_every == 0 or step in self._checks

    def validates(self, step: int) -> bool:
        return step in self._checks

    def epoch_ending_at(self, step: int) -> int | None:
        return self._epoch_ends.get(step)

    def epochs_after(self, step: int) -> float | None:
        """A batch may reach into the next epoch, but the step that ends one gets its whole number."""
        return self.train_images and self._epoch_ends.get(step, round(step * self._batch / self.train_images, 4))
