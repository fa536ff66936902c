"""Build the wheel and the self-contained app for this system, into dist/.

python3.15 packaging/build.py            with the versions in constraints.txt
python3.15 packaging/build.py --upgrade  with the newest versions, and pin those
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from build_paths import (
    BUILD_DIRECTORY,
    DIST_DIRECTORY,
    PACKAGING_DIRECTORY,
    ROOT,
    VENV_DIRECTORY,
    start,
)

CONSTRAINTS_PATH = PACKAGING_DIRECTORY / "constraints.txt"
LOG_PATH = BUILD_DIRECTORY / "build.log"
LOG_TAIL_LINES = 30
SCRIPTS_DIRECTORY = VENV_DIRECTORY / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS_DIRECTORY / "python"
PIP = [PYTHON, "-m", "pip"]


def run_step(title: str, *command: str | Path, cwd: Path = ROOT) -> None:
    """Run `command` with its output in the build log; on failure, print the log's tail and exit."""
    print(f"{title}...", flush=True)
    # cx_Freeze looks for patchelf on the PATH.
    search_path = os.pathsep.join([str(SCRIPTS_DIRECTORY), *os.get_exec_path()])
    environment = os.environ | {"PATH": search_path}
    with LOG_PATH.open("a") as log:
        exit_status = subprocess.call(command, cwd=cwd, env=environment, stdout=log, stderr=log)
    if exit_status:
        print(*LOG_PATH.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:], sep="\n")
        sys.exit(f"FAILED: {title}. The whole output is in {LOG_PATH}.")


def write_constraints() -> None:
    """Write the versions installed in the build environment to constraints.txt."""
    command = [*PIP, "list", "--format=freeze", "--exclude=eliga-gui", "--exclude=pip"]
    pins = subprocess.check_output(command, text=True)
    CONSTRAINTS_PATH.write_text(f"# Written by packaging/build.py --upgrade.\n{pins}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--upgrade", action="store_true")
    should_upgrade = parser.parse_args().upgrade
    if install_instructions := start.install_system_packages(start.QT_SYSTEM_PACKAGES):
        sys.exit(install_instructions)
    for directory in (BUILD_DIRECTORY, DIST_DIRECTORY):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
    # The installed files must be world-readable.
    os.umask(0o022)
    venv.create(VENV_DIRECTORY, with_pip=True, symlinks=os.name != "nt")

    run_step("Building the wheel", *PIP, "wheel", "--no-deps", "--wheel-dir", DIST_DIRECTORY, ".")
    (wheel_path,) = DIST_DIRECTORY.glob("*.whl")
    constraints = [] if should_upgrade else ["--constraint", CONSTRAINTS_PATH]
    requirements = [f"{wheel_path}[cluster]", "--group=packaging", *constraints]
    run_step("Installing the libraries", *PIP, "install", "--no-compile", *requirements)
    # In ROOT, setuptools would read pyproject.toml as its configuration.
    freeze_command = [PYTHON, PACKAGING_DIRECTORY / "freeze.py"]
    run_step("Freezing, checking and packing the app", *freeze_command, cwd=BUILD_DIRECTORY)
    if should_upgrade:
        write_constraints()
    for path in sorted(DIST_DIRECTORY.iterdir()):
        print(f"BUILT {path.relative_to(ROOT)} ({path.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
