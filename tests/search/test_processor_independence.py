"""Rankings of data with many ties are the same on a simulated processor without AVX."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from eliga_gui.search.rankings import RANKINGS
from tests.planted import to_training_data

BASELINE_PROCESSOR_VARIABLES = {
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "OPENBLAS_CORETYPE": "Nehalem",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
}
N_DUPLICATES = 7
SUBSET_SIZE = 20


def rank_discrete_features():
    """Return each ranking's subset for tables of 2 to 4 levels with duplicate columns."""
    subsets = {}
    for seed in range(6):
        rng = np.random.default_rng(seed)
        labels = np.arange(90 + 7 * seed) % (2 + seed % 2)
        values = rng.integers(0, 2 + seed % 3, (len(labels), 61 + 50 * seed)).astype(float)
        values[:, :5] += labels[:, None] * (rng.random((len(labels), 5)) < 0.5)
        values[:, -N_DUPLICATES:] = values[:, :N_DUPLICATES]
        data = to_training_data(values, labels, n_folds=3)
        for name, ranker in RANKINGS.items():
            subset = ranker(data, np.arange(data.n_features), SUBSET_SIZE)
            subsets[f"{name}, seed {seed}"] = subset.tolist()
    return subsets


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="disables x86 features")
def test_rankings_do_not_depend_on_the_instruction_set():
    output = subprocess.check_output(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        env=os.environ | BASELINE_PROCESSOR_VARIABLES,
    )
    assert json.loads(output) == rank_discrete_features()


if __name__ == "__main__":
    print(json.dumps(rank_discrete_features()))
