"""A study's results at one moment, summarized once for display and export."""

from dataclasses import dataclass, replace
from functools import cached_property

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list
from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.study.feature_statistics import FeatureStatistics, compute_feature_statistics
from eliga_gui.study.performance import assess_performance
from eliga_gui.study.study import Study
from eliga_gui.study.summary import (
    ConfigurationSummary,
    PairedDifference,
    compute_paired_differences,
    summarize_study,
)

PICKED_SIZE_LABEL = "size picked after the search"


@dataclass(frozen=True)
class StudyResults:
    """The summaries of a study, one of which is selected."""

    study: Study
    # Every configuration with a finished run, and the one for outputs that hold a single subset.
    summaries: tuple[ConfigurationSummary, ...]
    selected: ConfigurationSummary
    # By label, each other configuration's test score minus that of `selected`.
    differences: dict[str, PairedDifference]

    @classmethod
    def from_study(cls, study: Study, label: str | None = None) -> StudyResults:
        """Summarize `study` and select the configuration with `label`, by default the first."""
        summaries = tuple(summarize_study(study))
        if not summaries:
            raise InputError(f"No run of {study.name} has finished, so it has no results yet.")
        results = cls(study, summaries, summaries[0], {})
        return results.select_configuration(
            summaries[0].configuration if label is None else find_configuration_index(study, label)
        )

    def select_configuration(self, configuration: int) -> StudyResults:
        """Return a copy in which the configuration at that index is selected."""
        selected = next((s for s in self.summaries if s.configuration == configuration), None)
        if selected is None:
            label = self.study.plan.configurations[configuration].label
            raise InputError(f"No run of {label} has finished.")
        differences = compute_paired_differences(self.study, configuration)
        return replace(self, selected=selected, differences={d.label: d for d in differences})

    def drop_other_configurations(self) -> StudyResults:
        """Return a copy that holds only the selected configuration."""
        return replace(self, summaries=(self.selected,), differences={})

    @property
    def is_comparison(self) -> bool:
        return len(self.summaries) > 1

    @cached_property
    def performance(self) -> DiagnosticPerformance:
        """The AUC, sensitivity, calibration and so on of the selected configuration."""
        return self.assess_configuration(self.selected)

    @cached_property
    def feature_statistics(self) -> FeatureStatistics:
        """The statistics of every feature. They read the whole matrix, which can take seconds."""
        plan = self.study.plan
        options = plan.get_options(self.selected.configuration)
        return compute_feature_statistics(self.study.dataset, options, plan.split_groups)

    def assess_configuration(self, summary: ConfigurationSummary) -> DiagnosticPerformance:
        """Return the diagnostic performance of the headline predictions of `summary`."""
        return assess_performance(self.study, summary.design, summary.headline_predictions)


def find_configuration_index(study: Study, label: str) -> int:
    """Return the index of the configuration with `label`, or raise an InputError."""
    labels = [configuration.label for configuration in study.plan.configurations]
    if label not in labels:
        raise InputError(
            f"{study.name} has no method {label}. Choose from: {format_list(labels, len(labels))}."
        )
    return labels.index(label)


def format_picked_size_note(summary: ConfigurationSummary) -> str:
    """Return the note for exports if the user picked the subset's size, else an empty string."""
    if not summary.is_size_picked:
        return ""
    tested = "this size" if summary.is_picked_size_tested else "the size that the search chose"
    return (
        f"{PICKED_SIZE_LABEL}: {len(summary.features)} in place of {len(summary.final.features)} "
        f"(test scores are for {tested})"
    )
