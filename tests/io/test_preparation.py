"""Renamed classes, row filters, QC samples, and the columns of clinical records."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import build_dataset, convert_dataset_to_table, load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.preparation_text import describe_preparation
from tests.io.files import (
    capture_load_error,
    get_class_labels,
    load_study_frame,
    make_study_frame,
    read_new_frame,
    write_data_file,
)
from tests.shared_data import require_data_file

MARKERS = [f"m{index}" for index in range(6)]


def append_samples(frame, label, n_rows, scale=1.0, spread=0.03, prefix="x", **columns):
    """Append rows around `scale` times the markers' means, with the relative `spread`."""
    noise = np.random.default_rng(1).normal(1, spread, (n_rows, len(MARKERS)))
    rows = pd.DataFrame(scale * noise * frame[MARKERS].mean().to_numpy(), columns=MARKERS)
    ids = [f"{prefix}{len(frame) + row}" for row in range(n_rows)]
    return pd.concat([frame, rows.assign(id=ids, **{"class": label}, **columns)], ignore_index=True)


def test_preparation_is_saved_and_repeated_for_new_samples(tmp_path):
    stages = ["I", "II", ">=III", "none"] * 6
    frame = make_study_frame(**{"class": stages, "tissue": ["liver"] * 16 + ["lung"] * 8})
    frame = append_samples(frame, "QC", 3, tissue="liver")
    dataset = load_study_frame(
        tmp_path,
        frame,
        rename_classes=["I=early", "II=early", ">=III=late"],
        keep_rows=["tissue=Liver"],
        drop_classes=["none"],
    )
    assert get_class_labels(dataset) == ["early", "early", "late"] * 4
    assert dataset.feature_names == tuple(MARKERS)
    ProjectFile(tmp_path / "p.eliga").save(Project(dataset))
    # The window builds the data set again from the stored one when a role changes.
    table = convert_dataset_to_table(ProjectFile(tmp_path / "p.eliga").load().dataset)
    stored = build_dataset(table, ReadOptions(rename_classes=("late=advanced",)))
    samples = read_new_frame(tmp_path, frame.iloc[[20, 1, 24, 2]].drop(columns="id"), stored)
    assert (samples.sample_ids, samples.labels) == (("2", "4"), ("early", "advanced"))
    np.testing.assert_array_equal(samples.values, dataset.values[1:3])
    assert (
        len(read_new_frame(tmp_path, frame, stored, keep_rows=(), qc_samples="keep").labels) == 27
    )
    assert " ".join(describe_preparation(stored.preparation)) == (
        "Quality-control and blank samples (3) had been left out. Samples of none had been left "
        "out. Only rows whose tissue was Liver were used. Classes were relabelled: late as "
        "advanced, I as early, II as early, >=III as advanced."
    )
    assert "lacks that column" in read_new_frame(tmp_path, frame[MARKERS], stored).notes[0]


def test_preparation_applies_to_a_test_file(tmp_path):
    frame = make_study_frame(visit=[1, 1, 2] * 8)
    test_frame = append_samples(frame[:6].assign(id=list("abcdef")), "Blank", 2, 0.01, visit=1)
    test_path = write_data_file(tmp_path, test_frame.to_csv(index=False), "test.csv")
    options = {"keep_rows": ["visit=1"], "rename_classes": ["case=control", "control=case"]}
    dataset = load_study_frame(tmp_path, frame, test_file=str(test_path), **options)
    assert dataset.sample_ids[16:] == tuple("abde")
    assert get_class_labels(dataset)[16:] == ["control", "case", "case", "control"]


def test_filters_combine_values_with_or_and_columns_with_and(tmp_path):
    frame = make_study_frame(tissue=list("abc") * 8, sex=["f"] * 12 + ["m"] * 12)
    dataset = load_study_frame(tmp_path, frame, keep_rows=["tissue=a", "tissue=b", "sex=f"])
    assert dataset.sample_ids == tuple(frame.query("tissue != 'c' and sex == 'f'").id)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("keep_rows", ["class"], "takes COLUMN=VALUE"),
        ("keep_rows", ["tisue=a"], "no column named"),
        ("keep_rows", ["id=z"], "No row has 'z'"),
        ("keep_rows", ["id=s0", "m0=1"], "No row has"),
        ("rename_classes", ["case="], "takes OLD=NEW"),
        ("rename_classes", ["cases=x"], "no class 'cases'"),
        ("rename_classes", ["case=x", "case=y"], "two new names"),
        ("max_qc_rsd", 30, "at least 3 pooled QC samples"),
        ("numeric_columns", ["m9"], "no column named"),
    ],
)
def test_invalid_option_is_named(tmp_path, option, value, message):
    error = capture_load_error(tmp_path, make_study_frame().to_csv(index=False), **{option: value})
    assert message in str(error)
    assert error.option == option


