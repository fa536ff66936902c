"""Tests of the Results page's key figures, reporting options, sizes and comparisons."""

import json
import threading
import zipfile
from dataclasses import replace
from functools import cache

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from eliga_gui.project.project import Project
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.study import study_results
from eliga_gui.ui.results.tab_base import TablePanel
from eliga_gui.ui.results.table import ResultTableView
from eliga_gui.ui.results.tabs import COMPARISON_TAB, SEARCHES_TAB
from tests.planted import make_planted_data, to_dataset
from tests.project.examples import make_example_study
from tests.studies import make_finished_study
from tests.ui.driving import click_button, enter_text, get_column_texts, select_item, trigger_action


@cache
def _run_default_study():
    values, labels = make_planted_data(n_samples=60, n_features=12, n_classes=2)
    display_names = tuple(f"Marker {index}" for index in range(12))
    dataset = to_dataset(
        values, labels, class_names=("case", "healthy"), display_names=display_names
    )
    return make_finished_study(dataset, runs=5, classifier="lda", transform="none")


@pytest.fixture
def study(show_studies):
    """Return a displayed, mutable copy of a search with the default method."""
    return show_studies(*Project(studies=[_run_default_study()]).make_snapshot().studies)[0]


def get_key_figures(page):
    return {key: tile.figure for key, tile in page.headline_panel.key_figures.tiles.items()}


def get_estimates(table):
    return dict(zip(get_column_texts(table, 0), get_column_texts(table, 1), strict=True))


def test_changing_positive_class_swaps_rates_without_a_search(qtbot, page, study, wait_until):
    panel, before = page.headline_panel.key_figures, get_key_figures(page)
    assert list(before) == ["test_score", "auc", "sensitivity", "specificity"]
    assert (panel.class_combo_box.currentText(), panel.guess_label.text()) == ("case", "guessed")
    with qtbot.waitSignal(page.studies_changed):
        select_item(panel.class_combo_box, "healthy")
    wait_until(lambda: not panel.guess_label.text())
    after = get_key_figures(page)
    assert after["sensitivity"].interval.mean == pytest.approx(before["specificity"].interval.mean)
    assert "healthy" in after["sensitivity"].help
    assert not study.get_pending_jobs()


def test_predictive_value_follows_bayes_rule_at_entered_prevalence(
    qtbot, page, study, find_tab_widget, wait_until
):
    page.result_tabs.select_tab("Performance")
    tab, figures = page.result_tabs.performance_tab, get_key_figures(page)
    enter_text(qtbot, tab.editors["prevalence"], "7")
    assert "Prevalence" in tab.error_label.text() and study.plan.options.prevalence is None
    enter_text(qtbot, tab.editors["prevalence"], "5%")
    wait_until(lambda: page.results.study.plan.options.prevalence == 0.05)
    assert not tab.error_label.text()
    true_rate = 0.05 * figures["sensitivity"].interval.mean
    false_rate = 0.95 * (1 - figures["specificity"].interval.mean)
    estimates = get_estimates(find_tab_widget(ResultTableView, "Diagnostic performance"))
    assert estimates["Positive predictive value"] == f"{true_rate / (true_rate + false_rate):.3f}"
    totals = get_column_texts(find_tab_widget(ResultTableView, "Confusion table"), 3)
    assert sum(map(int, totals)) == study.dataset.n_samples


def test_required_rate_is_shown_only_for_rules_that_read_it(page, study, wait_until):
    page.result_tabs.select_tab("Performance")
    editors = page.result_tabs.performance_tab.editors
    assert not editors["required_rate"].isVisible()
    select_item(editors["cutoff_rule"], "Required specificity")
    wait_until(editors["required_rate"].isVisible)
    assert study.plan.options.cutoff_rule == "specificity"
    assert "specificity of 90%" in page.headline_panel.detail_labels["Cut-off"][1].text()


