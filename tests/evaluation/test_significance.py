import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from boostseq.evaluation.significance import (
    control_test,
    corrected_t_test,
    critical_difference,
    datasets_needed,
    datasets_needed_by_wilcoxon,
    friedman_test,
    holm,
    wilcoxon_test,
)

# Hollander and Wolfe's (1973) times for three ways of rounding first base, in 1/100 s.
ROUNDING_TIMES = """
540 550 555  585 570 575  520 560 550  555 550 540  590 585 570  545 555 560  540 540 535
545 550 535  525 515 500  585 580 570  525 520 510  565 555 545  560 535 545  505 500 495
550 550 540  545 555 550  555 555 535  545 550 555  550 545 525  565 560 540  570 565 555
630 630 625
"""
TIMES = np.array(ROUNDING_TIMES.split(), dtype=int).reshape(22, 3)
RANKS = pd.DataFrame(TIMES, columns=["round", "narrow", "wide"]).rank(axis=1)


def unanimous(n_datasets, n_methods):
    return pd.DataFrame([range(1, n_methods + 1)] * n_datasets)


def test_friedman_gives_what_r_prints_for_data_with_ties():
    statistic, p = friedman_test(RANKS)
    assert (round(statistic, 3), round(p, 6)) == (11.143, 0.003805)


def test_two_methods_get_the_exact_sign_test():
    assert friedman_test(unanimous(5, 2)).p == pytest.approx(2 / 2**5)
    assert control_test(unanimous(5, 2), 0).to_dict() == {1: pytest.approx(2 / 2**5)}


def test_nothing_but_ties_is_no_difference():
    assert friedman_test(pd.DataFrame([[2.0, 2.0, 2.0]] * 4)) == (0, 1)


def test_critical_difference_matches_demsars_table_5a():
    published = [1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]
    for k, q in enumerate(published, 2):
        expected = q * math.sqrt(k * (k + 1) / (6 * 14))
        assert critical_difference(k, 14) == pytest.approx(expected, abs=1e-3)


def test_control_comparison_is_the_z_test_on_mean_ranks():
    # The rank sums are 53, 47 and 32, and a difference of two has the variance n k (k + 1) / 6.
    expected = {"round": 21, "narrow": 15}
    expected = {name: math.erfc(gap / math.sqrt(2 * 44)) for name, gap in expected.items()}
    assert control_test(RANKS, "wide").to_dict() == pytest.approx(expected)


def test_wilcoxon_gives_what_r_prints_for_the_depression_scores():
    # Hollander and Wolfe (1973), as in R's help: V = 40 of 45, and one-sided p = 0.01953.
    first = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    second = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    assert wilcoxon_test(first - second) == pytest.approx((5, 2 * 0.01953), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxon_equals_scipy_with_and_without_ties(seed):
    random = np.random.default_rng(seed)
    for values in (random.integers(-3, 5, 8), random.normal(0.3, 1, 40), random.normal(size=300)):
        assert wilcoxon_test([*values, math.nan]) == pytest.approx(tuple(stats.wilcoxon(values)))


def test_wilcoxon_needs_differences_and_enough_of_them():
    assert wilcoxon_test([0, 0.1 + 0.2 - 0.3]) == (0, 1)
    assert math.isnan(wilcoxon_test([math.nan]).p)
    for comparisons in (1, 26):
        n = datasets_needed_by_wilcoxon(comparisons)
        fewer, enough = (comparisons * wilcoxon_test(range(1, k + 1)).p for k in (n - 1, n))
        assert enough < 0.05 <= fewer


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_its_definition_and_skips_gaps(p):
    ordered = sorted(p)
    expected = [
        min(1, max((len(p) - i) * q for i, q in enumerate(ordered) if q <= value)) for value in p
    ]
    corrected = holm(pd.Series([math.nan, *p]))
    assert math.isnan(corrected[0])
    assert list(corrected[1:]) == pytest.approx(expected)


def test_corrected_t_is_the_paired_t_with_a_wider_variance():
    first, second = np.random.default_rng(0).normal(size=(2, 10))
    paired = stats.ttest_rel(first, second)
    assert corrected_t_test(first - second, 0) == pytest.approx((paired.statistic, paired.pvalue))
    widened = paired.statistic / math.sqrt(1 + 10 / 9)
    assert corrected_t_test(first - second, 1 / 9).statistic == pytest.approx(widened)


def test_corrected_t_keeps_its_level_on_correlated_folds():
    random, rho = np.random.default_rng(0), 0.1
    shared, own = random.normal(size=(1500, 1)), random.normal(size=(1500, 30))
    samples = math.sqrt(rho) * shared + math.sqrt(1 - rho) * own
    rejected = np.mean([corrected_t_test(folds, 1 / 9).p < 0.05 for folds in samples])
    assert 0.035 < rejected < 0.065
    assert np.mean(stats.ttest_1samp(samples, 0, axis=1).pvalue < 0.05) > 0.25


def test_corrected_t_without_spread_or_folds():
    assert corrected_t_test([0, 0, 0], 0.5) == (0, 1)
    assert corrected_t_test([-1, -1, -1], 0.5) == (-math.inf, 0)
    assert math.isnan(corrected_t_test([1, math.nan], 0.5).p)


@pytest.mark.parametrize("k", [3, 8, 27])
def test_datasets_needed_is_where_a_unanimous_result_first_rejects(k):
    rejects = {
        "Friedman": lambda n: friedman_test(unanimous(n, k)).p < 0.05,
        "Nemenyi": lambda n: critical_difference(k, n) < k - 1,
        "Holm": lambda n: holm(control_test(unanimous(n, k), 0)).min() < 0.05,
    }
    for test, n in datasets_needed(k).items():
        assert rejects[test](n)
        assert n == 2 or not rejects[test](n - 1)
    assert datasets_needed(2) == {"Friedman": 6}
