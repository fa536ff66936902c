"""Write the reference file of the current format, which later versions must still load.

Run `python -m tests.project.make_format_file` once, when a format is released. It refuses to
replace an existing reference file.
"""

import json
from pathlib import Path

import numpy as np

from eliga_gui.io.options import ReadOptions
from eliga_gui.project.migrations import FORMAT_VERSION
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.executor import WORKER_LOST_UPDATE
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from tests.planted import make_planted_data, to_dataset
from tests.runtime.support import make_small_study
from tests.studies import make_finished_study, run_pending_jobs

FORMATS_DIRECTORY = Path(__file__).with_name("formats")


def make_reference_project():
    """Return a project of two data sets and three studies: finished, compared and paused."""
    values, labels = make_planted_data(n_samples=48, n_features=8, n_classes=3)
    values[3, 4], values[:, 7] = np.nan, np.arange(48) % 4 // 2
    grouped_dataset = to_dataset(
        np.asfortranarray(values),
        labels,
        feature_names=("=A1", "<b>", "µ\t\n\u2028", *"defgh"),
        categories={7: ("no", "yes")},
        groups=np.arange(48) % 24,
        group_names=tuple(f"p{index}" for index in range(24)),
        group_column="patient",
        sample_weight=1.0 + np.arange(48) % 2,
    )
    partitioned_dataset = to_dataset(
        *make_planted_data(n_samples=42, n_features=8), partitions=np.arange(42) % 3
    )
    studies = [
        make_finished_study(grouped_dataset, runs=2),
        run_pending_jobs(
            make_small_study(
                dataset=partitioned_dataset, methods=("eliga-cr", "fisher"), permutations=1
            )
        ),
        make_small_study(dataset=grouped_dataset, seed=3),
    ]
    for study, name in zip(studies, ("Finished", "Comparison", "Paused"), strict=True):
        study.name = name
    paused_job, failed_job = studies[2].get_pending_jobs()[:2]
    execution = start_job(paused_job, JobContext(grouped_dataset, studies[2].plan))
    for _ in range(7):
        execution.step()
    studies[2].checkpoints[paused_job.key] = execution.make_checkpoint()
    studies[2].failures[failed_job.key] = WORKER_LOST_UPDATE.failure.message
    return Project(grouped_dataset, ReadOptions(group="patient"), studies[0].plan.options, studies)


def summarize_project(project):
    """Return the values to compare with formats/N.json, whose keys must not change."""
    return [
        {
            "name": study.name,
            "features": list(study.dataset.feature_names),
            "sum": round(float(np.nansum(study.dataset.values)), 6),
            "seed": study.plan.options.seed,
            "lists": {
                job.key: [run.features.tolist(), run.n_evaluations, run.test and run.test.score]
                for job in study.iter_jobs()
                if (run := study.get_run_result(job))
            },
            "paused": {
                key: checkpoint.state.generation for key, checkpoint in study.checkpoints.items()
            },
            "failures": study.failures,
        }
        for study in project.studies
    ]


def main():
    project, path = make_reference_project(), FORMATS_DIRECTORY / f"{FORMAT_VERSION}.eliga"
    ProjectFile(path).save(project)
    path.with_suffix(".json").write_text(json.dumps(summarize_project(project)) + "\n")


if __name__ == "__main__":
    main()
