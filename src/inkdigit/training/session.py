"""Set a run up, restore its checkpoint if it has one, train it, and write its results."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

import torch
from torch import nn

from inkdigit.files import retry_while_held, write_whole
from inkdigit.training import runs
from inkdigit.training.cadence import Cadence
from inkdigit.training.checkpoints import TrainingState
from inkdigit.training.devices import repeatable
from inkdigit.training.freezing import freezing
from inkdigit.training.logs import Board, StepLog, training_graph
from inkdigit.training.loop import Loop, Progress
from inkdigit.training.memory import keeping_freed_memory
from inkdigit.training.network import network_to_train, set_norm_momentum
from inkdigit.training.optimisers import Optimiser
from inkdigit.training.own.dry_run import OwnNetwork
from inkdigit.training.replicas import replicated
from inkdigit.training.runs import Run
from inkdigit.training.tasks.task import Task
from inkdigit.training.warm_start import State
from inkdigit.training.weights import Weights, to_channels_first


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped `run`, which can be resumed."""

    def __init__(self, run: Run) -> None:
        self.run, self.path = run, run.path


@dataclass(frozen=True)
class Session:
    """`weights` are those to start from, and `frozen` names the parameters that stay as they are."""

    run: Run
    task: Task
    device: torch.device
    own: OwnNetwork | None
    weights: State | None
    frozen: list[str]

    def train_to_end(self, on_progress: Callable[[Progress], None], log: StepLog | None) -> Run:
        run, recipe, task, device = self.run, self.run.recipe, self.task, self.device
        checkpoint, cadence = run.path / runs.CHECKPOINT, Cadence(run, task)
        image = task.plan[0].input if task.plan else (1, *run.record.image_size)
        graph = training_graph(recipe, image, run.layers(), self.frozen)
        with repeatable(device, run.record.seed, run.record.threads), keeping_freed_memory(), ExitStack() as stack:
            started, network = time.perf_counter(), self._network()
            stack.enter_context(freezing(network, self.frozen))
            replicas = stack.enter_context(replicated(network, recipe, task.plan, device))
            optimiser = Optimiser(recipe, network, replicas.map)
            state = TrainingState(replicas, optimiser, task.state, device, keeps_best=bool(recipe.patience))
            if checkpoint.exists():
                state.restore(checkpoint)
            board = stack.enter_context(closing(Board(run.path, graph, state.step + 1 if state.step else 0)))
            try:
                finished = Loop(task, recipe, cadence, state, board, checkpoint, on_progress, log).run(started)
            except KeyboardInterrupt:
                raise Interrupted(run) from None
        ended = self._conclude(state, cadence, finished)
        retry_while_held(lambda: checkpoint.unlink(missing_ok=True))
        if self.own:
            network.to(self.own.home)
        return ended

    def _network(self) -> nn.Module:
        if self.own:
            return self.own.module
        network = network_to_train(self.run.recipe, self.task.plan).to(self.device)
        set_norm_momentum(network, self.task.steps)
        if self.weights:
            network.load_state_dict(self.weights)
        return network

    def _conclude(self, state: TrainingState, cadence: Cadence, finished: bool) -> Run:
        folder, network = self.run.path, state.network.eval()
        to_channels_first(Weights.of(network.state_dict()), self.task.plan).save(folder / runs.WEIGHTS)
        runs.save_history(folder, state.history, cadence.epochs_after)
        if self.own:
            write_whole(folder / runs.NETWORK, self.own.to_onnx())
        results = {
            "format": runs.FORMAT,
            "status": "finished" if finished else "diverged",
            "steps": state.step,
            "train_seconds": round(state.seconds, 3),
            "train_images": cadence.train_images,
            "curve_images": cadence.curve_images,
        }
        if finished:
            kept = runs.best_row(state.history) if state.keeps_best else state.history[-1]
            results["best_step"] = kept["step"] if state.keeps_best else None
            results["validation_accuracy"] = kept["validation_accuracy"]
            results |= self.task.conclude(network, folder)
        record = self.run.record.model_copy(update=results)
        record.save(folder)
        return Run(folder, record, self.run.recipe)
