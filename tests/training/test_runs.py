import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import inkdigit
from inkdigit import InkdigitError, Run
from inkdigit.training import folders
from inkdigit.training.run_classifier import RunClassifier

STORED = Path(__file__).parents[1] / "stored"
# Dropout, augmentation, batch norm, Muon and revisiting hard images: everything that has state.
STATEFUL = {"steps": 150, "batch": 16, "images": 500, "dropout": 0.2, "conv2.channels": 8}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


def weights(folder):
    return Path(folder, "weights.safetensors").read_bytes()


def events(folder):
    return EventAccumulator(str(folder), size_guidance={"scalars": 0, "histograms": 0}).Reload()


def train_until_interrupted(out, step=60):
    def interrupt(progress):
        if progress.step == step:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        inkdigit.train(out=out, settings=STATEFUL, on_progress=interrupt)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return inkdigit.train(out=tmp_path_factory.mktemp("runs") / "unbroken", settings=STATEFUL)


def test_fast_learns_mnist(fast_run):
    assert fast_run.test_accuracy > 0.988


def test_a_curves_last_point_scores_the_images_that_the_others_do_and_the_record_scores_all(fast_run):
    validation = inkdigit.load_mnist().validation
    is_right = RunClassifier(fast_run).log_probabilities(validation.images).argmax(1) == validation.labels
    assert fast_run.record.curve_images == 1000
    assert fast_run.history()[-1]["validation_accuracy"] == is_right[:1000].mean()
    assert fast_run.record.validation_accuracy == is_right.mean()


def test_the_seed_decides_the_weights_and_the_callers_random_numbers_are_left_alone(unbroken):
    inkdigit.train(out="same", settings=STATEFUL)
    before = torch.get_rng_state()
    inkdigit.train(out="other", settings=STATEFUL, seed=1)
    assert weights("same") == weights(unbroken.path) != weights("other")
    assert torch.equal(before, torch.get_rng_state())


def test_resuming_after_ctrl_c_ends_as_an_unbroken_run(unbroken):
    train_until_interrupted("run")
    with pytest.raises(InkdigitError, match="--resume"):
        inkdigit.evaluate("run")
    resumed = inkdigit.train(out="run", resume=True)
    assert weights("run") == weights(unbroken.path)
    assert [row["train_loss"] for row in resumed.history()] == [row["train_loss"] for row in unbroken.history()]


def test_resuming_after_a_kill_ends_as_an_unbroken_run(unbroken):
    script = (
        "import time, inkdigit, inkdigit.training.loop as loop; loop.CHECKPOINT_SECONDS = 0.1;"
        f"inkdigit.train(out='run', settings={STATEFUL}, on_progress=lambda _: time.sleep(0.02))"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not Path("run/checkpoint.safetensors").exists():
            time.sleep(0.01)
        time.sleep(0.15)
        process.kill()
    assert Run.open("run").record.status == "training"
    inkdigit.train(out="run", resume=True)
    assert weights("run") == weights(unbroken.path)
    steps = [[event.step for event in events(run).Scalars("loss/train")] for run in ("run", unbroken.path)]
    assert steps[0] == steps[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 3}, "seed 0, not 3"),
        ({"settings": {"rate": 0.5}}, "rate 0.04, not 0.5"),
        ({"recipe": "deep"}, "other layers"),
    ],
)
def test_resuming_as_something_else_names_the_difference(unbroken, changes, message):
    with pytest.raises(InkdigitError, match=message):
        inkdigit.train(out=unbroken.path, resume=True, **changes)


