"""The license notices of the third-party software in the frozen app."""

import platform
import re
import shutil
import sys
import sysconfig
import zipfile
from importlib import metadata
from pathlib import Path

NOTICES_DIRECTORY_NAME = "third-party-licences"
NOTICE_PATH_PATTERN = re.compile(r"licen[cs]e|copying|notice|authors|/sboms/", re.IGNORECASE)
# The SPDX identifiers of libraries that Qt's and cx_Freeze's wheels bundle without a license file.
BUNDLED_LICENSES = {
    "Qt, PySide6 and Shiboken6 (The Qt Company and contributors)": ["LGPL-3.0", "GPL-3.0"],
    "Inside Qt: ICU, FreeType, libjpeg, libpng, zlib": ["ICU", "FTL", "IJG", "Libpng", "Zlib"],
    "Inside Qt: HarfBuzz, PCRE2, double-conversion, MD4C": ["MIT", "BSD-3-Clause"],
    "With Python: OpenSSL, bzip2, libffi": ["Apache-2.0", "bzip2-1.0.6", "MIT"],
    "With Python: libmpdec, libuuid, Zstandard": ["BSD-2-Clause", "BSD-3-Clause"],
}
INTRODUCTION = """\
ELIGA includes the software below. The directory of each has its licence and, where its authors give
one, a list of its components. The directory named texts has the licences of bundled libraries.

Qt and PySide6 are used under the LGPL, version 3, as shared libraries in lib/PySide6 that you may
replace. Their source is at https://download.qt.io/official_releases/ and the notices of Qt's parts
are at https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""


def _find_included_distributions(app_directory: Path) -> list[metadata.Distribution]:
    """Return the third-party distributions with a module in `app_directory`, sorted by name."""
    lib_directory = app_directory / "lib"
    with zipfile.ZipFile(lib_directory / "library.zip") as archive:
        paths = [*archive.namelist(), *(path.name for path in lib_directory.iterdir())]
    modules = {re.split(r"[./]", path)[0] for path in paths} | {"cx_Freeze", "freeze_core"}
    providers = metadata.packages_distributions()
    names = {name for module in modules - {"eliga_gui"} for name in providers.get(module, ())}
    return [metadata.distribution(name) for name in sorted(names, key=str.lower)]


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def write_notices(app_directory: Path) -> None:
    """Copy every license file into `app_directory`, with a README.txt that lists them.

    Raise `LookupError` if an included distribution has no license file.
    """
    output_directory = app_directory / NOTICES_DIRECTORY_NAME
    lines = [INTRODUCTION, f"Python {platform.python_version()}: PSF-2.0"]
    python_directory = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    _copy_file(Path(python_directory, "LICENSE.txt"), output_directory / "Python" / "LICENSE.txt")
    for distribution in _find_included_distributions(app_directory):
        notice_files = [
            file
            for file in distribution.files or ()
            if NOTICE_PATH_PATTERN.search(file.as_posix()) and file.suffix not in (".py", ".pyc")
        ]
        if not notice_files:
            raise LookupError(f"The distribution {distribution.name} has no license file.")
        for file in notice_files:
            target = output_directory.joinpath(distribution.name, *file.parts[1:])
            _copy_file(Path(file.locate()), target)
        expression = distribution.metadata.get("License-Expression", "see its directory")
        lines.append(f"{distribution.name} {distribution.version}: {expression}")
    lines.append("")
    for libraries, spdx_ids in BUNDLED_LICENSES.items():
        lines.append(f"{libraries}: {', '.join(spdx_ids)}")
        for spdx_id in spdx_ids:
            source = metadata.distribution("spdx").locate_file(f"spdx/data/{spdx_id}.txt")
            _copy_file(Path(str(source)), output_directory / "texts" / f"{spdx_id}.txt")
    (output_directory / "README.txt").write_text("\n".join([*lines, ""]), encoding="utf-8")
