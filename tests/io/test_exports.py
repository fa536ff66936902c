"""The shared instrument exports, compared with their expected readings and with a plain parse."""

import csv
import re

import numpy as np
import openpyxl
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset, read_table
from eliga_gui.io.options import ReadOptions
from tests.io.files import get_class_labels
from tests.shared_data import DATA_DIRECTORY, require_data_file

_EXPECTED_PATH = DATA_DIRECTORY / "exports" / "expected.csv"
EXPECTED_ROWS = (
    list(csv.DictReader(_EXPECTED_PATH.read_text("utf-8").splitlines()))
    if _EXPECTED_PATH.exists()
    else [pytest.param({}, marks=pytest.mark.skip(f"{_EXPECTED_PATH} does not exist"), id="none")]
)
# The only batches and groups that the files have, all of them named as such.
EXPECTED_DESIGNS = {
    "mzmine_quant.csv": {"ATTRIBUTE_Injection_order"},
    "msdial_height.txt": {"Injection order"},
    "olink_wide.xlsx": {"Subject", "Plate ID", "Site"},
    "olink_long.csv": {"Subject", "Site"},
}
# For samples in columns, the start of the header line and a pattern for the columns of values.
MATRIX_HEADERS = {
    "featurecounts_paths.txt": ("Geneid", r".*/(S\d+)\.sorted\.bam"),
    "maxquant_proteinGroups.txt": ("Protein IDs", r"LFQ intensity (S\d+)"),
    "mzmine_quant.csv": ("row ID", r"(S\d+\.mzML) Peak area"),
    "metabolights_maf.tsv": ("identifier", r"(S\d+)"),
    "htseq_counts.tsv": ("gene_id", r"(S\d+)"),
    "star_counts.tsv": ("gene_id", r"(S\d+)"),
    "metaphlan2_merged.txt": ("ID", r"(S\d+)"),
    "tcga_matrix.tsv": ("sample", r"(TCGA.*)-01A"),
    "progenesis_two_blocks.csv": ("Compound", r"(S\d+)"),
    "geo_counts.tsv": ("gene_id", r"(liver_S\d+)"),
    "msdial_height.txt": ("Alignment ID", r"([SB]\d+_neg)"),
    "mwtab_study.txt": ("Samples", r"(S\d+)"),
    "gct_missing_class.gct": ("id", r"(S\d+)"),
}
# For long tables, the columns of the sample, the feature and the value.
LONG_COLUMNS = {"olink_long.csv": (0, 4, 11), "tidy_long.csv": (0, 2, 3)}


def get_arguments(expected):
    labels = expected["labels_file"] and str(
        require_data_file(f"exports/{expected['labels_file']}")
    )
    options = ReadOptions(labels=labels or None, target=expected["target"] or None)
    return require_data_file(f"exports/{expected['file']}"), options


@pytest.mark.parametrize("expected", EXPECTED_ROWS, ids=lambda row: row["file"])
def test_export_has_its_expected_reading(expected):
    path, options = get_arguments(expected)
    shape = int(expected["samples"]), int(expected["features"])
    if not expected["classes"]:
        with pytest.raises(InputError, match="--target"):
            load_dataset(path, options)
        values = read_table(path, options).values[:, 1:]
        assert (values.shape, np.isnan(values).sum()) == (shape, int(expected["missing"]))
        return
    options = options.replace_values(qc_samples="keep")
    dataset = load_dataset(path, options)
    sizes = zip(dataset.target.class_names, np.bincount(dataset.target.labels), strict=True)
    assert {f"{name} ({size})" for name, size in sizes} == set(expected["classes"].split("; "))
    assert dataset.values.shape == shape
    assert expected["missing"] in ("", str(np.isnan(dataset.values).sum()))
    assert expected["first_feature"] in ("", dataset.feature_names[0])
    design = {dataset.group_column, *(batch.name for batch in dataset.batches)} - {None}
    assert design == EXPECTED_DESIGNS.get(path.name, set())


def parse_rows(path):
    """Return the cells of `path` as text, without any of the product's readers."""
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows(values_only=True)
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    text = path.read_text("utf-8")
    separator = max("\t;,", key=text.count) if path.suffix == ".csv" else "\t"
    return [row for row in csv.reader(text.splitlines(), delimiter=separator) if row]


def parse_number(text):
    try:
        return float(text)
    except ValueError:
        return np.nan


def parse_samples(path):
    """Return each sample's numbers, by its id in the labels. They include technical rows."""
    rows = parse_rows(path)
    if path.name in LONG_COLUMNS:
        sample, feature, value = LONG_COLUMNS[path.name]
        cells = {(row[sample], row[feature]): parse_number(row[value]) for row in rows[1:]}
        features = dict.fromkeys(name for _, name in cells)
        return {s: [cells.get((s, name), np.nan) for name in features] for s, _ in cells}
    if path.name not in MATRIX_HEADERS:
        return {
            row[0]: [*map(parse_number, row[1:])] for row in rows if re.fullmatch(r"S\d+", row[0])
        }
    first_cell, pattern = MATRIX_HEADERS[path.name]
    start = next(index for index, row in enumerate(rows) if row[0] == first_cell)
    body = [row for row in rows[start + 1 :] if len(row) == len(rows[start])]
    samples = {}
    for column, name in enumerate(rows[start]):
        if match := re.fullmatch(pattern, name):
            samples.setdefault(match[1], [parse_number(row[column]) for row in body])
    return samples


def parse_classes(path, target, samples):
    """Return the class of each of `samples` from the row or column of `path` named `target`."""
    rows = parse_rows(path)
    if target in rows[0] and not any(samples <= set(row) for row in rows):
        return {cell: row[rows[0].index(target)] for row in rows[1:] for cell in samples & set(row)}
    ids = next(row for row in rows if samples <= set(row))
    labels = next(row for row in rows if target in row or row[-1].startswith(f"{target}: "))
    return {s: label.removeprefix(f"{target}: ") for s, label in zip(ids, labels, strict=True)}


@pytest.mark.parametrize("name", [*MATRIX_HEADERS, *LONG_COLUMNS, "olink_wide.xlsx"])
def test_values_and_classes_belong_to_their_samples(name):
    require_data_file(f"exports/{name}")
    [expected] = [row for row in EXPECTED_ROWS if row["file"] == name]
    path, options = get_arguments(expected)
    dataset = load_dataset(path, options.replace_values(zero_means="value"))
    samples = parse_samples(path)
    classes = parse_classes(
        path.with_name(expected["labels_file"] or name), expected["target"], set(samples)
    )
    ids = [next(s for s in samples if s in sample_id) for sample_id in dataset.sample_ids]
    assert get_class_labels(dataset) == [classes[sample] for sample in ids]
    # Each feature is a row of the file, in the file's order.
    file_features = iter(np.array([samples[sample] for sample in ids]).T)
    for feature in dataset.values.T:
        assert any(np.array_equal(feature, other, equal_nan=True) for other in file_features)


def test_peak_sheet_names_the_metabolites():
    dataset = load_dataset(require_data_file("formats/GastricCancer_NMR.xlsx"))
    assert dataset.get_feature_label(0) == "1_3-Dimethylurate (M1)"
    assert all(dataset.display_names)
