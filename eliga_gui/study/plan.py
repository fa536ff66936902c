"""Validation of options against a data set, and the resulting plan of a study."""

from typing import Literal

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list
from eliga_gui.core.records import Ints, Record
from eliga_gui.data.corrections.sample_corrections import find_reference_feature
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.duplicates import find_split_groups
from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.splits import Split, Splitter
from eliga_gui.models.limits import describe_row_limit_violation
from eliga_gui.scoring.objectives import OBJECTIVES
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.registry import METHODS
from eliga_gui.stats.resampling import ResamplingDesign
from eliga_gui.study.configurations import Configuration, make_configurations
from eliga_gui.study.constraints import find_feature_indices, make_constraints, make_cost_vector
from eliga_gui.study.diagnostics import Diagnostics, diagnose_dataset
from eliga_gui.study.option_dependencies import explain_unused_option
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.positive_class import assign_class_roles

DEFAULT_RUNS = 10
# Where test rows are folds, the default number of cross-validation repetitions.
DEFAULT_REPETITIONS = 2
# With fewer usable batches, a model would be trained on a single one.
MIN_BATCH_RUNS = 3


class ListOrigin(Record):
    """The evidence that a given list was chosen on the rows on which it is tested."""

    evidence: Literal["overlap", "ranks", "option"]
    # For an overlap, the search that selected the list, and its headline's mean, low and high.
    search: str = ""
    score: tuple[float, float, float] | None = None


class Plan(Record):
    """The validated options of a study, and all that follows from them and the data set."""

    options: StudyOptions
    configurations: tuple[Configuration, ...]
    n_runs: int
    # Whether a file or a column gives the test rows.
    has_fixed_test: bool
    # The number of cross-validation test folds, or None if test rows are not folds.
    n_test_folds: int | None
    # Rows with equal values stay on one side of every split. Shape (n_samples,).
    split_groups: Ints
    # None for a plan without test rows, or from a version that made no checks.
    diagnostics: Diagnostics | None = None
    # The number of further runs that each test on one batch, beside the headline.
    n_batch_runs: int = 0
    # Set by `mark_list_origin`.
    list_origin: ListOrigin | None = None
    # Warnings to show to the user before the study starts.
    notes: tuple[str, ...] = ()

    def get_options(self, configuration: int) -> StudyOptions:
        """Return the options with the overrides of the configuration at that index."""
        return self.options.model_copy(update=self.configurations[configuration].overrides)

    def explain_unused_option(self, option: str) -> str | None:
        """Return why the option named `option` affects no configuration, else None."""
        configurations = [
            (configuration.method, self.get_options(index))
            for index, configuration in enumerate(self.configurations)
        ]
        return explain_unused_option(option, configurations)

    def make_splitter(self, dataset: Dataset, by_batch: bool = False) -> Splitter:
        """Return the splitter of `dataset` that all configurations share.

        With `by_batch`, it tests on one batch at a time, whatever the options say.
        """
        options = self.options.replace_values(test_scheme="batches") if by_batch else self.options
        return Splitter(dataset, self.split_groups, options, options.seed)

    def make_design(self, dataset: Dataset, options: PreprocessingOptions) -> ResamplingDesign:
        """Return how the test rows of `dataset` are scored for a model with `options`."""
        sample_weight, batch_strata = dataset.get_sample_weight(), None
        if (diagnostics := self.diagnostics) is not None:
            if not diagnostics.is_test_set_repeated:
                sample_weight = sample_weight.copy()
                sample_weight[diagnostics.repeated_test_rows] = 0
            batch_strata = diagnostics.scoring_strata if options.adjust_batches else None
        return ResamplingDesign(
            has_fixed_test=self.has_fixed_test,
            has_test_folds=self.n_test_folds is not None,
            split_groups=self.split_groups,
            sample_weight=sample_weight,
            batch_strata=batch_strata,
        )

    def get_corrected_options(self, options: StudyOptions) -> StudyOptions | None:
        """Return `options` with the corrections that they omit, or None if they omit none."""
        omitted = self.diagnostics.get_omitted_corrections(options) if self.diagnostics else {}
        return options.model_copy(update=omitted) if omitted else None


