"""The diagnostic performance of a configuration's test predictions, or of a labelled cohort."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.data.dataset import Partition
from eliga_gui.models.cutoff import choose_cutoff
from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.study.options import ReportingOptions
from eliga_gui.study.study import Study


def assess_performance(
    study: Study, design: ResamplingDesign, tests: Sequence[TestSetPredictions]
) -> DiagnosticPerformance:
    """Return the performance of `tests` under the ReportingOptions of `study`.

    `tests` are those of its runs, or the final model's predictions for a new cohort. Each that has
    a calibration set gets the cut-off which the rule chooses on that set.
    """
    options, positive, dataset = study.plan.options, study.class_roles.positive, study.dataset
    is_training = dataset.get_partitions() != Partition.TEST
    training_prevalence = np.average(
        dataset.target.labels == positive, weights=dataset.get_sample_weight() * is_training
    )
    return DiagnosticPerformance(
        design,
        [apply_cutoff_rule(test, positive, options) for test in tests],
        positive,
        options.prevalence,
        float(training_prevalence),
    )


def apply_cutoff_rule(
    test: TestSetPredictions, positive_class: int, options: ReportingOptions
) -> TestSetPredictions:
    """Return `test` with the `y_pred` of the cut-off rule, if it has what that needs."""
    if test.calibration_set is None or test.y_probability is None:
        return test
    cutoff = choose_cutoff(
        test.calibration_set, positive_class, options.cutoff_rule, options.required_rate
    )
    if cutoff is None:
        return test
    y_pred = cutoff.predict_labels(test.y_pred, test.y_probability)
    return test.model_copy(update={"y_pred": y_pred})
