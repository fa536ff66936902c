"""`eliga resume`: finish the searches of a project."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eliga_gui.cli import study_options
from eliga_gui.cli.flags import JsonResultsFlag
from eliga_gui.cli.output import print_results
from eliga_gui.cli.study_runner import run_study
from eliga_gui.core.errors import InputError
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.study.study import get_software_versions


def resume_project(
    project_path: Annotated[Path, typer.Argument(metavar="PROJECT", help="A project file.")],
    workers: study_options.WorkersFlag = None,
    scheduler: study_options.SchedulerFlag = None,
    as_json: JsonResultsFlag = False,
) -> None:
    """Finish every unfinished search of a project, and print the results of the last of them."""
    options = RuntimeOptions.from_values(workers=workers, scheduler=scheduler)
    project_file = ProjectFile(project_path)
    project = project_file.load()
    if not project.studies:
        raise InputError(
            f"{project_path.name} holds no search. Open it in the window and press Start."
        )
    unfinished = [study for study in project.studies if study.get_pending_jobs()]
    if not unfinished:
        print("Every search has finished already.", file=sys.stderr)
    for study in unfinished:
        print(f"Resuming {study.name}.", file=sys.stderr)
        if study.versions != get_software_versions():
            print(
                "Note: It began with other versions of ELIGA or its libraries, so the result may "
                "differ from that of an uninterrupted search.",
                file=sys.stderr,
            )
        if save_error := run_study(study, options, lambda: project_file.save(project)):
            print_results(study, as_json)
            raise save_error
    print_results((unfinished or project.studies)[-1], as_json)
