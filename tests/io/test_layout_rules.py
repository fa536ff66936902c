"""Wrapped ids, blocks, long tables, classes outside the table, display names and new samples."""

import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eliga_gui.core.errors import InputError
from eliga_gui.io.id_matching import pair_wrapped_ids
from eliga_gui.io.loading import ChoiceRequiredError, load_dataset, read_table
from eliga_gui.io.new_samples import read_new_samples
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers import matrix_builder
from tests.io.export_tables import make_study, write_rows
from tests.io.files import (
    assert_default_dataset,
    get_class_labels,
    join_notes,
    make_rows,
    write_data_file,
)

STUDY = make_study()
GENE = {"gene": "{f}"}
LONG_COLUMNS = {"sample": "{s}", "class": "{c}", "analyte": "{f}", "value": "{v}"}
property_test = settings(max_examples=25, deadline=None, derandomize=True)
studies = st.builds(make_study, st.integers(6, 25), st.integers(3, 12), st.integers(0, 99))
prefixes = st.sampled_from(["", "/data/run 7/", "C:\\x\\", "2024-01-05_", "liver.", "Area: "])
suffixes = st.sampled_from(["", ".bam", "_L001.sorted.bam", "-01A", " Peak area", "_neg.mzML"])


@property_test
@given(studies, prefixes, suffixes, st.sampled_from(",;\t"))
def test_wrapped_ids_round_trip(tmp_path_factory, study, prefix, suffix, separator):
    directory = tmp_path_factory.mktemp("wrapped")
    rows = study.make_matrix({"id": "{f}", "width": "1{i}"}, (prefix + "{s}" + suffix, 1))
    options = ReadOptions(labels=study.write_labels(directory))
    path = write_rows(directory, rows, separator=separator)
    study.assert_matches(load_dataset(path, options))
    assert [label_id for _, label_id in read_table(path, options).sample_pairs] == study.samples


@property_test
@given(
    studies,
    st.permutations(["Normalized area", "Height", "Peptides"]),
    st.booleans(),
    st.booleans(),
)
def test_blocks_round_trip(tmp_path_factory, study, labels, is_prefix, is_interleaved):
    directory = tmp_path_factory.mktemp("blocks")
    factors = {"Normalized area": 1, "Height": 2, "Peptides": 4}
    blocks = [
        (f"{label} {{s}}" if is_prefix else f"{{s}}_{label}", factors[label]) for label in labels
    ]
    rows = study.make_matrix(GENE, *blocks)
    if is_interleaved:
        order = 1 + np.arange(3 * len(study.samples)).reshape(3, -1).T.ravel()
        rows = [[row[0], *(row[column] for column in order)] for row in rows]
    study.assert_matches(study.load_rows(directory, rows))
    study.assert_matches(study.load_rows(directory, rows, value_block="Height"), 2)
    assert read_table(write_rows(directory, rows)).read_metadata.choices["value_block"] == (
        *labels,
    )


@property_test
@given(studies, st.permutations(list(LONG_COLUMNS)), st.integers(0, 99))
def test_long_form_round_trip(tmp_path_factory, study, titles, seed):
    header, *body = study.make_long({title: LONG_COLUMNS[title] for title in titles})
    absent, *order = np.random.default_rng(seed).permutation(len(body))
    dataset = load_dataset(
        write_rows(tmp_path_factory.mktemp("long"), [header, *(body[i] for i in order)])
    )
    rows = [study.samples.index(sample) for sample in dataset.sample_ids]
    columns = [study.features.index(feature) for feature in dataset.feature_names]
    expected = study.values.copy()
    expected.flat[absent] = np.nan
    assert dataset.values.shape == expected.shape
    np.testing.assert_array_equal(dataset.values, expected[np.ix_(rows, columns)])
    assert get_class_labels(dataset) == [study.classes[row] for row in rows]


