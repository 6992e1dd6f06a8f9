import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.recipes.library import load_recipe, recipe_names
from inkdigit.recipes.plan import plan_for_task, plan_layers
from inkdigit.recipes.recipe import Augmentation
from inkdigit.recipes.summary import summarise
from inkdigit.recipes.validation import check_recipe
from inkdigit.training.augmentation import distort, draw_distortions
from inkdigit.training.network import build_network
from inkdigit.training.optimisers import Optimiser, orthogonalise, rate_at


def built(name, **settings):
    recipe = load_recipe(name, settings)
    return build_network(recipe, plan_for_task(recipe))


@pytest.mark.parametrize("name", recipe_names())
def test_the_plan_counts_the_parameters_that_are_built(name):
    planned = sum(layer.parameters for layer in plan_for_task(load_recipe(name)))
    shapes = {key: parameter.shape for key, parameter in built(name).named_parameters()}
    assert sum(shape.numel() for shape in shapes.values()) == planned
    layers = summarise(recipe := load_recipe(name), plan_for_task(recipe))
    assert {key: shape for layer in layers for key, shape in layer.tensors.items()} == shapes


SIZES = st.integers(1, 7) | st.lists(st.integers(1, 7), min_size=2, max_size=2)


@given(
    st.sampled_from(["conv", "max-pool", "average-pool"]),
    SIZES,
    SIZES,
    st.sampled_from(["same", "valid"]),
    st.integers(1, 12),
)
def test_any_kernel_stride_and_padding_gives_the_planned_shape(kind, kernel, stride, padding, side):
    layer = {"type": kind, "kernel": kernel, "stride": stride, "padding": padding} | (
        {"channels": 2} if kind == "conv" else {}
    )
    recipe = check_recipe({"steps": 1, "layers": [layer, {"type": "dense"}]}, "x")
    try:
        plan = plan_layers(recipe, (1, side, 9), 10)
    except InkdigitError:
        assume(False)
    output = build_network(recipe, plan)[0](-torch.ones(3, 1, side, 9))
    assert output.shape[1:] == plan[0].output
    if kind != "conv":  # padding neither wins nor dilutes
        torch.testing.assert_close(output, -torch.ones_like(output))


def test_one_setting_changes_every_activation_and_dropout():
    network = built("deep", activation="tanh", dropout=0.2)
    assert [type(layer) for name, layer in network.named_children() if "activation" in name] == [torch.nn.Tanh] * 3
    assert network.dropout1.p == 0.2


def test_truncated_weights_are_cut_at_two_deviations():
    dense = built("deep").dense1
    assert dense.weight.abs().max() <= 0.2
    assert dense.weight.std().item() == pytest.approx(0.088, abs=0.001)
    assert (dense.bias == 0.1).all()


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("sgd", lambda parameters: torch.optim.SGD(parameters, 0.001)),
        ("momentum", lambda parameters: torch.optim.SGD(parameters, 0.001, momentum=0.9)),
        ("adam", lambda parameters: torch.optim.Adam(parameters, 0.001)),
        ("adamw", lambda parameters: torch.optim.AdamW(parameters, 0.001)),
        ("rmsprop", lambda parameters: torch.optim.RMSprop(parameters, 0.001)),
        ("adagrad", lambda parameters: torch.optim.Adagrad(parameters, 0.001)),
    ],
)
def test_optimisers_match_pytorchs(name, reference):
    torch.manual_seed(0)
    ours, theirs, images = built("two-conv-adam", bias=1), built("two-conv-adam"), torch.rand(4, 1, 28, 28)
    theirs.load_state_dict(ours.state_dict())
    our_optimiser = Optimiser(load_recipe("two-conv-adam", {"optimiser": name}), ours)
    their_optimiser = reference(theirs.parameters())
    for _ in range(3):
        ours(images).square().mean().backward()
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            other.grad = own.grad.clone()
        our_optimiser.step(0.001)
        their_optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("shape", [(16, 100), (100, 16)])
def test_muon_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * 50))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_the_rate_rises_holds_and_falls():
    recipe = load_recipe("fast", {"rate": 1, "warmup": 0.2, "hold": 0.3})
    assert [rate_at(recipe, step, 10) for step in range(10)] == pytest.approx([0.5, 1, 1, 1, 1, 1, 0.8, 0.6, 0.4, 0.2])


def test_the_rate_can_end_above_zero():
    recipe = load_recipe("fast", {"rate": 1, "warmup": 0, "hold": 0, "floor": 0.6})
    assert [rate_at(recipe, step, 4) for step in range(4)] == pytest.approx([1, 0.9, 0.8, 0.7])


@pytest.mark.parametrize(
    ("settings", "stage"), [({"steps": 12}, 4), ({"steps": 12, "step_size": 5}, 5), ({"epochs": 4, "step_size": 2}, 6)]
)
def test_a_stepped_rate_is_pytorchs(settings, stage):
    recipe = load_recipe("mlp", {"rate": 1, "schedule": "step", "gamma": 0.5, **settings})
    optimiser = torch.optim.SGD([torch.zeros(1)], 1)
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, stage, 0.5)
    for step in range(12):
        assert [rate_at(recipe, step, 12)] == schedule.get_last_lr()
        optimiser.step()
        schedule.step()


def test_augmentation_moves_ink_no_further_than_asked():
    def augment(images, limits):
        return distort(images, draw_distortions(len(images), limits, images.device))

    images = torch.zeros(200, 1, 28, 28)
    images[..., 14, 14] = 1
    torch.testing.assert_close(augment(images, Augmentation()), images, atol=1e-4, rtol=0)
    columns = augment(images, Augmentation(shift=0.1)).sum(2).argmax(2)
    assert (columns.min(), columns.max()) == (11, 17)
