"""Files written by other programs, compared with independently determined contents."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset, read_table
from eliga_gui.io.options import ReadOptions
from tests.io.files import get_class_labels
from tests.shared_data import DATA_DIRECTORY, require_data_file

_EXPECTED_PATH = DATA_DIRECTORY / "formats" / "expected.csv"
EXPECTED_FORMATS = (
    list(csv.DictReader(_EXPECTED_PATH.read_text("utf-8").splitlines()))
    if _EXPECTED_PATH.exists()
    else []
)
# (n_samples, n_features, n_classes, n_missing)
EXPECTED_PAPER_COUNTS = {
    "breast-w.arff": (699, 9, 2, 16),
    "dermatology.arff": (366, 34, 6, 8),
    "dexter_train.arff.gz": (300, 20000, 2, 0),
    "dexter_valid.arff.gz": (300, 20000, 2, 0),
    "diabetes.arff": (768, 8, 2, 0),
    "gcm_1363genes.csv.gz": (190, 1363, 14, 0),
    "hepatitis.arff": (155, 19, 2, 167),
    "ionosphere.arff": (351, 34, 2, 0),
    "iris.arff": (150, 4, 3, 0),
    "kr-vs-kp.arff": (3196, 36, 2, 0),
    "leukemia.csv.gz": (72, 7129, 2, 0),
    "madelon.csv.gz": (2600, 500, 2, 0),
    "wine.arff": (178, 13, 3, 0),
}


# Without the data, one case remains, so that the skip states the reason.
@pytest.mark.parametrize("expected", EXPECTED_FORMATS or [{}], ids=lambda row: row.get("file"))
def test_format_sample_matches_expected_counts(expected):
    require_data_file("formats/expected.csv")
    path, target, remark = (
        require_data_file(f"formats/{expected['file']}"),
        *list(expected.values())[3::2],
    )
    table = read_table(path)
    assert table.n_rows == int(expected["samples"])
    if path.suffix == ".cls":
        assert len(table.get_unique_values(0)) == int(expected["classes"])
        return
    if not target:
        assert table.n_columns == int(expected["features"])
    if not target or "a choice among" in remark or "only feature is a string" in remark:
        with pytest.raises(InputError, match=r"Choose|string attribute"):
            load_dataset(path)
        if "a choice among" not in remark:
            return
    # The expected counts are those of the file, which `inspect` shows, with its QC samples.
    options = ReadOptions(target=target if "a choice among" in remark else None, qc_samples="keep")
    dataset = load_dataset(path, options)
    assert dataset.values.shape == (int(expected["samples"]), int(expected["features"]))
    assert dataset.target.n_classes == int(expected["classes"])
    assert dataset.target.name == target or target.startswith("(")
    if missing := re.search(r"(\d+) (missing cells|NA)", remark):
        assert np.isnan(dataset.values).sum() == int(missing[1])


@pytest.mark.parametrize("name", EXPECTED_PAPER_COUNTS)
def test_paper_dataset_matches_expected_counts(name):
    dataset = load_dataset(require_data_file(f"papers/{name}"))
    actual_counts = *dataset.values.shape, dataset.target.n_classes, np.isnan(dataset.values).sum()
    assert actual_counts == EXPECTED_PAPER_COUNTS[name]


@pytest.mark.parametrize("name", ["leukemia", "gcm_1363genes"])
def test_values_agree_with_pandas(name):
    path = require_data_file(f"papers/{name}.csv.gz")
    dataset, frame = load_dataset(path), pd.read_csv(path)
    np.testing.assert_array_equal(dataset.values, frame.iloc[:, : dataset.n_features])
    assert get_class_labels(dataset) == frame["class"].tolist()


@pytest.mark.parametrize(("saved", "plain"), [("vote_sparse", "vote"), ("labor_weighted", "labor")])
def test_sparse_and_weighted_copies_have_equal_values(saved, plain):
    resaved = load_dataset(require_data_file(f"formats/weka_saved_{saved}.arff"))
    original = load_dataset(require_data_file(f"formats/weka_{plain}.arff"))
    np.testing.assert_array_equal(resaved.values, original.values)
    assert get_class_labels(resaved) == get_class_labels(original)
