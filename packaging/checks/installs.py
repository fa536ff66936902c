"""The installation methods, and checks of the installed files.

Each installer yields the path of the `eliga` executable, in a directory writable only by root.
"""

import configparser
import os
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from build_paths import DIST_DIRECTORY, PACKAGING_DIRECTORY, ROOT

from checks.user import UnprivilegedUser, assert_true, run_command

DEB_INSTALL_DIRECTORY = Path("/opt/eliga")
MIME_TYPE = "application/x-eliga-project"
# Plug-ins that Qt and numba skip when the system lacks their dependencies.
OPTIONAL_PLUGIN_PATTERN = re.compile(r"wayland|wlshell|gtk3|tbbpool|omppool", re.IGNORECASE)


def _find_artifact(pattern: str) -> Path:
    """Return the only file in dist/ that matches the glob `pattern`."""
    paths = list(DIST_DIRECTORY.glob(pattern))
    assert_true(len(paths) == 1, f"dist/ needs one {pattern}: run packaging/build.py first.")
    return paths[0]


@contextmanager
def install_archive(directory: Path) -> Iterator[Path]:
    """the archive works from a read-only directory, without root, with nothing on the PATH"""
    with tarfile.open(_find_artifact("eliga-*.tar.gz")) as archive:
        archive.extractall(directory)
    yield next(directory.glob("*/eliga"))


@contextmanager
def install_deb(directory: Path) -> Iterator[Path]:
    """the .deb installs, and leaves no file when it is removed"""
    assert_true(not DEB_INSTALL_DIRECTORY.exists(), "ELIGA is already installed; remove it first.")
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-y", "--no-install-recommends"]
    run_command(*apt, "install", _find_artifact("eliga_*.deb"))
    try:
        listed_paths = run_command("dpkg", "-L", "eliga").splitlines()
        yield Path("/usr/bin/eliga")
    finally:
        run_command(*apt, "purge", "eliga")
    remaining = [path for path in listed_paths if "eliga" in path and os.path.lexists(path)]
    assert_true(not remaining, f"These paths remain after the purge: {remaining[:5]}")


@contextmanager
def install_wheel(directory: Path) -> Iterator[Path]:
    """the wheel installs with pip into a new environment"""
    constraints_path = PACKAGING_DIRECTORY / "constraints.txt"
    yield _install_with_pip(directory, "--constraint", constraints_path, _find_artifact("*.whl"))


@contextmanager
def install_from_git(directory: Path) -> Iterator[Path]:
    """the last commit installs with pip from a git URL, with the newest libraries"""
    yield _install_with_pip(directory, f"git+{ROOT.as_uri()}")


def _install_with_pip(directory: Path, *arguments: str | Path) -> Path:
    """Run `pip install` with `arguments` in a new venv at `directory`; return the executable."""
    # A symlink to the interpreter may be in root's home directory, which other users cannot read.
    run_command(Path(sys.executable).resolve(), "-m", "venv", directory)
    run_command(directory / "bin" / "python", "-m", "pip", "install", *arguments, cwd=directory)
    return directory / "bin" / "eliga"


def check_self_contained(user: UnprivilegedUser) -> None:
    """the app has its license notices, and no symlink to a path outside it"""
    app_directory = user.executable.parent
    notices_directory = app_directory / "third-party-licences"
    libraries = ("llvmlite", "numba", "psygnal", "scipy")
    patterns = ["Python/*", "texts/LGPL-3.0.txt", *(f"{name}/**/LICENSE*" for name in libraries)]
    for pattern in patterns:
        assert_true(any(notices_directory.glob(pattern)), f"No notice matches {pattern}.")
    external_links = [
        path
        for path in app_directory.rglob("*")
        if not path.resolve().is_relative_to(app_directory)
    ]
    assert_true(not external_links, f"These resolve outside {app_directory}: {external_links}")


def check_desktop_files(user: UnprivilegedUser) -> None:
    """the menu entry is valid, has its icon, and is the handler for .eliga files"""
    entry_path = Path("/usr/share/applications/eliga.desktop")
    validation_messages = run_command("desktop-file-validate", entry_path)
    assert_true(not validation_messages, validation_messages)
    config = configparser.ConfigParser(interpolation=None)
    config.read([entry_path, entry_path.with_name("mimeinfo.cache")])
    icons = Path("/usr/share/icons/hicolor").glob(f"*/apps/{config['Desktop Entry']['Icon']}.*")
    assert_true({icon.suffix for icon in icons} == {".png", ".svg"}, "An icon is missing.")
    globs = Path("/usr/share/mime/globs2").read_text()
    assert_true(f"{MIME_TYPE}:*.eliga" in globs, f"{MIME_TYPE} is not registered.")
    handler = config["MIME Cache"].get(MIME_TYPE)
    assert_true(handler == f"{entry_path.name};", f"The handler of {MIME_TYPE} is {handler}.")


def check_declared_libraries(user: UnprivilegedUser) -> None:
    """every system library that the app loads comes from a package that it depends on"""
    ignored_relations = ("recommends", "suggests", "conflicts", "breaks", "replaces", "enhances")
    flags = ["--recurse", "--installed", *(f"--no-{relation}" for relation in ignored_relations)]
    dependency_lines = run_command("apt-cache", "depends", *flags, "eliga").splitlines()
    packages = [line for line in dependency_lines if line[0].isalnum()]
    listing = subprocess.run(["dpkg", "-L", *packages], capture_output=True, text=True).stdout
    provided = {Path(line).name for line in listing.splitlines()}
    binaries = [
        path
        for path in DEB_INSTALL_DIRECTORY.rglob("*.so*")
        if not OPTIONAL_PLUGIN_PATTERN.search(str(path))
    ]
    ldd = subprocess.run(["ldd", user.executable, *binaries], capture_output=True, text=True)
    required = set(re.findall(r"(\S+) =>", ldd.stdout))
    assert_true("libxcb-cursor.so.0" in required, "ldd did not read Qt's libraries.")
    assert_true(required <= provided, f"No declared package provides {required - provided}.")
