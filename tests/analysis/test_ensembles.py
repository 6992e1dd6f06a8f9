import json

import numpy as np
import pytest

import inkdigit
from inkdigit.analysis.classifiers import open_classifier

from writing import written


@pytest.fixture(scope="module")
def weak_run(tmp_path_factory):
    return inkdigit.train("softmax", out=tmp_path_factory.mktemp("runs") / "weak", settings={"steps": 200})


def test_an_ensemble_gives_the_mean_of_its_members_probabilities(fast_run, weak_run):
    images = inkdigit.load_mnist().test.images[:50]
    one, other, both = (
        np.exp(open_classifier(x).log_probabilities(images)) for x in (fast_run, weak_run, [fast_run, weak_run])
    )
    np.testing.assert_allclose(both, (one + other) / 2, atol=1e-6)


def test_the_commands_take_several_runs(cli, fast_run, weak_run):
    result = json.loads(cli("evaluate", fast_run.path, weak_run.path, "--json").stdout)
    assert result["accuracy"] == inkdigit.evaluate([fast_run, weak_run]).accuracy != fast_run.test_accuracy
    written("3").save("three.png")
    assert cli("predict", fast_run.path, weak_run.path, "three.png").stdout.startswith("three.png: 3 (")


def test_runs_with_other_classes_or_sizes_are_refused_by_name(refusal, fast_run):
    few = inkdigit.load_mnist().train[:200]
    inkdigit.train("softmax", data=(few.images, few.labels % 2), out="two", settings={"steps": 1})
    inkdigit.train("softmax", data=(few.images, few.labels), out="small", settings={"steps": 1, "size": 14})
    assert "only one has the class '2'" in refusal("evaluate", fast_run.path, "two")
    assert "28x28 and 14x14" in refusal("predict", fast_run.path, "small")
