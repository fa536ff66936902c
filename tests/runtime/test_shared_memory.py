"""Sharing a data set through anonymous memory."""

import mmap
from contextlib import closing

import numpy as np
import pytest

from eliga_gui.io.cell_matrix import iter_block_slices
from eliga_gui.runtime.process.shared_memory import SharedDatasetMemory
from tests.planted import make_planted_data, to_dataset


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("columns", [slice(None), slice(1, -1), slice(None, None, 2)])
def test_matrix_of_any_layout_is_attached_as_read_only_mapping(order, columns):
    values, labels = make_planted_data(n_features=4000)
    dataset = to_dataset(np.asarray(values, order=order)[:, columns], labels)
    assert len(list(iter_block_slices(dataset.values))) > 1
    with closing(SharedDatasetMemory()) as memory:
        memory.share_dataset(to_dataset(*make_planted_data(n_features=5000)))
        attached = memory.share_dataset(dataset).attach_dataset()
        assert np.array_equal(attached.values, dataset.values)
        assert attached.values.flags[f"{order}_CONTIGUOUS"]
        assert attached.feature_names == dataset.feature_names
        assert isinstance(attached.values.base, mmap.mmap)
        assert not attached.values.flags.writeable
