"""Logistic regression on given weights, and on the worst weights below a cap (chapter 16).

Row i of ``A`` is y_i (x_i, 1), so that Aθ holds the margins. The intercept is not penalised.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from shiftlearn._data import Array
from shiftlearn._solvers import ConvergenceError, newton
from shiftlearn.generalization.risk import minimize_risk

TOLERANCE = 1e-6  # on the duality gap, in units of log loss


def weighted_fit(A: Array, shares: Array, penalty: float) -> Array:
    """The θ that minimises Σ shares_i log(1 + exp(−a_iᵀθ)) + (λ/2) ‖θ‖²."""
    return minimize_risk(A, shares, np.r_[np.full(A.shape[1] - 1, penalty), 0], "log")


def worst_case_fit(
    A: Array, groups: Array, cap: float, penalty: float
) -> tuple[Array, Array, float, float]:
    """θ, the adversary's q, the objective at θ, and a bound on its excess over the minimum of::

        max Σ_g q_g R_g(θ) + (λ/2) ‖θ‖²,   over 0 ≤ q_g ≤ cap with Σ q_g = 1

    R_g is the mean log loss of group g. By duality the maximum is the least value over c of
    c + cap Σ_g max(0, R_g − c). That corner is rounded off, by less at each pass, and its slopes
    are q. The weighted fit to any feasible q puts a floor under the minimum.
    """
    sizes, ridge = np.bincount(groups), np.r_[np.full(A.shape[1] - 1, penalty), 1e-12, 0]
    means = sparse.csr_array((1 / sizes[groups], (groups, np.arange(len(A)))))
    worst = np.clip(1 - cap * np.arange(len(sizes)), 0, cap)  # q, from the largest risk down

    def risks(theta: Array) -> Array:
        return means @ np.logaddexp(0, -A @ theta)

    def rounded(point: Array) -> tuple[Array, Array, Array]:
        """cap · max(0, R − c) with a rounded corner, and its first two derivatives."""
        excess = risks(point[:-1]) - point[-1]
        radius = np.hypot(excess, rounding)
        height = cap * (excess + radius) / 2
        return height, height / radius, cap * rounding**2 / (2 * radius**3)

    def objective(point: Array) -> tuple[float, Array, Array]:
        """The value, the gradient, and what `direction` needs to form the Hessian."""
        (height, q, bend), wrong = rounded(point), expit(-A @ point[:-1])
        gradient = np.r_[-((q @ means) * wrong) @ A, 1 - q.sum()] + ridge * point
        return point[-1] + height.sum() + ridge @ point**2 / 2, gradient, np.array([q, bend])

    def direction(point: Array, gradient: Array, derivatives: Array) -> Array:
        (q, bend), wrong = derivatives, expit(-A @ point[:-1])
        outer = np.c_[means @ (A * wrong[:, None]), np.ones(len(q))] * np.sqrt(bend)[:, None]
        inner = A * np.sqrt((q @ means) * wrong * (1 - wrong))[:, None]
        hessian = outer.T @ outer + np.diag(ridge)
        hessian[:-1, :-1] += inner.T @ inner
        return -np.linalg.solve(hessian, gradient)

    q = np.full(len(sizes), 1 / len(sizes))
    theta = reply = weighted_fit(A, q @ means, penalty)
    point = np.r_[theta, risks(theta).mean()]
    rounding = 1.0
    for _ in range(12):
        value = worst @ -np.sort(-risks(theta)) + ridge[:-1] @ theta**2 / 2
        floor = q @ risks(reply) + ridge[:-1] @ reply**2 / 2
        if np.log(2) - floor <= TOLERANCE:  # θ = 0 will do, and any other signs are round-off
            theta, value = 0 * theta, np.log(2)
        if value - floor <= TOLERANCE:
            return theta, q, float(value), max(float(value - floor), 0)
        rounding /= 5
        point = newton(objective, point, 1e-13, direction)
        theta, q = point[:-1], rounded(point)[1]
        room = q if q.sum() > 1 else cap - q  # the floor holds only if q is exactly feasible
        q = q + (1 - q.sum()) * room / room.sum()
        reply = weighted_fit(A, q @ means, penalty)
    raise ConvergenceError("the duality gap did not close; raise the penalty, or scale the data")
