"""The kinds of job in a study. Each declares the jobs that must finish before it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

from eliga_gui.data.dataset import Dataset
from eliga_gui.data.splits import Split
from eliga_gui.study.plan import Plan
from eliga_gui.study.results import FeatureAnalysis, JobResult, RunResult


@dataclass(frozen=True)
class Job(ABC):
    """A unit of work whose result is a pure function of the data, the plan and these fields."""

    result_type: ClassVar[type[JobResult]]
    # An index into the plan's configurations.
    configuration: int

    @property
    @abstractmethod
    def key(self) -> str:
        """The job's name in the project file: configuration-kind-number-permutation."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A noun phrase that names the job in messages, such as "run 3"."""

    @property
    def streams_history(self) -> bool:
        """Whether listeners receive the job's generations while it runs."""
        return False

    @abstractmethod
    def get_dependencies(self, plan: Plan) -> tuple[SearchJob, ...]:
        """Return the jobs of `plan` that must have finished. The fittest is this job's input."""


@dataclass(frozen=True)
class SearchJob(Job):
    """A search: a tested run or, where `run_index` is None, the final search on all rows."""

    result_type = RunResult
    run_index: int | None = None
    # The 1-based index of a permutation of the target, or 0 for the true target.
    permutation: int = 0

    @property
    def key(self) -> str:
        kind = "final" if self.run_index is None else "run"
        return f"{self.configuration}-{kind}-{self.run_index or 0}-{self.permutation}"

    @property
    def description(self) -> str:
        search = "search on all rows" if self.run_index is None else f"run {self.run_index + 1}"
        return f"{search}, permutation {self.permutation}" if self.permutation else search

    @property
    def streams_history(self) -> bool:
        return not self.permutation

    def draw_split(self, plan: Plan, dataset: Dataset) -> Split:
        """Return the rows that this search trains, validates and is tested on."""
        return plan.make_splitter(dataset).draw_split(self.run_index)

    def get_dependencies(self, plan: Plan) -> tuple[SearchJob, ...]:
        size_source = plan.configurations[self.configuration].size_source
        return () if size_source is None else (replace(self, configuration=size_source),)


@dataclass(frozen=True)
class BatchHoldoutJob(SearchJob):
    """A run that is tested on the batch fold `run_index`, and is no part of the headline."""

    run_index: int = 0

    @property
    def key(self) -> str:
        return f"{self.configuration}-batch-{self.run_index}-0"

    @property
    def description(self) -> str:
        return f"test on batch {self.run_index + 1}"

    @property
    def streams_history(self) -> bool:
        return False

    def draw_split(self, plan: Plan, dataset: Dataset) -> Split:
        return plan.make_splitter(dataset, by_batch=True).draw_split(self.run_index)


@dataclass(frozen=True)
class AnalysisJob(Job):
    """The analysis of the features of a final subset."""

    result_type = FeatureAnalysis
    # The subset size that the user picked, or 0 for the size that the search chose.
    size: int = 0

    @property
    def key(self) -> str:
        return f"{self.configuration}-analysis-{self.size}-0"

    @property
    def description(self) -> str:
        return f"analysis of {self.size or 'the'} features"

    def get_dependencies(self, plan: Plan) -> tuple[SearchJob, ...]:
        if plan.has_fixed_test:
            return tuple(SearchJob(self.configuration, run) for run in range(plan.n_runs))
        return (SearchJob(self.configuration),)


def parse_job_key(key: str) -> Job:
    """Return the job whose `key` this is. Raises ValueError for any other string."""
    configuration, kind, number, permutation = key.split("-")
    job: Job
    if kind == "analysis":
        job = AnalysisJob(int(configuration), int(number))
    elif kind == "batch":
        job = BatchHoldoutJob(int(configuration), int(number))
    else:
        job = SearchJob(
            int(configuration), int(number) if kind == "run" else None, int(permutation)
        )
    if job.key != key:
        raise ValueError(f"Expected a job key such as {job.key!r}; got {key!r}.")
    return job
