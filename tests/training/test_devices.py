"""Choosing and leaving a GPU. The cards are stand-ins, and fail in PyTorch's words."""

import json
import shlex
import signal
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

import inkdigit
from inkdigit import InkdigitError, Run
from inkdigit.analysis.comparing import workers
from inkdigit.training import loop, run_classifier
from inkdigit.training.devices import choose_device
from inkdigit.training.run_config import RunConfig
from inkdigit.training.tasks.classify import ClassifyTask
from inkdigit.training.weights import Weights

TOO_OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for more")
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of 2 GiB")
QUICK = ("softmax", "--set", "steps=20")


@pytest.fixture
def cards(monkeypatch):
    """Plug in cards, each given as the error that it raises, or None if it works."""

    def plug_in(*faults):
        ones = torch.ones

        def ones_on_card(*shape, device=None, **options):
            if str(device).startswith("cuda") and (fault := faults[torch.device(device).index or 0]):
                warnings.warn("Found GPU0, which is of compute capability 6.1", stacklevel=1)
                raise fault
            return ones(*shape, **options)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(faults))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(faults))
        monkeypatch.setattr(torch, "ones", ones_on_card)

    return plug_in


@pytest.fixture
def fail_once(monkeypatch):
    def arrange(error):
        learn = ClassifyTask.learn

        def failing(task, replicas, step):
            if step == 10:
                monkeypatch.setattr(ClassifyTask, "learn", learn)
                raise error
            return learn(task, replicas, step)

        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        monkeypatch.setattr(ClassifyTask, "learn", failing)

    return arrange


def as_if_from_a_gpu(folder):
    record = Path(folder, "run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"device": "cuda"}))
    stored = Weights.load(Path(folder, "checkpoint.safetensors"))
    stored.arrays["random"] = np.zeros(16, np.uint8)  # a seed and an offset
    stored.save(Path(stored.source))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("faults", "chosen", "reason"),
    [
        ((), "cpu", None),
        ((None, TOO_OLD), "cuda", None),
        ((TOO_OLD,), "cpu", "(CUDA error: no kernel image is available for execution on the device). Using cpu"),
        ((FULL, None), "cuda:1", "(CUDA out of memory). Using cuda:1"),
    ],
)
def test_auto_takes_the_first_device_that_works_and_says_why(cards, faults, chosen, reason):
    cards(*faults)
    notes = []
    assert str(choose_device("auto", notes.append)) == chosen
    assert [reason in note for note in notes] == [True] * bool(reason)


def test_a_named_card_that_cannot_run_is_refused(cards, refusal):
    cards(TOO_OLD)
    assert "no kernel image" in refusal("train", *QUICK, "--device", "cuda")
    assert not Path("runs").exists()


def test_each_command_says_once_why_it_passes_a_card_over(cards, cli, fast_run, monkeypatch):
    cards(TOO_OLD)
    monkeypatch.setattr(run_classifier, "WORTH_A_GPU", 0)
    for command in (
        ("train", *QUICK),
        ("evaluate", fast_run.path, "runs/softmax"),
        ("predict", fast_run.path),
        ("compare", *QUICK, "--seeds", "1", "--out", "out"),
    ):
        result = cli(*command)
        assert (result.returncode, result.stderr.count("Using cpu instead")) == (0, 1), command


def test_a_clusters_worker_says_why_it_passes_its_card_over(cards, cli):
    from distributed import LocalCluster

    cards(TOO_OLD)
    options = {"n_workers": 1, "processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        result = cli("compare", *QUICK, "--seeds", "1", "--out", "out", "--cluster", cluster.scheduler_address)
    assert (result.returncode, "Using cpu instead" in result.stderr) == (0, True)


@pytest.mark.parametrize(
    "error", [FULL, RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), RuntimeError("MPS backend out of memory")]
)
def test_a_full_gpu_is_one_line_and_its_advice_works(cli, fail_once, error):
    fail_once(error)
    stopped = cli("train", *QUICK, "--out", "run")
    lead, _, command = stopped.stderr.splitlines()[-1].partition(" Go on with: inkdigit ")
    assert (stopped.returncode, lead) == (1, "Error: The GPU ran out of memory.")
    as_if_from_a_gpu("run")
    assert cli(*shlex.split(command)).returncode == 0
    moved, unbroken = Run.open("run"), inkdigit.train("softmax", settings={"steps": 20}, device="cpu")
    assert (moved.record.device, moved.test_accuracy) == ("cpu", unbroken.test_accuracy)


def test_other_failures_are_not_taken_for_a_full_gpu(fail_once):
    fail_once(RuntimeError("a bug"))
    with pytest.raises(RuntimeError, match="a bug"):
        inkdigit.train("softmax", settings={"steps": 20}, device="cpu")


def test_a_comparison_and_scoring_give_advice_of_their_own(fail_once, fast_run, monkeypatch):
    fail_once(FULL)
    config = RunConfig("fast", fast_run.recipe, None, 0, "cpu", None)
    with pytest.raises(InkdigitError, match="Run it again with --device cpu"):
        workers._train_locally(config, Path("place"), torch.get_num_threads())

    def fill(*_, **__):
        raise FULL

    monkeypatch.setattr(torch.nn.Module, "to", fill)
    with pytest.raises(InkdigitError, match="Run it again with --device cpu"):
        run_classifier.RunClassifier(fast_run).on_pytorch(np.zeros((1, 28, 28), np.uint8), torch.device("cuda"))


def test_a_run_keeps_its_device_unless_that_is_gone(cards):
    cards(None)
    assert str(choose_device("auto", earlier="cpu")) == "cpu"
    cards()
    with pytest.raises(KeyboardInterrupt):
        inkdigit.train("softmax", out="run", on_progress=lambda _: signal.raise_signal(signal.SIGINT))
    as_if_from_a_gpu("run")
    notes = []
    assert inkdigit.train(out="run", resume=True, on_note=notes.append).record.device == "cpu"
    assert notes == ["There is no device 'cuda' here. Using cpu instead."]
