"""The statistics against SciPy, scikit-posthocs and baycomp, and on the inputs that break such code."""

from itertools import combinations, permutations, product

import baycomp
import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from forestlab.experiments.statistics import (
    Comparison,
    corrected_t_test,
    friedman,
    friedman_by_permutation,
    groups,
    signed_rank,
    wilcoxon,
)


def table(n, k, step=0.01, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.uniform(0.6, 0.9, (n, 1)) + step * np.arange(k) + rng.normal(0, 0.02, (n, k))
    return pd.DataFrame(values, [f"d{i:02}" for i in range(n)], [f"m{j}" for j in range(k)])


@pytest.mark.parametrize("decimals", [2, 12])
def test_friedman_matches_scipy_with_and_without_ties(decimals):
    scores = table(15, 5).round(decimals)
    test, chi_square = Comparison(scores).friedman, stats.friedmanchisquare(*scores.to_numpy().T).statistic
    f = 14 * chi_square / (15 * 4 - chi_square)
    assert (test.chi_square, test.f, test.p) == pytest.approx((chi_square, f, stats.f.sf(f, 4, 56)))


@pytest.mark.parametrize("ranking", [(1, 2, 3), (1, 2.5, 2.5)])
def test_datasets_that_all_agree_give_the_exact_chance_and_not_zero(ranking):
    chance = np.mean([a == b == c for a, b, c in product(permutations(ranking), repeat=3)])
    assert friedman(np.array([ranking] * 3)).p == pytest.approx(chance)


def test_friedman_by_permutation_matches_scipys_enumeration():
    ranks = np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2], [1.5, 1.5, 3]])
    exact = stats.permutation_test(
        ranks.T, lambda *x: stats.friedmanchisquare(*x).statistic, permutation_type="samples", alternative="greater"
    )
    assert friedman_by_permutation(ranks) == pytest.approx(exact.pvalue, abs=0.01)


@pytest.mark.parametrize("n", [4, 13, 14, 60])
def test_wilcoxon_and_holm_match_scikit_posthocs(n):
    scores = table(n, 4)
    comparison = Comparison(scores)
    long = scores.melt(var_name="method")
    for column, adjustment in (("p", None), ("p_holm", "holm")):
        expected = scikit_posthocs.posthoc_wilcoxon(long, "value", "method", p_adjust=adjustment)
        ours = comparison.matrix(column).fillna(1).loc[expected.index, expected.columns]
        np.testing.assert_allclose(ours, expected)


@pytest.mark.parametrize("n", [6, 9, 30])
def test_wilcoxon_with_ties_and_zeros_matches_scipy(n):
    differences = np.random.default_rng(n).integers(-2, 5, n).astype(float)
    differences[0] = 0
    assert wilcoxon(differences) == pytest.approx(stats.wilcoxon(differences[differences != 0]).pvalue)


@pytest.mark.parametrize("shift", [0.0, 0.01, -0.02])
def test_signed_rank_matches_baycomp(shift):
    a, b = table(20, 2, step=shift).to_numpy().T
    expected = baycomp.SignedRankTest.probs(a, b, rope=0.01, nsamples=20_000, random_state=1)
    np.testing.assert_allclose(signed_rank((a - b)[None], 0.01)[0], expected, atol=0.02)


@pytest.mark.parametrize("repeats", [1, 3])
def test_corrected_t_test_matches_baycomp(repeats):
    a, b = table(10 * repeats, 2).to_numpy().T
    expected = 2 * min(baycomp.two_on_single(a, b, runs=repeats))
    assert corrected_t_test(a - b, 1 / 9) == pytest.approx(expected)


def test_corrected_t_test_without_variance_or_folds():
    assert corrected_t_test(np.array([[0.0, 0.25]] * 4), 1 / 3).tolist() == [1, 0]
    assert np.isnan(corrected_t_test(np.array([0.1]), 1 / 3))


def test_bootstrap_interval_matches_scipy():
    scores = table(30, 4)
    scaled = scores.apply(lambda row: (row - row.min()) / np.ptp(row), axis=1)["m2"]
    expected = stats.bootstrap((scaled,), np.mean, method="percentile", rng=1).confidence_interval
    ours = Comparison(scores).normalised.loc["m2"]
    assert ours["mean"] == pytest.approx(scaled.mean())
    assert (ours["low"], ours["high"]) == pytest.approx(expected, abs=0.01)


def test_error_rate_gives_what_accuracy_gives():
    scores = table(12, 4).round(2)
    accuracy, error = Comparison(scores), Comparison(1 - scores, higher_is_better=False)
    assert accuracy.methods[0] == scores.rank(axis=1).mean().idxmax()
    pd.testing.assert_series_equal(accuracy.mean_ranks, error.mean_ranks)
    pd.testing.assert_frame_equal(accuracy.pairs, error.pairs)
    pd.testing.assert_frame_equal(accuracy.normalised, error.normalised)


def test_a_datasets_units_do_not_weigh_in_a_relative_comparison():
    scores = table(12, 3)
    rescaled = scores.mul(10.0 ** np.arange(-18, 18, 3), axis=0)
    pd.testing.assert_frame_equal(Comparison(scores, False, True).pairs, Comparison(rescaled, False, True).pairs)


@pytest.mark.parametrize("relative", [False, True])
def test_all_tied_gives_p_of_one_despite_rounding_noise(relative):
    comparison = Comparison(pd.DataFrame({"a": [0.1 + 0.2, 0.0], "b": [0.3, 0.0], "c": [0.3, 0.0]}), relative=relative)
    assert comparison.friedman.p == 1
    assert (comparison.mean_ranks == 2).all()
    assert (comparison.pairs[["p_holm", "p_equal"]] == 1).all(axis=None)
    assert (comparison.normalised == 1).all(axis=None)
    assert comparison.groups == [["a", "b", "c"]]


def test_a_gap_costs_its_dataset_but_a_mostly_missing_method_goes_itself():
    scores = table(10, 4)
    scores.loc["d03", "m0"] = np.nan
    scores.loc["d02":, "m3"] = np.nan
    comparison = Comparison(scores)
    assert (comparison.excluded_datasets, comparison.excluded_methods) == (["d03"], ["m3"])
    pd.testing.assert_frame_equal(comparison.pairs, Comparison(scores.drop(index="d03", columns="m3")).pairs)


@pytest.mark.parametrize("k", [2, 3, 9])
def test_datasets_needed_is_the_first_count_that_can_show_a_difference(k):
    needed = Comparison(table(2, k)).datasets_needed
    assert Comparison(table(needed, k, step=1)).differs.any(axis=None)
    assert not Comparison(table(needed - 1, k, step=1)).differs.any(axis=None)


def test_no_bar_when_every_pair_differs():
    assert Comparison(table(12, 3, step=1)).groups == []


def test_two_bars_when_only_the_outer_pair_differs():
    assert groups(np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]], dtype=bool)) == [[0, 1], [1, 2]]


@settings(deadline=None)
@given(st.lists(st.booleans(), min_size=28, max_size=28))
def test_two_methods_share_a_bar_exactly_when_they_do_not_differ(verdicts):
    differs = np.zeros((8, 8), dtype=bool)
    differs[np.triu_indices(8, 1)] = verdicts
    joined = {pair for group in groups(differs | differs.T) for pair in combinations(group, 2)}
    assert joined == {pair for pair in combinations(range(8), 2) if not differs[pair]}
