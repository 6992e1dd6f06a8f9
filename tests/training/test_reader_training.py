import random
import sys
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
import torch

import inkdigit
from inkdigit.reading.models import SHIPPED, Model, model_file
from inkdigit.training.tasks import supply

from writing import written


@pytest.mark.parametrize(
    ("recipe", "task", "batch", "shape"), [("reader", "read", 480, (4, 40, 60)), ("finder", "find", 12, (2, 40, 88))]
)
def test_the_shipped_weights_train_further_and_read_uses_the_result(cli, recipe, task, batch, shape):
    settings = {"steps": 1, "rate": 1e-5, "batch": batch, "replay": 0}
    run = inkdigit.train(recipe, start_from="builtin", settings=settings, device="cpu")
    assert run.record.validation_accuracy > 0.7

    ink = 1 - np.asarray(written("47").convert("L").resize(shape[:0:-1]), np.float32) / 255
    picture = np.stack([ink if task == "read" else -2 * ink, *np.zeros_like(ink, shape=(shape[0] - 1, *ink.shape))])
    with torch.no_grad():
        expected = run.network()(torch.from_numpy(picture)[None])[0].numpy()
    in_integers = Model(model_file(run.path, task), task)(picture)
    assert np.corrcoef(in_integers.ravel(), expected.ravel())[0, 1] > 0.99
    shipped = Model(model_file(SHIPPED, task), task)(picture)
    assert np.corrcoef(shipped.ravel(), expected.ravel())[0, 1] > 0.99

    written("4725").save("number.png")
    assert cli("read", "number.png", "--model", run.path).stdout == "4725\n"
    model_file(run.path, task).write_bytes(b"damaged")
    assert "damaged" in cli("read", "number.png", "--model", run.path).stderr


def test_the_shipped_weights_are_small_and_name_no_folder():
    contents = [path.read_bytes() for path in Path(SHIPPED).glob("*.onnx")]
    assert len(contents) == 2
    assert sum(map(len, contents)) < 8_000_000
    assert not any(b"site-packages" in content for content in contents)


def numbers(rng: random.Random):
    return (rng.random() for _ in count())


def steps_of(steps, replayed=6, workers=0):
    return list(islice(supply.batches(numbers, 1, 2, replayed, 40, steps, workers), len(steps)))


@pytest.mark.parametrize("replayed", [0, 6])
@pytest.mark.parametrize("start", [1, 19, 20, 21, 45])
def test_a_resumed_run_gets_the_same_batches(start, replayed):
    assert steps_of(range(start, 60), replayed) == steps_of(range(60), replayed)[start:]


def test_each_batch_has_new_examples_and_replays_only_earlier_ones():
    seen = set()
    for batch in steps_of(range(30)):
        assert len(batch) == 8
        assert not seen & {*batch[:2]}
        seen |= {*batch[:2]}
        assert seen >= {*batch[2:]}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there are no workers")
def test_workers_make_the_same_batches():
    assert steps_of(range(30), workers=2) == steps_of(range(30))
