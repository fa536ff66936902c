"""The vectorized and scalar number parsers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.io.readers.cells import parse_formatted_number, parse_plain_number
from eliga_gui.io.readers.numbers import PADDING_BYTES, parse_numbers


def parse_texts(texts, mark="."):
    """Return the values of `texts` from `parse_numbers`, and the mask of parsed cells."""
    buffer = np.frombuffer(
        b"9" * PADDING_BYTES + "".join(f"{t};" for t in texts).encode(), np.uint8
    )
    ends = np.flatnonzero(buffer == ord(";"))
    return parse_numbers(buffer, np.r_[PADDING_BYTES, ends[:-1] + 1], ends, mark)


@pytest.mark.parametrize(
    "number_format", ["{!r}", "{:.3f}", "{:.6g}", "{:.15g}", "{:.18e}", "{:.4E}"]
)
@pytest.mark.parametrize("mark", [".", ","])
def test_rounding_matches_python_float(number_format, mark):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-12, 12, 20_000)
    texts = [number_format.format(value) for value in numbers.tolist()]
    values, is_parsed = parse_texts([text.replace(".", mark) for text in texts], mark)
    assert is_parsed.mean() > 0.99
    assert values[is_parsed].tobytes() == np.array(list(map(float, texts)))[is_parsed].tobytes()


def test_rounding_tie_is_not_parsed():
    assert not parse_texts(["9007199254740993.0"])[1][0]


@given(st.lists(st.text("0123456789.-+eE x", max_size=30), min_size=1, max_size=200))
def test_parsed_values_match_scalar_parser(texts):
    values, is_parsed = parse_texts(texts)
    assert values[is_parsed].tolist() == [
        parse_plain_number(texts[i], ".") for i in np.flatnonzero(is_parsed)
    ]


def test_text_and_numeric_ids_are_not_parsed():
    texts = ["", "-", ".", "1.2.3", "1-2", "007", "1E5", "1" * 17, "NA", "1.2345678.9", "e-05"]
    assert not parse_texts(texts)[1].any()


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("−2.5", ".", -2.5),
        ("(2.5)", ".", -2.5),
        ("2.5-", ".", -2.5),
        ("12%", ".", 0.12),
        ("$3", ".", 3),
        ("10-14", ".", None),
        ("1_000", ".", None),
        ("1.2.2024", ",", None),
        ("1e999", ".", None),
    ],
)
def test_spreadsheet_number_formats(text, mark, value):
    assert parse_formatted_number(text, mark) == value
