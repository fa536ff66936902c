"""The test score of every subset size, from the subsets that the runs selected themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

from eliga_gui.scoring.metrics import HeadlineMetric
from eliga_gui.stats.intervals import Interval
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.study.results import RunResult

# The fraction of the best size's 95% margin of error that is one standard error.
_STANDARD_ERROR_FRACTION = 1 / 1.96


@dataclass(frozen=True)
class SizeScore:
    """The test score of selecting `size` features. It is optimistic for a size picked by it."""

    size: int
    score: Interval


def compute_size_scores(
    metric: HeadlineMetric,
    design: ResamplingDesign,
    runs: Sequence[RunResult],
    sizes: Sequence[int],
) -> tuple[SizeScore, ...]:
    """Return the score of those `sizes` that all `runs` have tested."""
    scores = []
    for size in sizes:
        tests: list[TestSetPredictions] = [
            sized.test for run in runs if (sized := run.take_size(size)) and sized.test
        ]
        if len(tests) == len(runs):
            scores.append(SizeScore(size, metric.compute_interval(design, tests)))
    return tuple(scores)


def find_shortest_adequate_size(scores: Sequence[SizeScore]) -> int | None:
    """Return the smallest size whose score is within one standard error of the best, if any."""
    if not scores:
        return None
    best = max((entry.score for entry in scores), key=lambda score: score.mean)
    threshold = best.mean - (best.high - best.low) / 2 * _STANDARD_ERROR_FRACTION
    return min(entry.size for entry in scores if entry.score.mean >= threshold)