def make_plan(
    dataset: Dataset,
    options: StudyOptions,
    split_groups: Ints | None = None,
    with_test_rows: bool = True,
) -> Plan:
    """Return the plan for `options`, or raise an InputError if they do not suit `dataset`.

    `split_groups` is the result of `find_split_groups(dataset)`, if the caller already has it.
    """
    if split_groups is None:
        split_groups = find_split_groups(dataset)
    splitter = Splitter(dataset, split_groups, options, options.seed)
    splitter.check_feasibility(with_test_rows)
    n_test_folds = splitter.n_test_folds if with_test_rows else None
    default_runs = DEFAULT_REPETITIONS * n_test_folds if n_test_folds else DEFAULT_RUNS
    if n_test_folds and options.test_scheme == "batches":
        default_runs = n_test_folds
    if options.normalization == "reference":
        find_reference_feature(dataset, options)
    diagnostics = diagnose_dataset(dataset, options) if with_test_rows else None
    plan = Plan(
        options=options,
        configurations=make_configurations(options),
        n_runs=options.runs or default_runs,
        has_fixed_test=splitter.has_fixed_test,
        n_test_folds=n_test_folds,
        split_groups=split_groups,
        diagnostics=diagnostics,
        n_batch_runs=_count_batch_runs(splitter, options, diagnostics),
    )
    if options.sweep_option and (reason := plan.explain_unused_option(options.sweep_option)):
        raise InputError(f"{reason} A sweep of it would repeat one result.", "sweep_option")
    if with_test_rows and not plan.has_fixed_test:
        _check_validation_duplicates(splitter)
    split = splitter.draw_split(0 if with_test_rows else None)
    notes = _collect_split_notes(dataset, plan, splitter) + _collect_objective_notes(plan, split)
    # These calls validate the options; jobs compute the results again.
    find_feature_indices(dataset, options.given_list, "given_list")
    make_cost_vector(dataset, options)
    assign_class_roles(dataset, options.positive_class)
    for configuration_options in map(plan.get_options, range(len(plan.configurations))):
        make_constraints(dataset, configuration_options)
        if error_message := describe_row_limit_violation(configuration_options, len(split.train)):
            raise InputError(error_message, "classifier")
    return plan.model_copy(update={"notes": tuple(notes)})


def _count_batch_runs(
    splitter: Splitter, options: StudyOptions, diagnostics: Diagnostics | None
) -> int:
    """Return how many runs test on one batch at a time beside the headline's own."""
    if diagnostics is None or diagnostics.scoring_strata is None or not options.adjust_batches:
        return 0
    if splitter.has_fixed_test or options.test_scheme == "batches":
        return 0
    return n_folds if (n_folds := len(splitter.batch_folds)) >= MIN_BATCH_RUNS else 0


def _check_validation_duplicates(splitter: Splitter) -> None:
    """Raise an InputError if a given validation row shares a group with a possible test row."""
    groups = splitter.split_groups
    if n_duplicates := np.isin(groups[splitter.validation], groups[splitter.train]).sum():
        raise InputError(
            f"{n_duplicates:,} of the given validation rows repeat a sample or subject of the rows "
            "from which test rows are drawn, so the search would see test rows. Remove them from "
            "one side, or let the validation rows be drawn."
        )


def _collect_objective_notes(plan: Plan, split: Split) -> list[str]:
    """Return a note if a wrapper's objective ignores a chosen classifier or validation rows."""
    for index, configuration in enumerate(plan.configurations):
        options = plan.get_options(index)
        expects_model = len(split.validation) or options.classifier != "auto"
        if (
            expects_model
            and not OBJECTIVES[options.objective].uses_model
            and METHODS[configuration.method].kind is MethodKind.WRAPPER
        ):
            return [
                f"With the objective separation, {configuration.method} scores lists on all rows "
                "but the test rows, with no classifier. The objective weighted-sum scores them by "
                "the classifier on the validation rows."
            ]
    return []


def _collect_split_notes(dataset: Dataset, plan: Plan, splitter: Splitter) -> list[str]:
    """Return notes on duplicate rows and on a reduced number of test folds."""
    notes = []
    n_groups = dataset.n_samples if dataset.groups is None else len(np.unique(dataset.groups))
    if n_duplicates := n_groups - len(np.unique(plan.split_groups)):
        noun = "row is a copy" if n_duplicates == 1 else "rows are copies"
        notes.append(
            f"{n_duplicates:,} {noun} or nearly so; copies stay on one side of every drawn split."
        )
    if (
        plan.options.test_scheme == "folds"
        and plan.n_test_folds
        and plan.n_test_folds < plan.options.folds
    ):
        notes.append(f"The smallest class allows only {plan.n_test_folds} test folds.")
    if plan.diagnostics is not None and len(rows := plan.diagnostics.repeated_test_rows):
        names = format_list([dataset.sample_ids[row] for row in rows])
        consequence = "so they are left out of the score"
        if plan.diagnostics.is_test_set_repeated:
            consequence = "which leaves too few independent test rows for a valid score"
        notes.append(
            f"{len(rows):,} of the given test rows repeat a subject of the other rows, "
            f"{consequence}: {names}."
        )
    return notes
