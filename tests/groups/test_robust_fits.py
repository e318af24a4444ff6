import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from shiftlearn._solvers import ConvergenceError
from shiftlearn.groups import CVaRClassifier, GroupDROClassifier, cvar, group_dro, worst_case

PENALTY = 0.05


def sample(seed, n=45):
    """Three groups of unequal size, each with a boundary of its own."""
    rng = np.random.default_rng(seed)
    X, groups = rng.normal(size=(n, 2)), rng.permutation(np.arange(n) % 6).clip(max=2)
    score = X[:, 0] + (groups - 1) * X[:, 1] / 2 + 0.2 * rng.normal(size=n)
    return X + [3, -1], np.where(score > 0.2, 1, -1), groups


def log_losses(theta, X, y):
    return np.logaddexp(0, -y * (X @ theta[:2] + theta[2]))


def programme(cost, slack, unknowns):
    """The minimum of cost(v) + the penalty on v[:2], subject to slack(v) ≥ 0, by SLSQP."""
    solved = optimize.minimize(
        lambda v: cost(v) + PENALTY / 2 * v[:2] @ v[:2],
        np.r_[0, 0, 0, np.ones(unknowns - 3)],
        method="SLSQP",
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-11, "maxiter": 500},
    )
    assert solved.success
    return solved


def coefficients(model):
    return np.r_[model.coef_[0], model.intercept_]