@pytest.mark.parametrize(
    ("names", "ids", "expected"),
    [
        (["S10.bam", "S11.bam"], ["S1", "S11"], {"S11.bam": "S11"}),
        (["x_S1_2", "x_S1"], ["S1", "S1_2"], {"x_S1_2": "S1_2", "x_S1": "S1"}),
        (["S1", "S1_2"], ["S1"], {"S1": "S1"}),
        (["A1/A1.d", "A1/A2.d"], ["A1", "A2"], {"A1/A1.d": "A1", "A1/A2.d": "A2"}),
        (["A_B", "B_A"], ["A", "B"], {}),
        (["control_1", "treated_1"], ["1", "2"], {}),
        (["run_01", "run_02"], ["2", "1"], {"run_01": "1", "run_02": "2"}),
    ],
)
def test_only_unambiguous_ids_are_paired(names, ids, expected):
    assert pair_wrapped_ids(names, ids) == expected


@pytest.mark.parametrize(("header", "label"), [("{s}", "/x/{s}.raw"), ("{s}.mzML", "{s}.raw")])
def test_ids_of_the_labels_file_can_be_wrapped(tmp_path, header, label):
    rows, labels = STUDY.make_matrix(GENE, (header, 1)), STUDY.write_labels(tmp_path, label)
    STUDY.assert_matches(STUDY.load_rows(tmp_path, rows, labels=labels))


def test_failed_match_quotes_the_sample_headers(tmp_path):
    for annotation in (GENE, {"what": "{f}"}):
        with pytest.raises(InputError, match=r"'S12'.*'runS\d'"):
            STUDY.load_rows(tmp_path, STUDY.make_matrix(annotation, ("run{s}", 1)))
    with pytest.raises(InputError, match=r"'S1\.bam'"):
        STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, ("{s}.bam", 1)), id_matching="exact")


def test_samples_that_contain_one_id_are_a_group(tmp_path):
    dataset = STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, ("{s}-01A", 1), ("{s}-11A", 2)))
    assert [dataset.group_names[group] for group in dataset.groups] == STUDY.samples * 2
    assert get_class_labels(dataset) == STUDY.classes * 2


def test_blocks_of_unknown_meaning_are_a_question(tmp_path):
    rows = STUDY.make_matrix(GENE, ("{s} roh", 2), ("{s} bereinigt", 1))
    with pytest.raises(ChoiceRequiredError) as error_info:
        STUDY.load_rows(tmp_path, rows)
    assert error_info.value.choices["value_block"] == ("roh", "bereinigt")
    STUDY.assert_matches(STUDY.load_rows(tmp_path, rows, value_block="bereinigt"))
    assert STUDY.load_rows(tmp_path, rows, value_block="").n_samples == 24


@pytest.mark.parametrize(
    "stems", [("raw", "cooked"), ("norm", "total"), ("area", "liver"), ("a", "b")]
)
def test_numbered_replicates_are_not_blocks(tmp_path, stems):
    header, *body = STUDY.make_matrix(GENE, ("{s}", 1))
    header[1:] = [f"{stem}_{number}" for stem in stems for number in range(1, 7)]
    rows = [header, ["class", *STUDY.classes], *body]
    STUDY.assert_matches(load_dataset(write_rows(tmp_path, rows)))


def test_titles_above_the_header_separate_blocks(tmp_path):
    titles = ["", "Raw abundance", *[""] * 11, "Normalised abundance", *[""] * 11]
    matrix = STUDY.make_matrix(GENE, ("{s}", 2), ("{s}", 1))
    STUDY.assert_matches(
        STUDY.load_rows(tmp_path, [["A title"], titles, ["# A comment"], [], *matrix])
    )
    titles[13:15] = "", "Normalised abundance"
    with pytest.raises(InputError, match="do not each span the same samples"):
        STUDY.load_rows(tmp_path, [titles, *matrix])


def test_recurring_headers_are_a_question(tmp_path):
    rows = STUDY.make_matrix(GENE | {"description": "x", "notes": "y"}, ("{s}", 2), ("{s}", 1))
    with pytest.raises(ChoiceRequiredError, match="'block 1' and 'block 2'"):
        STUDY.load_rows(tmp_path, rows)
    STUDY.assert_matches(STUDY.load_rows(tmp_path, rows, value_block="block 2"))