@pytest.mark.parametrize(
    "arguments",
    [
        {"label": "QC", "n_rows": 4},
        {"label": "Pooled_QC", "n_rows": 12},
        {"label": "pool", "n_rows": 4},
        {"label": "Extraction blank", "n_rows": 2, "scale": 0.01},
        {"label": "blank", "n_rows": 12, "scale": 0.01, "spread": 0.3},
        {"label": "none", "n_rows": 4, "prefix": "run_QC"},
        {"label": "control", "n_rows": 4, "kind": "QC"},
    ],
)
def test_qc_samples_are_left_out(tmp_path, arguments):
    frame = append_samples(make_study_frame(kind="Sample"), **arguments)
    if "kind" not in arguments:
        del frame["kind"]
    dataset = load_study_frame(tmp_path, frame)
    assert dataset.sample_ids == tuple(frame.id[:24])
    assert dataset.feature_names == tuple(MARKERS)
    assert load_study_frame(tmp_path, frame, qc_samples="keep").n_samples == len(frame)


@pytest.mark.parametrize(("label", "n_rows"), [("blank", 12), ("QC", 12), ("pool", 6)])
def test_study_arm_with_a_qc_name_is_kept(tmp_path, label, n_rows):
    frame = append_samples(make_study_frame(), label, n_rows, spread=0.3)
    dataset = load_study_frame(tmp_path, frame)
    assert label in dataset.target.class_names
    assert label in read_new_frame(tmp_path, frame, dataset).labels
    assert load_study_frame(tmp_path, frame, qc_samples="exclude").n_samples == 24


@pytest.mark.parametrize("label", ["QC", ""])
def test_rsd_filter_uses_the_pooled_samples_only(tmp_path, label):
    spreads = np.linspace(0.02, 0.5, 6)
    frame = append_samples(
        make_study_frame(age=np.arange(24) * 7 % 24 + 0.5), label, 6, spread=spreads, prefix="QC"
    )
    pooled = frame[24:][MARKERS]
    expected = [*pooled.columns[pooled.std() / pooled.mean() <= 0.15], "age"]
    assert 1 < len(expected) < 6
    frame = append_samples(frame, "Blank", 3, 0.01)
    assert list(load_study_frame(tmp_path, frame, max_qc_rsd=15).feature_names) == expected


def test_rsd_filter_agrees_with_the_published_table():
    path = require_data_file("formats/GastricCancer_NMR.xlsx")
    peaks = pd.read_excel(path, sheet_name="Peak", engine="calamine")
    dataset = load_dataset(path, ReadOptions(max_qc_rsd=20))
    assert dataset.target.class_names == ("BN", "GC", "HE")
    assert dataset.feature_names == tuple(peaks.Name[peaks.QC_RSD <= 20])


def test_personal_details_and_form_status_are_no_features(tmp_path):
    rows = np.arange(24)
    details = {
        "FirstName": np.resize(["Ann", "Bo", "Cy"], 24),
        "zip_code": 10_000 + rows * 7 % 5,
        "home_phone": 5_550_000 + rows * 7919 % 1000,
        "contact": [f"p{row % 4}@example.org" for row in rows],
        "baseline_complete": np.resize([2, 2, 2, 0, 1], 24),
    }
    flags = {"phone": rows // 5 % 2, "therapy_complete": rows // 3 % 2}
    frame = make_study_frame(**details, **flags)
    dataset = load_study_frame(tmp_path, frame)
    assert (dataset.feature_names, dataset.groups) == ((*MARKERS, *flags), None)
    assert "zip_code" in load_study_frame(tmp_path, frame, features=["zip_code"]).feature_names


def test_last_column_of_a_sample_sheet_is_not_the_class_by_position(tmp_path):
    frame = make_study_frame().drop(columns="class")
    sheet = frame[["id"]].assign(
        growth=["slow", "fast"] * 12, region=["n", "n", "s"] * 8, family=list("wwxxyyzz") * 3
    )
    path = write_data_file(tmp_path, sheet.to_csv(index=False), "sheet.csv")
    with pytest.raises(InputError, match=r"Choose the class column.*'growth'"):
        load_study_frame(tmp_path, frame, labels=str(path))
