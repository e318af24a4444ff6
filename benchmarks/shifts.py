"""Covariate shifts whose true ratio is known, and the error of a set of weights on one."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from shiftlearn import datasets as data


def ratio_error(weights, shift: data.CovariateShift) -> float:
    truth = shift.weights
    weights = weights / weights.mean() if weights.any() else np.ones(len(truth))
    return float(np.mean((weights - truth / truth.mean()) ** 2))


def selected(table, log_odds, seed: int, n: int = 1000) -> data.CovariateShift:
    return data.make_selection_shift(table, lambda x: expit(log_odds(x)), n, n, random_state=seed)


def cases(seed: int) -> dict[str, data.CovariateShift]:
    def gaussian(d, shift, scale):
        return data.make_gaussian_shift(1000, 1000, d, shift, scale, seed)

    select = partial(selected, seed=seed)
    centers = np.random.default_rng(seed).normal(0, 4, (4, 5))
    king = data.load_king_county().drop(columns=["sale_date", "zip_code"])
    lucas = data.load_lucas_county().drop(columns="sale_date")
    bikes = data.load_bike_hourly().drop(columns=["date", "season"])
    pixels = data.load_digits().iloc[:, 12:52]
    return {
        "mean, 2 columns": gaussian(2, [0.8, -0.4], 1),
        "mean, 20 columns": gaussian(20, [0.2] * 20, 1),
        "spread, 5 columns": gaussian(5, 0, [0.6, 0.8, 0.7, 1.1, 0.9]),
        "mean and spread, 10 columns": gaussian(10, [0.5, 0.5, -0.3], [0.7, 1, 0.8]),
        "shift inside 3 modes": data.make_mixture_shift(random_state=seed),
        "shares of 4 modes": data.make_mixture_shift(
            1000, 1000, centers, centers, [0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4], 1, 1, seed
        ),
        "King County, by area and age": select(
            king, lambda x: 1.5 * np.log(x.sqft / 1900) + (x.year_built - 1970) / 60
        ),
        "Lucas County, by price band": select(
            lucas, lambda x: 1 - 2 * np.abs(np.log(x.price / 70_000)).clip(0, 1.5)
        ),
        "bicycles, by warmth and hour": select(
            bikes, lambda x: 3 * (x.temp_norm - 0.5) + 0.7 * np.sin(x.hour * np.pi / 12)
        ),
        "King County, bounded odds of lot and rooms": select(
            king, lambda x: np.clip(x.lot_sqft / 20_000 + x.bedrooms / 2 - 2.2, -2, 2)
        ),
        "40 pixels, by the ink in 8": select(
            pixels, lambda x: np.tanh(x.iloc[:, 6:14].mean(axis=1) / 2 - 3)
        ),
    }


def harder_cases(seed: int) -> dict[str, data.CovariateShift]:
    """Few rows, many columns, heavy tails, local shifts, and no shift at all."""
    rng, select = np.random.default_rng(seed), partial(selected, seed=seed)
    gaussian = partial(data.make_gaussian_shift, random_state=seed)
    normal = pd.DataFrame(rng.normal(size=(8000, 5)), columns=list("abcde"))
    skewed, heavy = np.exp(normal), normal / np.sqrt(rng.chisquare(3, (8000, 1)) / 3)
    flights = data.load_flights().dropna().select_dtypes("number")
    lucas = data.load_lucas_county().drop(columns="sale_date")
    coded = normal.mask(rng.random(normal.shape) < 0.005, 999_999)
    mistyped = gaussian(1000, 1000, 3, 0, [1.3, 1, 1])
    mistyped.X_target[:2, 0] = 15
    return {
        "no shift, 5 columns": gaussian(1000, 1000, 5, 0),
        "no shift, 100 rows of 60 columns": gaussian(100, 100, 60, 0),
        "no shift, 100 rows of 500 columns": gaussian(100, 100, 500, 0),
        "no shift, Lucas County": select(lucas, lambda x: 0 * x.price, n=300),
        "a target of 30 rows, 2 deviations away": gaussian(1000, 30, 1, 2),
        "mean, 100 rows": gaussian(100, 100, 3, 0.7),
        "mean of 3 among 100 columns": gaussian(500, 500, 100, [0.5] * 3),
        "a bump in 2 columns": select(
            normal[["a", "b"]], lambda x: 2.5 * np.exp(-2 * (x.a - 0.5) ** 2 - 2 * x.b**2) - 1
        ),
        "a product of 2 among 5 columns": select(normal, lambda x: 0.5 * x.a * x.b),
        "log-normal columns": select(skewed, lambda x: 0.7 * np.log(x.a / x.b)),
        "heavy tails, bounded odds": select(heavy, lambda x: (x.a - x.b / 2).clip(-1.5, 1.5)),
        "999999 for unknown": select(coded, lambda x: 0.8 * x.a.where(x.a < 99, 0)),
        "flights, by length and wind": select(
            flights, lambda x: 0.8 * np.log(x.miles / 900) + np.tanh(x.wind_mph / 8 - 1.3)
        ),
        "spread, with two mistyped values": mistyped,
    }
