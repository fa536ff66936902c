"""Summarizing a snapshot of a study, unless the displayed results are still current."""

from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults


def compute_results(
    study: Study, configuration_index: int | None, previous_results: StudyResults | None
) -> StudyResults | None:
    """Summarize `study` with `configuration_index` selected; None if no run has finished.

    Return `previous_results` itself if nothing has changed, so that the tabs are not rebuilt.
    """
    if previous_results is not None and _get_change_key(previous_results.study) == _get_change_key(
        study
    ):
        results = previous_results
    elif any(study.get_finished_runs(index) for index in range(len(study.plan.configurations))):
        results = StudyResults.from_study(study)
    else:
        return None
    if configuration_index is None or configuration_index == results.selected.configuration:
        return results
    return results.select_configuration(configuration_index)


def _get_change_key(study: Study) -> tuple[object, ...]:
    """Return a value that compares equal while the displayed state of `study` is unchanged."""
    return study.name, study.results.keys(), study.failures, study.picked_sizes, study.plan.options
