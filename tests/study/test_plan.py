"""Option validation, constraints and configurations."""

import re

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.core.name_index import NameIndex
from eliga_gui.io.costs_file import parse_feature_names, read_costs
from eliga_gui.study.configurations import make_configurations
from eliga_gui.study.constraints import find_feature_indices, make_constraints
from eliga_gui.study.options import StudyOptions, from_preset
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_study

BOUNDED_OPTIONS = [d for d in StudyOptions.get_declarations().values() if d.minimum is not None]


@pytest.mark.parametrize("declaration", BOUNDED_OPTIONS, ids=lambda declaration: declaration.name)
def test_error_for_an_invalid_value_names_the_allowed_range(declaration):
    for value in (declaration.minimum - 1, "nan", "many"):
        with pytest.raises(
            InputError, match=re.escape(declaration.allowed_values_text)
        ) as error_info:
            from_preset(**{declaration.name: value})
        assert error_info.value.option == declaration.name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generation": 5}, "Did you mean generations"),
        ({"methods": ("magic",)}, "no method magic"),
        ({"methods": ()}, "at least one method"),
        ({"max_features": 2.5}, "whole number"),
        ({"min_features": 41}, "only 40"),
        ({"min_features": 5, "max_features": 3}, "is above"),
        ({"forced": ("f1", "f2"), "max_features": 1}, "2 features are forced"),
        ({"forced": ("f1",), "excluded": ("F1",)}, "both forced and excluded"),
        ({"given_list": ("f1", "BRCA1")}, "no feature named BRCA1"),
        ({"costs": {"f0": 1}}, "no cost of zero or more for f1"),
        ({"sweep_option": "alpha", "sweep_values": ("0.5", "7")}, "from 0 to 1, not 7"),
        ({"sweep_option": "alpha", "sweep_values": ("0.5", "1")}, "unless objective is weighted"),
        ({"sweep_option": "subpopulations", "sweep_values": ("1", "3")}, "on the chosen methods"),
        ({"validation_scheme": "share", "validation_share": 0.8}, "no rows to train"),
        ({"preset": "paper-2017", "test_share": 0.5, "validation_share": 0.5}, "no rows to train"),
    ],
)
def test_invalid_options_are_rejected_when_planning(options, message):
    with pytest.raises(InputError, match=message):
        make_study(**options)


def test_a_classifier_is_rejected_above_its_row_limit():
    dataset = to_dataset(*make_planted_data(n_samples=13_000, n_features=2, n_informative=1))
    with pytest.raises(InputError, match=r"at most 10,000 training samples .* have 10,400"):
        make_study(dataset, classifier="rbf-svm")


def test_given_validation_rows_need_two_classes():
    values, labels = make_planted_data()
    with pytest.raises(InputError, match="validation rows all have one class"):
        make_study(to_dataset(values, labels, partitions=(np.arange(90) > 70) * labels))


def test_given_validation_rows_must_not_duplicate_possible_test_rows():
    values, labels = make_planted_data()
    values[-4:] = values[:4]
    with pytest.raises(InputError, match="4 of the given validation rows"):
        make_study(to_dataset(values, labels, partitions=np.repeat([0, 0, 1], 30)))
    fixed_test_dataset = to_dataset(values, labels, partitions=np.repeat([0, 2, 1], 30))
    assert make_study(fixed_test_dataset).plan.has_fixed_test


def test_plan_notes_an_objective_that_ignores_validation_rows():
    dataset = to_dataset(*make_planted_data(), partitions=np.repeat([0, 0, 1], 30))
    (note,) = make_study(dataset, methods=("sfs",)).plan.notes
    assert "sfs scores lists on all rows but the test rows" in note
    assert not make_study(dataset, methods=("sfs",), objective="product").plan.notes
    assert not make_study(dataset).plan.notes


def test_size_bounds_may_be_fractions():
    options = from_preset(min_features=0.11, max_features=0.3, excluded=("f0",), forced=("f3",))
    constraints = make_constraints(to_dataset(*make_planted_data()), options)
    assert (constraints.min_size, constraints.max_size) == (5, 12)
    assert (constraints.forced.tolist(), constraints.allowed.tolist()) == ([3], [*range(1, 40)])


def test_feature_names_are_matched_in_order_and_ambiguous_ones_are_rejected():
    names = ("TP53", "Actb", "ACTB")
    dataset = to_dataset(*make_planted_data(n_features=3), feature_names=names)
    assert find_feature_indices(dataset, ["ACTB", " tp53", "Actb"], "forced").tolist() == [2, 0, 1]
    with pytest.raises(InputError, match=r"named TP5, actb\. Did you mean 'TP53'") as error_info:
        find_feature_indices(dataset, ["TP5", "Actb", "actb"], "excluded")
    assert error_info.value.option == "excluded"


def test_feature_names_are_indexed_once_per_data_set(monkeypatch):
    indexed_names, initialize = [], NameIndex.__init__

    def record_names(self, names):
        indexed_names.append(names)
        initialize(self, names)

    monkeypatch.setattr(NameIndex, "__init__", record_names)
    orders = [("left", "right"), ("right", "left")]
    data = make_planted_data(n_features=2, n_informative=1)
    datasets = [to_dataset(*data, feature_names=names) for names in orders]
    indices = [find_feature_indices(dataset, ["LEFT"], "forced").item() for dataset in datasets * 3]
    assert indices == [0, 1] * 3
    assert indexed_names == orders


def test_paper_comparisons_have_the_published_configurations():
    options = from_preset(comparison="2017")
    configurations = make_configurations(options)
    assert options.preset == "paper-2017"
    counts = [configuration.overrides.get("subpopulations") for configuration in configurations[:9]]
    assert counts == [None, *(1, 3, 5, 10) * 2]
    assert [configurations[c.size_source].label for c in configurations[9:]] == [
        "eliga-cr (10)"
    ] * 3
    labels = {c.label for c in make_configurations(from_preset(comparison="2013"))}
    assert len(labels) == 1 + 3 * (2 + 4 + 8)


def test_a_sweep_repeats_every_method_for_each_value():
    options = from_preset(methods=("cfs", "ga"), sweep_option="alpha", sweep_values=("0.5", "0.9"))
    actual = [(c.label, c.overrides, c.size_source) for c in make_configurations(options)]
    assert actual == [
        ("cfs, alpha = 0.5", {"alpha": 0.5}, 1),
        ("ga, alpha = 0.5", {"alpha": 0.5}, None),
        ("cfs, alpha = 0.9", {"alpha": 0.9}, 3),
        ("ga, alpha = 0.9", {"alpha": 0.9}, None),
    ]


@pytest.mark.parametrize("text", ["a\r\n1,3-b\n\n", "a; 1,3-b", "a\t1,3-b", 'a, "1,3-b", a'])
def test_parse_feature_names_accepts_each_separator(text):
    assert parse_feature_names(text) == ("a", "1,3-b")


@pytest.mark.parametrize(
    "text",
    [
        "feature,cost\nf0,1.5\nF1,2\n",
        "f0,1.5\nF1,2\n",
        "Price list\n\nfeature;price\r\nf0;1,5\r\n\r\nF1;2\r\n",
    ],
)
def test_read_costs_accepts_each_layout(tmp_path, text):
    (tmp_path / "costs.csv").write_text(text)
    assert read_costs(tmp_path / "costs.csv") == {"f0": 1.5, "F1": 2}
