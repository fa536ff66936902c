"""The child process of speed_window: operate the window and print its latencies as JSON."""

import asyncio
import json
import sys
import time
from pathlib import Path

import numpy as np

from eliga_gui.app import launch_controller
from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import cancel_all_tasks, run_in_thread
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.exports import EXPORT_FORMATS
from eliga_gui.ui.app import create_event_loop
from eliga_gui.ui.plots.figure_export import save_report
from eliga_gui.ui.window import MainWindow

MAX_PAUSE_SECONDS = 0.1
MAX_FIRST_POINT_SECONDS = 2
MAX_STOP_SECONDS = 1
TIMEOUT_SECONDS = 600


async def _wait_until(predicate):
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not predicate():
            await asyncio.sleep(0.005)


async def _load_file(window, path):
    await window.project_controller.open_file(path)
    await window.data_source.load_task.wait_until_idle()
    await window.workspace.planning_task.wait_until_idle()


async def _scroll_preview(window):
    scroll_bar = window.data_page.preview_table.horizontalScrollBar()
    for position in np.linspace(0, scroll_bar.maximum(), 40):
        scroll_bar.setValue(int(position))
        await asyncio.sleep(0.02)


async def _run_search(window):
    """Launch a search and wait until its results have been displayed."""
    study_count = len(window.workspace.project.studies)
    window.launch_controller.launch_search()
    await _wait_until(lambda: len(window.workspace.project.studies) > study_count)
    await window.search_controller.search_task.wait_until_idle()
    await _wait_until(lambda: window.results_page.results is not None)
    await asyncio.sleep(0.5)


async def _export_results(window, output_directory):
    """Write every table and both report formats to `output_directory`."""
    results = window.results_page.results
    for file_name, export_format in EXPORT_FORMATS.items():
        await run_in_thread(export_format.write_file, results, output_directory / file_name)
    for suffix in (".html", ".pdf"):
        await save_report(results, output_directory / f"report{suffix}")


def _has_live_point(window):
    """Return whether a search is running and its live plot shows at least one point."""
    has_point = any(
        np.isfinite(curve.getData()[1]).any()
        for series in window.search_page.live_plots.series
        for curve in series.curves.values()
        if curve.xData is not None
    )
    return has_point and window.search_controller.phase is SearchPhase.RUNNING


async def _measure_latencies(window, directory):
    """Operate `window` on wide.csv in `directory`; return {title: (seconds, max_seconds)}.

    A title may contain the format field {shape}, for the shape of that table.
    """
    workspace, search_controller, latencies = window.workspace, window.search_controller, {}
    search_task = search_controller.search_task

    async def record_longest_pause(activity, awaitable):
        task, longest_pause = asyncio.ensure_future(awaitable), 0
        while not task.done():
            start_time = time.perf_counter()
            await asyncio.sleep(0.002)
            longest_pause = max(longest_pause, time.perf_counter() - start_time)
        task.result()
        latencies[f"pause while {activity}"] = longest_pause, MAX_PAUSE_SECONDS

    await _wait_until(lambda: window.page_stack.count() > len(WorkflowStep))
    await record_longest_pause("loading {shape}", _load_file(window, str(directory / "wide.csv")))
    await record_longest_pause("scrolling {shape}", _scroll_preview(window))
    workspace.set_option("runs", 2)
    await record_longest_pause("searching {shape}", _run_search(window))
    window.project_controller.project_file = ProjectFile(directory / "wide.eliga")
    await record_longest_pause("saving {shape}", window.project_controller.save_project())
    await record_longest_pause("exporting tables and reports", _export_results(window, directory))

    workspace.set_option("runs", None)
    for example in ("wide", "digits"):
        await _load_file(window, f"example:{example}")
        # Launch immediately, before the duration estimate has computed any reusable points.
        start_time = time.perf_counter()
        window.launch_controller.launch_search()
        await _wait_until(lambda: _has_live_point(window))
        seconds = time.perf_counter() - start_time
        latencies[f"Start to the first point, {example}"] = seconds, MAX_FIRST_POINT_SECONDS
        start_time = time.perf_counter()
        window.run_bar.stop_button.click()
        await search_task.wait_until_idle()
        latencies[f"Stop to idle, {example}"] = time.perf_counter() - start_time, MAX_STOP_SECONDS

    await _load_file(window, "example:wine")
    workspace.set_option("comparison", "2013")
    workspace.set_option("generations", 40)
    await workspace.planning_task.wait_until_idle()
    window.show_step(WorkflowStep.SEARCH)
    search_controller.add_and_run_study(await search_controller.get_planned_study())
    await record_longest_pause("plotting 430 runs", search_task.wait_until_idle())
    return latencies


async def _print_latencies(directory):
    window = MainWindow()
    window.resize(1360, 700)
    window.start_up()
    try:
        print(json.dumps(await _measure_latencies(window, directory)))
    finally:
        window.shut_down()
        await cancel_all_tasks()


if __name__ == "__main__":
    # A long search would otherwise open a confirmation dialog.
    launch_controller.MAX_UNCONFIRMED_SECONDS = float("inf")
    asyncio.run(_print_latencies(Path(sys.argv[1])), loop_factory=create_event_loop)
