import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import inkdigit
from inkdigit import InkdigitError, Run

SOURCE = """
import torch
import torch.nn.functional as F
from torch import nn

open("ran.txt", "w").close()
torch.manual_seed(0)

class Rows(nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.rnn, self.last = nn.LSTM(28, 24, batch_first=True), nn.LazyLinear(num_classes)
        self.unused = nn.Linear(1, 1)

    def forward(self, x):
        return self.last(F.dropout(self.rnn(x[:, 0, 4:24:3])[0][:, -1], 0.1, self.training))

class Flat(nn.Linear):
    def __init__(self):
        super().__init__(784, 10)

    def forward(self, x):
        return super().forward(x.view(-1, 783))

seven = nn.Sequential(nn.Flatten(), nn.Linear(784, 7))
softmax = nn.Sequential(nn.Flatten(), nn.Linear(784, 10), nn.Softmax(1))
pair = nn.Sequential(nn.Flatten(2), nn.GRU(784, 10))

if __name__ == "__main__":
    raise SystemExit("the script's own training")
"""
QUICK = {"steps": 40, "batch": 32, "rate": 0.02}


@pytest.fixture(autouse=True)
def source(in_empty_folder):
    Path("mine.py").write_text(SOURCE)


def small():
    layers = nn.Conv2d(1, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(196, 10)
    return nn.Sequential(*layers)


def test_a_recurrent_run_resumes_and_then_works_without_its_source(cli, refusal):
    unbroken = inkdigit.train("mlp", network="mine.py:Rows", settings=QUICK)
    assert (unbroken.path, unbroken.test_accuracy > 0.4) == (Path("runs/Rows"), True)
    with pytest.raises(KeyboardInterrupt):
        inkdigit.train(
            "mlp", network="mine.py:Rows", settings=QUICK, out="run",
            on_progress=lambda x: x.step == 9 and signal.raise_signal(signal.SIGINT),
        )  # fmt: skip
    Path("ran.txt").unlink()
    command = shlex.split(refusal("train", "--resume", "--out", "run").partition(": inkdigit ")[2].replace("\\", "/"))
    assert not Path("ran.txt").exists()
    Path("mine.py").write_text(SOURCE.replace("0.1", "0.5"))
    assert "other layers" in refusal(*command)
    Path("mine.py").write_text(f"{SOURCE}# only a comment is new")
    assert cli(*command).returncode == 0
    assert Path("run/weights.safetensors").read_bytes() == (unbroken.path / "weights.safetensors").read_bytes()

    Path("mine.py").unlink()
    script = "import sys; sys.modules.update(torch=None); from inkdigit.cli import main; main()"
    output = subprocess.check_output([sys.executable, "-c", script, "evaluate", "run"], text=True)
    assert f"Accuracy: {unbroken.test_accuracy:.2%}" in output
    assert [(x.name, x.kind, x.inputs) for x in Run.open("run").layers()] == [
        ("rnn", "LSTM", ("",)),
        ("dropout", "dropout", ("rnn",)),
        ("last", "Linear", ("dropout",)),
    ]


def test_a_module_is_trained_in_place_exported_and_fine_tuned():
    module, test = small(), inkdigit.load_mnist().test[:500]
    run = inkdigit.train("fast", network=module, settings=QUICK)
    inkdigit.export([run, inkdigit.train("softmax", settings={"steps": 1})], "both.onnx")
    inkdigit.export(run, "model.onnx")
    images = torch.tensor(test.images[:, None]) / 255
    (exported,) = onnxruntime.InferenceSession("model.onnx").run(None, {"input": images.numpy()})
    for trained in (module, run.network(small())):
        np.testing.assert_allclose(exported, (trained(images) / run.record.temperature).softmax(1).detach(), atol=1e-4)
    assert (exported.argmax(1) == test.labels).mean() > 0.7
    with pytest.raises(InkdigitError, match="holds no code"):
        run.network()

    further = small()
    inkdigit.train(start_from=run, network=further, settings={"steps": 2, "freeze": "0,1"})
    same = [torch.equal(x, further.state_dict()[name]) for name, x in module.state_dict().items()]
    assert same == [True] * 7 + [False] * 2
    assert all(parameter.requires_grad for parameter in further.parameters())


def test_a_module_that_tracing_gets_wrong_is_stored_by_the_other_exporter(capfd):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.dense = nn.Linear(25, 10)

        def forward(self, x):
            return self.dense(nn.functional.adaptive_avg_pool2d(x, 5).view(len(x), -1).squeeze())

    run = inkdigit.train("mlp", network=Net, settings=QUICK)
    assert capfd.readouterr() == ("", "")
    assert inkdigit.evaluate(run).accuracy == pytest.approx(run.test_accuracy, abs=0.001)
    assert len(inkdigit.predict(run, first=1)) == 1
    assert Path(__file__).name.encode() not in (run.path / "network.onnx").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mine.py:Flat", "cannot take images of shape [N, 1, 28, 28] (mine.py, line 23)"),
        ("mine.py:seven", "into [11, 7]. It must return one logit for each of the 10 classes"),
        ("mine.py:softmax", "Remove its softmax"),
        ("mine.py:pair", "returns a tuple"),
        ("mine.py:rows", "Did you mean 'Rows'"),
        ("mine.py:torch", "must be a torch.nn.Module"),
        ("mine.py", "FILE.py:Name"),
        ("none.py:Net", "none.py"),
        ("mine.py:Rows --set dropout=0.5", "decides that in its code"),
        ("mine.py:Rows reader", "must be a classifier"),
    ],
)
def test_a_wrong_network_gets_one_line_and_no_run(refusal, arguments, message):
    assert message in refusal("train", "--network", *arguments.split())
    assert not Path("runs").exists()
