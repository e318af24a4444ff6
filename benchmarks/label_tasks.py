"""Classification tasks on real tables, from which label shifts are drawn."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shiftlearn import datasets

CLASSIFIERS = {
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "forest": RandomForestClassifier(50, random_state=0),
    "naive Bayes": GaussianNB(),
}


def tasks() -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    """Prediction tasks on the package's tables."""
    digits, bikes = datasets.load_digits(), datasets.load_bike_hourly()
    lucas, king = datasets.load_lucas_county(), datasets.load_king_county()
    king = king[king["bedrooms"].between(2, 5)]
    readings = ["temp_norm", "humidity_norm", "wind_norm", "rentals"]
    return {
        "digits": (digits.iloc[:, :64], digits["digit"]),
        "digit over 4": (digits.iloc[:, :64], digits["digit"] > 4),
        "weather": (bikes[readings], bikes["weather"].clip(upper=3)),
        "time of day": (bikes[readings], bikes["hour"] // 6),
        "built before 1950": (lucas[["price", "sqft", "lot_sqft"]], lucas["year_built"] < 1950),
        "bedrooms": (king[["price", "sqft", "bathrooms", "year_built"]], king["bedrooms"]),
    }


def split(X, y, n, rng):
    """A source of n rows, and a pool of other rows to draw targets from."""
    X, y = np.asarray(X, dtype=float), np.unique(y, return_inverse=True)[1]
    rows = rng.permutation(len(y))
    return X[rows[:n]], y[rows[:n]], X[rows[n:]], y[rows[n:]]


def shifted_rows(labels, m, rng):
    prior = rng.dirichlet(np.ones(labels.max() + 1))
    rows, _ = datasets.draw_label_shift(np.arange(len(labels)), labels, prior, m, random_state=rng)
    return rows, prior


def cross_fit(classifier, X, y, pool):
    """Held-out probabilities of the source, and each fold's model's probabilities of the pool."""
    source, scored = np.empty((len(y), y.max() + 1)), []
    for train, test in StratifiedKFold(5).split(X, y):
        model = clone(classifier).fit(X[train], y[train])
        source[test] = model.predict_proba(X[test])
        scored.append(model.predict_proba(pool))
    return source, np.array(scored)
