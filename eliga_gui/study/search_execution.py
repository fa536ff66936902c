"""Running a search job one generation at a time, and testing the subset that it finds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.splits import Split
from eliga_gui.data.subsets import Subsets
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.search.problem import Constraints, SearchProblem, SearchState, SizeCurvePoint
from eliga_gui.search.registry import METHODS
from eliga_gui.stats.resampling import TestSetPredictions, TestVariant
from eliga_gui.study.constraints import (
    add_covariates,
    find_feature_indices,
    make_constraints,
    make_cost_vector,
)
from eliga_gui.study.job_execution import JobContext, JobExecution
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.model_spec import ModelSpec, make_model_spec
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.plan import Plan
from eliga_gui.study.prediction import score_predictions
from eliga_gui.study.results import Checkpoint, RunResult
from eliga_gui.study.size_tests import sample_tested_rows, score_curve_points
from eliga_gui.study.training_data import make_training_data

# Random streams; the splitter uses 0 and 1.
_SEARCH_STREAM, _PERMUTATION_STREAM = 2, 3


class SearchExecution(JobExecution[SearchJob]):
    """Each step is one generation of the configuration's method."""

    def __init__(self, job: SearchJob, context: JobContext) -> None:
        super().__init__(job, context)
        dataset, plan = context.dataset, context.plan
        if job.permutation:
            rng = np.random.default_rng([plan.options.seed, _PERMUTATION_STREAM, job.permutation])
            target = dataset.target.permute_rows(
                plan.split_groups, _find_blocks(dataset, plan), rng
            )
            dataset = dataset.model_copy(update={"target": target})
        self._dataset, self._options = dataset, plan.get_options(job.configuration)
        self._configuration = plan.configurations[job.configuration]
        self._method = METHODS[self._configuration.method].load_method()
        self._state: SearchState | None = None
        self._has_stepped = False
        # The generation of the last improvement, and the seconds spent until then.
        self._converged_at, self._converged_seconds = 0, 0.0
        if checkpoint := context.checkpoint:
            self._state, self.seconds = checkpoint.state, checkpoint.seconds
            self.history = checkpoint.history.tolist()
            self._converged_at = checkpoint.converged_at
            self._converged_seconds = checkpoint.converged_seconds

    @property
    def progress(self) -> float:
        return self._state.progress if self._state and self.result is None else super().progress

    def step(self) -> None:
        previous, method = self._state, self._method
        with self._count_seconds():
            problem = self._problem
            state = method.step(problem, previous) if previous else method.start(problem)
        self._state, self._has_stepped = state, True
        if previous is None or state.best_fitness != previous.best_fitness:
            self._converged_at, self._converged_seconds = state.generation, self.seconds
        size = len(state.best_subset) - len(self._dataset.covariates)
        self.history.append([state.generation, state.best_fitness, state.mean_fitness, size])
        if state.is_done:
            with self._count_seconds():
                result = self._make_result(state)
            self.result = result.model_copy(update={"seconds": self.seconds})

    def make_checkpoint(self) -> Checkpoint | None:
        if self.result is not None:
            return None
        if not self._has_stepped or self._state is None:
            return self._context.checkpoint
        return Checkpoint(
            state=self._state,
            fitness_cache=self._problem.evaluator.dump_cache(),
            history=np.array(self.history),
            seconds=self.seconds,
            converged_at=self._converged_at,
            converged_seconds=self._converged_seconds,
        )

    @cached_property
    def _split(self) -> Split:
        return self._job.draw_split(self._context.plan, self._dataset)

    @cached_property
    def _problem(self) -> SearchProblem:
        """The search's inputs, with the fitness cache of the checkpoint, if any."""
        dataset, options, context = self._dataset, self._options, self._context
        data, is_usable = make_training_data(
            dataset, options, context.plan.split_groups, self._split
        )
        costs = make_cost_vector(dataset, options)
        evaluator = Evaluator(
            data,
            options,
            costs=costs,
            estimator=context.estimator,
            get_thread_count=context.get_thread_count,
        )
        if context.checkpoint:
            evaluator.load_cache(context.checkpoint.fitness_cache)
        run_number = 0 if self._job.run_index is None else self._job.run_index + 1
        seeds = np.random.SeedSequence([options.seed, _SEARCH_STREAM, run_number])
        return SearchProblem(
            data=data,
            evaluator=evaluator,
            constraints=self._make_constraints(is_usable),
            options=options,
            seed=int(seeds.generate_state(1)[0]),
            transform=options.transform,
            costs=costs,
        )

    def _make_constraints(self, is_usable: Bools) -> Constraints:
        """Return the options' constraints, narrowed to a given list or to the upstream size."""
        if self._configuration.is_given_list:
            names = self._options.given_list
            indices = find_feature_indices(self._dataset, names, "given_list")
            given = self._drop_covariates(indices)
            constraints = Constraints(len(given), len(given), given, given, is_capped=True)
            return add_covariates(constraints, self._dataset)
        constraints = make_constraints(self._dataset, self._options, is_usable)
        if (upstream := self._context.upstream_result) is None:
            return constraints
        size = len(upstream.features) + constraints.n_covariates
        size = min(max(size, constraints.min_size), constraints.max_size)
        return replace(constraints, min_size=size, max_size=size, is_capped=True)

    def _make_result(self, state: SearchState) -> RunResult:
        """Return the result of the finished `state`, with its model's test predictions."""
        split, evaluator, selection = self._split, self._problem.evaluator, state.model_selection
        partitions = np.full(self._dataset.n_samples, Partition.TRAIN, np.int8)
        partitions[split.validation], partitions[split.test] = Partition.VALIDATION, Partition.TEST
        if selection:
            score = metric_score = selection.score
        else:
            best = Subsets.from_iterable([state.best_subset])
            score = metric_score = evaluator.compute_headline_scores(best)[0]
            if not evaluator.optimizes_headline_metric:
                metric_score = evaluator.compute_metric_scores(best)[0]
        features = self._drop_covariates(state.best_subset)
        if selection:
            curve = tuple(
                point.model_copy(update={"features": self._drop_covariates(point.features)})
                for point in selection.curve
            )
            selection = selection.model_copy(update={"curve": curve})
        model = make_model_spec(
            self._dataset,
            self._options,
            self._context.plan.split_groups,
            features,
            partitions,
            selection,
        )
        # Runs on permuted targets are many, and only their test scores are used.
        keeps_details = not self._job.permutation
        result = RunResult(
            run_index=self._job.run_index,
            features=features,
            fitness=state.best_fitness,
            validation_score=score,
            validation_metric_score=metric_score,
            test=self._test_model(model, keeps_details) if len(split.test) else None,
            partitions=partitions if keeps_details else partitions[:0],
            converged_at=self._converged_at,
            converged_seconds=self._converged_seconds,
            n_evaluations=evaluator.n_evaluations + int(state.arrays.get("n_evaluations", 0)),
            seconds=self.seconds,
            history=np.array(self.history if keeps_details else self.history[-1:]),
            model_selection=selection if keeps_details else None,
            notes=state.notes,
            control_tests=self._test_controls(model) if keeps_details and len(split.test) else {},
        )
        return self._add_size_tests(result, model) if len(split.test) else result

    def _add_size_tests(self, result: RunResult, model: ModelSpec) -> RunResult:
        """Return `result` with the tests of its curve's subsets, whose own model is `model`."""
        if (selection := result.model_selection) is None:
            return result
        rows, plan = sample_tested_rows(self._dataset, self._split.test), self._context.plan

        def score_curve(options: StudyOptions, curve: Sequence[SizeCurvePoint]) -> object:
            weights = self._compute_test_weights(options, rows)
            sized_model = replace(model, options=options)
            return score_curve_points(sized_model, curve, rows, weights, self._context.estimator)

        uncalibrated = tuple(
            point.model_copy(update={"out_of_fold_scores": None}) for point in selection.curve
        )
        update = {"size_tests": score_curve(model.options, selection.curve)}
        if options := plan.get_corrected_options(model.options):
            update["corrected_size_tests"] = score_curve(options, uncalibrated)
        # Only a run that can give the final model needs its out-of-fold scores any longer.
        if not plan.has_fixed_test:
            update["model_selection"] = selection.model_copy(update={"curve": uncalibrated})
        return result.model_copy(update=update)

    def _drop_covariates(self, features: Ints) -> Ints:
        return np.setdiff1d(features, self._dataset.covariates).astype(np.int64)

    def _test_controls(self, model: ModelSpec) -> dict[TestVariant, TestSetPredictions]:
        """Test the covariates alone, and `model` with the corrections that its options omit."""
        controls: dict[TestVariant, ModelSpec] = {}
        no_features = model.features[:0]
        if self._dataset.covariates:
            controls["covariates"] = replace(model, features=no_features)
        if options := self._context.plan.get_corrected_options(model.options):
            controls["corrected"] = replace(model, options=options)
            if self._dataset.covariates:
                controls["corrected-covariates"] = replace(
                    model, options=options, features=no_features
                )
        return {variant: self._test_model(control) for variant, control in controls.items()}

    def _test_model(self, model: ModelSpec, calibrates: bool = False) -> TestSetPredictions:
        """Fit `model` and return its scored predictions for the test rows."""
        dataset, rows = self._dataset, self._split.test
        fitted = (model.fit_calibrated if calibrates else model.fit)(self._context.estimator)
        prediction = fitted.predict_rows(dataset, rows)
        weights = self._compute_test_weights(model.options, rows)
        return score_predictions(
            rows, dataset.target.take_rows(rows), prediction, weights, fitted.calibration_set
        )

    def _compute_test_weights(self, options: StudyOptions, rows: Ints) -> Floats:
        """Return the weights of the test `rows` in the pooled score of all that can be tested."""
        dataset, plan = self._dataset, self._context.plan
        scored = self._split.test if plan.has_fixed_test else np.arange(dataset.n_samples)
        design = plan.make_design(dataset, options)
        weights = design.get_weights(scored, dataset.target.get_strata()[scored])
        weights = weights[scored.searchsorted(rows)]
        return weights if weights.any() else np.ones(len(rows))


def _find_blocks(dataset: Dataset, plan: Plan) -> Ints:
    """Return a code per sample, such that permutations stay within partitions and batches."""
    blocks = dataset.get_partitions()
    if plan.diagnostics is None or (batches := plan.diagnostics.scoring_strata) is None:
        return blocks
    _, first_rows, groups = np.unique(plan.split_groups, return_index=True, return_inverse=True)
    return blocks + len(Partition) * batches[first_rows][groups]
