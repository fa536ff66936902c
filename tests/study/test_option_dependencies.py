"""Implied option values, and options without effect."""

import pytest

from eliga_gui.study.option_dependencies import resolve_options
from eliga_gui.study.options import from_preset
from tests.studies import make_study


@pytest.mark.parametrize(
    ("preset", "overrides", "implied"),
    [
        (None, {}, {}),
        (None, {"test_share": 0.4}, {"test_scheme": "share"}),
        (None, {"test_share": 0.4, "test_scheme": "folds"}, {}),
        (None, {"validation_share": 0.3}, {"validation_scheme": "share"}),
        ("paper-2017", {"folds": 3}, {"test_scheme": "folds"}),
        ("paper-2017", {"inner_folds": 3}, {"validation_scheme": "folds"}),
        (None, {"alpha": 0.5}, {"objective": "weighted-sum"}),
        (None, {"sweep_option": "alpha"}, {"objective": "weighted-sum"}),
        (None, {"metric": "mcc"}, {"objective": "weighted-sum"}),
        (None, {"metric": "mcc", "size_power": 1}, {"objective": "product"}),
        ("paper-2013", {"metric": "mcc", "classifier": "lda"}, {}),
        (None, {"methods": ("ga",), "classifier": "knn"}, {"objective": "weighted-sum"}),
        (None, {"methods": ("ga",), "classifier": "knn", "objective": "separation"}, {}),
        (None, {"methods": ("fisher",), "classifier": "knn"}, {}),
        (None, {"classifier": "knn"}, {}),
    ],
)
def test_an_option_implies_the_value_that_activates_it(preset, overrides, implied):
    assert resolve_options(preset, overrides) == from_preset(preset, **overrides | implied)


def test_options_without_effect_are_reported():
    plan = make_study(comparison="2017").plan
    names = ("methods", "subpopulations", "alpha", "size_power", "evaporation", "neighbours")
    unused = [name for name in names if plan.explain_unused_option(name)]
    assert unused == ["methods", "size_power", "evaporation", "neighbours"]
