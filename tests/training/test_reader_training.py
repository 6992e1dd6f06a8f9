from pathlib import Path

import numpy as np
import pytest
import torch

import inkdigit
from inkdigit.reading.models import SHIPPED, Model, model_file

from writing import written


@pytest.mark.parametrize(
    ("recipe", "task", "shape"), [("reader", "read", (3, 32, 60)), ("finder", "find", (1, 40, 88))]
)
def test_the_shipped_weights_train_further_and_read_uses_the_result(cli, recipe, task, shape):
    run = inkdigit.train(recipe, start_from="builtin", settings={"steps": 2, "rate": 1e-5}, device="cpu")
    assert run.record.validation_accuracy > 0.8

    pictures = np.random.default_rng(0).random(shape, np.float32)
    with torch.no_grad():
        expected = run.network()(torch.from_numpy(pictures)[:, None]).numpy()
    np.testing.assert_allclose(Model(model_file(run.path, task), task)(pictures), expected, atol=2e-3)

    written("4725").save("number.png")
    assert cli("read", "number.png", "--model", run.path).stdout == "4725\n"
    model_file(run.path, task).write_bytes(b"damaged")
    assert "damaged" in cli("read", "number.png", "--model", run.path).stderr


def test_the_shipped_weights_are_small_and_name_no_folder():
    contents = [path.read_bytes() for path in Path(SHIPPED).glob("*.onnx")]
    assert len(contents) == 3
    assert sum(map(len, contents)) < 6_000_000
    assert not any(b"site-packages" in content for content in contents)
