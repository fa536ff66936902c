"""One named search of a project: its data, its plan, its jobs and their results."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
lazy from importlib import metadata

from eliga_gui.core.errors import InputError
from eliga_gui.core.version import VERSION
from eliga_gui.data.dataset import Dataset
from eliga_gui.scoring.metrics import HeadlineMetric, get_headline_metric
from eliga_gui.stats.resampling import ResamplingDesign
from eliga_gui.study.jobs import AnalysisJob, BatchHoldoutJob, Job, SearchJob
from eliga_gui.study.options import ReportingOptions
from eliga_gui.study.plan import Plan
from eliga_gui.study.positive_class import ClassRoles, assign_class_roles
from eliga_gui.study.results import Checkpoint, JobResult, RunResult


def get_software_versions() -> dict[str, str]:
    """Return the versions of ELIGA, Python and the libraries that affect results, by name."""
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scikit-learn")}
    return {"ELIGA": VERSION, "Python": platform.python_version(), **libraries}


@dataclass
class Study:
    """A plan for a data set, with the mutable state of its jobs."""

    name: str
    dataset: Dataset
    plan: Plan
    # The next three are keyed by Job.key.
    results: dict[str, JobResult] = field(default_factory=dict)
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    # By configuration index, a subset size that the user picked after the search.
    picked_sizes: dict[int, int] = field(default_factory=dict)
    created: datetime = field(default_factory=lambda: datetime.now().astimezone())
    versions: dict[str, str] = field(default_factory=get_software_versions)

    @property
    def metric(self) -> HeadlineMetric:
        """The metric in which the study's results are reported."""
        return get_headline_metric(self.dataset.target)

    def get_design(self, configuration: int) -> ResamplingDesign:
        """Return how the test rows of the configuration at that index are scored."""
        return self.plan.make_design(self.dataset, self.plan.get_options(configuration))

    def iter_jobs(self) -> Iterator[Job]:
        """Yield every job, by priority: a study that stops early still has a final subset."""
        configurations = range(len(self.plan.configurations))
        for run_index in range(self.plan.n_runs):
            yield from (SearchJob(configuration, run_index) for configuration in configurations)
            if run_index == 0 and not self.plan.has_fixed_test:
                yield from (SearchJob(configuration) for configuration in configurations)
                yield from (AnalysisJob(configuration) for configuration in configurations)
        if self.plan.has_fixed_test:
            yield from (AnalysisJob(configuration) for configuration in configurations)
        for configuration, size in self.picked_sizes.items():
            yield AnalysisJob(configuration, size)
        for fold_index in range(self.plan.n_batch_runs):
            yield from (BatchHoldoutJob(index, fold_index) for index in configurations)
        for permutation in range(1, self.plan.options.permutations + 1):
            for run_index in range(self.plan.n_runs):
                for configuration in configurations:
                    yield SearchJob(configuration, run_index, permutation)

    def get_pending_jobs(self) -> list[Job]:
        """Return the jobs that have no result, by priority."""
        return [job for job in self.iter_jobs() if job.key not in self.results]

    def describe_job(self, job: Job) -> str:
        """Return the configuration's label and the description of `job`, for messages."""
        return f"{self.plan.configurations[job.configuration].label}, {job.description}"

    def get_upstream_result(self, job: Job) -> RunResult | None:
        """Return the fittest finished result among the dependencies of `job`."""
        results = map(self.get_run_result, job.get_dependencies(self.plan))
        return select_fittest_run([result for result in results if result is not None])

    def get_run_result(self, job: Job) -> RunResult | None:
        """Return the result of `job` if it is a finished search, else None."""
        result = self.results.get(job.key)
        return result if isinstance(result, RunResult) else None

    def get_finished_runs(self, configuration: int, permutation: int = 0) -> dict[int, RunResult]:
        """Return the finished runs of `configuration` for `permutation`, by run index."""
        results = {
            run_index: self.get_run_result(SearchJob(configuration, run_index, permutation))
            for run_index in range(self.plan.n_runs)
        }
        return {run_index: result for run_index, result in results.items() if result is not None}

    def get_final_result(self, configuration: int) -> RunResult | None:
        """Return the source of the final subset: the search on all rows, else the fittest run."""
        return self.get_run_result(SearchJob(configuration)) or select_fittest_run(
            list(self.get_finished_runs(configuration).values())
        )

    @property
    def class_roles(self) -> ClassRoles:
        """The positive class, named or guessed, and the reference class."""
        return assign_class_roles(self.dataset, self.plan.options.positive_class)

    def set_reporting_options(self, **values: object) -> None:
        """Change ReportingOptions, such as `positive_class`. All results stay valid.

        Raises an InputError, and changes nothing, for an invalid value or any other option.
        """
        ReportingOptions.from_values(**values)
        options = self.plan.options.replace_values(**values)
        assign_class_roles(self.dataset, options.positive_class)
        tests = (run.test for run in self.get_finished_runs(0).values() if run.test)
        if options.cutoff_rule != "default" and not all(test.calibration_set for test in tests):
            raise InputError(
                f"{self.name} was run by a version without probabilities, so no other cut-off can "
                "be tested. Run the search again.",
                "cutoff_rule",
            )
        self.plan = self.plan.model_copy(update={"options": options})

    def pick_size(self, configuration: int, size: int | None) -> None:
        """Use the curve's subset of `size` as the final one or, for None, the search's own.

        This adds a pending AnalysisJob. Raises an InputError if the curve has no such `size`.
        """
        final = self.get_final_result(configuration)
        if size is None or (final is not None and size == len(final.features)):
            self.picked_sizes.pop(configuration, None)
            return
        curve = final.model_selection.curve if final is not None and final.model_selection else ()
        sizes = [len(point.features) for point in curve]
        if size not in sizes:
            sizes_text = ", ".join(map(str, sizes)) or "none, as only the guided search has a curve"
            raise InputError(f"There is no list of size {size}. The sizes are: {sizes_text}.")
        self.picked_sizes[configuration] = size


def select_fittest_run(runs: list[RunResult]) -> RunResult | None:
    """Return the first of `runs` with the highest fitness, or None if there are none."""
    return max(runs, key=lambda run: run.fitness, default=None)
