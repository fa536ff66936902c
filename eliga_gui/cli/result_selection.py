"""The flags of `export` and `apply` that select a study, a configuration and a subset size."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list
from eliga_gui.project.project import Project
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import AnalysisJob
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults

ProjectArgument = Annotated[Path, typer.Argument(metavar="PROJECT", help="A project file.")]
SearchFlag = Annotated[
    str | None, typer.Option(metavar="NAME", help="A search's name or number; by default the last.")
]
MethodFlag = Annotated[
    str | None, typer.Option(metavar="NAME", help="One of the search's methods, by label or name.")
]
SizeFlag = Annotated[
    str | None,
    typer.Option(
        metavar="K|shortest",
        help="Take the list of this size, or the shortest that is about as good as the best. It "
        "is marked as picked afterwards.",
    ),
]


def load_selected_results(
    project_path: Path,
    project: Project,
    search: str | None,
    method: str | None,
    size: str | None,
    reporting_values: Mapping[str, object],
) -> StudyResults:
    """Return the results of the study `search`, with the configuration `method` selected.

    `size` and `reporting_values` apply in memory; the project file is not written.
    """
    study = _find_study(project_path, project.studies, search)
    if reporting_values:
        study.set_reporting_options(**reporting_values)
    labels = {get_method_name(c).casefold(): c.label for c in study.plan.configurations}
    label = method and labels.get(method.casefold(), method)
    results = StudyResults.from_study(study, label)
    if size is None:
        return results
    configuration, n_features = results.selected.configuration, _parse_size(size, results)
    study.pick_size(configuration, n_features)
    job = AnalysisJob(configuration, n_features)
    if job in study.get_pending_jobs():
        context = JobContext(study.dataset, study.plan, study.get_upstream_result(job))
        study.results[job.key] = start_job(job, context).run_to_completion()
    return StudyResults.from_study(study, label)


def _parse_size(text: str, results: StudyResults) -> int:
    """Return the subset size that `text`, the argument of `--size`, stands for."""
    if text.isdecimal():
        return int(text)
    if text != "shortest":
        raise InputError(f"--size takes a number of features or the word shortest, not {text}.")
    if (size := results.selected.shortest_adequate_size) is None:
        raise InputError(
            "--size shortest needs a test score for every size, which only a guided search by "
            "this version has."
        )
    return size


def _find_study(project_path: Path, studies: list[Study], search: str | None) -> Study:
    """Return the study whose name or 1-based number is `search`, or the last one for None."""
    if not studies:
        raise InputError(f"{project_path.name} holds no search yet.")
    if search is None:
        return studies[-1]
    studies_by_key = {str(number): study for number, study in enumerate(studies, 1)}
    studies_by_key |= {study.name: study for study in studies}
    if search not in studies_by_key:
        names = format_list([study.name for study in studies], len(studies))
        raise InputError(f"{project_path.name} has no search {search}. Choose from: {names}.")
    return studies_by_key[search]
