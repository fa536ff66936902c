"""The test score of a configuration, the controls that it must pass, and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from eliga_gui.scoring.metrics import HeadlineMetric
from eliga_gui.stats.intervals import NO_SIGNAL_MARGIN, Interval, Verdict, determine_verdict
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions, TestVariant
from eliga_gui.study.results import RunResult

# More classes have too many pairs to list.
MAX_PAIRED_CLASSES = 30


@dataclass(frozen=True)
class Evidence:
    """A model's test score, beside chance and beside the covariates alone."""

    score: Interval
    chance_level: float
    # Both are None without covariates.
    covariate_score: Interval | None
    added_value: Interval | None

    @property
    def verdict(self) -> Verdict:
        """Whether the features predict beyond chance or, if there are any, beyond covariates."""
        verdict = determine_verdict(self.score, self.chance_level)
        if self.added_value is None or self.covariate_score is None:
            return verdict
        # Good covariates leave less to add.
        headroom = (1 - self.covariate_score.mean) / (1 - self.chance_level)
        added = determine_verdict(self.added_value, 0, NO_SIGNAL_MARGIN * min(headroom, 1))
        return verdict if added == "signal" else added


def assess_runs(
    metric: HeadlineMetric,
    design: ResamplingDesign,
    runs: Sequence[RunResult],
    is_corrected: bool = False,
) -> Evidence | None:
    """Return the evidence of the `runs`' own or corrected tests; None if they have no such test."""
    variants: tuple[TestVariant | None, TestVariant] = (
        ("corrected", "corrected-covariates") if is_corrected else (None, "covariates")
    )
    tests, baselines = (
        [test for run in runs if (test := run.get_test(variant))] for variant in variants
    )
    if not tests:
        return None
    return Evidence(
        score=metric.compute_interval(design, tests),
        chance_level=metric.compute_design_chance_level(design, tests),
        covariate_score=metric.compute_interval(design, baselines) if baselines else None,
        added_value=(
            metric.compute_paired_difference(design, tests, baselines) if baselines else None
        ),
    )


def compute_class_pair_scores(
    metric: HeadlineMetric, design: ResamplingDesign, tests: Sequence[TestSetPredictions]
) -> dict[tuple[int, int], Interval]:
    """Return, for each pair of three or more classes, the score of telling just those two apart.

    Chance is 0.5. A pair that shares no batch is absent.
    """
    n_classes = tests[0].y_score.shape[1]
    if not 2 < n_classes <= MAX_PAIRED_CLASSES:
        return {}
    scores = {}
    for pair in combinations(range(n_classes), 2):
        pair_tests = [_restrict_to_pair(test, pair, design) for test in tests]
        pair_tests = [test for test in pair_tests if len(test.rows)]
        if not pair_tests:
            continue
        rows, y_true = design.pool_rows(pair_tests)
        batches = np.zeros_like(rows) if design.batch_strata is None else design.batch_strata[rows]
        if len(np.intersect1d(*(batches[y_true == label] for label in pair))):
            scores[pair] = metric.compute_interval(replace(design, has_test_folds=True), pair_tests)
    return scores


def _restrict_to_pair(
    test: TestSetPredictions, pair: tuple[int, int], design: ResamplingDesign
) -> TestSetPredictions:
    """Return the rows of `test` in the classes `pair`, predicted as the likelier of the two."""
    is_member = np.isin(test.y_true, pair) & (design.sample_weight[test.rows] > 0)
    y_true, y_score = test.y_true[is_member], test.y_score[is_member]
    y_pred = np.where(y_score[:, pair[1]] > y_score[:, pair[0]], pair[1], pair[0])
    recalls = [np.mean(y_pred[y_true == label] == label) for label in np.unique(y_true)]
    score = float(np.mean(recalls)) if recalls else 0.0
    return TestSetPredictions(
        rows=test.rows[is_member],
        y_true=y_true,
        y_pred=y_pred,
        y_score=y_score,
        score=score,
        accuracy=score,
    )
