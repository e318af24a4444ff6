import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from shiftlearn import ClassifierRatio, classifier_log_ratio, effective_sample_size
from shiftlearn._tuning.default_classifier import FLAT_PRIOR, fit_logistic, log_bayes_factor
from shiftlearn.datasets import (
    load_king_county,
    load_lucas_county,
    make_gaussian_shift,
    make_mixture_shift,
    make_selection_shift,
)


@pytest.mark.parametrize(
    "classifier",
    [None, LogisticRegression(class_weight="balanced"), RidgeClassifier(), GaussianNB()],
    ids=repr,
)
def test_log_ratio_of_two_gaussians_with_unequal_sizes(classifier):
    shift = make_gaussian_shift(6000, 1500, 2, shift=[0.8, -0.4])
    ratio = ClassifierRatio(classifier).fit(shift.X_source, shift.X_target)
    points = np.array([[0, 0], [1, 0], [0, -1]])
    assert ratio.log_ratio(points) == pytest.approx(points @ [0.8, -0.4] - 0.4, abs=0.12)
    for X, held_out in (
        (shift.X_source, ratio.source_log_ratio_),
        (shift.X_target, ratio.target_log_ratio_),
    ):
        assert np.abs(held_out - np.log(shift.ratio(X))).mean() < 0.12


def skewed_houses():
    houses = load_king_county().drop(columns=["sale_date", "zip_code"])
    return make_selection_shift(houses, lambda x: expit(np.log(x.lot_sqft / 8000) / 2), 1000, 1000)


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_gaussian_shift(n_features=8, shift=0, scale=[0.5, 0.7]),
        make_mixture_shift,
        skewed_houses,
    ],
)
def test_default_is_right_where_plain_logistic_regression_is_wrong(make):
    shift = make()
    truth = shift.weights / shift.weights.mean()
    default, plain = (
        np.mean((ClassifierRatio(c).fit(shift.X_source, shift.X_target).weights_ - truth) ** 2)
        for c in (None, LogisticRegression())
    )
    assert default < min(plain, truth.var()) / 5


def test_a_bounded_ratio_on_skewed_columns_stays_near_its_bound():
    houses = load_lucas_county().drop(columns="sale_date")
    peaks = []
    for seed in range(8):
        shift = make_selection_shift(
            houses, lambda x: 0.1 + 0.8 * expit(x.price / 20_000 - 4), 1000, 1000, None, seed
        )
        w = ClassifierRatio().fit(shift.X_source, shift.X_target).weights_
        peaks.append(w.max() / shift.weights.max())
    assert max(peaks) < 2


def test_few_rows_and_many_columns_show_no_shift_where_there_is_none():
    for seed in range(20):
        source, target = np.random.default_rng(seed).normal(size=(2, 40, 120))
        assert effective_sample_size(ClassifierRatio().fit(source, target).weights_) > 36


def test_a_forest_that_memorises_finds_no_shift_where_there_is_none():
    source, target = np.random.default_rng(0).normal(size=(2, 300, 3))
    ratio = ClassifierRatio(RandomForestClassifier(10, random_state=0)).fit(source, target)
    assert effective_sample_size(ratio.weights_) > 0.9 * 300


def test_held_out_scores_do_not_separate_equal_samples():
    source, target = np.random.default_rng(0).normal(size=(2, 300, 70))
    ratio = ClassifierRatio().fit(source, target)
    scores = np.r_[ratio.source_log_ratio_, ratio.target_log_ratio_]
    assert roc_auc_score(np.repeat([0, 1], 300), scores) == pytest.approx(0.5, abs=0.07)


def test_unchecked_log_ratio_is_large_where_only_the_target_has_rows():
    shift = make_mixture_shift(400, 400, [0], [0, 12], target_scale=1)
    ratio = ClassifierRatio(check_overlap=False).fit(shift.X_source, shift.X_target)
    shared, apart = ratio.log_ratio([0, 12])
    assert shared == pytest.approx(np.log(0.5), abs=0.3) and apart > 4


@pytest.mark.parametrize("columns, shift, scale", [(1, 3, 0.3), (5, [2, 2], 0.3), (3, 4, 1)])
def test_a_strong_shift_is_found_from_thirty_target_rows(columns, shift, scale):
    pair = make_gaussian_shift(1000, 30, columns, shift, scale)
    ratio = ClassifierRatio(check_overlap=False).fit(pair.X_source, pair.X_target)
    truth = np.median(np.log(pair.ratio(pair.X_target)))  # between 4 and 8
    assert np.median(ratio.target_log_ratio_) == pytest.approx(truth, abs=2)


@pytest.mark.parametrize("rows", [10, 30])
def test_samples_that_nearly_separate_never_get_equal_weights(rows):
    for seed in range(100, 120):
        pair = make_gaussian_shift(1000, rows, 1, 3, 0.3, seed)
        ratio = ClassifierRatio(check_overlap=False).fit(pair.X_source, pair.X_target)
        assert np.median(ratio.target_log_ratio_) > 2  # the truth is near 6


def test_noise_in_a_wide_table_seldom_spoils_the_weights():
    draws = np.random.default_rng(1).normal(size=(30, 2, 100, 500))
    weights = [ClassifierRatio().fit(X, Z, "independent").weights_ for X, Z in draws]
    assert sum(w.sum() ** 2 / (w @ w) < 90 for w in weights) <= 2


def test_the_plain_function_corrects_the_odds_for_the_sizes():
    shift = make_gaussian_shift(6000, 1500, shift=0.8)
    log_w, _ = classifier_log_ratio(
        shift.X_source,
        shift.X_target,
        lambda X, y: LogisticRegression().fit(X, y).decision_function(X),
    )
    assert np.abs(log_w - np.log(shift.weights)).mean() < 0.06


def test_held_out_log_ratios_lose_what_the_fit_gained_on_its_own_rows():
    shift = make_gaussian_shift(300, 300, 20, shift=[0.3] * 20)
    fresh = make_gaussian_shift(5000, 5000, 20, shift=[0.3] * 20, random_state=1)
    ratio = ClassifierRatio().fit(shift.X_source, shift.X_target)
    own, new = (
        ratio.log_ratio(s.X_target).mean() - ratio.log_ratio(s.X_source).mean()
        for s in (shift, fresh)
    )
    held_out = ratio.target_log_ratio_.mean() - ratio.source_log_ratio_.mean()
    assert held_out < own and abs(held_out - new) < abs(own - new)


def test_the_bayes_factor_matches_numerical_integration():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = (rng.random(300) < expit(0.5 * x)).astype(int)
    a, b = np.meshgrid(np.linspace(-1, 1, 81), np.linspace(-1, 2, 121))
    likelihood = expit((2 * y - 1) * (a[..., None] + b[..., None] * x)).prod(axis=-1)
    prior = np.exp(-(b**2) / 2) / np.sqrt(2 * np.pi) * 0.025
    exact = np.log((likelihood * prior).sum() / likelihood[40].sum())
    variances = np.array([FLAT_PRIOR, 1])
    fit = fit_logistic(np.c_[np.ones(300), x], y, variances)
    assert log_bayes_factor(fit, y, variances, 1) == pytest.approx(exact, abs=0.1)


def test_logistic_fit_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 3)), rng.integers(2, size=100)
    theta = fit_logistic(x, y, np.full(3, 0.1))[0]
    model = LogisticRegression(C=0.1, fit_intercept=False, tol=1e-10).fit(x, y)
    assert theta == pytest.approx(model.coef_[0], abs=1e-6)
