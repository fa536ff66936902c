"""Install what build.py made and test it end to end, on Debian or a derivative.

sudo python3.15 packaging/smoke.py [archive] [deb] [wheel] [git]

Root is needed to install the .deb and to run ELIGA as the user nobody.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from build_paths import BUILD_DIRECTORY, start
from checks import command_line, installs, window
from checks.desktop import start_virtual_display
from checks.user import CheckError, UnprivilegedUser

SCREENSHOT_DIRECTORY = BUILD_DIRECTORY / "screenshots"
TOOL_PACKAGES = ["desktop-file-utils", "git", "imagemagick", "x11-utils", "xdotool", "xvfb"]
COMMON_CHECKS = [
    window.check_first_start,
    window.check_second_start,
    command_line.check_search_and_report,
]
FROZEN_APP_CHECKS = [command_line.check_methods_and_classifiers, command_line.check_dask_cluster]
# For each installation method, its installer and the checks to run on the installation.
INSTALL_METHODS = {
    "archive": (
        installs.install_archive,
        [installs.check_self_contained, *COMMON_CHECKS, *FROZEN_APP_CHECKS],
    ),
    "deb": (
        installs.install_deb,
        [installs.check_desktop_files, installs.check_declared_libraries, *COMMON_CHECKS],
    ),
    "wheel": (installs.install_wheel, COMMON_CHECKS),
    "git": (installs.install_from_git, COMMON_CHECKS),
}


def run_check(
    method: str, check: Callable[[UnprivilegedUser], None], user: UnprivilegedUser
) -> bool:
    """Run `check` as `user`, print PASS or FAIL, and return whether it passed."""
    try:
        check(user)
    except (CheckError, OSError, subprocess.SubprocessError) as error:
        print(f"FAIL {method}: {check.__doc__}\n     {error}", flush=True)
        return False
    print(f"PASS {method}: {check.__doc__}", flush=True)
    return True


def install_and_check(method: str, temp_directory: Path, display: str) -> list[bool]:
    """Install by `method`, and return whether each check and the installation itself passed."""
    install, checks = INSTALL_METHODS[method]
    directory = temp_directory / method
    try:
        # The name tests paths with a space and a non-ASCII character.
        with install(directory / "installed é") as executable:
            user = UnprivilegedUser(executable, directory, display, SCREENSHOT_DIRECTORY / method)
            results = [run_check(method, check, user) for check in checks]
    except (CheckError, subprocess.SubprocessError) as error:
        print(f"FAIL {method}: {install.__doc__}\n     {error}", flush=True)
        return [False]
    print(f"PASS {method}: {install.__doc__}", flush=True)
    return [*results, True]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("methods", nargs="*", choices=INSTALL_METHODS, help="default: all")
    methods = parser.parse_args().methods or INSTALL_METHODS
    if os.geteuid() != 0:
        parser.error("run this with sudo")
    system_packages = [*start.QT_SYSTEM_PACKAGES, *TOOL_PACKAGES]
    if install_instructions := start.install_system_packages(system_packages):
        sys.exit(install_instructions)
    os.umask(0o022)
    temp_directory = Path(tempfile.mkdtemp(prefix="eliga-smoke-"))
    temp_directory.chmod(0o755)
    results = []
    with start_virtual_display() as display:
        for method in methods:
            results += install_and_check(method, temp_directory, display)
    print(f"{sum(results)} of {len(results)} passed. Screenshots: {SCREENSHOT_DIRECTORY}")
    if not all(results):
        sys.exit(f"The installs and their logs are kept in {temp_directory}.")
    shutil.rmtree(temp_directory)


if __name__ == "__main__":
    main()
