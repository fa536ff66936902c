"""Fixtures for the tests of project files."""

import pytest


@pytest.fixture(autouse=True)
def state_directory(tmp_path, monkeypatch):
    """Redirect the lock files and recovery directories to a temporary ELIGA_HOME."""
    directory = tmp_path / "home"
    monkeypatch.setenv("ELIGA_HOME", str(directory))
    return directory
