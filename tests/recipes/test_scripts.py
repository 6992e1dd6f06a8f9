"""`inkdigit recipes NAME --python`."""

import functools
import http.server
import runpy
import sys
import threading
from pathlib import Path

import pytest
import torch
from torch.utils.data import TensorDataset

import inkdigit
from inkdigit.datasets import mnist
from inkdigit.recipes.library import load_recipe
from inkdigit.training.optimisers import rate_at


def loaded(recipe, **settings):
    exec(inkdigit.recipe_script(recipe, settings), names := {"__name__": "script"})
    return names


def test_the_script_needs_no_inkdigit_and_learns_what_the_recipe_does(cli, monkeypatch, capsys):
    Path("script.py").write_text(cli("recipes", "mlp", "--python", "--set", "steps=150").stdout)
    with monkeypatch.context() as alone:
        for name in [name for name in sys.modules if name.startswith("inkdigit")]:
            alone.setitem(sys.modules, name, None)
        alone.setattr(sys, "argv", ["script.py", "--data", str(mnist.FOLDER)])
        runpy.run_path("script.py", run_name="__main__")
    output = capsys.readouterr().out
    ours = inkdigit.train("mlp", settings={"steps": 150}).test_accuracy
    assert float(output.split()[-1].rstrip("%")) / 100 == pytest.approx(ours, abs=0.015)


def test_a_missing_file_is_downloaded_once_and_a_failed_download_leaves_nothing():
    script, name = loaded("softmax"), "t10k-labels-idx1-ubyte"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=mnist.FOLDER)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        script["MNIST_URL"] = f"http://127.0.0.1:{server.server_port}/"
        with pytest.raises(SystemExit, match="Cannot download"):
            script["read_idx"](Path("data"), "none")
        script["read_idx"](Path("data"), name)
        server.shutdown()
    (only,) = Path("data").iterdir()
    only.rename("data/t10k-labels.idx1-ubyte")  # as some unzippers name it
    assert script["read_idx"](Path("data"), name).tolist() == inkdigit.load_mnist().test.labels.tolist()


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("standard", {"steps": 20, "batch": 32, "conv2.channels": 16, "weight_decay": 0.01}),
        ("mlp", {"epochs": 3, "optimiser": "adamw", "schedule": "cosine", "augment.shift": 0.05, "augment.until": 0.5}),
        ("mlp", {"epochs": 3, "optimiser": "rmsprop", "schedule": "step", "step_size": 2, "patience": 1}),
        ("mlp", {"steps": 20, "optimiser": "adagrad", "schedule": "step", "warmup": 0.1, "patience": 2}),
        ("mlp", {"steps": 20, "optimiser": "momentum", "rate": 0.05}),
    ],
)
def test_every_kind_of_setting_gives_a_script_that_learns(recipe, settings):
    script, few = loaded(recipe, images=500, **settings), inkdigit.load_mnist().train[:500]
    data = TensorDataset(torch.tensor(few.images[:, None]) / 255, torch.tensor(few.labels))
    torch.manual_seed(0)
    script["train"](model := script["Net"](), data, data, "cpu")
    assert script["evaluate"](model, data, "cpu")[1] > 0.6


@pytest.mark.parametrize(
    "settings", [*({"schedule": x} for x in ("linear", "cosine", "constant")), {"schedule": "cosine", "floor": 0.3}]
)
def test_the_scripts_rate_is_the_recipes(settings):
    share, recipe = loaded("fast", **settings)["rate_share"], load_recipe("fast", settings)
    steps = range(recipe.steps)
    assert [recipe.rate * share(x) for x in steps] == pytest.approx([rate_at(recipe, x, len(steps)) for x in steps])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--python", "Name the recipe"), ("reader --python", "Only a classifier"), ("dropout --python", "a study")],
)
def test_what_has_no_script_is_refused(refusal, arguments, message):
    assert message in refusal("recipes", *arguments.split())
