from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from shiftlearn import classifier_test, feature_test, mmd_test, overlap, prediction_test
from shiftlearn.datasets import load_bike_hourly
from shiftlearn.detection import mmd
from shiftlearn.detection.design_effect import Grouping

MODEL = LinearRegression().fit(np.eye(3), [1, 2, 4])
TESTS = {
    "feature": feature_test,
    "mmd": partial(mmd_test, n_permutations=99),
    "classifier": partial(classifier_test, classifier=DecisionTreeClassifier(random_state=0)),
    "prediction": partial(prediction_test, MODEL),
}
every_test = pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)
WEATHER = load_bike_hourly()[["temp_norm", "humidity_norm", "wind_norm"]].to_numpy()[: 24 * 20]


def clusters(rng, count=20, size=10):
    return rng.normal(size=(count, 3)).repeat(size, 0) + rng.normal(size=(count * size, 3))


def random_days(rng):
    chosen = rng.permutation(np.arange(20) < 10).repeat(24)
    return WEATHER[chosen], WEATHER[~chosen]


UNSHIFTED = {
    "doubled": lambda rng: [rng.permutation(rng.normal(size=(100, 3)).repeat(2, 0)) for _ in "st"],
    "clusters": lambda rng: [clusters(rng), clusters(rng)],
    "series": lambda rng: signal.lfilter([1], [1, -0.8], rng.normal(size=(2, 250, 3)), axis=1),
    "days": random_days,
}


@every_test
@pytest.mark.parametrize("kind", UNSHIFTED)
def test_the_level_holds_by_default(test, kind):
    rng = np.random.default_rng(0)
    results = [test(*UNSHIFTED[kind](rng)) for _ in range(50)]
    assert sum(result.pvalue <= 0.05 for result in results) <= stats.binom.ppf(0.995, 50, 0.05)
    assert "rows count as" in results[0].dependence and "rows count as" in str(results[0])


@every_test
def test_given_groups_keep_the_level_and_leave_power(test):
    rng, alarms = np.random.default_rng(0), np.zeros(3)
    for _ in range(40):
        order = rng.permutation(300)
        source, target = clusters(rng, 30)[order], clusters(rng, 30)[order]
        groups = order // 10, 30 + order // 10
        runs = (target, groups), (target + [0, 0, 3], groups), (target, "independent")
        alarms += [test(source, other, groups=given).pvalue <= 0.05 for other, given in runs]
    assert alarms[0] <= 6 and alarms[1] >= 36 and alarms[2] > alarms[0]


def test_mmd_keeps_its_level_when_only_one_side_has_large_groups():
    rng, groups = np.random.default_rng(0), (np.arange(300) // 10, 30 + np.arange(15))
    draws = rng.normal(size=(100, 315, 3))
    pvalues = np.array([TESTS["mmd"](X[:300], X[300:], groups=groups).pvalue for X in draws])
    assert np.sum(pvalues <= 0.05) <= stats.binom.ppf(0.995, 100, 0.05)


@every_test
def test_independent_rows_lose_no_power_sorted_or_not(test):
    source, target = np.random.default_rng(0).normal(size=(2, 300, 3))
    for rows in slice(None), np.argsort(source[:, 2]):
        default = test(source[rows], target + 0.1)
        assert default.pvalue == test(source[rows], target + 0.1, groups="independent").pvalue
        assert default.dependence == ""


@pytest.mark.parametrize("count, size", [(4, 100), (8, 50), (8, 200), (16, 50)])
def test_a_few_large_clusters_are_allowed_for_or_the_groups_are_asked_for(count, size):
    rng = np.random.default_rng(0)
    for _ in range(20):
        result = feature_test(clusters(rng, count, size), clusters(rng, count, size))
        assert "rows count as" in result.dependence or "pass groups=" in result.dependence


def test_doubled_rows_count_once():
    rng = np.random.default_rng(0)
    source, target = (
        pd.DataFrame({"x": rng.normal(m, size=2000), "flag": rng.random(2000) < 0.3 + m / 3})
        for m in (0, 0.1)
    )
    once, twice = (
        feature_test(source, target),
        feature_test(*(pd.concat([X, X]) for X in (source, target))),
    )
    assert twice.columns.pvalue.tolist() == pytest.approx(once.columns.pvalue.tolist(), rel=0.1)
    plain, doubled = (
        mmd_test(source[:100].iloc[rows], target[:100].iloc[rows], bandwidth=1.0, n_permutations=1)
        for rows in (np.arange(100), np.arange(100).repeat(2))
    )
    assert doubled.statistic == pytest.approx(plain.statistic)


def test_the_design_effect_of_known_clusters():
    rng, groups = np.random.default_rng(0), np.arange(20_000) // 10
    effects = Grouping(groups, groups).design_effects(
        clusters(rng, 2000), rng.normal(size=(20_000, 3))
    )
    assert effects == pytest.approx(np.repeat([[1 + 9 * 0.5], [1]], 3, axis=1), rel=0.08)


def test_low_rank_features_agree_with_the_kernel_on_unequal_groups(monkeypatch):
    rng = np.random.default_rng(0)
    groups = rng.integers(30, size=200), rng.integers(20, 60, size=200)
    run = partial(mmd_test, clusters(rng), clusters(rng), bandwidth=3.0, groups=groups)
    exact = run()
    monkeypatch.setattr(mmd, "EXACT_ROWS", 0)
    assert run().statistic == pytest.approx(exact.statistic, abs=1e-4)
    assert run().pvalue == pytest.approx(exact.pvalue, abs=0.05)


@pytest.mark.parametrize("test", [mmd_test, classifier_test])
def test_one_group_is_refused(test):
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(ValueError, match="groups"):
        test(X, X + 1, groups=(range(20), [99] * 20))


def test_a_test_of_too_few_groups_says_so():
    X = np.random.default_rng(0).normal(size=(20, 2))
    assert "hardly show" in feature_test(X, X + 9, groups=([0] * 20, [1] * 20)).dependence
    assert "hardly show" not in feature_test(X, X + 9, groups=(range(20), [99] * 20)).dependence


def test_an_id_for_each_row_hides_no_copies():
    rng = np.random.default_rng(0)
    source, target = (
        pd.DataFrame(rng.permutation(rng.normal(size=(150, 3)).repeat(3, 0))).assign(
            line=[rng.bytes(8).hex() for _ in range(450)]
        )
        for _ in "st"
    )
    assert "600 rows are exact copies" in feature_test(source, target).dependence
    assert overlap(source, target) > 0.9


def test_most_clusters_that_are_too_weak_to_prove_are_allowed_for():
    rng = np.random.default_rng(0)
    visits = rng.normal(size=(100, 2, 30)).repeat(10, 2) + 3 * rng.normal(size=(100, 2, 300))
    assert sum("rows count as" in feature_test(*pair).dependence for pair in visits) > 45  # ρ = 0.1
    shuffled = rng.permuted(visits, axis=2)
    assert sum("rows count as" in feature_test(*pair).dependence for pair in shuffled) <= 8


@pytest.mark.parametrize("faulty", [90, 180])
def test_a_fault_in_the_first_rows_is_not_taken_for_runs(faulty):
    pairs = np.random.default_rng(0).normal(size=(100, 2, 600))
    pairs[:, 1, :faulty] -= 5
    assert sum("rows count as" in feature_test(*pair).dependence for pair in pairs) <= 8
