"""The default trusts its estimate only as far as a mixture of the classes explains the target."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from shiftlearn import LabelShiftClassifier

FLATTEN = FunctionTransformer(lambda X: X.reshape(X.shape[0], -1))


def draw(rate, season=0.0, seed=0, n=1000):
    """The class shows faintly in one column. The season moves that column and two others."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < rate).astype(int)
    return rng.normal(size=(n, 4)) + np.outer(y, [0.8, 0, 0, 0]) + season * np.r_[1, 2, -2, 0], y


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, lambda X: X.reshape(-1, 2, 2)])
def test_a_change_of_season_is_not_read_as_a_change_of_rates(form):
    (X, y), (Z, z) = draw(0.25), draw(0.25, season=0.8, seed=1)
    X, Z, estimator = form(X), form(Z), make_pipeline(FLATTEN, LogisticRegression())
    trusting = LabelShiftClassifier(estimator, "mlls").fit(X, y, X_target=Z)
    assert trusting.target_prior_[1] > 0.9 and trusting.explained_ == 1
    model = LabelShiftClassifier(estimator).fit(X, y, X_target=Z)
    low, high = model.prior_interval()[1]
    assert model.target_prior_[1] < 0.4 and low < 0.25 < high and high - low > 0.7
    assert log_loss(z, model.predict_proba(Z)) < log_loss(z, trusting.predict_proba(Z)) / 2


def test_a_change_of_rates_survives_a_small_change_of_season():
    (X, y), (Z, _) = draw(0.1, n=8000), draw(0.8, season=0.06, seed=1, n=8000)
    model = LabelShiftClassifier(LogisticRegression()).fit(X, y, X_target=Z)
    assert 0.8 < model.explained_ < 1
    assert model.target_prior_[1] == pytest.approx(0.8, abs=0.06)


def test_a_column_that_the_model_drops_refutes_nothing():
    (X, y), (Z, _) = draw(0.25), draw(0.75, seed=1)
    estimator = make_pipeline(FunctionTransformer(lambda X: X[:, :3]), LogisticRegression())
    assert LabelShiftClassifier(estimator).fit(X, y, X_target=Z + [0, 0, 0, 5]).explained_ == 1


def test_an_encoder_that_memorises_the_source_refutes_nothing():
    (X, y), (Z, _) = draw(0.25), draw(0.75, seed=1)
    X, Z = (pd.DataFrame(np.c_[T[:, 0].round(), T[:, 1].round(2)]) for T in (X, Z))
    estimator = make_pipeline(TargetEncoder(), LogisticRegression())
    assert LabelShiftClassifier(estimator).fit(X, y, X_target=Z).explained_ == 1


def test_a_change_that_no_class_rates_explain_leaves_the_model_as_it_is(monkeypatch):
    (X, y), (Z, _) = draw(0.25), draw(0.25, season=0.8, seed=1)
    monkeypatch.setattr("shiftlearn.label.classifier.explained_share", lambda *_: 0.0)
    model = LabelShiftClassifier(LogisticRegression()).fit(X, y, X_target=Z)
    assert not model.corrected_
    assert (model.predict_proba(Z) == LogisticRegression().fit(X, y).predict_proba(Z)).all()
