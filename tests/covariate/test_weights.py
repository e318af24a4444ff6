"""Effective size, overlap, clipping, flattening, weighted risk and conformal intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression

import shiftlearn as sl
from shiftlearn.datasets import gaussian_second_moment, make_cubic_shift, make_gaussian_shift


def test_effective_size_tends_to_n_over_the_second_moment():
    w = make_cubic_shift(200_000, 1).weights
    assert gaussian_second_moment(-1, 0.6) == pytest.approx(2.3946, abs=1e-4)
    assert sl.effective_sample_size(w) / len(w) == pytest.approx(1 / 2.3946, rel=0.01)
    assert sl.effective_sample_size(1e200 * w) == pytest.approx(sl.effective_sample_size(w))


@pytest.mark.parametrize("bound", [1, 1.5, 4, None, np.inf])
def test_clipped_weights_keep_the_bound_the_mean_and_the_proportions(bound):
    w = np.random.default_rng(0).lognormal(0, 2, 100)
    clipped = sl.clip_weights(w, bound)
    assert clipped.mean() == pytest.approx(1) and clipped.max() <= (bound or 10)
    lightest = w.argmin()
    assert clipped == pytest.approx(np.minimum(w * clipped[lightest] / w[lightest], bound or 10))


def test_flattening_runs_from_no_weights_to_all():
    assert sl.flatten_weights([0, 1, 5], 0).tolist() == [1, 1, 1]
    assert sl.flatten_weights([0, 1, 5], 1).tolist() == [0, 0.5, 2.5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.effective_sample_size([1, -1]), "negative"),
        (lambda: sl.flatten_weights([1, 2], 2), "flattening"),
        (lambda: sl.clip_weights([0, 0, 0, 1], 2), "at least 4"),
        (lambda: sl.weighted_risk([1, 2], [1, 1, 1]), "3 entries for 2"),
        (lambda: sl.weighted_risk([1, 2], [1, 1], 95), "level"),
        (lambda: sl.conformal_radius([1, 2], [1, 1], [-1]), "new_weights"),
        (lambda: sl.conformal_radius([1, 2], [1, 1], [1], 1), "alpha"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_overlap_is_one_sided():
    shift = make_gaussian_shift(n_features=3, shift=0, scale=[0.05] * 3)
    assert sl.overlap(shift.X_source, shift.X_target) > 0.95
    assert sl.overlap(shift.X_target, shift.X_source) < 0.05


def test_overlap_sees_what_no_single_column_shows():
    rng = np.random.default_rng(0)
    slanted = make_gaussian_shift(n_features=30, shift=[1.5] * 30)
    assert sl.overlap(slanted.X_source, slanted.X_target) < 0.05
    angle = rng.uniform(0, 2 * np.pi, 500)
    ring = np.c_[np.cos(angle), np.sin(angle)]
    assert sl.overlap(ring, rng.normal(0, 0.15, (500, 2))) < 0.05


def test_a_stray_source_row_is_no_overlap():
    shift = make_gaussian_shift(shift=20)
    assert sl.overlap(np.r_[shift.X_source, [[25]]], shift.X_target) < 0.05


def test_risk_interval_covers_the_target_risk():
    covered = []
    for seed in range(600):
        shift = make_gaussian_shift(300, 1, shift=0.5, random_state=seed)
        risk = sl.weighted_risk(shift.X_source[:, 0] ** 2, shift.weights)
        covered.append(risk.low <= 1.25 <= risk.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_one_heavy_row_gives_no_interval():
    assert sl.weighted_risk([1, 2, 3], [0, 1, 0]) == (2, 0, np.inf, 1)


@pytest.mark.parametrize("n", [9, 19, 20, 99])
def test_equal_weights_give_the_usual_conformal_rank(n):
    scores = np.random.default_rng(n).permutation(n) + 1
    assert sl.conformal_radius(scores, np.full(n, 0.3), 0.3, 0.1) == -(-9 * (n + 1) // 10)


def test_radius_follows_its_definition_on_any_scale():
    rng = np.random.default_rng(0)
    scores, w, new = rng.integers(12, size=30), rng.lognormal(size=30), rng.lognormal(1, 2, 50)
    expected = [
        min((v for v in scores if w[scores <= v].sum() >= 0.8 * (w.sum() + x)), default=np.inf)
        for x in new
    ]
    assert sl.conformal_radius(scores, 7 * w, 7 * new, 0.2).tolist() == expected
    assert np.array_equal(np.isinf(expected), new / (w.sum() + new) > 0.2)


def test_weighted_intervals_cover_where_plain_ones_do_not():
    model = LinearRegression().fit([[0], [1]], [0, 0])
    covered = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        shift = make_gaussian_shift(200, 100, random_state=rng)
        y, y_new = (rng.normal(0, np.exp(X[:, 0])) for X in (shift.X_source, shift.X_target))
        for ratio in None, shift.ratio:
            low, high = sl.conformal_interval(model, shift.X_source, y, shift.X_target, ratio).T
            covered.append(np.mean((low <= y_new) & (y_new <= high)))
    assert np.mean(covered[::2]) < 0.8 and 0.89 < np.mean(covered[1::2]) < 0.95


def test_no_mistakes_in_30_rows_is_no_proof_of_none():
    exact = binomtest(0, 30).proportion_ci().high
    assert sl.weighted_risk(np.zeros(30), np.ones(30))[:3] == pytest.approx((0, 0, exact))
    assert sl.weighted_risk(np.ones(30), np.ones(30))[:3] == pytest.approx((1, 1 - exact, 1))


def test_conformal_intervals_match_columns_by_name_and_take_a_fitted_ratio():
    shift = make_gaussian_shift(300, 300, 2)
    X, X_new = (pd.DataFrame(X, columns=["a", "b"]) for X in (shift.X_source, shift.X_target))
    model, ratio = LinearRegression().fit(X, X.a), sl.MomentMatching().fit(X, X_new)
    expected = sl.conformal_interval(model, X, X.a**2, X_new, ratio.ratio)
    found = sl.conformal_interval(model, X, X.a**2, X_new[["b", "a"]], ratio)
    assert found == pytest.approx(expected)
    with pytest.raises(ValueError, match="new rows"):
        sl.conformal_interval(model, X, X.a, X_new, sl.KernelMeanMatching())


def test_a_target_in_a_gap_of_one_column_among_many_has_no_overlap():
    source, target = np.random.default_rng(0).normal(size=(2, 500, 30))
    source[:, 0] += np.resize([-8, 8], 500)
    assert sl.overlap(source, target) < 0.05


@pytest.mark.parametrize("places", [(-5, 5), (-5, 0), (-5, 0, 5)])
@pytest.mark.parametrize("outside", [0.6, 1])
def test_a_target_outside_one_column_in_several_places_is_counted_whole(places, outside):
    source, target = np.random.default_rng(0).random(size=(2, 600, 40))
    source[:, 0] += np.resize([-3, 3], 600)
    target[:, 0] += np.r_[np.resize(places, m := int(600 * outside)), np.resize([-3, 3], 600 - m)]
    assert sl.overlap(source, target) == pytest.approx(1 - outside, abs=0.03)


def test_one_mistake_in_fifty_gives_no_negative_rate():
    risk = sl.weighted_risk([1] + [0] * 49, np.ones(50))
    assert risk.low == 0 and risk.high >= binomtest(1, 50).proportion_ci().high