def test_feature_ids_may_follow_the_samples(tmp_path):
    rows = [[*row[1:], row[0]] for row in STUDY.make_matrix(GENE, ("{s}", 1))]
    STUDY.assert_matches(STUDY.load_rows(tmp_path, rows))


def test_descriptions_replace_row_numbers_as_ids(tmp_path):
    rows = STUDY.make_matrix({"Name": "{i}", "Description": "{f}"}, ("{s}", 1))
    STUDY.assert_matches(STUDY.load_rows(tmp_path, [["#1.2"], [7, 12], *rows]))


def test_class_of_a_long_table_may_differ_in_spelling(tmp_path):
    rows = STUDY.make_long(LONG_COLUMNS)
    rows[1][1] = rows[1][1].upper()
    STUDY.assert_matches(load_dataset(write_rows(tmp_path, rows)))


def test_annotation_columns_can_be_overruled(tmp_path):
    rows = STUDY.make_matrix(GENE | {"S0": "1{i}.5"}, ("{s}", 1))
    assert read_table(write_rows(tmp_path, rows)).n_rows == 13
    table = read_table(write_rows(tmp_path, rows), ReadOptions(annotation_columns=("S0",)))
    assert (table.n_rows, table.read_metadata.annotation_columns) == (12, ("S0",))


def test_different_duplicates_are_a_question(tmp_path):
    rows = STUDY.make_long(LONG_COLUMNS)
    STUDY.assert_matches(load_dataset(write_rows(tmp_path, [*rows, rows[1]])))
    rows[1][3] = 4
    path = write_rows(tmp_path, rows + [[*rows[1][:3], value] for value in (1, "<LOD", 10)])
    with pytest.raises(ChoiceRequiredError, match=r"'S1' .* 'P00000' in rows 2 and 86"):
        load_dataset(path)
    for method, expected in {"mean": 5, "median": 4, "sum": 15, "first": 4}.items():
        values = load_dataset(path, ReadOptions(duplicates=method)).values
        assert values.ravel().tolist() == [expected, *STUDY.values.ravel()[1:]]


def test_visits_of_a_long_table_are_samples_of_one_group(tmp_path):
    columns = {"subject": "{s}", "class": "{c}", "analyte": "{f}"}
    rows = STUDY.make_long(columns | {"visit": "V1", "value": "{v}"})
    rows += STUDY.make_long(columns | {"visit": "V2", "value": "{w}"})[1:]
    dataset = load_dataset(write_rows(tmp_path, rows))
    np.testing.assert_array_equal(dataset.values, np.vstack([STUDY.values, 2 * STUDY.values]))
    assert dataset.groups.tolist() == [*range(12)] * 2


@pytest.mark.parametrize(
    "columns",
    [
        {"subject": "{s}", "class": "{c}", "visit": "V{i}", "weight": "{v}"},
        {"subject": "{s}", "class": "{c}", "tissue": "{f}", "a": "{v}", "b": "{w}"},
        {"subject": "{s}", "class": "{c}", "compound": "{f}", "a": "{v}", "b": "{w}"},
    ],
)
def test_repeated_measures_are_not_a_long_table(tmp_path, columns):
    assert load_dataset(write_rows(tmp_path, STUDY.make_long(columns))).n_samples == 84


def test_long_columns_can_be_chosen(tmp_path):
    path = write_rows(tmp_path, STUDY.make_long(LONG_COLUMNS | {"other": "{w}"}))
    assert read_table(path).read_metadata.choices["value_column"] == ("value", "other")
    STUDY.assert_matches(load_dataset(path, ReadOptions(value_column="other")), 2)
    assert read_table(path, ReadOptions(samples_in="rows")).n_rows == 84
    with pytest.raises(ChoiceRequiredError, match="no 'absent'"):
        read_table(path, ReadOptions(feature_column="absent"))


def test_long_table_may_exceed_the_row_limit(tmp_path):
    block = "".join(f"S,g{index},{index}.N\n" for index in range(1100))
    text = "".join(
        block.replace("S", f"S{number}").replace("N", f"{number:03}") for number in range(1000)
    )
    table = read_table(write_data_file(tmp_path, "sample,gene,count\n" + text))
    np.testing.assert_allclose(table.values[:, 1:], np.arange(1100) + np.c_[:1000] / 1000)


