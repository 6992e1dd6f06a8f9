import torch
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.recipes.library import load_recipe
from inkdigit.recipes.plan import plan_for_task
from inkdigit.training import fourier, im2col
from inkdigit.training.fourier import Axis
from inkdigit.training.network import build_network


@st.composite
def axes(draw):
    kernel = draw(st.integers(1, 6))
    pads = draw(st.sampled_from([(0, 0), ((kernel - 1) // 2, kernel // 2)]))
    return Axis(draw(st.integers(max(kernel - sum(pads), 1), 15)), kernel, *pads)


@given(axes(), axes())
def test_values_and_gradients_are_those_of_a_direct_convolution(down, across):
    torch.manual_seed(0)
    images = torch.randn(3, 2, down.size, across.size, requires_grad=True)
    weight = torch.randn(4, 2, down.kernel, across.kernel, requires_grad=True)
    direct = torch.conv2d(torch.nn.functional.pad(images, (*across[2:], *down[2:])), weight)
    padded, pull = torch.nn.functional.pad(images, (*across[2:], *down[2:])), torch.randn_like(direct)
    ways = direct, fourier.convolve(images, weight, (down, across)), im2col.convolve(padded, weight, (1, 1))
    expected, *others = [(result, *torch.autograd.grad(result, (images, weight), pull)) for result in ways]
    torch.testing.assert_close(others, [expected] * 2, atol=1e-3, rtol=1e-4)


def test_gathered_patches_follow_the_stride():
    images, weight = torch.randn(3, 2, 7, 9), torch.randn(4, 2, 4, 3)
    torch.testing.assert_close(im2col.convolve(images, weight, (2, 3)), torch.conv2d(images, weight, stride=(2, 3)))


def test_the_classic_network_trains_through_it_and_scores_alike_without(monkeypatch):
    recipe, calls, convolve = load_recipe("deep", {"dropout": 0}), [], fourier.convolve
    monkeypatch.setattr(fourier, "convolve", lambda *given: calls.append(given[1].shape) or convolve(*given))
    network, images = build_network(recipe, plan_for_task(recipe)), torch.rand(50, 1, 28, 28)
    torch.testing.assert_close(network.train()(images), network.eval()(images), atol=1e-3, rtol=1e-4)
    assert calls == [(64, 32, 5, 5)]
