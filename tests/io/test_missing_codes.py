"""Codes for missing values, and columns without values."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.io.loading import read_table
from tests.io.files import (
    format_delimited,
    get_feature_values,
    join_notes,
    load_content,
    load_study_frame,
    make_study_frame,
    read_new_frame,
    write_data_file,
)

AGES = 40.0 + np.arange(24) * 7 % 17


def replace_cells(values, code, rows=(1, 4)):
    return [code if row in rows else value for row, value in enumerate(values)]


@pytest.mark.parametrize("code", [-9, -99, 999, -999, 9999, -999.25, 999.9])
def test_isolated_code_is_missing_unless_detection_is_off(tmp_path, code):
    frame = make_study_frame(age=replace_cells(AGES, code))
    dataset = load_study_frame(tmp_path, frame)
    np.testing.assert_array_equal(get_feature_values(dataset, "age"), replace_cells(AGES, np.nan))
    assert f"{code:g} (2 cells of 'age')" in join_notes(dataset)
    dataset = load_study_frame(tmp_path, frame, detect_missing_codes="no")
    np.testing.assert_array_equal(get_feature_values(dataset, "age"), frame.age)


@pytest.mark.parametrize(
    ("values", "extreme"),
    [
        (AGES, 99),
        (AGES * 7, 999),
        (AGES * 100, 999),
        (np.linspace(-60, 60, 24), -99),
        (np.linspace(-80, -60, 24), -99),
        (np.linspace(-3, 3, 24), -9),
        (np.zeros(24), 999),
        (AGES, 987),
    ],
)
def test_plausible_extreme_value_is_kept(tmp_path, values, extreme):
    frame = make_study_frame(x=replace_cells(values, extreme))
    np.testing.assert_array_equal(
        get_feature_values(load_study_frame(tmp_path, frame), "x"), frame.x
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("offset", [0, -20])
def test_heavy_tailed_counts_have_no_codes(tmp_path, seed, offset):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(rng.normal(2, 2, 3000), 1.5, (12, 3000))) + offset
    assert np.isin(counts.max(axis=0), [99, 999]).any()
    frame = pd.DataFrame(counts).add_prefix("g").assign(label=["a", "b"] * 6)
    table = read_table(write_data_file(tmp_path, frame.to_csv(index=False)))
    np.testing.assert_array_equal(table.values[:, :-1], counts)


@pytest.mark.parametrize("classes", [(1, 2), ("case", "control")])
@pytest.mark.parametrize("code", [-99, 999, "[Not Available]", "not reported", "."])
def test_code_in_the_class_leaves_samples_unlabeled(tmp_path, classes, code):
    frame = make_study_frame(**{"class": replace_cells(classes * 12, code)})
    labels_path = write_data_file(tmp_path, frame[["id", "class"]].to_csv(index=False), "l.csv")
    for dataset in (
        load_study_frame(tmp_path, frame),
        load_study_frame(tmp_path, frame.drop(columns="class"), labels=str(labels_path)),
    ):
        assert (dataset.n_samples, dataset.target.class_names) == (22, tuple(map(str, classes)))


def test_an_id_is_never_a_code(tmp_path):
    frame = make_study_frame(id=[*range(1, 24), 999])
    assert load_study_frame(tmp_path, frame, missing_codes=["999"]).sample_ids[-1] == "999"


def test_declared_codes_apply_to_every_column_and_to_new_samples(tmp_path):
    frame = make_study_frame(
        x=replace_cells(AGES, 0), y=replace_cells([1, 2] * 12, "refused", range(9))
    )
    dataset = load_study_frame(tmp_path, frame, missing_codes=["0", "Refused"], features=["y"])
    assert not dataset.categories
    assert np.isnan(dataset.values).sum() == 11
    np.testing.assert_array_equal(
        read_new_frame(tmp_path, frame[:2], dataset).values, dataset.values[:2]
    )


def test_test_rows_are_judged_by_the_training_rows(tmp_path):
    ages = [*replace_cells(AGES[:20], 999), 999, 900, 1100, 50]
    frame = make_study_frame(age=ages, split=["train"] * 20 + ["test"] * 4)
    test_path = write_data_file(tmp_path, frame[20:].to_csv(index=False), "test.csv")
    expected = np.where(np.equal(ages, 999), np.nan, ages)
    for dataset in (
        load_study_frame(tmp_path, frame),
        load_study_frame(tmp_path, frame[:20], test_file=str(test_path)),
    ):
        np.testing.assert_array_equal(get_feature_values(dataset, "age"), expected)


def test_new_sample_has_the_codes_of_the_training_data(tmp_path):
    frame = make_study_frame(age=replace_cells(AGES, 999), days=AGES * 20.5)
    frame["class"] = replace_cells([1, 2] * 12, 999, (7, 8))
    dataset = load_study_frame(tmp_path, frame)
    samples = read_new_frame(tmp_path, frame[7:8].assign(m0=999, age=999, days=999), dataset)
    np.testing.assert_array_equal(samples.values[0, [0, -2, -1]], [np.nan, np.nan, 999])
    assert samples.labels == (None,)


def test_gct_mark_is_missing_in_annotations_only(tmp_path):
    rows = [["id", *"abcde"], ["class", "1", "2", "-666", "1", "2"], ["g", "-666", *"2345"]]
    content = "#1.3\n1\t5\t0\t1\n" + format_delimited(rows, "\t")
    dataset = load_content(tmp_path, content)
    assert (dataset.sample_ids, dataset.values[0, 0]) == (tuple("abde"), -666)


@pytest.mark.parametrize("cells", [[""], ["NA"], ["[Not Available]", "[Not Applicable]"]])
def test_column_without_values_is_no_feature(tmp_path, cells):
    frame = make_study_frame(x=np.resize(cells, 24))
    dataset = load_study_frame(tmp_path, frame)
    assert "x" not in dataset.feature_names
    assert "'x'. It has no values" in join_notes(dataset)
    assert "x" in load_study_frame(tmp_path, frame, features=["x"]).feature_names
