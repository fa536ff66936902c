"""Loading with labels, test and validation files; examples, new samples and size limits."""

import gzip
import re
import zipfile

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.data import limits
from eliga_gui.io.examples import EXAMPLES, WIDE_TRUE_FEATURES, load_example
from eliga_gui.io.loading import build_dataset, load_dataset, read_table
from eliga_gui.io.new_samples import read_new_samples
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.table import convert_dataset_to_table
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
from tests.io.readers.test_other_formats import make_workbook_rows, write_workbook

UNLABELED_ROWS = [row[:-1] for row in make_rows()]
COLORS_CSV = "x,colour,class\n1.5,red,p\n2.5,blue,q\n3.5,red,p\n4.5,blue,q\n"


@pytest.mark.parametrize("is_transposed", [False, True])
def test_labels_are_joined_by_id_in_both_orientations(tmp_path, is_transposed):
    labels = [
        [sample_id, "40", label] for sample_id, label in zip(SAMPLE_IDS, CLASS_LABELS, strict=True)
    ]
    path = write_data_file(
        tmp_path, [["name", "age", "state"], *labels[::-1], ["s9", "1", "sick"]], "l.csv"
    )
    table = [*UNLABELED_ROWS, ["s8", "1", "2", "3"]]
    dataset = load_content(
        tmp_path, list(zip(*table, strict=True)) if is_transposed else table, labels=str(path)
    )
    assert_default_dataset(dataset)
    assert "does not have: 's8'" in join_notes(dataset)
    assert "match no sample: 's9'" in join_notes(dataset)


@pytest.mark.parametrize(
    "labels",
    ["no cancer\nhas cancer\n" * 3, "".join(f"0{i}-A,c{i % 2}\n" for i in range(6, 0, -1))],
    ids=["in order", "as R renamed them"],
)
def test_labels_determine_orientation(tmp_path, labels):
    table = [["", *(f"X0{i}.A" for i in range(1, 7))], *list(zip(*UNLABELED_ROWS, strict=True))[1:]]
    dataset = load_content(
        tmp_path, table, labels=str(write_data_file(tmp_path, labels, "labels.txt"))
    )
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert dataset.target.labels.tolist() == [1, 0] * 3


def test_unmatched_or_conflicting_labels_raise(tmp_path):
    unmatched_path = write_data_file(
        tmp_path, "id,class\n" + "".join(f"t{i},c{i % 2}\n" for i in range(6)), "l.csv"
    )
    error = capture_load_error(tmp_path, UNLABELED_ROWS, labels=str(unmatched_path))
    assert ("'t0'" in str(error), "'s1'" in str(error), error.option) == (True, True, "labels")
    duplicate_path = write_data_file(
        tmp_path, [*(row[::4] for row in make_rows()), ["s1", "well"]], "l.csv"
    )
    assert "'s1' twice" in str(
        capture_load_error(tmp_path, UNLABELED_ROWS, labels=str(duplicate_path))
    )


def test_test_and_validation_files_are_matched_by_name(tmp_path):
    test_path = write_data_file(
        tmp_path, "class;extra;colour;x\nQ;1;green;7,5\np;2;red;8,5\n", "test.csv"
    )
    validation_path = write_data_file(tmp_path, "x,colour,class\n9.5,blue,q\n", "validation.csv")
    dataset = load_content(
        tmp_path, COLORS_CSV, test_file=str(test_path), validation_file=str(validation_path)
    )
    assert dataset.partitions.tolist() == [0, 0, 0, 0, 1, 2, 2]
    assert dataset.values[4:].tolist() == [[9.5, 0], [7.5, 2], [8.5, 1]]
    assert dataset.categories == {1: ("blue", "red", "green")}
    assert get_class_labels(dataset)[4:] == ["q", "q", "p"]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("x,class\n1,p\n2,q\n", "test.csv lacks the column 'colour'"),
        ("x,colour\n1,red\n2,red\n", "test.csv lacks the column 'class'"),
        ("x,colour,class\nbig,red,p\nsmall,red,q\n", "'x' should hold numbers"),
        ("", "test.csv cannot be read. It is empty"),
    ],
)
def test_incompatible_test_file_raises(tmp_path, content, expected_message):
    error = capture_load_error(
        tmp_path, COLORS_CSV, test_file=str(write_data_file(tmp_path, content, "test.csv"))
    )
    assert expected_message in str(error)
    assert error.option == "test_file"


def test_a_patient_in_both_files_is_one_group(tmp_path):
    content = "patient,x,class\n" + "".join(f"P{i},{i}.5,c{i % 2}\n" for i in range(8))
    test_path = write_data_file(tmp_path, "patient,x,class\nP3,1.5,c1\nP9,2.5,c0\n", "test.csv")
    dataset = load_content(tmp_path, content, test_file=str(test_path))
    assert dataset.groups[8] == dataset.groups[3]


def test_drop_classes(tmp_path):
    content = format_delimited() + "s7,1,2,3,rare\n"
    assert load_content(tmp_path, content).target.n_classes == 3
    assert_default_dataset(load_content(tmp_path, content, drop_classes=("rare",)))
    assert capture_load_error(tmp_path, content, drop_classes=("other",)).option == "drop_classes"


