"""Which topics of STARD 2015 and TRIPOD+AI the report covers, and which the authors must add."""

from collections.abc import Iterator
from typing import NamedTuple

from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.reporting.messages import is_valid_estimate
from eliga_gui.study.study_results import StudyResults


class ChecklistItem(NamedTuple):
    """A topic with its item numbers. `covered` or `remaining` is empty if there is none."""

    topic: str
    stard_items: str
    tripod_items: str
    covered: str
    remaining: str


_AUTHOR_ITEMS = tuple(
    ChecklistItem(topic, stard_items, tripod_items, "", remaining)
    for topic, stard_items, tripod_items, remaining in (
        (
            "Title and abstract",
            "1, 2",
            "1, 2",
            "The kind of study, its population and its outcome.",
        ),
        ("Background", "3, 4", "3, 4", "The intended use and users, known inequalities, and aims."),
        (
            "Design and recruitment",
            "5–9",
            "5, 6",
            "Where, when and how subjects were recruited, who was eligible, and any treatment.",
        ),
        (
            "Reference standard",
            "10b, 11, 12b, 22",
            "8a, 8b",
            "How, when and by whom the true class was established, and why in that way.",
        ),
        ("Blinding", "13", "8c", "What those who measured and those who diagnosed knew."),
        ("Sample size", "18", "10", "How the number of subjects was arrived at."),
        ("Fairness", "", "14", "Whether and how the model was checked across groups of people."),
        ("Harms", "25", "", "Any adverse events of sampling or of the reference standard."),
        (
            "Discussion",
            "26, 27",
            "25–27",
            "Interpretation, limitations, use in practice, and the next studies.",
        ),
        (
            "Ethics and open science",
            "28–30",
            "17–19",
            "Approval, funding, conflicts, protocol, registration, sharing of data and code, and "
            "the involvement of patients.",
        ),
    )
)


def make_checklist_table(results: StudyResults) -> DisplayTable[ChecklistItem]:
    """Return the topics that the report covers at least in part, followed by the others."""
    columns: list[DisplayColumn[ChecklistItem]] = [
        DisplayColumn("Topic", "", lambda item: item.topic, is_numeric=False, width_percent=18),
        DisplayColumn(
            "STARD", "", lambda item: item.stard_items, is_numeric=False, width_percent=10
        ),
        DisplayColumn(
            "TRIPOD+AI", "", lambda item: item.tripod_items, is_numeric=False, width_percent=12
        ),
        DisplayColumn(
            "In the report", "", lambda item: item.covered, is_numeric=False, width_percent=23
        ),
        DisplayColumn(
            "The authors must add",
            "",
            lambda item: item.remaining,
            is_numeric=False,
            width_percent=37,
        ),
    ]
    caption = (
        "The topics of STARD 2015 (diagnostic accuracy studies) and TRIPOD+AI (prediction models), "
        "summarised, with their item numbers. It does not replace the official checklists."
    )
    return DisplayTable(columns, [*_iter_covered_items(results), *_AUTHOR_ITEMS], caption)


def _iter_covered_items(results: StudyResults) -> Iterator[ChecklistItem]:
    """Yield the topics that the report covers, as far as `results` allow."""
    summary, performance = results.selected, results.performance
    yield ChecklistItem(
        "Subjects",
        "19–21",
        "20, 21",
        "Data: the samples in each class. Performance: the tested subjects.",
        "A flow diagram, exclusions before this file, demographics and disease severity.",
    )
    yield ChecklistItem(
        "Predictors",
        "10a",
        "9",
        "Selected features, and how they were selected.",
        "The assay, its units and timing, and any filtering before this file.",
    )
    yield ChecklistItem(
        "Preparation and missing data",
        "15, 16",
        "7, 11, 12b",
        "Checks, Methods and Model.",
        "Why values are missing, and how unclear diagnoses were handled.",
    )
    yield ChecklistItem(
        "Model building and validation",
        "14",
        "12a, 12c, 12e",
        "Methods and Procedure.",
        "Every other search that was tried on these data"
        + (", and why this size was picked." if summary.is_size_picked else "."),
    )
    is_balanced = summary.model.options.balance_classes
    yield ChecklistItem(
        "Class imbalance",
        "",
        "13",
        f"Methods: {'class weights and ' * is_balanced}calibration.",
        "",
    )
    yield ChecklistItem(
        "Output and cut-off",
        "12a",
        "15",
        "Model and Methods.",
        "Whether the cut-off rule was fixed before the results were seen, and why it suits.",
    )
    if summary.model.fitted.get_formula() is not None:
        covered, remaining = "Model: the formula.", "The workbook or the model's JSON"
    else:
        covered, remaining = "Model: its kind; it has no formula.", "The project file"
    yield ChecklistItem("Full model", "", "12g, 22", covered, f"{remaining}, and terms of use.")
    yield ChecklistItem("Cross tabulation", "23", "", "Performance.", "")
    measures = "accuracy and calibration" if performance.has_probabilities else "accuracy"
    remaining = "" if performance.is_prevalence_given else "The prevalence in the intended use."
    if not is_valid_estimate(summary):
        remaining = "A valid estimate; the verdict says why this is none."
    yield ChecklistItem(
        "Estimates", "24", "23a", f"Performance: {measures}, with intervals.", remaining
    )
    has_batch_score = summary.batch_holdout_score is not None
    yield ChecklistItem(
        "Subgroups and sites",
        "17",
        "12d, 23b",
        "Result: the score in a new batch." * has_batch_score,
        "Performance in the subgroups that matter, and whether these were planned.",
    )
    is_fixed = summary.design.has_fixed_test
    yield ChecklistItem(
        "External evaluation",
        "",
        "12f, 16, 20c, 24",
        "Result: the score on the given test rows." * is_fixed,
        "How the test rows differ from the others, and any updating of the model."
        if is_fixed
        else "A test on an independent cohort, or that the validation is only internal.",
    )
