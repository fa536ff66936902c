"""Fixtures of the Results page without the main window."""

import pytest

from eliga_gui.app import tasks
from eliga_gui.ui.results.page import ResultsPage


@pytest.fixture
def page(qtbot, monkeypatch):
    """Yield a visible `ResultsPage`, and fail the test if any task reported an error."""
    errors = []
    monkeypatch.setattr(tasks, "report_error", errors.append)
    results_page = ResultsPage()
    qtbot.addWidget(results_page)
    results_page.resize(1176, 670)
    results_page.show()
    yield results_page
    assert errors == []


@pytest.fixture
def wait_until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def show_studies(page, wait_until):
    """`show_studies(*studies)` waits for the results and returns the list that the page mutates."""

    def set_studies_and_wait(*studies):
        page.set_studies(study_list := list(studies), None)
        wait_until(lambda: page.results)
        return study_list

    return set_studies_and_wait


@pytest.fixture
def find_tab_widget(page, wait_until):
    """`find_tab_widget(widget_type)` waits for the current tab's content and searches it."""

    def wait_and_find(widget_type, accessible_name=None):
        tab = page.result_tabs.currentWidget()
        wait_until(lambda: tab.content_widget and not tab.update_task.is_running)
        return next(
            widget
            for widget in (tab.content_widget, *tab.content_widget.findChildren(widget_type))
            if isinstance(widget, widget_type)
            and accessible_name in (None, widget.accessibleName())
        )

    return wait_and_find
