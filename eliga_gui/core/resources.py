"""The paths of the icon, the help pages, the style's images and the report template."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# Builds copy the repository's top-level directory into the package.
_ROOT = _PACKAGE_DIRECTORY / "resources"
if not _ROOT.is_dir():
    _ROOT = _PACKAGE_DIRECTORY.parent / "resources"

ICON_PATH = _ROOT / "icon.svg"
HELP_DIRECTORY = _ROOT / "help"
CONTROLS_DIRECTORY = _ROOT / "controls"
REPORT_TEMPLATE_PATH = _ROOT / "report.html.jinja"
