"""Helpers that create studies and run their jobs in the test's process."""

from eliga_gui.io.loading import load_dataset
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import Job, SearchJob
from eliga_gui.study.options import from_preset
from eliga_gui.study.plan import make_plan
from eliga_gui.study.study import Study
from eliga_gui.study.summary import summarize_study
from tests.planted import make_planted_data, to_dataset


def run_pending_jobs(study, job_type=Job):
    """Run the pending jobs of `job_type` in dependency order, and return `study`."""
    while pending := [job for job in study.get_pending_jobs() if isinstance(job, job_type)]:
        for job in pending:
            dependencies = job.get_dependencies(study.plan)
            if all(dependency.key in study.results for dependency in dependencies):
                context = JobContext(study.dataset, study.plan, study.get_upstream_result(job))
                study.results[job.key] = start_job(job, context).run_to_completion()
    return study


def make_study(dataset=None, n_classes=2, preset=None, **options):
    """Return an unstarted study of `dataset`, by default planted data with `n_classes`."""
    dataset = dataset or to_dataset(*make_planted_data(n_classes=n_classes))
    return Study("Search 1", dataset, make_plan(dataset, from_preset(preset, **options)))


def make_finished_study(dataset=None, n_classes=2, preset=None, **options):
    return run_pending_jobs(make_study(dataset, n_classes, preset, **options))


def summarize_file(path, **options):
    """Return the summary of a file's study, without the jobs that cannot change its verdict."""
    study = make_study(load_dataset(path), **options)
    for job in study.get_pending_jobs():
        if type(job) is SearchJob:
            context = JobContext(study.dataset, study.plan)
            study.results[job.key] = start_job(job, context).run_to_completion()
    return summarize_study(study)[0]
