"""Results equal those in expected.json; scenarios.py has the command that records them."""

import json

import pytest

from tests.regression.scenarios import EXPECTED_PATH, SCENARIOS
from tests.regression.snapshots import assert_matches


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_matches_recorded_results(name, tmp_path):
    expected = json.loads(EXPECTED_PATH.read_text(encoding="utf-8"))[name]
    assert_matches(SCENARIOS[name](tmp_path), expected)
