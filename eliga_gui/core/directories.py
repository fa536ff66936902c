"""The directory for per-user state that belongs to no project."""

import os
from pathlib import Path

import platformdirs


def get_state_directory() -> Path:
    """Create and return the directory for recovery, logs and settings. ELIGA_HOME overrides it."""
    override = os.environ.get("ELIGA_HOME")
    directory = Path(override or platformdirs.user_state_path("eliga", appauthor=False))
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory
