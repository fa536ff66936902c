"""SPSS and Stata files."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from tests.io.files import (
    get_class_labels,
    make_study_frame,
)

VALUE_LABELS = {
    "diagnosis": {1: "healthy", 2: "ill"},
    "smoker": {0: "no", 1: "yes"},
    "pain": {0: "least", 10: "worst"},
}


@pytest.fixture(params=["sav", "zsav", "dta"])
def data_path(request, tmp_path):
    """A file whose first age and last diagnosis are user-missing values."""
    frame = make_study_frame(diagnosis=[1, 2] * 12, smoker=[0, 0, 1] * 8, pain=[*range(11), 5] * 2)
    frame = frame.drop(columns="class").assign(
        age=np.arange(40.5, 64), visit=pd.Timestamp("2024-01-31")
    )
    path = tmp_path / f"data.{request.param}"
    if request.param == "dta":
        frame = frame.astype({"age": object, "diagnosis": object})
        frame.loc[0, "age"] = frame.loc[23, "diagnosis"] = "a"
        missing = {"age": ["a"], "diagnosis": ["a"]}
        pyreadstat.write_dta(
            frame, path, variable_value_labels=VALUE_LABELS, missing_user_values=missing
        )
    else:
        frame.loc[0, "age"], frame.loc[23, "diagnosis"] = 0, 3
        pyreadstat.write_sav(
            frame,
            path,
            compress=request.param == "zsav",
            variable_value_labels=VALUE_LABELS,
            missing_ranges={"age": [{"lo": -1, "hi": 1}], "diagnosis": [3]},
        )
    return path


def test_value_labels_and_user_missing_values(data_path):
    dataset = load_dataset(data_path)
    assert get_class_labels(dataset) == (["healthy", "ill"] * 12)[:23]
    assert dataset.sample_ids[:2] == ("s0", "s1")
    assert dataset.feature_names[6:] == ("smoker", "pain", "age")
    assert dataset.categories == {6: ("no", "yes")}
    np.testing.assert_array_equal(dataset.values[:, :6], make_study_frame().iloc[:23, 1:7])
    np.testing.assert_array_equal(dataset.values[:2, -1], [np.nan, 41.5])
    assert not load_dataset(data_path, ReadOptions(numeric_columns=("smoker",))).categories


def test_truncated_file_is_an_input_error(data_path):
    data_path.write_bytes(data_path.read_bytes()[:300])
    with pytest.raises(InputError, match=r"not a valid (SPSS|Stata) file"):
        load_dataset(data_path)


@pytest.mark.parametrize("data_path", ["sav"], indirect=True)
def test_reading_does_not_need_pandas(data_path):
    code = (
        "import sys; sys.modules['pandas'] = None; from eliga_gui.io.loading import load_dataset; "
        "print(load_dataset(sys.argv[1]).n_samples)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, data_path], text=True) == "23\n"
