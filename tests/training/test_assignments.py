"""Logging, epochs, early stopping and freezing."""

import json
import re
import signal
from pathlib import Path

import numpy as np
import pytest

import inkdigit
from inkdigit.training.runs import validated_rows


def test_log_every_prints_the_means_since_the_line_before_and_changes_nothing(cli):
    result = cli("train", "softmax", "--set", "steps=20", "--log-every", 8, "--out", "run")
    lines = re.findall(r"(?m)^step +(\d+)  loss ([\d.]+)  accuracy ([\d.]+)%$", result.stdout)
    silent = inkdigit.train("softmax", settings={"steps": 20})
    figures = np.array([(row["train_loss"], 100 * row["train_accuracy"]) for row in silent.history()])
    expected = [(stop, *figures[start:stop].mean(0)) for start, stop in ((0, 8), (8, 16), (16, 20))]
    np.testing.assert_allclose(np.array(lines, float), expected, atol=0.01)
    assert result.stderr == ""
    assert Path("run/weights.safetensors").read_bytes() == (silent.path / "weights.safetensors").read_bytes()


def test_training_by_epochs_validates_at_the_end_of_each(cli):
    result = cli("train", "softmax", "--set", "epochs=3", "--set", "images=520", "--log-every", 100, "--json")
    history = inkdigit.Run.open(json.loads(result.stdout)["run"]).history()
    assert [(row["step"], row["epoch"]) for row in validated_rows(history)] == [(11, 1), (21, 2), (32, 3)]
    assert history[0]["epoch"] == pytest.approx(50 / 520, abs=1e-4)
    assert re.findall(r"(?m)^epoch (\d)  validation loss", result.stderr) == ["1", "2", "3"]


def test_early_stopping_keeps_the_best_weights_through_a_resume():
    settings = {"images": 100, "epochs": 60, "patience": 2, "optimiser": "rmsprop", "rate": 0.1, "weights": "zeros"}
    run = inkdigit.train("softmax", settings=settings)
    *_, best, worse, last = rows = validated_rows(run.history())
    assert run.record.steps == last["step"] < 120
    assert run.record.best_step == best["step"]
    assert run.record.validation_accuracy == max(x["validation_accuracy"] for x in rows) > last["validation_accuracy"]

    def interrupt(progress):
        if progress.step == worse["step"]:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        inkdigit.train("softmax", settings=settings, out="run", on_progress=interrupt)
    inkdigit.train(out="run", resume=True)
    assert Path("run/weights.safetensors").read_bytes() == (run.path / "weights.safetensors").read_bytes()


def test_frozen_layers_stay_as_they_were_statistics_and_all(cli, fast_run):
    settings = ["--set", "freeze=conv1,conv2,norm*", "--set", "steps=6", "--set", "weight_decay=0.1"]
    cli("train", "--from", fast_run.path, *settings, "--out", "run")
    before, after = fast_run.weights().arrays, inkdigit.Run.open("run").weights().arrays
    changed = {name for name in before if before[name].ndim and not np.array_equal(before[name], after[name])}
    assert changed == {"dense1.weight", "dense2.weight", "dense2.bias"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lenet --set freeze=conv3", "no layer with weights is called 'conv3'"),
        ("mlp --set freeze=dense*", "nothing would be trained"),
        ("mlp --set schedule=step --set step_size=5", "it counts epochs, and training ends after 5"),
        ("mlp --set optimiser=adagrad --set momentum=0.5", "no effect"),
        ("mlp --log-every 0", "--log-every"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(refusal, arguments, message):
    assert message in refusal("train", *arguments.split())
    assert not Path("runs").exists()
