"""The HTML report, the methods paragraph and its citations."""

import html
import typing

import pytest

from eliga_gui.models.options import ClassifierName
from eliga_gui.reporting import citations
from eliga_gui.reporting.display_tables import UAR_DEFINITION
from eliga_gui.reporting.figures.catalog import list_comparison_figures, list_subset_figures
from eliga_gui.reporting.messages import SELECTION_BIAS_WARNING
from eliga_gui.reporting.methods_text import format_methods_paragraph
from eliga_gui.reporting.names import get_method_name
from eliga_gui.reporting.report import render_report_html
from eliga_gui.scoring.metrics import UnweightedAverageRecall
from eliga_gui.search.registry import METHODS
from eliga_gui.study.study_results import StudyResults
from tests.project.examples import (
    QUICK_OPTIONS,
    make_edge_case_dataset,
    make_example_study,
    make_picked_size_study,
)
from tests.studies import make_finished_study


def make_paragraph(study, label=None):
    return format_methods_paragraph(StudyResults.from_study(study, label))


def test_names_are_html_escaped():
    study = make_example_study("awkward")
    study.name = "<script>alert(1)</script>"
    page = render_report_html(StudyResults.from_study(study), [], [])
    for markup in ("<script>", "<b>x", "<i>neg"):
        assert markup not in page
        assert markup.replace("<", "&lt;").replace(">", "&gt;") in page


def test_comparison_lists_every_configuration_and_warns_of_selection_bias():
    study = make_example_study("many")
    page = render_report_html(StudyResults.from_study(study), [], [])
    assert all(f">{get_method_name(entry)}<" in page for entry in study.plan.configurations)
    assert SELECTION_BIAS_WARNING in page
    assert "Own accuracy" in page
    assert "Abedi, H." in page
    assert "Guyon" not in page


@pytest.mark.parametrize("name", ["compared", "curve"])
def test_texts_take_the_metric_name_from_the_study(name, monkeypatch):
    results = StudyResults.from_study(make_example_study(name))
    monkeypatch.setattr(UnweightedAverageRecall, "title", "METRIC")
    page = render_report_html(results, [], [])
    # The definition and the methods paragraph describe UAR itself.
    for text in (UAR_DEFINITION, *format_methods_paragraph(results).splitlines()):
        page = html.unescape(page).replace(text, "")
    assert "METRIC" in page
    assert "UAR" not in page
    for figure in (*list_subset_figures(results), *list_comparison_figures(results)):
        assert "UAR" not in f"{figure.title} {figure.make_chart()!r}"


def test_paragraph_for_a_fixed_split():
    text = make_paragraph(make_example_study("compared"))
    for phrase in (
        "90 samples, 40 features, 2 classes",
        "population of 8 for 6 generations",
        "0.8 × UAR + 0.2 ×",
        "30 validation samples",
        "fixed set of 30 test samples",
        "run with the best fitness",
        "C = 100",
    ):
        assert phrase in text
    assert "Nadeau" not in text
    assert "No value was missing." in text
    assert "as many as “Genetic algorithm” selected" in make_paragraph(
        make_example_study("compared"), "fisher"
    )


def test_paragraph_claims_no_inner_folds_for_separation():
    text = make_paragraph(make_finished_study(methods=("sfs",), runs=1))
    assert "judged by the classes' means and covariances" in text
    assert "within the training samples" not in text


def test_paragraph_for_random_splits():
    text = make_paragraph(make_example_study("many"), "pso+sbe (at most 30%)")
    for phrase in (
        "random 30%",
        "population of 5 for 1 generation",
        "at most 30%",
        "k = 5",
        "Nadeau",
    ):
        assert phrase in text
    assert "changed from 3 to 6" in make_paragraph(make_picked_size_study())
    assert "changed" not in make_paragraph(make_example_study("curve"))


def test_paragraph_follows_the_options():
    options = {"transform": "log", "imputation": "half-minimum", "scaling": "pareto", "seed": 7}
    options |= {"forced": ("f6",), "permutations": 2, "folds": 3, "subpopulations": 2}
    study = make_finished_study(
        make_edge_case_dataset(),
        methods=("eliga-pr",),
        sub_generations=2,
        **QUICK_OPTIONS,
        **options,
    )
    text = make_paragraph(study)
    for phrase in (
        "log-transformed and Pareto-scaled",
        "half the feature's minimum",
        "seed 7",
        "included f6",
        "2 permutations",
        "stratified 3-fold",
        "2 subordinate populations of 30 for 2 generations",
        "Vignolo",
    ):
        assert phrase in text


@pytest.mark.parametrize("classifier", typing.get_args(ClassifierName.__value__))
def test_every_classifier_has_a_description(classifier):
    study = make_example_study("curve")
    options = study.plan.options.replace_values(classifier=classifier)
    study.plan = study.plan.model_copy(update={"options": options})
    assert ("linear support vector" in make_paragraph(study)) == (
        classifier in ("auto", "linear-svm")
    )


def test_every_citation_has_its_reference():
    for method, spec in METHODS.items():
        citation = citations.format_citation(method)
        assert bool(citation) == (spec.citation is not None)
        assert len(citations.find_references(citation)) == bool(citation)
