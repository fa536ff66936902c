"""Ambiguous files, for which a plausible inference is wrong."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.io.loading import build_dataset, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers import text_source
from eliga_gui.io.table import convert_dataset_to_table
from tests.io.files import (
    capture_load_error,
    get_class_labels,
    join_notes,
    load_content,
    write_data_file,
)

N_ROWS = 30
GENES = ["TP53", "EGFR", "MYC", "KRAS", "ALK"]
VALUES = np.random.default_rng(0).normal(5, 2, (N_ROWS, 5)).round(3)
CLASSES = ["tumour", "normal"] * 15
IDS = [f"S{row:02}" for row in range(N_ROWS)]
SMOKER = ["yes", "no", "no"] * 10


def make_frame(before=None, after=None, values=VALUES, names=GENES):
    """Return the features `values`, between the column dictionaries `before` and `after`."""
    frames = pd.DataFrame(before), pd.DataFrame(values, columns=names), pd.DataFrame(after)
    return pd.concat(frames, axis=1)


def make_csv(*args, **kwargs):
    return make_frame(*args, **kwargs).to_csv(index=False)


def assert_dataset_equals(dataset, values=VALUES, classes=CLASSES):
    np.testing.assert_array_equal(dataset.values, values)
    assert get_class_labels(dataset) == classes


@pytest.mark.parametrize("spelling", [str, str.lower])
def test_labels_join_on_ids_when_row_numbers_also_match(tmp_path, spelling):
    labels = pd.DataFrame({"sample": map(spelling, IDS), "class": CLASSES})[::-1]
    path = write_data_file(tmp_path, labels.reset_index(drop=True).to_csv(), "labels.csv")
    assert_dataset_equals(
        load_content(tmp_path, make_frame({"id": IDS}).to_csv(), labels=str(path))
    )
    unmatched_content = make_frame({"id": [f"T{row}" for row in range(N_ROWS)]}).to_csv()
    assert "'T0'" in str(capture_load_error(tmp_path, unmatched_content, labels=str(path)))


def test_numeric_ids_take_precedence_over_row_numbers(tmp_path):
    labels = pd.DataFrame({"id": range(N_ROWS), "class": CLASSES[::-1]}).to_csv(index=False)
    content = make_frame({"id": range(N_ROWS)[::-1]}).to_csv()
    assert_dataset_equals(
        load_content(tmp_path, content, labels=str(write_data_file(tmp_path, labels, "labels.csv")))
    )


def test_counts_are_not_inferred_as_numeric_ids(tmp_path):
    labels = pd.DataFrame({"id": range(N_ROWS), "class": CLASSES}).to_csv(index=False)
    path = write_data_file(tmp_path, labels, "labels.csv")
    error = capture_load_error(
        tmp_path, make_csv(values=(VALUES * 3).astype(int)), labels=str(path)
    )
    assert "no sample ids" in str(error)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"Tissue": CLASSES, "age": np.arange(N_ROWS) % 13}, {"smoker": SMOKER}),
        (None, {"Tissue": CLASSES, "smoker": SMOKER}),
        ({"relapse": [0, 1] * 15}, {"smoker": SMOKER}),
        ({"relapse": [0, 1] * 15, "smoker": SMOKER}, None),
        ({"Group": CLASSES}, {"Status": SMOKER}),
    ],
)
def test_ambiguous_target_raises(tmp_path, before, after):
    assert capture_load_error(tmp_path, make_csv(before, after)).option == "target"


def test_doses_can_be_the_class(tmp_path):
    assert load_content(tmp_path, make_csv({"class": [0.5, 1, 2] * 10})).target.class_names == (
        "0.5",
        "1",
        "2",
    )


@pytest.mark.parametrize(
    ("name", "date_format"),
    [
        ("Seen", date_format)
        for date_format in ("2024-01-1{}", "2024/01/1{}", "1{}-Jan-24", "Jan 1{}, 2024")
    ]
    + [("Scan date", "2024011{}")],
)
def test_a_date_is_neither_a_feature_nor_the_class(tmp_path, name, date_format):
    dates = [date_format.format(row % 4) for row in range(N_ROWS)]
    assert_dataset_equals(load_content(tmp_path, make_csv({"Tissue": CLASSES}, {name: dates})))


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("SEQN", np.arange(N_ROWS) ** 2 + 100),
        ("...1", np.arange(N_ROWS) * 7 % 31),
        ("Unnamed: 0.1", np.arange(N_ROWS) * 7 % 31),
        ("Rat", np.arange(N_ROWS) // 3),
    ],
)
def test_numeric_id_column_is_inferred(tmp_path, name, ids):
    dataset = load_content(tmp_path, make_csv({name: ids}, {"class": CLASSES}))
    assert_dataset_equals(dataset)
    assert dataset.sample_ids == tuple(map(str, ids))


@pytest.mark.parametrize("separator", ";\t")
def test_point_as_thousands_separator(tmp_path, separator):
    counts = np.tile([[850], [1620], [2347]], (10, 5))
    cells = [[f"{count:,}".replace(",", ".") for count in row] for row in counts]
    content = make_frame(None, {"class": CLASSES}, cells).to_csv(sep=separator, index=False)
    assert_dataset_equals(load_content(tmp_path, content), counts)


@pytest.mark.parametrize("classes", [["wt", "null"] * 15, ["AA", "Aa", "aa", "Bb", "bb"] * 6])
def test_genotypes_are_classes(tmp_path, classes):
    assert_dataset_equals(
        load_content(tmp_path, make_csv(None, {"class": classes})), classes=classes
    )


def test_a_feature_that_was_never_detected_is_missing(tmp_path):
    dataset = load_content(tmp_path, make_csv({"IL6": ["n.d."] * N_ROWS}, {"class": CLASSES}))
    assert np.isnan(dataset.values[:, 0]).all()
    assert "below the detection limit (30 cells): 'n.d.'" in join_notes(dataset)


@pytest.mark.parametrize("name", ["02. Sep", "1-Mrz", "9/2/2024", "01.09.2024", "44621"])
def test_gene_names_converted_to_dates_are_reported_in_any_locale(tmp_path, name):
    dataset = load_content(tmp_path, make_csv(None, {"class": CLASSES}, names=[name, *GENES[1:]]))
    assert f"dates: '{name}'" in join_notes(dataset)


def test_r_row_names_with_missing_values_in_last_column(tmp_path):
    values = VALUES.copy()
    values[:25, -1] = np.nan
    content = make_frame({"class": CLASSES}, None, values).set_axis(IDS)
    assert_dataset_equals(
        load_content(tmp_path, content.to_csv(sep="\t", index_label=False)), values
    )


def test_r_escapes_quotes_with_backslashes(tmp_path):
    content = '"x" "class"\n' + '"1" 1.5 "5\\" disc"\n"2" 2.5 "tape"\n' * 2
    assert load_content(tmp_path, content).target.class_names == ('5" disc', "tape")


def test_orange_name_prefixes(tmp_path):
    before = {"mS#name": IDS, "cD#kind": CLASSES, "i#junk": VALUES[:, 0]}
    names = [f"C#{gene}" for gene in GENES]
    dataset = load_content(tmp_path, make_csv(before, {"D#dose": [1, 2, 3] * 10}, names=names))
    assert (dataset.target.name, dataset.feature_names) == ("kind", (*GENES, "dose"))
    assert (dataset.categories, dataset.sample_ids) == ({5: ("1", "2", "3")}, tuple(IDS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("sample_bytes", [300, 302, 304])
def test_encoding_is_detected_from_truncated_sample(tmp_path, monkeypatch, encoding, sample_bytes):
    monkeypatch.setattr(text_source, "_ENCODING_SAMPLE_BYTES", sample_bytes)
    content = "x,class\n" + "1.5,été\n2.5,gelé\n" * 50
    assert load_content(tmp_path, content.encode(encoding)).target.class_names == ("gelé", "été")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("IL-1β", "utf-8"), ("≥50", "utf-8"), ("Å", "cp1252"), ("µg", "cp1252")],
)
@pytest.mark.parametrize("column", [0, 1])
def test_encoding_is_detected_from_single_non_ascii_character(tmp_path, name, encoding, column):
    names = [*GENES[:column], name, *GENES[column + 1 :]]
    content = make_csv(None, {"class": [name, "b"] * 15}, names=names).encode(encoding)
    dataset = load_content(tmp_path, content)
    assert (dataset.feature_names[column], get_class_labels(dataset)[0]) == (name, name)


def test_test_file_with_non_numeric_cells_and_different_name_case(tmp_path):
    test_frame = make_frame(None, {"Class": CLASSES})[:4].assign(MYC=["7", "2", "clot", "failed"])
    path = write_data_file(tmp_path, test_frame.to_csv(index=False), "test.csv")
    dataset = load_content(tmp_path, make_csv(None, {"class": CLASSES}), test_file=str(path))
    np.testing.assert_array_equal(dataset.values[N_ROWS:, 2], [7, 2, np.nan, np.nan])
    assert "'clot' and 'failed'" in join_notes(dataset)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("class", "aaa"),
        ("class", "TUMOUR"),
        ("grade", "x"),
        ("colour", "amber"),
        ("colour", [f"c{row}" for row in range(20)]),
    ],
)
@pytest.mark.parametrize("classes", [CLASSES, [2, 3] * 15], ids=["named", "numbered"])
def test_test_rows_do_not_affect_parsing_of_training_rows(tmp_path, column, cells, classes):
    before = {"grade": [1, 2, 3] * 10, "colour": ["red", "blue"] * 15}
    table = make_frame(before, {"class": classes, "part": ["train"] * 10 + ["test"] * 20}).astype(
        object
    )
    original = load_content(tmp_path, table.to_csv(index=False))
    table.loc[10:, column] = cells
    changed = load_content(tmp_path, table.to_csv(index=False))
    np.testing.assert_array_equal(changed.values[:10], original.values[:10])
    np.testing.assert_array_equal(changed.target.labels[:10], original.target.labels[:10])
    assert changed.target.class_names[:2] == original.target.class_names
    assert changed.categories.keys() == original.categories.keys()


def test_increasing_feature_is_not_inferred_as_id(tmp_path):
    dataset = load_content(
        tmp_path, make_csv({"glucose": np.arange(N_ROWS) ** 2}, {"class": CLASSES})
    )
    assert dataset.feature_names[0] == "glucose"


def test_high_cardinality_ids_keep_row_order(tmp_path):
    ids = tuple(f"s{row * 7 % 1201}" for row in range(1200))
    content = "id,x,class\n" + "".join(
        f"{sample_id},1.5,c{row % 2}\n" for row, sample_id in enumerate(ids)
    )
    assert load_content(tmp_path, content).sample_ids == ids


def test_labels_and_stored_data_sets_share_the_matrix(tmp_path):
    labels = pd.DataFrame({"id": IDS, "class": CLASSES}).to_csv(index=False)
    options = ReadOptions(labels=str(write_data_file(tmp_path, labels, "labels.csv")))
    table = read_table(write_data_file(tmp_path, make_csv({"id": IDS})), options)
    dataset = build_dataset(table, options)
    assert table.values.shape[1] == 6
    assert np.shares_memory(build_dataset(convert_dataset_to_table(dataset)).values, table.values)
