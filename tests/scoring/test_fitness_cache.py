"""Lookups, eviction and restoration of FitnessCache."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.scoring.fitness_cache import FitnessCache

BATCHES = st.lists(st.lists(st.integers(-20, 20), max_size=12), min_size=1, max_size=12)


def request_values(cache, batch):
    # Multiples of 64 collide in the same slot.
    hashes = 64 * np.array(batch, np.int64)
    return cache.get_or_compute(hashes, lambda miss_indices: hashes[miss_indices] / 64).tolist()


@given(BATCHES)
def test_each_hash_is_scored_once(batches):
    cache = FitnessCache()
    assert [request_values(cache, batch) for batch in batches] == batches
    assert cache.n_misses == len(set().union(*batches))


@given(BATCHES, BATCHES)
def test_a_full_cache_stays_bounded_and_correct_and_resumes_exactly(before, after):
    cache, resumed = FitnessCache(capacity=16), FitnessCache(capacity=16)
    for batch in before:
        request_values(cache, batch)
    resumed.load_arrays(**cache.dump_arrays())
    for batch in after:
        assert request_values(cache, batch) == request_values(resumed, batch) == batch
        assert cache.n_misses == resumed.n_misses
        assert len(cache.dump_arrays()["keys"]) <= 16


def test_a_failed_computation_adds_no_entries():
    cache = FitnessCache()
    request_values(cache, [1])
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute(np.array([128, 192]), lambda miss_indices: 1 / 0)
    assert request_values(cache, [3, 1, 2]) == [3, 1, 2]
    assert cache.n_misses == 3
