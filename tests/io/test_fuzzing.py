"""A short run of the fuzzer in fuzzing.py."""

import pytest

from tests.io.fuzzing import make_seed_files, run_case

N_CASES = 300


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_mutated_files_load_or_raise_input_error(tmp_path):
    seed_files = make_seed_files()
    n_loaded = sum(run_case(tmp_path, seed_files, seed) for seed in range(N_CASES))
    # The mutations must leave enough structure to reach the later stages.
    assert 0.1 * N_CASES < n_loaded < 0.9 * N_CASES
