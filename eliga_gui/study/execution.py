"""Starting a job: the execution class of each job kind."""

from typing import Any

from eliga_gui.study.feature_analysis import AnalysisExecution
from eliga_gui.study.job_execution import JobContext, JobExecution
from eliga_gui.study.jobs import AnalysisJob, BatchHoldoutJob, Job, SearchJob
from eliga_gui.study.search_execution import SearchExecution

_EXECUTIONS: dict[type[Job], type[JobExecution[Any]]] = {
    SearchJob: SearchExecution,
    BatchHoldoutJob: SearchExecution,
    AnalysisJob: AnalysisExecution,
}


def start_job(job: Job, context: JobContext) -> JobExecution[Any]:
    """Return the execution of `job`, before its first step or at the context's checkpoint."""
    return _EXECUTIONS[type(job)](job, context)
