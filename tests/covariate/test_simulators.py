import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import integrate, stats
from scipy.spatial.distance import cdist
from scipy.special import expit

from shiftlearn import datasets, kernels
from shiftlearn.plots import plot_weights

N = 50_000


@pytest.mark.parametrize(
    "make",
    [
        lambda: datasets.make_gaussian_shift(N, N, 3, [0.5, -0.3], [0.7]),
        lambda: datasets.make_mixture_shift(N, N, target_shares=[0.5, 0.5, 0]),
        lambda: datasets.make_mixture_shift(N, N, [[0, 0], [3, 3]], [[0.5, 0]]),
        lambda: datasets.make_cubic_shift(N, N),
        lambda: datasets.make_sinc_shift(N, N),
        lambda: datasets.make_selection_shift(
            datasets.load_bike_hourly()[["temp_norm", "hour"]], lambda x: expit(4 * x.temp_norm - 3)
        ),
    ],
)
def test_the_true_ratio_turns_source_means_into_target_means(make):
    shift = make()
    source, target = (np.c_[np.ones(len(X)), X, X**2] for X in (shift.X_source, shift.X_target))
    weighted = shift.weights[:, None] * source
    error = np.hypot(stats.sem(weighted), stats.sem(target))
    assert (np.abs(weighted.mean(axis=0) - target.mean(axis=0)) < 4 * error).all()


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (2, 0.5), (0.5, 1.2)])
def test_second_moment_matches_an_integral(shift, scale):
    def integrand(x):
        return np.exp(2 * stats.norm.logpdf(x, shift, scale) - stats.norm.logpdf(x))

    expected = integrate.quad(integrand, -20, 20)[0]
    assert datasets.gaussian_second_moment(shift, scale) == pytest.approx(expected)


def test_selection_keeps_labels_with_their_rows_and_refuses_bad_requests():
    glass = datasets.load_glass()
    shift = datasets.make_selection_shift(glass, lambda x: [0.5] * len(x), label="glass_type")
    assert shift.y_target.index.equals(shift.X_target.index) and "glass_type" not in shift.X_target
    assert sorted([*shift.X_source.index, *shift.X_target.index]) == list(glass.index)
    with pytest.raises(ValueError, match="n_target is 200"):
        datasets.make_selection_shift(glass, lambda x: [0.5] * len(x), n_target=200)
    with pytest.raises(ValueError, match="probabilities"):
        datasets.make_selection_shift(glass, lambda x: x.refractive_index)


def test_kernel_and_its_features_far_from_the_origin():
    X = 1e6 + np.random.default_rng(0).normal(size=(300, 2))
    X[0] += 50
    exact = np.exp(-cdist(X, X, "sqeuclidean") / 8)
    features = kernels.KernelFeatures(2).fit(X).transform(X)
    assert np.abs(kernels.gaussian_kernel(X, X, 2) - exact).max() < 1e-9
    assert features.shape[1] < 100 and np.abs(features @ features.T - exact).max() < 2e-6


@pytest.mark.parametrize("bandwidth", [1e-8, 1e-10])
def test_a_kernel_narrower_than_round_off_takes_each_landmark_once(bandwidth):
    X = np.random.default_rng(0).normal(size=(50, 5))
    features = kernels.KernelFeatures(bandwidth).fit(X)
    assert np.array_equal(features.landmarks_, X)
    assert np.array_equal(features.whitening_, np.eye(50))


def test_median_bandwidth_ignores_repeated_rows():
    assert kernels.median_bandwidth(np.array([[0.0]] * 9 + [[3.0]])) == 3


def test_plot_counts_the_rows_that_carry_half_of_the_weight():
    ax = plot_weights([1] * 8 + [4, 4], Figure().subplots())
    assert ax.get_title(loc="left") == "Effective size 6 of 10 rows"
    assert "2 rows" in ax.get_legend().get_texts()[0].get_text()
    assert ax.patches[0].get_data().values.tolist() == [2.5, 2.5]
