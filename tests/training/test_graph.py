import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import inkdigit
from inkdigit.recipes.layers import LAYER_TYPES
from inkdigit.recipes.library import load_recipe
from inkdigit.recipes.plan import plan_for_task, plan_layers
from inkdigit.recipes.validation import check_recipe
from inkdigit.runtime import open_session
from inkdigit.training.graph import ACTIVATIONS, Graph, Output
from inkdigit.training.network import build_network
from inkdigit.training.weights import Weights

SIZES = st.integers(1, 4) | st.lists(st.integers(1, 4), min_size=2, max_size=2)
WINDOW = {"kernel": SIZES, "stride": SIZES, "padding": st.sampled_from(["same", "valid"])}
KEYS = {
    "conv": WINDOW | {"channels": st.integers(1, 17)},
    "max-pool": WINDOW,
    "average-pool": WINDOW,
    "residual": {"kernel": SIZES},
    "dense": {"units": st.just(5)},
    "activation": {"function": st.sampled_from(list(ACTIVATIONS))},
    "dropout": {"share": st.just(0.5)},
}
LAYERS = st.one_of(st.fixed_dictionaries({"type": st.just(kind), **KEYS.get(kind, {})}) for kind in LAYER_TYPES)


@settings(max_examples=300)
@given(st.lists(LAYERS, max_size=4))
def test_onnx_runtime_computes_what_pytorch_does_for_any_layers(layers):
    recipe = check_recipe({"steps": 1, "bias": 0.1, "layers": [*layers, {"type": "dense"}]}, "x")
    try:
        plan = plan_layers(recipe, (1, 11, 8), 3)
    except inkdigit.InkdigitError:
        assume(False)
    torch.manual_seed(0)
    network, images, graph = build_network(recipe, plan), torch.randn(4, 1, 11, 8), Graph()
    with torch.no_grad():
        network(images + 1)  # moves batch norm's statistics
        expected = network.eval()(images).numpy()
    logits = graph.network(recipe, plan, Weights.of(network.state_dict()))
    content = graph.to_bytes((1, 11, 8), Output(logits, "logits", (3,)))
    onnx.checker.check_model(content, full_check=True)
    np.testing.assert_allclose(open_session("x", content).run(None, {"input": images.numpy()})[0], expected, atol=1e-4)


@settings(max_examples=40)
@given(st.lists(LAYERS, max_size=4))
def test_a_printed_scripts_module_computes_what_ours_does_for_any_layers(layers):
    changes = {"layers": [*layers, {"type": "dense"}], "weights": "he", "bias": 0.1}
    try:
        script, recipe = inkdigit.recipe_script("softmax", changes), load_recipe("softmax", changes)
    except inkdigit.InkdigitError:
        assume(False)
    exec(script, names := {"__name__": "script"})
    ours, theirs, images = build_network(recipe, plan_for_task(recipe)), names["Net"](), torch.randn(2, 1, 28, 28)
    theirs.load_state_dict(ours.state_dict())
    torch.testing.assert_close(theirs.eval()(images), ours.eval()(images), atol=1e-4, rtol=1e-4)


def test_a_run_is_scored_without_loading_pytorch(fast_run):
    script = "import sys; sys.modules.update(torch=None); from inkdigit.cli import main; main()"
    output = subprocess.check_output([sys.executable, "-c", script, "evaluate", fast_run.path], text=True)
    assert f"Accuracy: {fast_run.test_accuracy:.2%}" in output


def test_weights_of_another_network_are_refused(fast_run):
    run = inkdigit.train("softmax", settings={"steps": 1})
    fast_run.weights().save(run.path / "weights.safetensors")
    with pytest.raises(inkdigit.InkdigitError, match=r"does not fit the recipe: its dense1\.weight"):
        inkdigit.evaluate(run)