def test_texts_with_equal_hashes_stay_distinct(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_builder, "_HASH_MULTIPLIER", np.uint64(0))
    STUDY.assert_matches(load_dataset(write_rows(tmp_path, STUDY.make_long(LONG_COLUMNS))))


def test_new_samples_repeat_the_chosen_block(tmp_path):
    blocks = ("LFQ intensity {s}", 2), ("Intensity {s}", 1)
    options = {"value_block": "Intensity", "zero_means": "undetected"}
    dataset = STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, *blocks), **options)
    new = make_study(n_samples=1, seed=1)
    new.values[0, 1] = 0
    samples = read_new_samples(
        write_rows(tmp_path, new.make_matrix(GENE, *blocks)), dataset, [3, 1]
    )
    np.testing.assert_array_equal(samples.values, [[new.values[0, 3], np.nan]])
    assert samples.sample_ids == ("S1",)
    with pytest.raises(InputError, match="training file's values are 'Intensity'"):
        read_new_samples(write_rows(tmp_path, new.make_matrix(GENE, blocks[0])), dataset, [3, 1])


def test_further_files_repeat_the_long_columns(tmp_path):
    columns = LONG_COLUMNS | {"value": "{w}", "other": "{v}"}
    new = make_study(n_samples=1, seed=1)
    new.samples[0] = "T1"
    new_path = write_rows(tmp_path, new.make_long(columns), "new.txt")
    options = ReadOptions(value_column="other", test_file=str(new_path))
    dataset = load_dataset(write_rows(tmp_path, STUDY.make_long(columns)), options)
    np.testing.assert_array_equal(dataset.values, np.vstack([STUDY.values, new.values]))
    np.testing.assert_array_equal(read_new_samples(new_path, dataset, range(7)).values, new.values)


@pytest.mark.parametrize("label", ["", "Group"])
@pytest.mark.parametrize("has_spans", [False, True])
def test_classes_above_the_header(tmp_path, label, has_spans):
    study = make_study()
    study.classes.sort()
    cells = ["control", *[""] * 5, "treated", *[""] * 5] if has_spans else study.classes
    rows = [
        ["", label, *cells],
        *study.make_matrix(GENE | {"description": "about {f}"}, ("{s}", 1)),
    ]
    dataset = load_dataset(write_rows(tmp_path, rows))
    study.assert_matches(dataset)
    assert dataset.sample_ids == tuple(study.samples)


def write_workbook(directory, merged_ranges=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell_range in merged_ranges:
        workbook.worksheets[0].merge_cells(cell_range)
    workbook.save(directory / "book.xlsx")
    return directory / "book.xlsx"


def test_merged_cells_hold_their_value_throughout(tmp_path):
    study = make_study()
    study.classes.sort()
    header, *body = study.make_matrix(GENE, ("{s}", 1))
    classes = ["class", *study.classes]
    by_row = [["A title"], *map(list, zip(["sample", *header[1:]], classes, *body, strict=True))]
    for rows, ranges in [
        (by_row, ["A1:I1", "B3:B8", "B9:B14"]),
        ([header, classes, *body], ["B2:G2", "H2:M2"]),
        ([["gene", *study.classes], header, *body], ["A1:A2", "B1:G1", "H1:M1"]),
    ]:
        study.assert_matches(load_dataset(write_workbook(tmp_path, ranges, Data=rows)))


def test_open_document_is_read_without_merged_cells(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in make_rows()
    ]
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="Data">{"".join(rows)}</table:table>'
        )
    assert_default_dataset(load_dataset(path))


@pytest.mark.parametrize("extra_rows", [[], [["age", *range(30, 42)]]])
def test_transposed_labels_file(tmp_path, extra_rows):
    rows = [["sample", *STUDY.samples[::-1]], ["class", *STUDY.classes[::-1]], *extra_rows]
    labels = str(write_rows(tmp_path, rows, "wide.csv"))
    STUDY.assert_matches(
        STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, ("{s}", 1)), labels=labels)
    )