@pytest.mark.filterwarnings("ignore:fit was given no groups", "ignore:no linear model")
@parametrize_with_checks([GroupDROClassifier(), CVaRClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_both_group_dro_solvers_match_the_convex_programme(seed):
    X, y, groups = sample(seed)

    def risks(theta):
        return np.array([log_losses(theta, X, y)[groups == g].mean() for g in range(3)])

    def objective(theta):
        return risks(theta).max() + PENALTY / 2 * theta[:2] @ theta[:2]

    best = programme(lambda v: v[3], lambda v: v[3] - risks(v), 4)
    model = GroupDROClassifier(PENALTY).fit(X, y, groups)
    assert model.objective_ == pytest.approx(objective(coefficients(model)))
    assert -1e-8 <= model.objective_ - best.fun <= model.gap_ + 1e-8 <= 1.01e-6
    shares = model.group_weights_.to_numpy()
    reply = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky", tol=1e-10)
    reply.fit(X, y, sample_weight=(shares / np.bincount(groups))[groups])
    assert_allclose(coefficients(reply), best.x[:3], atol=5e-3)
    theta, q, history = group_dro(X, y, groups, PENALTY)
    assert -1e-8 <= objective(theta) - best.fun <= 1e-4
    assert_allclose(history[-1], risks(theta))
    assert_allclose(q[0], 1 / 3)
    assert_allclose(q[-1], shares, atol=0.02)


@pytest.mark.parametrize(("seed", "fraction"), [(0, 0.37), (1, 0.5), (2, 0.99)])
def test_the_cvar_fit_matches_the_convex_programme(seed, fraction):
    X, y, _ = sample(seed)
    best = programme(
        lambda v: v[3] + v[4:].mean() / fraction,
        lambda v: np.r_[v[4:], v[4:] + v[3] - log_losses(v, X, y)],
        4 + len(y),
    )
    model = CVaRClassifier(fraction, PENALTY).fit(X, y)
    reached = cvar(log_losses(coefficients(model), X, y), fraction)
    assert model.objective_ == pytest.approx(reached + PENALTY / 2 * np.sum(model.coef_**2))
    assert -1e-8 <= model.objective_ - best.fun <= model.gap_ + 1e-8 <= 1.01e-6
    assert model.weights_.mean() == pytest.approx(1)
    assert 0 <= model.weights_.min() <= model.weights_.max() <= 1 / fraction + 1e-9


@pytest.mark.parametrize("fraction", [0.001, 0.1, 0.25, 0.33, 1])
def test_cvar_is_the_value_of_the_adversarys_linear_programme(fraction):
    losses = np.random.default_rng(0).poisson(3, size=20) - 2.5  # with ties
    best = optimize.linprog(-losses, A_eq=[[1] * 20], b_eq=[1], bounds=(0, 1 / (20 * fraction)))
    assert cvar(losses, fraction) == pytest.approx(-best.fun)


def test_an_adversary_with_no_choice_gives_logistic_regression():
    X, y, _ = sample(0)
    plain = LogisticRegression(C=1 / (PENALTY * len(y)), solver="newton-cholesky", tol=1e-10)
    with pytest.warns(UserWarning, match="no groups"):
        one_group = GroupDROClassifier(PENALTY).fit(X, y)
    for model in one_group, CVaRClassifier(1, PENALTY).fit(X, y):
        assert_allclose(model.predict_proba(X), plain.fit(X, y).predict_proba(X), atol=1e-6)


def test_cvar_collapses_exactly_when_the_lowest_margins_have_no_positive_mean():
    x = np.repeat([1.0, -1], 50)
    y = x * np.tile([-1] * 5 + [1] * 45, 2)  # an error rate of 10%, so the edge is at 20%
    assert CVaRClassifier(0.21).fit(x[:, None], y).score(x[:, None], y) == 0.9
    with pytest.warns(UserWarning, match="raise the fraction"):
        model = CVaRClassifier(0.19).fit(x[:, None], y)
    assert (model.predict_proba(x[:, None]) == 0.5).all()


def test_an_early_stop_is_an_error(monkeypatch):
    X, y, groups = sample(0)
    with pytest.raises(ConvergenceError, match="step"):
        group_dro(X, y, groups, PENALTY, step=1e-9)

    monkeypatch.setattr(worst_case, "newton", lambda objective, start, *settings: start)
    with pytest.raises(ConvergenceError, match="gap"):
        GroupDROClassifier().fit(X, y, groups)
    with pytest.raises(ConvergenceError, match="gap"):
        CVaRClassifier().fit(X, y)


def test_names_order_and_constant_columns_do_not_matter():
    X, y, groups = sample(1)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(c=5.0)
    labels, names = np.where(y > 0, "yes", "no"), np.array(["x", "y", "z"])[groups]
    for model, plain, named in (
        (GroupDROClassifier(), [groups], [names[::-1]]),
        (CVaRClassifier(), [], []),
    ):
        expected = clone(model).fit(X, y, *plain).predict_proba(X)
        model.fit(table[["b", "c", "a"]][::-1], labels[::-1], *named)
        assert_allclose(model.predict_proba(table), expected, atol=1e-4)


def test_a_search_routes_the_groups():
    X, y, groups = sample(0, 90)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(GroupDROClassifier(), {"penalty": [0.1]}, cv=2)
        search.fit(X, y, groups=groups)
    assert search.best_estimator_.group_weights_.index.tolist() == [0, 1, 2]


def test_bad_input_is_named():
    X, y, groups = sample(0)
    for call, words in [
        (lambda: CVaRClassifier(0).fit(X, y), "fraction"),
        (lambda: cvar([1, 2], 10), "fraction"),
        (lambda: cvar([1, np.nan], 0.5), "blank"),
        (lambda: GroupDROClassifier(0).fit(X, y, groups), "penalty"),
        (lambda: GroupDROClassifier().fit(X, y, groups[1:]), "44 entries"),
        (lambda: GroupDROClassifier().fit(pd.DataFrame(X), y, pd.Series(groups)[::-1]), "order"),
        (lambda: CVaRClassifier().fit(pd.DataFrame(X).assign(c="text")[["c"]], y), "'c'"),
        (lambda: group_dro(X, y.clip(0), groups, 0.1), "±1"),
        (lambda: group_dro(X, y, groups + 1, 0.1), "none empty"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
