"""Ties are broken by index."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

from eliga_gui.core.sorting import select_smallest


@settings(max_examples=200)
@given(
    numpy_strategies.arrays(
        np.float32,
        numpy_strategies.array_shapes(max_dims=2, max_side=40),
        elements=st.sampled_from([-np.inf, -1, -0.0, 0.0, 1, 2, np.inf, np.nan]),
    ),
    st.data(),
)
def test_selection_equals_the_start_of_a_stable_sort(values, data):
    count = data.draw(st.integers(0, values.shape[-1]))
    expected = np.sort(np.argsort(values, kind="stable")[..., :count])
    np.testing.assert_array_equal(select_smallest(values, count), expected, strict=True)