def test_series_matrix_without_a_table_is_a_labels_file(tmp_path):
    rows = [
        ["!Sample_title", *(f"mouse {number}" for number in range(12))],
        ["!Sample_description", *STUDY.samples[::-1]],
        ["!Sample_characteristics_ch1", *(f"class: {label}" for label in STUDY.classes[::-1])],
        ["!series_matrix_table_begin"],
        ["ID_REF", *(f"GSM{number}" for number in range(12))],
        ["!series_matrix_table_end"],
    ]
    labels = str(write_rows(tmp_path, rows, "series.txt"))
    STUDY.assert_matches(
        STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, ("{s}", 1)), labels=labels)
    )


def test_cls_order_is_a_question_where_programs_disagree(tmp_path):
    labels = str(write_data_file(tmp_path, "12 2 1\n# a b\n" + "1 0 " * 6, "x.cls"))
    rows = STUDY.make_matrix(GENE, ("{s}", 1))
    with pytest.raises(ChoiceRequiredError, match="GSEA") as error_info:
        STUDY.load_rows(tmp_path, rows, labels=labels)
    assert error_info.value.option == "cls_order"
    for order, expected in {"number": ["b", "a"], "appearance": ["a", "b"]}.items():
        dataset = STUDY.load_rows(tmp_path, rows, labels=labels, cls_order=order)
        assert get_class_labels(dataset) == expected * 6


def test_technical_columns_have_no_role_unless_chosen(tmp_path):
    rows = [["QC_Warning", "__no_feature", *STUDY.features]]
    rows += [
        [label, *row[:1], *row] for label, row in zip(STUDY.classes, STUDY.values, strict=True)
    ]
    path = write_rows(tmp_path, rows)
    with pytest.raises(InputError, match="looks like a class"):
        load_dataset(path)
    STUDY.assert_matches(load_dataset(path, ReadOptions(target="QC_Warning")))


NAME_ROWS = [["P00002", "x", "Citrate"], ["P00001", "y", "---"], ["other", "z", "Urea"]]


@pytest.mark.parametrize(
    "rows",
    [
        [["id", "pathway", "Name"], *NAME_ROWS],
        [row[::2] for row in NAME_ROWS],
        [
            ["^PLATFORM = GPL1"],
            ["#ID = the probe"],
            ["!platform_table_begin"],
            ["ID", "Gene Title", "Gene Symbol"],
            *NAME_ROWS,
            ["!platform_table_end"],
            ["^SAMPLE = GSM1"],
        ],
    ],
)
def test_display_names_from_an_annotations_file(tmp_path, rows):
    annotations = str(write_rows(tmp_path, rows, "names.txt"))
    dataset = STUDY.load_rows(
        tmp_path, STUDY.make_matrix(GENE, ("{s}", 1)), annotations=annotations
    )
    STUDY.assert_matches(dataset)
    assert [*map(dataset.get_feature_label, range(3))] == ["P00000", "P00001", "Citrate (P00002)"]


def test_annotations_that_match_no_feature_raise(tmp_path):
    annotations = str(write_rows(tmp_path, [["id", "name"], ["a", "b"]], "names.txt"))
    with pytest.raises(InputError, match=r"\('a'\) do not match .*'P00000'"):
        STUDY.load_rows(tmp_path, STUDY.make_matrix(GENE, ("{s}", 1)), annotations=annotations)


def test_display_names_from_another_sheet(tmp_path):
    data = [[*STUDY.features, "class"]]
    data += [[*row, label] for row, label in zip(STUDY.values.tolist(), STUDY.classes, strict=True)]
    peaks = [
        ["Idx", "Name", "Label", "Kind"],
        *([9, f, f"acid {f}", "a"] for f in STUDY.features[::-1]),
    ]
    path = write_workbook(tmp_path, Data=data, Notes=[["name"], ["nobody"]], Peak=peaks)
    dataset = load_dataset(path)
    assert dataset.display_names == tuple(f"acid {feature}" for feature in STUDY.features)
    assert "'Label' in the sheet 'Peak'" in join_notes(dataset)
    assert load_dataset(path, ReadOptions(name_column="Kind")).display_names == ("a",) * 7
    assert load_dataset(path, ReadOptions(annotations="")).display_names == ()
