"""Verify the frozen app's modules and resources. freeze.py runs this once and deletes it."""

import importlib
import pkgutil
import sys
from pathlib import Path

import eliga_gui
from eliga_gui.core import resources
from eliga_gui.io.examples import EXAMPLES, load_example
from eliga_gui.study.study import get_software_versions
from eliga_gui.ui.offscreen import BUNDLED_FONT_DIRECTORY

error_messages = []
for module_info in pkgutil.walk_packages(eliga_gui.__path__, "eliga_gui."):
    try:
        module = importlib.import_module(module_info.name)
        # Accessing an attribute resolves its lazy import.
        for name in list(vars(module)):
            getattr(module, name)
    except ImportError as error:
        error_messages.append(f"{module_info.name}: {error}")
for name, path in vars(resources).items():
    if isinstance(path, Path) and not path.exists():
        error_messages.append(f"resources.{name}: {path} does not exist")
if not any(BUNDLED_FONT_DIRECTORY.glob("DejaVuSans*.ttf")):
    error_messages.append(f"{BUNDLED_FONT_DIRECTORY} has no DejaVu Sans")
if error_messages:
    sys.exit("\n".join(error_messages))
for key in EXAMPLES:
    load_example(key)
print(f"Imported {len(sys.modules)} modules with {get_software_versions()}.")
