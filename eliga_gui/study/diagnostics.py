"""The technical artefacts of a data set, found before its study starts."""

import numpy as np

from eliga_gui.core.records import Ints, Record
from eliga_gui.data.batches import (
    compute_batch_strata,
    compute_overlap_weights,
    find_confounded_strata,
)
from eliga_gui.data.corrections.sample_corrections import FillRule, fit_sample_corrections
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.duplicates import find_repeated_test_rows
from eliga_gui.data.options import Normalization, PreprocessingOptions
from eliga_gui.study.options import StudyOptions


class Diagnostics(Record):
    """What the design and the non-test rows show, whether or not the options correct it.

    Each run decides on its corrections again, from its own training rows.
    """

    # A code per sample that is equal within a batch; None if there is only one.
    batch_strata: Ints | None
    # The outcome's strata (classes) that the batches or the run order determine.
    confounded_strata: tuple[int, ...]
    # Given test rows that repeat a training subject, and are left out of every score.
    repeated_test_rows: Ints
    # Whether the other test rows are too few to score; then none is left out.
    is_test_set_repeated: bool
    # The method that the options name, else the one that the data call for.
    normalization: Normalization
    is_factor_outcome_related: bool
    # The largest ratio between the mean sample factors of two strata.
    factor_ratio: float
    has_detection_floor: bool
    # What automatic imputation does with empty cells; "auto" is the median.
    fill_rule: FillRule

    @property
    def is_confounded(self) -> bool:
        """Whether the design cannot separate the outcome from a technical variable."""
        return bool(self.confounded_strata) or self.is_test_set_repeated

    @property
    def scoring_strata(self) -> Ints | None:
        """The batches within which samples can be compared, if there are any."""
        return None if self.confounded_strata else self.batch_strata

    def get_omitted_corrections(self, options: PreprocessingOptions) -> dict[str, object]:
        """Return the option values that would remove an artefact which `options` leave in."""
        omitted: dict[str, object] = {}
        if self.scoring_strata is not None and not options.adjust_batches:
            omitted["adjust_batches"] = True
        if self.is_factor_outcome_related and options.normalization == "none":
            omitted["normalization"] = self.normalization
        needs_automatic_fill = self.fill_rule == "random" or (
            self.fill_rule == "below-detection" and self.has_detection_floor
        )
        if needs_automatic_fill and options.imputation != "auto":
            omitted["imputation"] = "auto"
        return omitted


def diagnose_dataset(dataset: Dataset, options: StudyOptions) -> Diagnostics:
    """Return the diagnostics of `dataset`. The values of given test rows affect no correction."""
    strata, is_test = dataset.target.get_strata(), dataset.get_partitions() == Partition.TEST
    non_test, repeated = np.flatnonzero(~is_test), find_repeated_test_rows(dataset)
    scored = np.setdiff1d(np.flatnonzero(is_test), repeated) if is_test.any() else non_test
    if is_test_set_repeated := len(np.unique(strata[scored])) < 2:
        scored = np.flatnonzero(is_test)

    batch_strata, confounded = None, np.empty(0, np.int64)
    codes = np.zeros(dataset.n_samples, np.int64)
    for rows in (non_test, np.flatnonzero(is_test)) if dataset.batches else ():
        if len(rows):
            codes[rows] = compute_batch_strata(dataset.batches, strata, rows)
    if codes.any():
        batch_strata, sample_weight = codes, dataset.get_sample_weight(scored)
        weights = compute_overlap_weights(codes[scored], strata[scored], sample_weight)
        if len(np.unique(codes[scored])) > 1:
            confounded = find_confounded_strata(strata[scored], weights)

    normalization = "auto" if options.normalization == "none" else options.normalization
    automatic = options.model_copy(update={"normalization": normalization, "imputation": "auto"})
    corrections = fit_sample_corrections(dataset, automatic, non_test)
    return Diagnostics(
        batch_strata=batch_strata,
        confounded_strata=tuple(confounded.tolist()),
        repeated_test_rows=repeated,
        is_test_set_repeated=is_test_set_repeated,
        normalization=corrections.normalizer.method if corrections.normalizer else "none",
        is_factor_outcome_related=corrections.is_factor_outcome_related,
        factor_ratio=corrections.factor_ratio,
        has_detection_floor=corrections.floor_log_factor is not None,
        fill_rule=corrections.fill_rule,
    )
