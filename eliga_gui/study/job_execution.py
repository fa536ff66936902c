"""The interface through which the runtime advances a job of any kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from eliga_gui.core.jit.timing import measure_run_seconds
from eliga_gui.data.dataset import Dataset
from eliga_gui.study.jobs import Job
from eliga_gui.study.plan import Plan
from eliga_gui.study.results import Checkpoint, JobResult, RunResult


@dataclass(frozen=True)
class JobContext:
    """The inputs of a job. Its result depends on neither `checkpoint` nor the thread count."""

    dataset: Dataset
    plan: Plan
    # The fittest result among the job's dependencies, if it has any.
    upstream_result: RunResult | None = None
    checkpoint: Checkpoint | None = None
    get_thread_count: Callable[[], int] = lambda: 1
    # A scikit-learn classifier that replaces the one in the options.
    estimator: object = None


class JobExecution[J: Job](ABC):
    """A job in progress. Call `step` until `result` is set."""

    def __init__(self, job: J, context: JobContext) -> None:
        self._job, self._context = job, context
        # A row per generation so far, as in RunResult.history.
        self.history: list[list[float]] = []
        self.seconds = 0.0
        self.result: JobResult | None = None

    @property
    def progress(self) -> float:
        """The finished fraction of the job, from 0 to 1."""
        return float(self.result is not None)

    @abstractmethod
    def step(self) -> None:
        """Run the next step. The job can be interrupted between two calls."""

    def make_checkpoint(self) -> Checkpoint | None:
        """Return the state from which the job can resume, or None if there is none."""
        return None

    def run_to_completion(self) -> JobResult:
        """Do all remaining steps and return the result."""
        while self.result is None:
            self.step()
        return self.result

    @contextmanager
    def _count_seconds(self) -> Iterator[None]:
        """Add the duration of the block to `seconds`, less any time spent compiling."""
        durations: list[float] = []
        with measure_run_seconds(durations.append):
            yield
        self.seconds += sum(durations)
