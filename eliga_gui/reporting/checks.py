"""The checks for technical artefacts that are shown under a result's headline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eliga_gui.core.formatting import format_count, format_list, format_quoted_list, quote_text
from eliga_gui.reporting import artefacts
from eliga_gui.study.diagnostics import Diagnostics
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.study import Study
from eliga_gui.study.summary import ConfigurationSummary

type CheckStatus = Literal["passed", "corrected", "failed"]
type _Finding = tuple[CheckStatus, str]


@dataclass(frozen=True)
class Check:
    """The result of one check. `name` is a public identifier, and `title` is for display."""

    name: str
    title: str
    status: CheckStatus
    sentence: str


def list_checks(study: Study, summary: ConfigurationSummary) -> list[Check]:
    """Return the four checks, or none for a study from a version that made no checks."""
    diagnostics = artefacts.get_diagnostics(study, summary.configuration)
    if diagnostics is None:
        return []
    checker = _Checker(study, summary, study.plan.get_options(summary.configuration), diagnostics)
    return [
        Check("batch", "Batch", *checker.check_batches()),
        Check("repeated_measures", "Repeated measures", *checker.check_repeated_measures()),
        Check("sample_totals", "Sample totals", *checker.check_sample_totals()),
        Check("missing_values", "Missing values", *checker.check_missing_values()),
    ]


@dataclass(frozen=True)
class _Checker:
    """Turns the diagnostics and the options of one configuration into findings."""

    study: Study
    summary: ConfigurationSummary
    options: StudyOptions
    diagnostics: Diagnostics

    def check_batches(self) -> _Finding:
        dataset, diagnostics = self.study.dataset, self.diagnostics
        if not dataset.batches:
            return "passed", "No column was named or recognised as a batch or a run order."
        if diagnostics.confounded_strata:
            names = artefacts.format_batch_names(artefacts.find_confounding_variables(dataset))
            classes = [dataset.target.class_names[i] for i in diagnostics.confounded_strata]
            subject = "The classes"
            if len(classes) < dataset.target.n_classes > 2:
                subject = f"{format_list([*map(quote_text, classes)])} and the other classes"
            return "failed", f"{subject} overlap too little in {names} to be compared."
        names = artefacts.format_batch_names(dataset.batches)
        if diagnostics.batch_strata is None:
            correction = ", and any drift was subtracted" if self.options.adjust_batches else ""
            return "passed", f"The class is unrelated to {names}{correction}."
        if not self.options.adjust_batches:
            return self._report_omission(f"The samples differ in {names}")
        return "corrected", (
            f"Offsets due to {names} were subtracted, and samples were compared only within "
            "their batch."
        )

    def check_repeated_measures(self) -> _Finding:
        dataset, repeated_rows = self.study.dataset, self.diagnostics.repeated_test_rows
        if self.diagnostics.is_test_set_repeated:
            return "failed", (
                f"{len(repeated_rows):,} of the test rows repeat a training subject, which leaves "
                "too few for a valid score."
            )
        if len(repeated_rows):
            names = format_list([dataset.sample_ids[row] for row in repeated_rows])
            return "corrected", (
                f"The score leaves out {format_count(len(repeated_rows), 'test row')} whose "
                f"subject is also in the training rows: {names}."
            )
        n_subjects = len(np.unique(self.study.plan.split_groups))
        if n_subjects == dataset.n_samples:
            return "passed", "No subject was found in more than one row."
        source = format_quoted_list([dataset.group_column]) if dataset.group_column else "values"
        return "corrected", (
            f"By their {source}, the {dataset.n_samples:,} rows come from {n_subjects:,} subjects, "
            "and no subject was in both training and test rows."
        )

    def check_sample_totals(self) -> _Finding:
        diagnostics = self.diagnostics
        finding = "The samples differ in overall level, as from dilution or sequencing depth"
        if diagnostics.is_factor_outcome_related:
            # The factor of "median-center" is an offset in an unknown unit, and has no ratio.
            has_ratio = diagnostics.normalization != "median-center"
            ratio = f" {diagnostics.factor_ratio:.1f}-fold" if has_ratio else ""
            finding = f"The classes differ{ratio} in overall level, as from dilution or depth"
        method = artefacts.get_normalization(self.options, diagnostics)
        if method != "none":
            phrase = artefacts.describe_normalization(method, self.options)
            if self.options.normalization == "auto" or diagnostics.is_factor_outcome_related:
                return "corrected", f"{finding}, so each sample was normalised by {phrase}."
            return "corrected", f"Each sample was normalised by {phrase}, as the options ask."
        if diagnostics.is_factor_outcome_related:
            return self._report_omission(finding)
        if diagnostics.normalization != "none":
            return "passed", f"{finding}, but the classes do not."
        return "passed", "No factor common to all features, such as dilution or depth, was found."

    def check_missing_values(self) -> _Finding:
        counts = artefacts.count_missing_values(self.study.dataset)
        if not (n_missing := counts.n_empty + counts.n_censored):
            return "passed", "No value is missing."
        amount = f"The data lack {counts.format_count(n_missing)}"
        if "imputation" in self.diagnostics.get_omitted_corrections(self.options):
            return self._report_omission(f"{amount}, more in one class than in another")
        fill_rule = artefacts.get_fill_rule(self.options, self.diagnostics)
        fill = artefacts.FILL_PHRASES[fill_rule]
        if fill_rule == "random":
            return "corrected", (
                f"{amount}, more in one class, so each became {fill} and their number earns no "
                "credit."
            )
        if fill_rule == "below-detection":
            return "corrected", f"{amount}, mostly below detection, so they were counted as low."
        if counts.n_censored:
            rest = f", and the rest became {fill}" if counts.n_empty else ""
            return "corrected", (
                f"{amount}; the {counts.n_censored:,} marked as beyond the measuring range kept "
                f"their side{rest}."
            )
        return "passed", f"{amount}; each became {fill}."

    def _report_omission(self, finding: str) -> _Finding:
        """Return the finding of an artefact that the options leave in.

        The check passes only if correcting it changes neither the verdict nor, beyond the
        interval, the score.
        """
        evidence, corrected = self.summary.evidence, self.summary.corrected_evidence
        opening = f"{finding}, which the options leave uncorrected"
        if corrected is None:
            return "failed", f"{opening}."
        score = f"{self.summary.metric.title} is {corrected.score.mean:.2f}"
        if corrected.verdict == evidence.verdict and corrected.score.mean >= evidence.score.low:
            return "passed", f"{opening}, but the result holds: corrected, the {score}."
        return "failed", f"{opening}; corrected, the {score}."
