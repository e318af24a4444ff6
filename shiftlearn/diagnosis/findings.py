"""The one rule by which every cause is judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftlearn._data import Array
from shiftlearn._data.resampling import Estimate, summarize
from shiftlearn.diagnosis.case import Sample
from shiftlearn.evaluation.metrics import Metric
from shiftlearn.evaluation.predictions import Predictions

CAUSES = ("underfitting", "overfitting", "covariate shift", "label shift", "concept shift")
COVARIATE, LABEL, CONCEPT = CAUSES[2:]
ALPHA = 0.01  # of each test that something is there at all
LEVEL = 0.9  # so a cost of nothing passes for a real one about 1 time in 20


@dataclass(frozen=True)
class Finding:
    """One cause's ``verdict``, the ``evidence`` in words, and its ``cost`` in units of the loss.

    The verdict is "cause"; "harmless" (present, but below the bar); "unclear" (it may be above
    the bar, but these rows do not settle it); "not found"; or "unknown" (these data cannot tell).
    ``cost`` is a ``(value, low, high)``, or None where there is no estimate. A positive cost is
    bad, for a score too.

    >>> Finding("unknown", "There are no target labels.").cost is None
    True
    """

    verdict: str
    evidence: str
    cost: Estimate | None = None

    def unsettled(self, reason: str) -> "Finding":
        """The same, but not "harmless", since part of the target is unaccounted for."""
        verdict = "unclear" if self.verdict == "harmless" else self.verdict
        return Finding(verdict, f"{self.evidence} {reason}", self.cost)


Findings = dict[str, Finding]


@dataclass(frozen=True)
class Rule:
    """How predictions are measured, and the ``bar`` above which a cost matters."""

    metric: Metric
    bar: float

    def measure(self, rows: Sample, weights: Any = 1) -> Array:
        """The metric of what was said of the rows, and then its resamples."""
        return self.metric.resampled(rows.y, rows.outputs, rows.seed, weights, rows.groups)

    def cost(self, before: Array, after: Array, level: float = LEVEL) -> Estimate:
        """How much worse the resampled metric is ``after`` than ``before``."""
        return summarize(self.metric.worsening(before, after), level)

    def matters(self, cost: Estimate) -> bool:
        return cost.value > self.bar and cost.low > 0

    def judge(self, cost: Estimate, evidence: str) -> Finding:
        """A cause is named if its cost is above the bar and its interval is above zero."""
        verdict = "harmless" if cost.value <= self.bar else "cause" if cost.low > 0 else "unclear"
        return Finding(verdict, evidence, cost)


def make_rule(metric: Metric, source: Sample, tolerance: float) -> Rule:
    """The bar is a share of the source's loss, or of a score's distance from 1.

    For a nearly perfect model that would be absurdly low, so it is never below the same share of
    a fifth of a constant answer's loss.
    """
    y, n = source.y, len(source)
    if metric.classes is None:
        constant = Predictions(np.full(n, np.median(y)))
    else:
        rates = np.mean(y[:, None] == metric.classes, axis=0)
        constant = Predictions(metric.classes[np.full(n, rates.argmax())], np.tile(rates, (n, 1)))
    perfect = 1 if metric.is_score else 0
    own, blind = (
        metric.worsening(perfect, metric(y, outputs)) for outputs in (source.outputs, constant)
    )
    return Rule(metric, tolerance * max(own, blind / 5))
