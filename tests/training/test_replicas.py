import signal
import sys

import pytest
import torch

import inkdigit
from inkdigit.recipes.library import load_recipe
from inkdigit.recipes.plan import plan_for_task
from inkdigit.training.devices import CPU, repeatable
from inkdigit.training.network import build_network
from inkdigit.training.replicas import replicated

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS trains one copy")


@pytest.fixture(autouse=True)
def three_threads():
    with repeatable(CPU, 0, threads=3):
        yield


def test_three_parts_give_the_whole_batchs_gradient_and_mean():
    recipe = load_recipe("fast", {"batch": 192})
    network, images = build_network(recipe, plan_for_task(recipe)), torch.rand(3, 64, 1, 28, 28)
    torch.nn.init.normal_(network.dense1.weight)
    with replicated(network, recipe, plan_for_task(recipe), CPU) as replicas:
        loss, _ = replicas.backward(lambda copy, part: (copy(images[part]).square().mean(), images))
    mean = network[:2](images.flatten(0, 1)).mean((0, 2, 3))
    torch.testing.assert_close(network.norm1.running_mean, network.norm1.momentum * mean)
    whole = sum(network(part).square().mean() for part in images)
    expected = torch.autograd.grad(whole, list(network.parameters()))
    torch.testing.assert_close(
        [loss, *(p.grad for p in network.parameters())], [whole, *expected], rtol=1e-3, atol=1e-2
    )
    assert (replicas.count, torch.get_num_threads()) == (3, 3)


def test_a_resumed_run_on_several_cores_ends_as_an_unbroken_one():
    settings = {"steps": 20, "images": 600, "revisit": 0.5, "augment.rotate": 10}
    with pytest.raises(KeyboardInterrupt):
        inkdigit.train(
            "fast",
            out="run",
            settings=settings,
            on_progress=lambda x: x.step == 9 and signal.raise_signal(signal.SIGINT),
        )
    runs = inkdigit.train(out="run", resume=True), inkdigit.train("fast", settings=settings)
    assert len({(run.path / "weights.safetensors").read_bytes() for run in runs}) == 1
