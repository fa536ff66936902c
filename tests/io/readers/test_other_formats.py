"""GCT, CLS, GEO, Orange and workbook readers, and a fuzz test of the text formats."""

import datetime
import random

import numpy as np
import openpyxl
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset, read_table
from eliga_gui.io.options import ReadOptions
from tests.io.files import (
    CLASS_LABELS,
    FEATURE_NAMES,
    SAMPLE_IDS,
    VALUES,
    assert_default_dataset,
    capture_load_error,
    format_delimited,
    join_notes,
    load_content,
    make_rows,
    write_data_file,
)
from tests.io.readers.test_arff import ARFF_HEADER, ARFF_ROWS

FEATURE_ROWS = [list(column) for column in zip(*make_rows(), strict=True)][1:4]
GCT = "#1.2\n3\t6\n" + format_delimited(
    [
        ["Name", "Description", *SAMPLE_IDS],
        *([name, "na", *cells] for name, *cells in FEATURE_ROWS),
    ],
    "\t",
)
CLS = "6 2 1\n# sick well\n0 1 0 1 0 1\n"
ORANGE = format_delimited(
    [make_rows()[0], ["string", "c", "c", "c", "d"], ["meta", "", "", "", "class"]], "\t"
)
ORANGE += format_delimited(make_rows()[1:], "\t")
GEO = format_delimited(
    [
        ["!Series_title", '"A study"'],
        ["!Sample_characteristics_ch1", '"age: 50"', *(f'"state: {c}"' for c in CLASS_LABELS[1:])],
        ["!Sample_characteristics_ch1", '"state: sick"', *(f'"age: {age}"' for age in range(5))],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *(f'"{sample_id}"' for sample_id in SAMPLE_IDS)],
        *FEATURE_ROWS,
        ["!series_matrix_table_end"],
    ],
    "\t",
)
METABOANALYST = format_delimited(
    [["Sample", *SAMPLE_IDS], ["Treatment", *CLASS_LABELS], *FEATURE_ROWS]
)


@pytest.mark.parametrize("content", [ORANGE, GEO, METABOANALYST], ids=["orange", "geo", "metabo"])
def test_formats_with_embedded_classes(tmp_path, content):
    dataset = load_content(tmp_path, content)
    assert_default_dataset(dataset)
    assert dataset.sample_ids == SAMPLE_IDS


@pytest.mark.parametrize("labels", ["0 1 " * 3, "sick well " * 3, "1\t2\n" * 3])
def test_gct_uses_cls_file_with_same_stem(tmp_path, labels):
    write_data_file(tmp_path, f"6 2 1\n# sick well\n{labels}", "study.cls")
    dataset = load_dataset(write_data_file(tmp_path, GCT, "study.gct"))
    assert_default_dataset(dataset)
    assert dataset.source_columns.tolist() == [4, 5, 6]


def test_a_gct_file_needs_as_many_labels_as_samples(tmp_path):
    assert "--labels" in str(capture_load_error(tmp_path, GCT))
    labels = write_data_file(tmp_path, "2 2 1\n# a b\n0 1\n", "other.cls")
    assert "2 labels" in str(capture_load_error(tmp_path, GCT, labels=str(labels)))


def test_gct_with_sample_annotations(tmp_path):
    table = [["id", "symbol", *SAMPLE_IDS], ["state", "na", *CLASS_LABELS]]
    table += [[name, "x", *cells] for name, *cells in FEATURE_ROWS]
    assert_default_dataset(
        load_content(tmp_path, "#1.3\n3\t6\t1\t1\n" + format_delimited(table, "\t"))
    )


def test_feature_annotation_columns_are_not_samples(tmp_path):
    table = [["Geneid", "Chr", "Length", *SAMPLE_IDS]]
    table += [[name, "chr1", "1200", *cells] for name, *cells in FEATURE_ROWS]
    labels = write_data_file(tmp_path, [row[::4] for row in make_rows()], "labels.csv")
    dataset = load_content(tmp_path, table, labels=str(labels))
    assert_default_dataset(dataset)
    assert "'Chr' and 'Length'" in join_notes(dataset)