def test_model_tab_copies_formula_with_display_names(page, study, find_tab_widget):
    page.result_tabs.select_tab("Model")
    terms = get_column_texts(find_tab_widget(ResultTableView, "Odds ratios"), 0)
    indices = page.results.selected.model.features
    assert set(terms) == {"Intercept", *(f"Marker {index} (f{index})" for index in indices)}
    click_button(page.result_tabs.currentWidget(), "Copy Formula")
    assert all(f"× {term}" in QGuiApplication.clipboard().text() for term in terms[1:])
    QGuiApplication.clipboard().clear()


def test_statistics_are_computed_in_a_worker_thread_when_first_shown(
    page, study, find_tab_widget, monkeypatch
):
    threads, compute_statistics = [], study_results.compute_feature_statistics

    def record_thread(*arguments):
        threads.append(threading.current_thread())
        return compute_statistics(*arguments)

    monkeypatch.setattr(study_results, "compute_feature_statistics", record_thread)
    page.result_tabs.select_tab("All Features")
    table = find_tab_widget(ResultTableView)
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
    assert table.model().rowCount() == 12
    page.result_tabs.currentWidget().filter_editor.setText("MARKER 11")
    assert get_column_texts(table, 0) == ["Marker 11 (f11)"]


def test_table_explanation_opens_on_demand(study, find_tab_widget):
    panel = find_tab_widget(TablePanel)
    assert not panel.caption_label.isVisible()
    panel.caption_button.click()
    assert panel.caption_label.isVisible() and "Core:" in panel.caption_label.text()


def test_picked_size_shows_its_tested_score_and_shortcut_picks_shortest(page, study, wait_until):
    selector, summary = page.result_tabs.size_selector, page.results.selected
    largest = summary.size_scores[-1]
    assert largest.size > max(len(summary.features), summary.shortest_adequate_size)
    select_item(selector.combo_box, f"{largest.size}: UAR {format_interval(largest.score)}")
    wait_until(lambda: page.results.selected.is_size_picked)
    assert get_key_figures(page)["test_score"].interval == largest.score
    assert "picked afterwards" in page.headline_panel.summary_label.text()
    click_button(selector, f"Shorten to {summary.shortest_adequate_size}")
    wait_until(lambda: len(page.results.selected.features) == summary.shortest_adequate_size)


def test_two_searches_are_compared_on_shared_splits(page, study, show_studies, find_tab_widget):
    tabs = page.result_tabs
    assert not tabs.isTabVisible(tabs.indexOf(tabs.tabs[SEARCHES_TAB]))
    other = make_finished_study(study.dataset, methods=("anova",), max_features=2, runs=5)
    show_studies(study, replace(other, name="Filter"))
    tabs.select_tab(SEARCHES_TAB)
    table = find_tab_widget(ResultTableView)
    assert get_estimates(table)["Most features"] == "2"
    assert f"Filter minus {study.name}" in find_tab_widget(QLabel).text()


def test_comparison_opens_once_a_second_method_has_finished(page, show_studies, wait_until):
    study = make_example_study("compared")
    all_results = dict(study.results)
    for job in study.iter_jobs():
        if job.configuration:
            del study.results[job.key]
    show_studies(study)
    study.results.update(all_results)
    page.refresh_view()
    wait_until(lambda: page.results.is_comparison)
    assert page.result_tabs.tabText(page.result_tabs.currentIndex()) == COMPARISON_TAB


def test_model_and_workbook_are_exported(page, study, choose_file, wait_until, tmp_path):
    for title, name in (("Model (JSON)", "model.json"), ("Workbook", "tables.xlsx")):
        trigger_action(page.export_menu, title)
        choose_file(tmp_path / name)
        wait_until(lambda name=name: page.status_label.text() == f"Saved {tmp_path / name}")
    coefficients = json.loads((tmp_path / "model.json").read_text("utf-8"))["coefficients"]
    assert set(coefficients) == {feature.name for feature in page.results.selected.features}
    assert zipfile.is_zipfile(tmp_path / "tables.xlsx")
