"""The results of jobs, and the checkpoints of interrupted ones."""

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints, Record
from eliga_gui.search.problem import ModelSelection, SearchState
from eliga_gui.stats.resampling import TestSetPredictions, TestVariant

# The resample frequency from which a feature belongs to the core of a subset.
CORE_FREQUENCY = 0.8


class RunResult(Record):
    """The subset that a search job selected, with its scores."""

    # None for the final search on all rows, as is `test`.
    run_index: int | None
    features: Ints
    fitness: float
    # The search's own scores, which are optimistic.
    validation_score: float
    validation_metric_score: float
    test: TestSetPredictions | None
    # A Partition per sample. With inner folds, every row that is not tested counts as training.
    partitions: Array
    converged_at: int
    converged_seconds: float
    n_evaluations: int
    seconds: float
    # A row per generation: generation, best fitness, mean fitness, size of the best subset.
    history: Floats
    model_selection: ModelSelection | None = None
    notes: tuple[str, ...] = ()
    # Predictions of the same test rows by the models that the verdict also depends on.
    control_tests: dict[TestVariant, TestSetPredictions] = {}
    # By size, the tests of the subsets of the model selection's curve, and of their "corrected"
    # control. Empty in results of format 1.
    size_tests: dict[int, TestSetPredictions] = {}
    corrected_size_tests: dict[int, TestSetPredictions] = {}

    def take_size(self, size: int) -> RunResult | None:
        """Return this run with its largest tested subset of at most `size`, if it has one."""
        size = max((tested for tested in self.size_tests if tested <= size), default=0)
        if not size or self.model_selection is None:
            return None
        point = next(p for p in self.model_selection.curve if len(p.features) == size)
        controls = dict(self.control_tests)
        if size in self.corrected_size_tests:
            controls["corrected"] = self.corrected_size_tests[size]
        test = self.size_tests[size]
        return self.model_copy(
            update={
                "features": point.features,
                "validation_score": point.score,
                "validation_metric_score": point.score,
                "test": test,
                "control_tests": {
                    variant: _take_test_rows(control, test.rows)
                    for variant, control in controls.items()
                },
            }
        )

    def get_test(self, variant: TestVariant | None) -> TestSetPredictions | None:
        """Return the test of the control model `variant` or, for None, of the run's own."""
        return self.test if variant is None else self.control_tests.get(variant)


def _take_test_rows(test: TestSetPredictions, rows: Ints) -> TestSetPredictions:
    """Return the predictions of `test` for `rows`, which are all or a sample of its own."""
    is_kept = np.isin(test.rows, rows)
    names = ("rows", "y_true", "y_pred", "y_score") if not is_kept.all() else ()
    return test.model_copy(update={name: getattr(test, name)[is_kept] for name in names})


class Substitute(Record):
    """A correlated feature that can replace a selected one with little loss of score."""

    feature: int
    correlation: float


class FeatureDetails(Record):
    """The analysis of one selected feature."""

    feature: int
    # The headline score that is lost without it; None in very large subsets. With a
    # `resample_frequency`, by permuting it in each resample's held-out rows; else by dropping it
    # from the subset, on inner folds of the rows that selected it.
    importance: float | None
    # Its mean in each class, in standard deviations; empty for a nominal feature.
    class_means: tuple[float, ...]
    direction: str
    substitutes: tuple[Substitute, ...]
    # The fraction of half-samples whose own subset of this size holds it; guided search only.
    resample_frequency: float | None = None
    # Whether that frequency is at least CORE_FREQUENCY and above chance. Never for a forced one.
    is_core: bool = False


class FeatureAnalysis(Record):
    """The analysis of a final subset on the non-test rows."""

    # The strongest evidence first.
    features: tuple[FeatureDetails, ...]
    # By ranking method, the validation score at each size of the model selection's curve.
    baselines: dict[str, tuple[float, ...]] = {}
    # The half-samples behind `resample_frequency`, and the frequency that the most often selected
    # feature reaches when the outcome is permuted.
    n_resamples: int = 0
    chance_frequency: float | None = None


type JobResult = RunResult | FeatureAnalysis


class Checkpoint(Record):
    """The state from which a search job resumes. The last four fields are as in RunResult."""

    state: SearchState
    fitness_cache: dict[str, Array]
    history: Floats
    seconds: float
    converged_at: int
    converged_seconds: float