@posix_only
def test_a_full_disk_costs_no_checkpoint(unbroken):
    import resource

    train_until_interrupted("run")
    checkpoint = Path("run/checkpoint.safetensors").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (2_000, 50_000):  # too little for the events, then for the weights
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(InkdigitError, match="Cannot write"):
                inkdigit.train(out="run", resume=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert Path("run/checkpoint.safetensors").read_bytes() == checkpoint
    inkdigit.train(out="run", resume=True)
    assert weights("run") == weights(unbroken.path)


def test_nothing_is_overwritten():
    first, second = (inkdigit.train("softmax", settings={"steps": 1}) for _ in range(2))
    assert (first.path, second.path) == (Path("runs/softmax"), Path("runs/softmax-2"))
    with pytest.raises(InkdigitError, match="already holds a run"):
        inkdigit.train(out=first.path)
    for resume in (False, True):
        with pytest.raises(InkdigitError, match="not an empty folder"):
            inkdigit.train("fast", out="runs", resume=resume)


def test_resume_alone_takes_the_unfinished_run():
    train_until_interrupted(None)
    inkdigit.train("softmax", settings={"steps": 1})
    assert inkdigit.train(resume=True).path == Path("runs/standard")


def test_two_commands_cannot_share_a_folder():
    with folders.claimed(Path("run")), pytest.raises(InkdigitError, match="Another command"):
        inkdigit.train(out="run")


def test_a_diverged_run_says_so_and_keeps_finite_weights():
    with pytest.raises(inkdigit.DivergedError, match="diverged") as caught:
        inkdigit.train("two-conv", settings={"rate": 1e9, "activation": "leaky-relu", "steps": 30})
    assert caught.value.run.record.status == "diverged"
    assert all(parameter.isfinite().all() for parameter in caught.value.run.network().parameters())


def test_images_that_leave_a_last_batch_of_one_train_under_batch_norm():
    layers = [{"type": "dense", "units": 8}, {"type": "batch-norm"}, {"type": "dense"}]
    run = inkdigit.train("softmax", settings={"layers": layers, "images": 51, "epochs": 1})
    assert run.record.steps == 2


def test_from_starts_with_another_runs_weights(fast_run):
    assert inkdigit.train(start_from=fast_run.path, settings={"steps": 1, "rate": 1e-6}).test_accuracy > 0.98
    with pytest.raises(InkdigitError, match="does not fit"):
        inkdigit.train("softmax", start_from=fast_run.path)


def test_tensorboard_reads_curves_parameters_and_the_graph(fast_run):
    read = events(fast_run.path)
    for tag in ("loss/train", "accuracy/train", "loss/validation", "accuracy/validation", "learning_rate"):
        assert len(read.Scalars(tag)) >= 5
    assert read.Scalars("accuracy/validation")[-1].value == pytest.approx(fast_run.history()[-1]["validation_accuracy"])
    for name, parameter in fast_run.network().state_dict().items():
        if name.endswith(("weight", "bias")):
            tag = name.replace(".", "/")
            assert sum(read.Histograms(tag)[-1].histogram_value.bucket) == parameter.numel()
            logged = [read.Scalars(f"{tag}/{key}")[-1].value for key in ("mean", "deviation", "minimum", "maximum")]
            actual = [parameter.mean(), parameter.std(correction=0), parameter.min(), parameter.max()]
            assert logged == pytest.approx([value.item() for value in actual], abs=1e-5)
    inputs = {node.name: [*node.input] for node in read.Graph().node}
    assert inputs["dense2/dense"] == ["activation3/activation", "dense2/weights/values", "dense2/biases/values"]
    assert inputs["loss/cross_entropy"] == ["dense2/dense", "input/labels"]
    assert {"optimiser/gradients", "conv1/weights/values"} <= {*inputs["optimiser/muon"]}
    assert {"accuracy/mean", *(name for each in inputs.values() for name in each)} <= inputs.keys()


def test_a_stored_run_of_format_1_opens_whole():
    run = Run.open(STORED / "run-1")
    assert run.record.format == 1
    assert run.history()[-1]["step"] == run.record.steps
    assert inkdigit.evaluate(run).accuracy == pytest.approx(run.test_accuracy, abs=0.0005)


def test_a_stopped_run_of_format_1_ends_as_it_did_in_its_own_release():
    run = inkdigit.train(out=shutil.copytree(STORED / "run-1-stopped", Path("run")), resume=True)
    assert run.record.format == 2
    assert inkdigit.evaluate(run).accuracy == run.test_accuracy == pytest.approx(0.7452, abs=0.003)


def test_stored_weights_work_in_the_equal_hand_written_module():
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.conv2 = torch.nn.Conv2d(1, 4, 5, padding=2), torch.nn.Conv2d(4, 6, 5, padding=2)
            self.dense1 = torch.nn.Linear(6 * 7 * 7, 10)

        def forward(self, x):
            for conv in (self.conv1, self.conv2):
                x = torch.max_pool2d(conv(x).relu(), 2)
            return self.dense1(x.flatten(1))

    settings = {"conv1.channels": 4, "conv2.channels": 6, "steps": 40, "rate": 0.02}
    run, net, test = inkdigit.train("two-conv-adam", settings=settings), Net(), inkdigit.load_mnist().test[:1000]
    further = inkdigit.train(start_from=run, settings={"steps": 1, "rate": 1e-6})
    for state in (load_file(run.path / "weights.safetensors"), further.network().state_dict()):
        net.load_state_dict(state)
        guesses = net(torch.tensor(test.images[:, None]) / 255).argmax(1).numpy()
        assert (guesses == test.labels).mean() == pytest.approx(run.test_accuracy, abs=0.04)
    assert further.test_accuracy > 0.8


@pytest.mark.parametrize("name", ["run.json", "recipe.toml", "weights.safetensors"])
@pytest.mark.parametrize("keep", [None, 0, 0.5])
def test_a_damaged_run_gets_one_line_that_names_the_file(refusal, name, keep):
    path = shutil.copytree(STORED / "run-1", Path("run")) / name
    content = path.read_bytes()
    path.unlink() if keep is None else path.write_bytes(content[: int(len(content) * keep)])
    assert "run" in refusal("evaluate", "run")


def test_a_run_from_a_later_release_says_so(refusal):
    record = shutil.copytree(STORED / "run-1", Path("run")) / "run.json"
    record.write_text(json.dumps({"format": 3}))
    assert "newer inkdigit" in refusal("evaluate", "run")


def test_naming_only_the_recipe_resumes_a_run_that_was_started_with_more(fast_run):
    run = inkdigit.train("fast", start_from=fast_run.path, settings={"steps": 2}, out="run")
    assert inkdigit.train("fast", out="run", resume=True) == run


@pytest.mark.parametrize("name", [Run.open, Path, str])
def test_a_run_resumes_from_any_folder_however_its_start_was_named(name, monkeypatch):
    start = shutil.copytree(STORED / "run-1", Path("start")).absolute()
    with pytest.raises(ZeroDivisionError):  # before any checkpoint, so the start is needed again
        inkdigit.train(start_from=name("start"), out="run", settings={"steps": 2}, on_progress=lambda _: 1 / 0)
    monkeypatch.chdir("run")
    record = inkdigit.train(out=".", resume=True).record
    assert (record.status, record.started_from) == ("finished", str(start))


def test_an_older_run_with_a_relative_start_resumes_under_its_first_command():
    shutil.copytree(STORED / "run-1", "start")
    run = inkdigit.train(start_from="start", out="run", settings={"steps": 2})
    run.record.model_copy(update={"started_from": "start", "status": "training"}).save(run.path)
    assert inkdigit.train(start_from="start", out="run", resume=True).test_accuracy == run.test_accuracy
