"""Dialects, layouts, cell values and errors of delimited text."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eliga_gui.io.loading import read_table
from tests.io.files import (
    CLASS_LABELS,
    SAMPLE_IDS,
    VALUES,
    assert_default_dataset,
    capture_load_error,
    format_delimited,
    get_class_labels,
    join_notes,
    load_content,
    make_rows,
    write_data_file,
)

HEADER, *BODY = format_delimited().splitlines(keepends=True)
FILE_VARIANTS = {
    "semicolons and decimal commas": format_delimited(separator=";").replace(".", ","),
    "tabs and decimal commas": format_delimited(separator="\t").replace(".", ","),
    "aligned with spaces": "".join("".join(f"{c:>8}" for c in row) + "\n" for row in make_rows()),
    "spaces after commas": format_delimited(separator=", "),
    "all quoted": format_delimited([[f'"{cell}"' for cell in row] for row in make_rows()]),
    "quoted decimal commas": format_delimited(
        [[f'"{c}"'.replace(".", ",") for c in row] for row in make_rows()]
    ),
    "old Mac line ends": format_delimited().replace("\n", "\r"),
    "no last line end": format_delimited().rstrip(),
    "a byte-order mark": format_delimited().encode("utf-8-sig"),
    "UTF-16": format_delimited(separator="\t").encode("utf-16"),
    "gzip": gzip.compress(format_delimited().encode()),
    "a title": "Study 7, first batch\n\n" + format_delimited(),
    "more titles than rows": "".join(f"setting {i}: on\n" for i in range(40)) + format_delimited(),
    "a padded title": "Study 7,,,,\n,,,,\n" + format_delimited(),
    "export details": "Exported:,2024-01-01\nBy:,Ann\n" + format_delimited(),
    "comments": "# one, two; three\n# four\n" + HEADER + BODY[0] + "# more\n" + "".join(BODY[1:]),
    "a commented header": "# " + format_delimited(),
    "numpy's header": "# " + format_delimited(separator=" "),
    "a separator hint": "sep=;\n" + format_delimited(separator=";"),
    "group names above": "About,Measures,,,\n" + format_delimited(),
    "units": HEADER + ",mg,mg,kg,\n" + "".join(BODY),
    "a repeated header": HEADER + "".join(BODY[:3]) + HEADER + "".join(BODY[3:]),
    "empty rows and columns": "\n,,,,,,,\n".join(
        ",".join(["", *row[:2], "", *row[2:], ""]) for row in make_rows()
    ),
    "separators after the rows only": HEADER + "".join(BODY).replace("\n", ",\n"),
    "totals and a remark": format_delimited() + "Total,1,2,3,4\nMeasured in 2024\n",
    "R's row names": format_delimited().removeprefix("id,"),
    "an unnamed index": format_delimited().removeprefix("id"),
    "samples in columns": format_delimited(list(zip(*make_rows(), strict=True))),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variants_load_as_same_dataset(tmp_path, variant):
    dataset = load_content(tmp_path, FILE_VARIANTS[variant])
    assert_default_dataset(dataset)
    assert dataset.sample_ids == SAMPLE_IDS


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    dataset = load_content(tmp_path, [row[1:] for row in make_rows()[1:]])
    assert_default_dataset(dataset, ("column 1", "column 2", "column 3"))


@pytest.mark.parametrize("first_row", ["2.5,3.5,4.5,5.5,rare", "1,,,,no cancer"])
def test_atypical_first_sample_is_not_header_or_title(tmp_path, first_row):
    assert (
        load_content(
            tmp_path, first_row + "\n" + "1,2,3,4,no cancer\n4,5,6,7,cancer\n" * 3
        ).n_samples
        == 7
    )


def test_class_named_total_is_not_footer(tmp_path):
    assert load_content(tmp_path, "class,x\n" + "partial,1.5\ntotal,2.5\n" * 3).n_samples == 6


def test_numbered_classes_do_not_depend_on_their_spelling(tmp_path):
    dataset = load_content(tmp_path, "".join(f"{i}.5,{9 - i}.25,{i % 2}.0\n" for i in range(8)))
    assert (dataset.n_samples, dataset.target.class_names) == (8, ("0", "1"))


@pytest.mark.parametrize("names", [("400.50", "401.00", "401.50"), ("0", "1", "2")])
def test_numbers_can_be_names(tmp_path, names):
    assert_default_dataset(
        load_content(tmp_path, [[*names, "class"], *(row[1:] for row in make_rows()[1:])]), names
    )


def test_options_override_inference(tmp_path):
    content = "a;b;c\nx;y;class\n" + "1.234;2;p\n3.456;4;q\n" * 2
    dataset = load_content(tmp_path, content, skip_rows=1, decimal="comma", separator="semicolon")
    assert dataset.values[:2].tolist() == [[1234, 2], [3456, 4]]


def test_ambiguous_decimal_mark_is_reported(tmp_path):
    content = "x\tclass\n" + "1,234\tp\n5,678\tq\n" * 2
    assert "1,234 were read as thousands" in join_notes(load_content(tmp_path, content))
    assert load_content(tmp_path, content, decimal="comma").values[0, 0] == 1.234


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_encoding_is_detected_from_late_non_ascii_character(tmp_path, encoding):
    content = "x,class\n" + "1.5,sain\n" * 60_000 + "2.5,contrôle\n" * 3
    assert load_content(tmp_path, content.encode(encoding)).target.class_names == (
        "contrôle",
        "sain",
    )


def test_weka_quotes_with_apostrophes(tmp_path):
    dataset = load_content(
        tmp_path, "'body mass',class\n" + "1.5,'very ill, sadly'\n2.5,'it\\'s ok'\n" * 2
    )
    assert dataset.feature_names == ("body mass",)
    assert dataset.target.class_names == ("it's ok", "very ill, sadly")


@pytest.mark.parametrize("invalid_cell", ["#DIV/0!", "Inf", "-inf", "approx 3", "1e999"])
def test_invalid_cell_is_reported_and_column_stays_numeric(tmp_path, invalid_cell):
    table = make_rows()
    table[3][2] = invalid_cell
    dataset = load_content(tmp_path, "Title\n" + format_delimited(table))
    assert not dataset.categories
    assert np.argwhere(np.isnan(dataset.values)).tolist() == [[2, 1]]
    assert f"'{invalid_cell}' in row 5, column 3 (beta)" in join_notes(dataset)
    assert read_table(tmp_path / "data.csv").get_cell_text(2, 2) == invalid_cell


@pytest.mark.parametrize("token", ["", " ", "NA", "NaN", "?", "n/a", "#N/A", "null", "-", "."])
def test_missing_value_tokens(tmp_path, token):
    table = make_rows()
    table[1][1] = token
    dataset = load_content(tmp_path, table)
    assert np.isnan(dataset.values[0, 0])
    assert (dataset.categories, dataset.notes) == ({}, ())


def test_duplicate_and_date_names_are_reported_and_keep_source_columns(tmp_path):
    dataset = load_content(tmp_path, [["id", "NA", "2-Sep", "NA", "class"], *make_rows()[1:]])
    assert dataset.feature_names == ("NA", "2-Sep", "NA (2)")
    assert dataset.source_columns.tolist() == [2, 3, 4]
    assert "more than once: 'NA'" in join_notes(dataset)
    assert "dates: '2-Sep'" in join_notes(dataset)


def make_labeled_csv(labels):
    return "x,class\n" + "".join(f"{row}.5,{label}\n" for row, label in enumerate(labels))


def test_class_spellings_are_merged_unless_one_class_would_remain(tmp_path):
    dataset = load_content(
        tmp_path, make_labeled_csv(["Sick", " sick ", "Sick", "well", "WELL", "well"])
    )
    assert get_class_labels(dataset) == ["Sick"] * 3 + ["well"] * 3
    assert load_content(tmp_path, make_labeled_csv(["AA", "Aa", "aa"] * 2)).target.n_classes == 3


def test_na_class_is_inferred_or_reported(tmp_path):
    continents = load_content(tmp_path, make_labeled_csv(["EU", "NA", "AS"] * 3))
    assert continents.target.class_names == ("AS", "EU", "NA")
    with_missing = load_content(tmp_path, make_labeled_csv([*CLASS_LABELS, "NA", ""]))
    assert get_class_labels(with_missing) == CLASS_LABELS
    assert "NA was read as missing" in join_notes(with_missing)
    assert "2 samples" in join_notes(with_missing)
    assert (
        load_content(
            tmp_path, make_labeled_csv([*CLASS_LABELS, "NA"]), na_means="text"
        ).target.n_classes
        == 3
    )


def test_ids_keep_their_spelling(tmp_path):
    ids = ("007", "7", "1.10", "1.1", "1E5", "12345678901234567891")
    table = [
        make_rows()[0],
        *([sample_id, *row[1:]] for sample_id, row in zip(ids, make_rows()[1:], strict=True)),
    ]
    dataset = load_content(tmp_path, table)
    assert_default_dataset(dataset)
    assert (dataset.sample_ids, dataset.groups) == (ids, None)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "no rows"),
        (format_delimited() + "s7,1,2,3,4,sick\n", "Row 8 has 6 cells"),
        (format_delimited() + 's7,"1,2,3,sick\n', "row 8 is not closed"),
        (gzip.compress(format_delimited().encode())[:-12], "truncated"),
        (bytes(range(256)) * 9, "neither a workbook nor text"),
    ],
)
def test_invalid_file_error_states_cause(tmp_path, content, expected_message):
    assert expected_message in str(capture_load_error(tmp_path, content))


def test_short_row_is_reported(tmp_path):
    dataset = load_content(tmp_path, format_delimited() + "s7,1\n")
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert "starting with row 8" in join_notes(dataset)


@pytest.mark.parametrize("shape", [(8, 30_000), (30_000, 8)])
def test_files_of_many_blocks_agree_with_pandas(tmp_path, shape):
    rng = np.random.default_rng(1)
    values = np.where(rng.random(shape) < 0.01, np.nan, rng.lognormal(0, 5, shape))
    frame = pd.DataFrame(values, columns=[f"f, {number}" for number in range(shape[1])])
    labels = np.where(np.arange(shape[0]) % 5000 < 3, 'two\n"lines"', "plain")
    frame = pd.concat([frame, pd.Series(labels, name="class")], axis=1)
    path = write_data_file(tmp_path, frame.to_csv(na_rep="NA"))
    dataset = load_content(tmp_path, path.read_bytes())
    np.testing.assert_array_equal(dataset.values, values)
    assert dataset.feature_names == tuple(frame.columns[:-1])
    assert get_class_labels(dataset) == labels.tolist()


@pytest.mark.parametrize("separator", ["|", " "])
@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("mark", [",", ";"])
def test_punctuation_in_every_class_is_not_the_separator(tmp_path, separator, quote, mark):
    rows = [[*row[:-1], f"{row[-1]}{mark}x"] for row in make_rows()[1:]]
    rows = [[quote + cell + quote for cell in row] for row in [make_rows()[0], *rows]]
    dataset = load_content(tmp_path, format_delimited(rows, separator))
    np.testing.assert_array_equal(dataset.values, VALUES)


_TEXTS = st.text("abcéµ ,;'\"-", min_size=1, max_size=8).map(lambda middle: f"q{middle}z")


@settings(max_examples=80)
@given(
    data=st.data(),
    names=st.lists(_TEXTS, min_size=3, max_size=7, unique=True),
    classes=st.lists(_TEXTS, min_size=2, max_size=3, unique_by=lambda w: " ".join(w.split())),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Results", "# saved today"]),
    is_transposed=st.booleans(),
)
def test_random_tables_round_trip_in_every_dialect(
    tmp_path_factory,
    data,
    names,
    classes,
    dialect,
    encoding,
    line_end,
    quoting,
    title,
    is_transposed,
):
    labels = classes * 3
    numbers = st.floats(allow_infinity=False, allow_nan=False)
    # Magnitudes in this range are overload codes.
    cells = numbers.filter(lambda value: not 1e37 <= abs(value) <= 1e38) | st.just(np.nan)
    row = st.lists(cells, min_size=len(names), max_size=len(names))
    values = [[0.5] * len(names), *(data.draw(row) for _ in labels[1:])]
    table = [["id", *names, "class"]] + [
        [
            f"s{i}",
            *(repr(v).replace("nan", "NA").replace(".", dialect[1]) for v in row_values),
            label,
        ]
        for i, (row_values, label) in enumerate(zip(values, labels, strict=True))
    ]
    output = io.StringIO(title and title + line_end, newline="")
    output.seek(0, io.SEEK_END)
    writer = csv.writer(output, delimiter=dialect[0], lineterminator=line_end, quoting=quoting)
    writer.writerows(zip(*table, strict=True) if is_transposed else table)
    # Two things are ambiguous: an isolated -99, and the code page of words in no language.
    dataset = load_content(
        tmp_path_factory.getbasetemp(),
        output.getvalue().encode(encoding),
        detect_missing_codes="no",
        encoding=encoding if encoding == "cp1252" else "auto",
    )
    np.testing.assert_array_equal(dataset.values, values)
    assert dataset.feature_names == tuple(names)
    assert get_class_labels(dataset) == labels