def test_dataset_shares_memory_with_table(tmp_path):
    table = read_table(write_data_file(tmp_path, format_delimited()))
    assert np.shares_memory(build_dataset(table).values, table.values)


def test_dataset_round_trips_through_table(tmp_path):
    content = "patient,sample,colour,class,part\n" + "".join(
        f"P{i // 2},{i}.5,{'rb'[i % 3 > 0]},c{i % 2},{'train' if i < 8 else 'test'}\n"
        for i in range(12)
    )
    dataset = load_content(tmp_path, content)
    rebuilt = build_dataset(convert_dataset_to_table(dataset))
    np.testing.assert_equal(dict(rebuilt.target), dict(dataset.target))
    for field, value in dataset:
        if field != "target":
            np.testing.assert_equal(getattr(rebuilt, field), value, err_msg=field)
    assert (
        build_dataset(convert_dataset_to_table(dataset), ReadOptions(target="colour")).n_features
        == 1
    )


def test_progress_is_monotonic_and_can_cancel(tmp_path):
    path = write_data_file(tmp_path, "x,y,class\n" + "1.5,2.5,p\n3.5,4.5,q\n" * 100_000)
    fractions = []
    load_dataset(path, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (len(set(fractions)) > 8, fractions[-1]) == (True, 1)
    with pytest.raises(ZeroDivisionError):
        load_dataset(path, progress=lambda fraction: fraction > 0.3 and 1 / 0)


@pytest.mark.parametrize("key", EXAMPLES)
def test_examples_load_by_path(key):
    np.testing.assert_array_equal(load_dataset(f"example:{key}").values, load_example(key).values)


def test_the_wide_example_names_its_true_features():
    wide = load_example("wide")
    mean_differences = np.abs(
        wide.values[wide.target.labels == 0].mean(0) - wide.values[wide.target.labels == 1].mean(0)
    )
    assert {wide.feature_names[i] for i in np.argsort(mean_differences)[-5:]} == set(
        WIDE_TRUE_FEATURES
    )
    assert all(name in join_notes(wide) for name in WIDE_TRUE_FEATURES)


def test_new_samples_need_only_the_chosen_columns(tmp_path):
    dataset = load_content(tmp_path, format_delimited())
    new_samples = read_new_samples(
        write_data_file(tmp_path, [row[3::-3] for row in make_rows()], "new.csv"), dataset, [2]
    )
    np.testing.assert_array_equal(new_samples.values, VALUES[:, [2]])
    assert (new_samples.sample_ids, new_samples.labels) == (SAMPLE_IDS, (None,) * 6)
    with pytest.raises(InputError, match="lacks the column 'alpha'"):
        read_new_samples(tmp_path / "new.csv", dataset, [0, 2])


def test_new_categories_and_classes_are_matched_by_text(tmp_path):
    path = write_data_file(tmp_path, "colour,class,x\nred,Q,1\ngreen,,2\n", "new.csv")
    new_samples = read_new_samples(path, load_content(tmp_path, COLORS_CSV), [1, 0])
    np.testing.assert_array_equal(new_samples.values, [[1, 1], [np.nan, 2]])
    assert new_samples.labels == ("q", None)
    assert "'green'" in join_notes(new_samples)


def test_one_new_sample_with_one_column(tmp_path):
    new_samples = read_new_samples(
        write_data_file(tmp_path, "x\n7.5\n", "new.csv"), load_content(tmp_path, COLORS_CSV), [0]
    )
    assert new_samples.values.tolist() == [[7.5]]


@pytest.mark.parametrize(
    "content",
    ["x,class\n" + "1,p\n" * 1_100_000, ("1," * 2_100_000 + "p\n") * 3],
    ids=["tall", "wide"],
)
def test_too_many_rows_or_columns_raise(tmp_path, content):
    assert "limit is 1,000,000" in str(
        capture_load_error(tmp_path, gzip.compress(content.encode(), 1))
    )


def test_oversized_matrix_raises_before_allocation(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "get_available_memory", lambda: 20_000_000)
    dense = gzip.compress(("0," * 999 + "p\n").encode() * 5000, 1)
    attributes = "".join(f"@attribute a{number} real\n" for number in range(1000))
    sparse = f"@relation r\n{attributes}@data\n" + "{}\n" * 5000
    for content in dense, sparse:
        assert "the limit is the free memory" in str(capture_load_error(tmp_path, content))


def test_sheet_with_oversized_bounding_box_raises(tmp_path):
    original_path = write_workbook(tmp_path, Data=make_workbook_rows())
    with (
        zipfile.ZipFile(original_path) as source,
        zipfile.ZipFile(tmp_path / "far.xlsx", "w") as modified,
    ):
        for name in source.namelist():
            modified.writestr(name, re.sub(rb'\bE7"', b'XFD1000000"', source.read(name)))
    with pytest.raises(InputError, match="row 1,000,000 and column 16,384"):
        load_dataset(tmp_path / "far.xlsx")
