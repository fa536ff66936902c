"""End-to-end checks of the installed GUI."""

import json
import signal
import sys
from pathlib import Path

from build_paths import ROOT

from checks.desktop import WindowDriver, get_cpu_ticks, open_window
from checks.user import UnprivilegedUser, assert_planted_genes_selected, assert_true

PROJECT_FILE_NAME = "window.eliga"
# Workers that use no more CPU time than this have not run a search.
MIN_SEARCH_TICKS = 10


def check_first_start(user: UnprivilegedUser) -> None:
    """the window has its icon and help, searches an example in workers, and exports"""
    with open_window(user) as driver:
        icon = driver.run_x11_tool("xprop", "-id", driver.focus_window(), "32c", "_NET_WM_ICON")
        assert_true("=" in icon, "The window has no icon.")
        driver.take_screenshot("welcome")
        driver.press_keys("F1")
        driver.focus_window("^ELIGA Help$")
        driver.take_screenshot("help")
        driver.press_keys("Escape")
        driver.focus_window()
        # File > Examples > Simulated gene expression
        driver.press_keys("alt+f", "x", "Return")
        _run_search(driver)
        driver.take_screenshot("results")
        _assert_processes_isolated(user, driver)
        # File > Export: the first entry is the report, and the fourth is the selected features.
        driver.press_keys("alt+f", "e", "Return")
        report = driver.submit_save_dialog("^Export: Report", "window.html").read_text()
        assert_true("data:image/png" in report, "The report has no figure.")
        driver.press_keys("alt+f", "e", "Down", "Down", "Down", "Return")
        features_csv = driver.submit_save_dialog("^Export: Selected Features", "window.csv")
        assert_planted_genes_selected(features_csv)
        driver.press_keys("ctrl+s")
        driver.submit_save_dialog("^Save the project", PROJECT_FILE_NAME)
    (result,) = json.loads(user.run_cli("export", PROJECT_FILE_NAME, "--json"))["results"]
    verdict = result["verdict"]
    assert_true(verdict == "signal", f"The saved verdict is {verdict!r}; expected 'signal'.")


def check_second_start(user: UnprivilegedUser) -> None:
    """the second start opens the project and searches again without compiling"""
    initial_mtimes = user.get_kernel_mtimes()
    assert_true(initial_mtimes, "The first start cached no kernel.")
    with open_window(user, PROJECT_FILE_NAME) as driver:
        driver.press_keys("ctrl+3")
        _run_search(driver)
        driver.press_keys("ctrl+s")
        driver.wait_until_idle()
    recompiled = [
        path.name for path, _ in user.get_kernel_mtimes().items() - initial_mtimes.items()
    ]
    assert_true(not recompiled, f"The second start compiled {recompiled}.")
    user.run_cli("export", PROJECT_FILE_NAME, "--search", "2", "--features-csv", "second.csv")
    assert_planted_genes_selected(user.home / "second.csv")


def _run_search(driver: WindowDriver) -> None:
    """Run a search to completion, and assert that worker processes executed it."""
    driver.wait_until_idle()
    initial_ticks = get_cpu_ticks(driver.get_worker_pids())
    driver.press_keys("ctrl+r")
    driver.wait_until_idle()
    search_ticks = get_cpu_ticks(driver.get_worker_pids()) - initial_ticks
    assert_true(search_ticks > MIN_SEARCH_TICKS, "No worker process ran the search.")


def _assert_processes_isolated(user: UnprivilegedUser, driver: WindowDriver) -> None:
    """Assert that every ELIGA process ignores SIGPIPE and maps no file from the repository.

    A frozen app must not map files of the system's Python either.
    """
    forbidden_paths = [ROOT]
    is_frozen = not (user.executable.parent / "python").exists()
    if is_frozen:
        forbidden_paths.append(Path(sys.base_prefix).resolve() / "lib" / "python3")
    for pid in (driver.process.pid, *driver.get_worker_pids()):
        memory_maps = Path(f"/proc/{pid}/maps").read_text()
        for path in forbidden_paths:
            assert_true(f" {path}" not in memory_maps, f"Process {pid} maps a file from {path}.")
        status = Path(f"/proc/{pid}/status").read_text()
        ignored_signals = int(status.partition("SigIgn:")[2].split()[0], 16)
        sigpipe_bit = 1 << (signal.SIGPIPE - 1)
        assert_true(ignored_signals & sigpipe_bit, f"Process {pid} does not ignore SIGPIPE.")
