"""The ARFF reader, compared with SciPy and liac-arff."""

import io

import arff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io.arff import loadarff

from tests.io.files import capture_load_error, get_class_labels, join_notes, load_content

ARFF_HEADER = """% A comment
@RELATION 'a test'
@attribute 'dose, mg' integer [0,10]
@attribute colour{red,'dark \\'blue\\'', "?"}
@attribute remark string
@attribute seen date "yyyy-MM-dd"
@attribute bag relational
  @attribute inner numeric
@end bag
@attribute class {no,
   yes}
@data
"""
ARFF_ROWS = """1.7, red, 'a, b', 2020-01-02, "1\\n2", yes,
% between the rows
?,'dark \\'blue\\'',?,?,?,no, {2.5}  % after one
{0 3, 1 "?", 2 word, 5 yes}, {0.5}
{}
"""


def test_full_arff_syntax(tmp_path):
    dataset = load_content(tmp_path, ARFF_HEADER + ARFF_ROWS)
    np.testing.assert_array_equal(dataset.values, [[1.7, 0], [np.nan, 1], [3, 2], [0, 0]])
    assert dataset.feature_names == ("dose, mg", "colour")
    assert dataset.categories == {1: ("red", "dark 'blue'", "?")}
    assert get_class_labels(dataset) == ["yes", "no", "yes", "no"]
    assert dataset.sample_weight.tolist() == [1, 2.5, 0.5, 1]
    assert all(
        f"a {kind} attribute" in join_notes(dataset) for kind in ("string", "date", "relational")
    )


def test_zero_weight_rows_are_dropped(tmp_path):
    dataset = load_content(tmp_path, ARFF_HEADER + ARFF_ROWS.replace("{2.5}", "{0}"))
    assert (dataset.values[:, 0].tolist(), dataset.sample_weight.tolist()) == (
        [1.7, 3, 0],
        [1, 0.5, 1],
    )
    assert "weight of zero: 1 sample" in join_notes(dataset)


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("1,green,a,?,?,no", "Row 13 gives 'colour' the value 'green'"),
        ("1,red,no", "3 values for 6 attributes"),
        ("1,'red,a,?,?,no", "not closed"),
        ("{9 1}", "0 to 5"),
        ("{0 1, 0 2}", "each once"),
        ("1,red,a,?,?,no,{-1}", "weight"),
        ("1,red,a,?,?,no,{0}\n2,red,a,?,?,yes,{0}", "Every sample has a weight of zero"),
        ("", "no rows"),
    ],
)
def test_invalid_row_error_states_cause(tmp_path, row, expected_message):
    assert expected_message in str(capture_load_error(tmp_path, ARFF_HEADER + row))


def test_agrees_with_scipy(tmp_path):
    rng = np.random.default_rng(0)
    content = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {p,q}\n@data\n"
    content += "".join(f"{a},{b:.3e},{'pq'[a > 0]}\n" for a, b in rng.normal(size=(50, 2)).tolist())
    expected, _ = loadarff(io.StringIO(content))
    dataset = load_content(tmp_path, content)
    np.testing.assert_array_equal(dataset.values, np.c_[expected["a"], expected["b"]])
    assert get_class_labels(dataset) == expected["c"].astype(str).tolist()


@given(
    st.lists(st.text("abé ,'\"%\\", min_size=1, max_size=6), min_size=2, max_size=4, unique=True),
    st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=9),
    st.booleans(),
)
def test_liac_arff_output_round_trips(tmp_path_factory, classes, numbers, sparse):
    labels = [classes[row % len(classes)] for row in range(len(numbers))]
    data = [[number, label] for number, label in zip(numbers, labels, strict=True)]
    content = arff.dumps(
        {
            "relation": "r",
            "attributes": [("x y", "REAL"), ("kind", classes)],
            "data": [dict(enumerate(row)) for row in data] if sparse else data,
        }
    )
    dataset = load_content(tmp_path_factory.getbasetemp(), content)
    np.testing.assert_array_equal(dataset.values[:, 0], np.array(numbers, float))
    assert get_class_labels(dataset) == labels
