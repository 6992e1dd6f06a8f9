import numpy as np
import pytest
from scipy import stats

from inkdigit.analysis.comparing.effects import Grid
from inkdigit.analysis.comparing.significance import ALPHA, judge, p_values


def share_called_different(gaps, trials):
    """Three seeds each, with the best put first as a comparison does."""
    rng = np.random.default_rng(0)
    samples = (
        sorted(0.99 - np.array(gaps)[:, None] + 0.001 * rng.standard_normal((len(gaps), 3)), key=lambda x: -x.mean())
        for _ in range(trials)
    )
    return np.mean([min(p_values(groups, 2e-4)[1:]) < ALPHA for groups in samples])


def test_identical_variants_are_seldom_called_different():
    assert share_called_different([0, 0, 0, 0], 50) <= 0.08


def test_a_gap_of_six_deviations_nearly_always_is():
    assert share_called_different([0, 0.006], 50) >= 0.94


def test_equal_values_and_single_seeds_prove_nothing():
    _, same, nearly, far, single = p_values([[0.9] * 3, [0.9] * 3, [0.8998] * 3, [0.1] * 3, [0.1]], 2e-4)
    assert min(same, nearly) > ALPHA > far
    assert single is None


@pytest.mark.parametrize(
    ("other", "outcomes", "words"),
    [
        ([0.918, 0.919, 0.92], ["tie", "tie"], "tie"),
        ([0.113, 0.55, 0.765], ["leader", "unstable"], "from 11.3% to 76.5%; every seed is worse"),
        ([0.8, 0.801, 0.802], ["leader", "worse"], "beyond the noise"),
        ([0.916, 0.918, 0.919], ["leader", "too few seeds"], "would settle it"),
        ([0.91, 0.9188, 0.928], ["leader", "too close"], "even with 100 seeds"),
        ([0.8], ["leader", "one seed"], "noise unknown"),
    ],
)
def test_a_verdict_says_what_the_seeds_show(other, outcomes, words):
    verdicts = judge([[0.92, 0.919, 0.918], other], 5000)
    assert [verdict.outcome for verdict in verdicts] == outcomes
    assert words in verdicts[1].text


def test_the_seeds_that_it_asks_for_settle_such_a_gap_four_times_in_five():
    seeds = judge([[0.92, 0.919, 0.918], [0.919, 0.918, 0.917]], 5000)[1].seeds_needed
    one, other = np.random.default_rng(0).normal(0, 0.001, (2, 2000, seeds))
    assert np.mean(stats.ttest_ind(one + 0.001, other, axis=1, equal_var=False).pvalue < ALPHA) == pytest.approx(
        0.8, abs=0.04
    )


def test_a_grid_separates_each_settings_effect_from_their_interaction():
    levels, noise = {"a": ["0", "1"], "b": ["0", "1", "2"]}, np.array([-0.01, 0, 0.01])
    added = 0.5 + np.array([[0], [0.1]]) + np.array([0, 0, 0.04])
    a, b, both = Grid(levels, added[..., None] + noise, 1e-4, False).effects
    assert [a.size, b.size, both.size] == pytest.approx([0.1, 0.04, 0])
    assert (a.best, b.best, both.is_clear) == ("1", "2", False)
    assert b.p_value == pytest.approx(stats.f.sf(6 * np.var([0, 0, 0.04], ddof=1) / 0.01**2, 2, 12))

    crossed = 0.5 + np.array([[0.1, 0, -0.1], [-0.1, 0, 0.1]])
    a, b, both = Grid(levels, crossed[..., None] + noise, 1e-4, False).effects
    assert (a.is_clear, b.is_clear, both.is_clear, both.size) == (False, False, True, pytest.approx(0.4))
