"""Install ELIGA into .venv next to this file, then run it.

python3.15 start.py [ARGUMENTS]    the window, or any `eliga` command
python3.15 start.py test           the tests
python3.15 start.py lint           ruff, mypy and import-linter
python3.15 start.py benchmark      the speed benchmarks, with the reference libraries
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
MIN_PYTHON_VERSION = (3, 15)
QT_SYSTEM_PACKAGES = (ROOT / "packaging" / "debian-libraries.txt").read_text().split()

# For each task, its dependency group and the arguments of each Python process that it runs.
TASKS = {
    "test": ("test", [["-m", "pytest", "--numprocesses=2", "--dist=loadfile"]]),
    "lint": (
        "lint",
        [
            ["-m", "ruff", "check"],
            ["-m", "ruff", "format", "--check"],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports_command as run; run()"],
        ],
    ),
    "benchmark": ("peers", [["-m", "tests.benchmarks"]]),
}


def install_system_packages(packages: list[str]) -> str:
    """Install the missing `packages` with apt-get; do nothing on a system without it.

    Return instructions for the user if the installation fails or is not permitted, else "".
    """
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return ""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    installed = {word.rstrip(",") for line in lines if line[1:2] == "i" for word in line.split()}
    if not (missing := [name for name in packages if name not in installed]):
        return ""
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    if os.geteuid() != 0:
        apt = ["sudo", "--non-interactive", *apt]
    if shutil.which(apt[0]):
        subprocess.call([*apt, "update", "-qq"], stdout=sys.stderr)
        install_command = [*apt, "install", "-y", "-qq", "--no-install-recommends", *missing]
        if subprocess.call(install_command, stdout=sys.stderr) == 0:
            return ""
    manual_command = f"sudo apt-get update && sudo apt-get install {' '.join(missing)}"
    return f"Some system libraries are missing. Install them, then try again:\n  {manual_command}"


def install_python_packages(group: str | None = None) -> None:
    """Install ELIGA in editable mode with the dependency `group`, once per pyproject.toml."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp_file = VENV_DIRECTORY / f"installed-{group or 'app'}"
    if stamp_file.exists() and stamp_file.read_text() == digest:
        return
    print("Installing what ELIGA needs into .venv; this happens once.", file=sys.stderr)
    if not any(VENV_DIRECTORY.glob("installed-*")):
        venv.create(VENV_DIRECTORY, with_pip=True, symlinks=os.name != "nt")
    command = [VENV_PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    command += ["--editable", ".", *(["--group", group] if group else [])]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp_file.write_text(digest)


def main(arguments: list[str]) -> int:
    """Run the task or `eliga` command in `arguments` and return its exit status."""
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit("ELIGA needs Python 3.15 or later: run python3.15 start.py")
    install_instructions = install_system_packages(QT_SYSTEM_PACKAGES)
    if arguments and arguments[0] in TASKS:
        group, commands = TASKS[arguments[0]]
        install_python_packages(group)
        exit_status = max(
            subprocess.call([VENV_PYTHON, *command, *arguments[1:]], cwd=ROOT)
            for command in commands
        )
    else:
        install_python_packages()
        command = [VENV_PYTHON, "-m", "eliga_gui", *arguments]
        if os.name != "nt" and not install_instructions:
            os.execv(VENV_PYTHON, command)
        # The child process handles SIGINT, and needs time to save before it exits.
        signal.signal(signal.SIGINT, lambda *_: None)
        exit_status = subprocess.call(command)
    # Most commands work without the libraries. Print this last, after any error output.
    if install_instructions:
        print(f"\n{install_instructions}", file=sys.stderr)
    return exit_status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
