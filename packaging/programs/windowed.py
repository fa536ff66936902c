"""The entry point of eliga-window.exe, which opens no console on Windows."""

import sys
from pathlib import Path

from eliga_gui.cli.main import main

# Workers need standard streams, so both executables start eliga.exe as their workers.
sys.executable = str(Path(sys.executable).with_name("eliga.exe"))
main()
