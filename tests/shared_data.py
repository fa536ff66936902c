"""Real data sets, which are kept outside the project."""

import os
from pathlib import Path

import pytest

DATA_DIRECTORY = Path(os.environ.get("ELIGA_DATA", Path(__file__).parents[2] / "shared" / "data"))


def require_data_file(name):
    """Return the path of the data file `name`, or skip the test if it does not exist."""
    path = DATA_DIRECTORY / name
    if not path.exists():
        pytest.skip(f"{name} is absent; set ELIGA_DATA to the directory of real data sets")
    return path
