"""What changed between source and target? Each kind of shift leaves something as it was."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from shiftlearn._data import Array
from shiftlearn._data.resampling import Estimate
from shiftlearn.concept import class_conditional_test, concept_test, decompose_drop
from shiftlearn.concept.decomposition import shared_weights
from shiftlearn.covariate import overlap
from shiftlearn.covariate.ratios import FittedRatio, fit_ratio
from shiftlearn.detection import feature_test
from shiftlearn.diagnosis.case import Case, Sample, group_argument
from shiftlearn.diagnosis.findings import ALPHA, COVARIATE, LABEL, LEVEL, Finding, Findings, Rule
from shiftlearn.label import label_shift_test

# The share of the target that the source must cover:
SOME_OVERLAP = 0.5  # for label shift, since a mixture of the classes lies where they do
GOOD_OVERLAP = 0.75  # for an estimate of the target's loss
FULL_OVERLAP = 0.95  # for a shift to be called harmless without labels
ACCOUNTED_FOR = Finding("not found", "Label shift accounts for the change.")


@dataclass(frozen=True)
class Comparison:
    """The examined rows of both samples, what their inputs show, and the tests that may follow."""

    case: Case
    rule: Rule
    source: Sample
    target: Sample
    groups: Any
    broken: bool  # whether faulty columns were left out
    tested: list[pd.DataFrame]  # the columns, and the model's scores beside them
    ratio: FittedRatio
    pvalue: float  # of no change in the inputs

    @property
    def inputs_moved(self) -> bool:
        return self.pvalue < ALPHA

    @property
    def overlap(self) -> float:
        return self.ratio.estimator.overlap_

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that spare a function its own search for groups and its own ratio."""
        return dict(ratio=self.ratio.estimator, groups=self.groups, random_state=self.case.seed)

    @property
    def labels(self) -> list[pd.Series]:
        kind = float if self.case.classes is None else "category"
        return [pd.Series(side.y, dtype=kind) for side in (self.source, self.target)]

    @cached_property
    def labels_moved(self) -> bool:
        return feature_test(*self.labels, groups=self.groups).pvalue < ALPHA

    @cached_property
    def mixture(self) -> Any:
        """The test of whether some mixture of the source's classes gives the target's inputs."""
        X, Z = self.tested
        return label_shift_test(
            X, self.source.y, Z, random_state=self.case.seed, groups=self.groups
        )

    def concept_pvalue(self) -> float:
        y, z = self.labels
        return concept_test(self.ratio.X_source, y, self.ratio.X_target, z, **self.options).pvalue

    def classes_held(self, concept_moved: bool) -> bool:
        """Whether p(x given y) held. Where the test has nothing to go on, that is not believed."""
        (X, Z), (y, z) = self.tested, self.labels
        if self.case.classes is None:
            testable = self.inputs_moved and overlap(y, z, groups=self.groups) >= SOME_OVERLAP
        else:
            testable = z.isin(self.case.classes).mean() >= GOOD_OVERLAP
        if not testable or (not concept_moved and self.overlap < SOME_OVERLAP):
            return False
        # If p(y given x) changed, label shift must also fit as well as "the inputs stayed" does.
        needed = max(ALPHA, self.pvalue if concept_moved else 0)
        return class_conditional_test(X, y, Z, z, groups=self.groups).pvalue >= needed

    @cached_property
    def source_loss(self) -> Array:
        return self.rule.measure(self.source)

    @cached_property
    def target_loss(self) -> Array:
        return self.rule.measure(self.target)

    def rise(self, level: float = LEVEL) -> Estimate:
        return self.rule.cost(self.source_loss, self.target_loss, level)

    def weighted_rise(self) -> Estimate:
        """What the change in the sound columns costs. Only the source is free of the faults."""
        weighted = self.rule.measure(self.source, self.ratio.weights())
        return self.rule.cost(self.source_loss, weighted)

    def split_rise(self) -> tuple[Estimate, Estimate]:
        """The parts of the rise in loss that are due to p(y given x) and to p(x)."""
        source, target, ratio, rule = self.source, self.target, self.ratio, self.rule
        if (metric := rule.metric).per_row:
            old, new = (metric.worsening(0, metric.rows(s.y, s.outputs)) for s in (source, target))
            X, Z = ratio.X_source, ratio.X_target
            drop = decompose_drop(X, old, Z, new, level=LEVEL, **self.options)
            return drop.concept, drop.inputs
        w_s, w_t = shared_weights(ratio.target_probability(), len(source))  # AUC is no mean of rows
        old, new = rule.measure(source, w_s), rule.measure(target, w_t)
        return rule.cost(old, new), rule.cost(self.source_loss - old, self.target_loss - new)

    @property
    def unchanged(self) -> Finding:
        return Finding("not found", f"The {'other ' if self.broken else ''}inputs show no change.")

    @property
    def outside(self) -> str:
        """A sentence on the part of the target that the source does not cover."""
        if self.overlap >= FULL_OVERLAP:
            return "The target lies where the source has only a handful of rows."
        if self.overlap < 0.01:
            return "The target lies beyond the source's rows."
        return f"About {1 - self.overlap:.0%} of the target lies beyond the source's rows."

    def with_class_rates(self, covariate: Finding) -> Findings:
        """A finding of covariate shift. If it is harmless and mostly of class rates, say so too."""
        found = {COVARIATE: covariate}
        harmless = self.case.classes is not None and covariate.verdict == "harmless"
        if harmless and (share := self.mixture.explained) > 0.5:
            text = f"New class rates explain {share:.0%} of the change in the inputs."
            found[LABEL] = Finding("harmless", text)
        return found


def compare(
    case: Case, rule: Rule, source: Sample, target: Sample, faulty: list[Any], may_be_seen: bool
) -> Comparison:
    """Test the columns one by one, the columns together, and the model's scores.

    The scores show soonest a change that matters. They also stand in for free text in deciding
    which rows are alike, since only the model can read it. They are no evidence if a column is
    ``faulty``, or if the source's rows ``may_be_seen`` ones, on which the model was trained.
    """
    sound = [name for name in case.used if name not in faulty] or case.used
    columns = [side.X[sound].reset_index(drop=True) for side in (source, target)]
    scores = [
        pd.DataFrame(outputs.predicted if case.classes is None else outputs.chances(case.classes))
        for outputs in (source.outputs, target.outputs)
    ]

    def beside_scores(without: list[Any]) -> list[pd.DataFrame]:
        kept = [X.drop(columns=without, errors="ignore") for X in columns]
        return [
            pd.concat(pair, axis=1, ignore_index=True) for pair in zip(kept, scores, strict=True)
        ]

    groups, trusted = group_argument(source, target), not (faulty or may_be_seen)
    alike = beside_scores(case.prose) if case.prose else columns
    ratio = fit_ratio(None, *alike, groups=groups, check_overlap=False, random_state=case.seed)
    pairs = [columns, ratio.held_out_log_ratio()] + ([scores] if trusted else [])
    pvalue = min(1, 2 * min(feature_test(*pair, groups=groups).pvalue for pair in pairs))
    tested = beside_scores([]) if trusted else columns
    return Comparison(case, rule, source, target, groups, bool(faulty), tested, ratio, pvalue)
