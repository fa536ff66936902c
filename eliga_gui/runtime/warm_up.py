"""Compiling or loading the default kernels before the first study needs them."""

from collections.abc import Callable

import numpy as np

from eliga_gui.data.dataset import Dataset
from eliga_gui.data.target import ClassTarget
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.options import from_preset
from eliga_gui.study.plan import make_plan
from eliga_gui.study.study import Study

N_SAMPLES = 40
N_FEATURES = 12


def warm_up_kernels(should_continue: Callable[[], bool]) -> None:
    """Run a small study with the default options until `should_continue` returns False."""
    labels = np.arange(N_SAMPLES) % 2
    dataset = Dataset(
        name="warm-up",
        values=np.random.default_rng(0).normal(size=(N_SAMPLES, N_FEATURES)) + labels[:, None],
        feature_names=tuple(map(str, range(N_FEATURES))),
        source_columns=np.arange(1, N_FEATURES + 1),
        target=ClassTarget(name="class", labels=labels, class_names=("a", "b")),
        sample_ids=tuple(map(str, range(N_SAMPLES))),
    )
    if not should_continue():
        return
    study = Study("warm-up", dataset, make_plan(dataset, from_preset(runs=1)), versions={})
    for job in study.get_pending_jobs():
        context = JobContext(dataset, study.plan, study.get_upstream_result(job))
        execution = start_job(job, context)
        while execution.result is None:
            if not should_continue():
                return
            execution.step()
        study.results[job.key] = execution.result
