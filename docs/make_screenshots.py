"""Regenerate the screenshots in docs/images by operating the real window on a built-in example.

Run it as `python docs/make_screenshots.py`. It needs no display.
"""

import asyncio
import os
import tempfile
from pathlib import Path

from PySide6.QtCore import Qt

from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import cancel_all_tasks
from eliga_gui.ui.app import create_event_loop
from eliga_gui.ui.window import MainWindow

IMAGE_DIRECTORY = Path(__file__).with_name("images")
WINDOW_SIZE = 1366, 720
TIMEOUT_SECONDS = 900
# The Results page renders its figures in the background.
RESULTS_DELAY_SECONDS = 5
# The Search page is captured once this many of the ten runs have finished.
FINISHED_RUN_COUNT = 7


async def wait_until(predicate):
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not predicate():
            await asyncio.sleep(0.05)


async def save_screenshot(window, name, delay_seconds=1.5):
    """Wait `delay_seconds` for pending repaints, then save `window` as `name`.png."""
    await asyncio.sleep(delay_seconds)
    # For PNG, quality 0 is lossless with the highest compression.
    window.grab().save(str(IMAGE_DIRECTORY / f"{name}.png"), quality=0)


async def start_search(window):
    study_count = len(window.workspace.project.studies)
    window.run_bar.start_button.click()
    await wait_until(lambda: len(window.workspace.project.studies) > study_count)


async def show_results(window):
    """Wait for the search to finish, then for the Results page to show all of its results."""
    await wait_until(lambda: window.search_controller.phase is SearchPhase.IDLE)
    window.show_step(WorkflowStep.RESULTS)
    page, study = window.results_page, window.search_controller.study
    await wait_until(
        lambda: page.results and page.results.study.results.keys() == study.results.keys()
    )


async def capture_pages(window):
    """Save each page of a default search, then a comparison of methods in the dark theme."""
    controller = window.search_controller
    await save_screenshot(window, "welcome")
    window.welcome_page.example_buttons["wide"].click()
    await wait_until(lambda: controller.estimated_seconds is not None)
    await save_screenshot(window, "data")
    window.show_step(WorkflowStep.SPLIT)
    await save_screenshot(window, "split")

    await start_search(window)
    await wait_until(lambda: len(controller.study.get_finished_runs(0)) >= FINISHED_RUN_COUNT)
    await save_screenshot(window, "search", delay_seconds=0)
    await show_results(window)
    await save_screenshot(window, "results", RESULTS_DELAY_SECONDS)

    window.menus.theme_actions["dark"].trigger()
    for method in ("ga", "sfs", "anova"):
        window.search_page.methods_panel.method_items[method].setCheckState(Qt.CheckState.Checked)
    await start_search(window)
    await show_results(window)
    await save_screenshot(window, "comparison", RESULTS_DELAY_SECONDS)


async def main():
    window = MainWindow()
    window.menus.theme_actions["light"].trigger()
    window.resize(*WINDOW_SIZE)
    window.start_up()
    try:
        await capture_pages(window)
    finally:
        window.shut_down()
        await cancel_all_tasks()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state_directory:
        os.environ["ELIGA_HOME"] = state_directory
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        IMAGE_DIRECTORY.mkdir(exist_ok=True)
        asyncio.run(main(), loop_factory=create_event_loop)
