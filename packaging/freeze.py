"""Freeze the installed ELIGA with cx_Freeze, and archive it. build.py runs this."""

import compileall
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from importlib import metadata
from pathlib import Path
from py_compile import PycInvalidationMode

import cx_Freeze
from build_paths import (
    APP_DIRECTORY,
    BUILD_DIRECTORY,
    DIST_DIRECTORY,
    KERNEL_CACHE_DIRECTORY,
    PACKAGING_DIRECTORY,
)
from contents import get_build_exe_options, trim_app
from debian import build_deb
from icons import render_icon
from notices import write_notices

import eliga_gui
from eliga_gui.core.version import VERSION

SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
# The minimum of the pinned PySide6.
MIN_MACOS_VERSION = "14.0"
ARCHIVE_NAME = f"eliga-{VERSION}-{SYSTEM}-{platform.machine().lower()}"


class BuildAppCommand(cx_Freeze.build_exe):
    """Post-processes the app within build_exe, because bdist_mac signs it immediately after."""

    def run(self) -> None:
        super().run()
        restore_source()
        trim_app(APP_DIRECTORY)
        write_notices(APP_DIRECTORY)
        import_check = APP_DIRECTORY / self.distribution.executables.pop().target_name
        environment = os.environ | {"NUMBA_CACHE_DIR": str(KERNEL_CACHE_DIRECTORY)}
        if subprocess.call([import_check], env=environment):
            sys.exit("The frozen app failed its import check; see packaging/contents.py.")
        import_check.unlink()


def restore_source() -> None:
    """Replace the frozen eliga_gui with the installed package: its source and its resources.

    The kernel cache is keyed on the kernels' source, and cx_Freeze keeps only bytecode.
    """
    package = APP_DIRECTORY / "lib" / "eliga_gui"
    shutil.rmtree(package)
    shutil.copytree(Path(eliga_gui.__file__).parent, package)
    # The directory will be read-only, and extraction may change the files' modification times.
    unchecked = PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(
        package, quiet=1, force=True, stripdir=package.parent, invalidation_mode=unchecked
    )


def create_executables() -> list[cx_Freeze.Executable]:
    """Return the executables: a macOS bundle opens the first, and the last is the import check."""
    programs = [("console.py", "eliga", "console"), ("import_check.py", "check", "console")]
    icon = None
    if SYSTEM == "windows":
        programs.insert(0, ("windowed.py", "eliga-window", "gui"))
        icon = render_icon(BUILD_DIRECTORY / "eliga.ico", 256)
    return [
        cx_Freeze.Executable(
            PACKAGING_DIRECTORY / "programs" / script, target_name=name, base=base, icon=icon
        )
        for script, name, base in programs
    ]


def freeze_app(command: str, **options: dict[str, object]) -> None:
    """Run the cx_Freeze `command`; `options` maps further command names to their options."""
    cx_Freeze.setup(
        name="ELIGA",
        version=VERSION,
        description=metadata.metadata("eliga-gui")["Summary"],
        packages=[],
        executables=create_executables(),
        cmdclass={"build_exe": BuildAppCommand},
        options={
            "build_exe": {"build_exe": str(APP_DIRECTORY), **get_build_exe_options()},
            **options,
        },
        script_args=[command],
    )


def clear_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def build_linux() -> None:
    freeze_app("build_exe")
    with tarfile.open(
        DIST_DIRECTORY / f"{ARCHIVE_NAME}.tar.gz", "w:gz", compresslevel=6
    ) as archive:
        archive.add(APP_DIRECTORY, ARCHIVE_NAME, filter=clear_owner)
    if shutil.which("dpkg-deb"):
        build_deb()


def build_windows() -> None:
    freeze_app("build_exe")
    APP_DIRECTORY.rename(BUILD_DIRECTORY / ARCHIVE_NAME)
    shutil.make_archive(str(DIST_DIRECTORY / ARCHIVE_NAME), "zip", BUILD_DIRECTORY, ARCHIVE_NAME)


def build_macos() -> None:
    bundle_options = {
        "bundle_name": "ELIGA",
        "iconfile": str(render_icon(BUILD_DIRECTORY / "eliga.icns", 512)),
        "plist_items": [
            ("CFBundleShortVersionString", VERSION),
            ("LSMinimumSystemVersion", MIN_MACOS_VERSION),
        ],
        # Apple silicon requires signed code; "-" requests an ad hoc signature.
        "codesign_identity": "-",
    }
    freeze_app("bdist_mac", bdist_mac=bundle_options, build={"build_base": str(BUILD_DIRECTORY)})
    # Unlike zipfile, ditto preserves the bundle's symlinks.
    command = [
        "ditto",
        "-c",
        "-k",
        "--keepParent",
        BUILD_DIRECTORY / "ELIGA.app",
        DIST_DIRECTORY / f"{ARCHIVE_NAME}.zip",
    ]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    {"linux": build_linux, "windows": build_windows, "macos": build_macos}[SYSTEM]()
