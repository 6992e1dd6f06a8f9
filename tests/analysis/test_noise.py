import numpy as np

from inkdigit.analysis.comparing.noise import LEVEL, p_values


def share_called_different(gaps, trials):
    """Three seeds each, with the best put first as a comparison does."""
    rng = np.random.default_rng(0)
    samples = (
        sorted(0.99 - np.array(gaps)[:, None] + 0.001 * rng.standard_normal((len(gaps), 3)), key=lambda x: -x.mean())
        for _ in range(trials)
    )
    return np.mean([min(p_values(groups, 2e-4)[1:]) < LEVEL for groups in samples])


def test_identical_variants_are_seldom_called_different():
    assert share_called_different([0, 0, 0, 0], 50) <= 0.08


def test_a_gap_of_six_deviations_nearly_always_is():
    assert share_called_different([0, 0.006], 50) >= 0.94


def test_equal_values_and_single_seeds_prove_nothing():
    _, same, nearly, far, single = p_values([[0.9] * 3, [0.9] * 3, [0.8998] * 3, [0.1] * 3, [0.1]], 2e-4)
    assert min(same, nearly) > LEVEL > far
    assert single is None
