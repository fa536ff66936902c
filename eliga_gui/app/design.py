"""What a plan shows about a study's design before the search starts."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.core.records import Ints
from eliga_gui.data.batches import BatchVariable
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.splits import Split
from eliga_gui.reporting import artefacts
from eliga_gui.reporting.messages import explain_confounding
from eliga_gui.study.plan import Plan
from eliga_gui.study.positive_class import assign_class_roles

MAX_NAMED_ROWS = 200


@dataclass(frozen=True)
class DesignWarning:
    """The announcement that every search of a plan will have the verdict "confounded"."""

    message: str
    # A batch variable that determines the outcome; None if the cause is repeated test rows.
    batch_name: str | None


def find_design_warning(dataset: Dataset, plan: Plan) -> DesignWarning | None:
    """Return the warning for a confounded design, else None."""
    if plan.diagnostics is None or not plan.diagnostics.is_confounded:
        return None
    is_repeated = plan.diagnostics.is_test_set_repeated
    batch_name = None if is_repeated else artefacts.find_confounding_variables(dataset)[0].name
    reason = explain_confounding(dataset, is_repeated)
    return DesignWarning(f"This design is confounded: {reason}", batch_name)


def find_held_out_variable(dataset: Dataset, split: Split) -> BatchVariable:
    """Return the batch variable whose levels best separate the test rows of `split`."""

    def count_shared_rows(variable: BatchVariable) -> int:
        return int(np.isin(variable.values[split.non_test], variable.values[split.test]).sum())

    return min((variable for variable in dataset.batches if variable.levels), key=count_shared_rows)


def is_tested_by_batch(plan: Plan) -> bool:
    return plan.options.test_scheme == "batches" and not plan.has_fixed_test


def get_unscored_rows(plan: Plan) -> Ints:
    """Return the given test rows that are left out of the score as repeats of a subject."""
    if plan.diagnostics is None or plan.diagnostics.is_test_set_repeated:
        return np.empty(0, np.int64)
    return plan.diagnostics.repeated_test_rows


def describe_split(dataset: Dataset, plan: Plan, split: Split) -> str:
    """Return how `plan` assigns test and validation rows. `split` is that of its first run."""
    if plan.has_fixed_test:
        row_count = len(split.test) - len(get_unscored_rows(plan))
        sentences = [f"Every run is tested on the same {row_count:,} rows."]
    elif is_tested_by_batch(plan):
        sentences = [
            f"Whole batches are tested in turn, in {plan.n_test_folds} folds, by a model that has "
            "not seen them: this is the score to expect on a new batch."
        ]
    elif plan.n_test_folds:
        sentences = [
            f"Each of {plan.n_test_folds} folds is tested in turn, so every sample counts."
        ]
    else:
        sentences = ["The test rows are drawn anew for each run."]
    if not len(split.validation):
        sentences.append(
            f"The other rows take turns to validate, in {len(split.folds)} inner folds."
        )
    if not plan.has_fixed_test:
        sentences.append("One more search on all rows gives the final list.")
    if plan.n_batch_runs:
        sentences.append(f"{plan.n_batch_runs} further runs each test on an unseen batch.")
    if dataset.group_column:
        sentences.append(f"Rows with the same {dataset.group_column} stay together.")
    return " ".join(sentences)


def describe_repeated_test_rows(dataset: Dataset, plan: Plan) -> str:
    """Return the ids of the given test rows that repeat a training subject, or "" if none does."""
    if plan.diagnostics is None or not len(rows := plan.diagnostics.repeated_test_rows):
        return ""
    names = format_list([dataset.sample_ids[row] for row in rows.tolist()], MAX_NAMED_ROWS)
    opening = (
        "Repeats" if plan.diagnostics.is_test_set_repeated else "Left out of the score as repeats"
    )
    return f"{opening} of a training subject ({format_count(len(rows), 'test row')}): {names}."


def describe_resolved_option(name: str, dataset: Dataset, plan: Plan) -> str:
    """Return what the automatic option `name` comes to for `dataset`, or "" if it is not one."""
    options, diagnostics = plan.options, plan.diagnostics
    if name == "positive_class" and options.positive_class is None:
        positive = assign_class_roles(dataset, None).positive
        return f"For these data: {dataset.target.class_names[positive]}."
    if diagnostics is None:
        return ""
    if name in diagnostics.get_omitted_corrections(options):
        return "These data need this correction. Each list will be tested again with it."
    match name:
        case "normalization" if options.normalization == "auto":
            if diagnostics.normalization == "none":
                return "For these data: none, as the samples share no factor."
            method = artefacts.describe_normalization(diagnostics.normalization, options)
            return f"For these data: {method}."
        case "imputation" if options.imputation == "auto":
            fill_phrase = artefacts.FILL_PHRASES[diagnostics.fill_rule]
            return f"For these data: any empty cell gets {fill_phrase}."
        case "adjust_batches" if options.adjust_batches:
            if not dataset.batches:
                return "For these data: no column has the role Batch."
            if diagnostics.confounded_strata:
                return "For these data: no adjustment can separate the class from the batch."
            return f"For these data: adjusts for {artefacts.format_batch_names(dataset.batches)}."
    return ""
