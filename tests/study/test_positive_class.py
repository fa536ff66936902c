"""Guessing and changing the positive class."""

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.study.positive_class import assign_class_roles
from eliga_gui.study.study_results import StudyResults
from tests.planted import to_dataset
from tests.studies import make_finished_study, make_study


def make_dataset(class_sizes, **fields):
    labels = np.repeat(np.arange(len(class_sizes)), list(class_sizes.values()))
    return to_dataset(np.zeros((len(labels), 1)), labels, tuple(class_sizes), **fields)


@pytest.mark.parametrize(
    ("class_sizes", "positive", "reference"),
    [
        ({"Healthy": 3, "cancer": 9}, "cancer", "Healthy"),
        ({"1": 9, "0": 3}, "1", "0"),
        ({"yes": 9, "NO": 3}, "yes", "NO"),
        ({"abnormal": 9, "normal tissue": 3}, "abnormal", "normal tissue"),
        ({"Non-responder": 3, "Responder": 9}, "Responder", "Non-responder"),
        ({"CON": 3, "AD": 9}, "AD", "CON"),
        ({"CON": 9, "healthy": 3}, "CON", "healthy"),
        ({"AML": 3, "ALL": 9}, "AML", "ALL"),
        ({"control": 2, "mild": 9, "severe": 4}, "severe", "control"),
        ({"2": 5, "1": 5}, "2", "1"),
    ],
)
def test_guess_is_the_class_not_named_like_a_control_else_the_smaller(
    class_sizes, positive, reference
):
    roles, names = assign_class_roles(make_dataset(class_sizes), None), list(class_sizes)
    assert (names[roles.positive], names[roles.reference]) == (positive, reference)
    assert roles.is_guessed


def test_guess_ignores_test_rows():
    dataset = make_dataset({"a": 9, "b": 5}, partitions=2 * (np.arange(14) < 6))
    assert assign_class_roles(dataset, None).positive == 0


def test_letter_case_matters_only_between_classes_that_differ_in_it():
    assert assign_class_roles(make_dataset({"Case": 3, "Control": 3}), "CONTROL").positive == 1
    assert assign_class_roles(make_dataset({"aa": 3, "AA": 3}), "AA").positive == 1


def test_unknown_class_is_refused_before_the_search():
    with pytest.raises(InputError, match="no class named c7") as error:
        make_study(positive_class="c7")
    assert error.value.option == "positive_class"


def test_changing_it_after_the_search_swaps_sensitivity_and_specificity():
    study = make_finished_study(methods=("anova",), max_features=2)
    results = StudyResults.from_study(study)
    before = results.performance.positive
    assert (before.sensitivity.mean + before.specificity.mean) / 2 == pytest.approx(
        results.selected.headline.mean
    )
    study.set_reporting_options(positive_class="C0", prevalence="0.1")
    after = StudyResults.from_study(study).performance.positive
    assert not study.get_pending_jobs()
    assert (before.label, after.label, after.prevalence) == (1, 0, 0.1)
    assert (after.sensitivity, after.specificity) == (before.specificity, before.sensitivity)
    assert after.auc.mean == pytest.approx(before.auc.mean)
    for values in ({"positive_class": "c7"}, {"prevalence": 1}, {"seed": 1}):
        with pytest.raises(InputError):
            study.set_reporting_options(**values)
    assert study.plan.options.positive_class == "C0"
