"""Convergence traces built from study events."""

import numpy as np

from eliga_gui.app.traces import BEST_FITNESS_COLUMN, ConvergenceTraces
from eliga_gui.io.examples import load_example
from eliga_gui.runtime import events
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.options import from_preset
from eliga_gui.study.plan import make_plan
from eliga_gui.study.study import Study


def test_a_retried_job_overwrites_its_history():
    dataset = load_example("wide")
    study = Study("Search 1", dataset, make_plan(dataset, from_preset()))
    traces, job = ConvergenceTraces(study), SearchJob(0, 3)
    traces.handle_event(
        events.HistoryUpdated(job, 0, [[0, 0.1, 0, 9], [1, 0.2, 0, 8], [2, 0.3, 0, 7]])
    )
    traces.handle_event(events.HistoryUpdated(job, 1, [[1, 0.25, 0, 8]]))
    np.testing.assert_equal(
        traces.concatenate_histories([0])[:, BEST_FITNESS_COLUMN], [np.nan, 0.1, 0.25, np.nan]
    )