def test_genotypes_with_samples_in_columns(tmp_path):
    table = [["snp", *(f"s{i}" for i in range(30))], ["class", *CLASS_LABELS * 5]]
    table += [[f"rs{row}", *["AA", "AB", "BB"] * 10] for row in range(5)]
    dataset = load_content(tmp_path, table)
    assert (dataset.values.shape, len(dataset.categories)) == ((30, 5), 5)


def write_workbook(directory, **sheets):
    """Write `sheets`, lists of rows by sheet name, to `directory` and return the path."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, table in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in table:
            sheet.append(row)
    workbook.save(directory / "book.xlsx")
    return directory / "book.xlsx"


def make_workbook_rows():
    body = zip(SAMPLE_IDS, VALUES.tolist(), CLASS_LABELS, strict=True)
    return [
        ["id", *FEATURE_NAMES, "class"],
        *([sample_id, *row, label] for sample_id, row, label in body),
    ]


def test_sheet_is_inferred_or_selected(tmp_path):
    offset_rows = [[], [None, "A title"], [], *([None, *row] for row in make_workbook_rows())]
    path = write_workbook(
        tmp_path, Notes=[["Read me"]], Data=offset_rows, Few=make_workbook_rows()[:5]
    )
    dataset = load_dataset(path)
    assert_default_dataset(dataset)
    assert dataset.source_columns.tolist() == [3, 4, 5]
    assert read_table(path).source_rows[0] == 5
    assert read_table(path).sheets == ("Notes", "Data", "Few")
    assert load_dataset(path, ReadOptions(sheet="Few")).n_samples == 4
    with pytest.raises(InputError, match="no sheet named 'Other'"):
        load_dataset(path, ReadOptions(sheet="Other"))


def test_errors_dates_and_numbers_as_text_in_a_workbook(tmp_path):
    table = make_workbook_rows()
    table[0][2], table[1][1], table[2][3] = datetime.datetime(2024, 9, 2), "1.5", "#DIV/0!"
    dataset = load_dataset(write_workbook(tmp_path, Data=table))
    assert dataset.values[0, 0] == 1.5
    assert np.isnan(dataset.values[1, 2])
    assert "'#DIV/0!' in row 3, column 4" in join_notes(dataset)
    assert "dates: '2024-09-02'" in join_notes(dataset)


def test_damaged_workbook_raises(tmp_path):
    assert "damaged" in str(
        capture_load_error(
            tmp_path, write_workbook(tmp_path, Data=make_workbook_rows()).read_bytes()[:900]
        )
    )


FUZZ_INPUTS = [
    format_delimited(),
    format_delimited(separator=" "),
    ARFF_HEADER + ARFF_ROWS,
    GCT,
    CLS,
    ORANGE,
    GEO,
    METABOANALYST,
]
FUZZ_FRAGMENTS = [*"\"',;\t\n {}%#?\\-.0é\0", "NA", "1e999", "@data\n", "class", "train", "\n\n"]


def mutate_text(content, rng):
    """Return `content` with a few random spans deleted, duplicated or replaced."""
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5, 40, 400])
        content = (
            content[:start]
            + rng.choice(["", *FUZZ_FRAGMENTS, content[start:end] * 2])
            + content[end:]
        )
    return content


@pytest.mark.parametrize("seed", range(len(FUZZ_INPUTS)))
def test_mutated_files_load_or_raise_input_error(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(120):
        options = {"samples_in": rng.choice(["auto", "auto", "columns"])}
        options["header"] = rng.choice(["auto", "auto", "yes", "no"])
        try:
            dataset = load_content(tmp_path, mutate_text(FUZZ_INPUTS[seed], rng), **options)
        except InputError as error:
            assert str(error).endswith((".", "?"))
        else:
            assert dataset.values.shape == (dataset.n_samples, len(set(dataset.feature_names)))
            assert not np.isinf(dataset.values).any()
