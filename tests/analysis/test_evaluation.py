import numpy as np
import pytest

import inkdigit
from inkdigit.analysis.evaluation import wilson_interval


def test_the_figures_agree_with_each_other_and_with_training(fast_run):
    result = inkdigit.evaluate(fast_run)
    confusion = np.array(result.confusion)
    assert result.accuracy == fast_run.test_accuracy == confusion.trace() / 10_000
    assert result.interval[0] < result.accuracy < result.interval[1]
    ones = result.per_class[1]
    assert (ones.images, ones.recall, ones.precision) == (
        1135,
        confusion[1, 1] / 1135,
        confusion[1, 1] / confusion[:, 1].sum(),
    )


def test_confidence_matches_accuracy_despite_label_smoothing(fast_run):
    predictions = inkdigit.predict(fast_run, first=10_000)
    assert np.mean([p.confidence for p in predictions]) == pytest.approx(fast_run.test_accuracy, abs=0.01)


def test_wilson_interval_matches_a_worked_example():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
