"""The .deb: the app in /opt/eliga, with a command, a menu entry, an icon and a MIME type."""

import os
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from build_paths import APP_DIRECTORY, BUILD_DIRECTORY, DIST_DIRECTORY, PACKAGING_DIRECTORY, start
from icons import render_icon
from notices import NOTICES_DIRECTORY_NAME

from eliga_gui.core.resources import ICON_PATH
from eliga_gui.core.version import VERSION

INSTALL_DIRECTORY = Path("/opt/eliga")
STAGING_DIRECTORY = BUILD_DIRECTORY / "deb"
TEMPLATE_DIRECTORY = PACKAGING_DIRECTORY / "linux"
ICON_SIZES = (48, 256)
# The keys of both are paths relative to the package's root.
COPIED_FILES = {
    "usr/share/applications/eliga.desktop": TEMPLATE_DIRECTORY / "eliga.desktop",
    "usr/share/mime/packages/eliga.xml": TEMPLATE_DIRECTORY / "eliga.xml",
    "usr/share/icons/hicolor/scalable/apps/eliga.svg": ICON_PATH,
}
SYMLINKS = {
    "usr/bin/eliga": INSTALL_DIRECTORY / "eliga",
    f"usr/share/doc/eliga/{NOTICES_DIRECTORY_NAME}": INSTALL_DIRECTORY / NOTICES_DIRECTORY_NAME,
}


def _find_min_glibc_version() -> str:
    """Return the oldest glibc that every installed wheel supports, from its manylinux tags."""
    wheel_files = [library.read_text("WHEEL") or "" for library in metadata.distributions()]
    minor_versions = [re.findall(r"manylinux_2_(\d+)", text) for text in wheel_files]
    return f"2.{max(min(map(int, versions), default=0) for versions in minor_versions)}"


def _render_control_file() -> str:
    size_bytes = sum(path.lstat().st_size for path in APP_DIRECTORY.rglob("*"))
    template = (TEMPLATE_DIRECTORY / "control").read_text()
    return template.format(
        version=VERSION,
        architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        kilobytes=size_bytes // 1024,
        glibc=_find_min_glibc_version(),
        libraries=", ".join(start.QT_SYSTEM_PACKAGES),
    )


def _prepare_staging_path(relative_path: str) -> Path:
    """Return `relative_path` under STAGING_DIRECTORY, after creating its parent directories."""
    path = STAGING_DIRECTORY / relative_path
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def build_deb() -> None:
    """Package the frozen app in APP_DIRECTORY as a .deb in DIST_DIRECTORY."""
    staged_app = STAGING_DIRECTORY / INSTALL_DIRECTORY.relative_to("/")
    shutil.copytree(APP_DIRECTORY, staged_app, symlinks=True, copy_function=os.link)
    for relative_path, source in COPIED_FILES.items():
        shutil.copyfile(source, _prepare_staging_path(relative_path))
    for relative_path, target in SYMLINKS.items():
        _prepare_staging_path(relative_path).symlink_to(target)
    for size in ICON_SIZES:
        icon_path = STAGING_DIRECTORY / f"usr/share/icons/hicolor/{size}x{size}/apps/eliga.png"
        render_icon(icon_path, size)
    _prepare_staging_path("DEBIAN/control").write_text(_render_control_file())
    command = ["dpkg-deb", "--root-owner-group", "-Zzstd", "-z10", "--build"]
    subprocess.run([*command, STAGING_DIRECTORY, DIST_DIRECTORY], check=True)
