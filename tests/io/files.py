"""Builders and assertions for the small data files of the reader tests."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.new_samples import read_new_samples
from eliga_gui.io.options import ReadOptions

VALUES = np.array(
    [
        [1.5, 20, -0.25],
        [2.25, 31, 0.5],
        [3.5, 47, 1.75],
        [4.75, 58, -2.5],
        [5.5, 63, 3.25],
        [6.25, 79, 4.5],
    ]
)
FEATURE_NAMES = ("alpha", "beta", "gamma")
CLASS_LABELS = ["sick", "well"] * 3
SAMPLE_IDS = tuple(f"s{number}" for number in range(1, 7))


def make_rows():
    """Return the default table as rows of text: an id, three features and the class."""
    body = zip(SAMPLE_IDS, VALUES.tolist(), CLASS_LABELS, strict=True)
    return [
        ["id", *FEATURE_NAMES, "class"],
        *([sample_id, *(f"{value:g}" for value in row), label] for sample_id, row, label in body),
    ]


def format_delimited(table=None, separator=","):
    return "".join(separator.join(row) + "\n" for row in table or make_rows())


def write_data_file(directory, content, name="data.csv"):
    """Write `content`, which is rows, text or bytes, to `directory` and return the path."""
    path = directory / name
    if isinstance(content, list):
        content = format_delimited(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load_content(directory, content, **options):
    return load_dataset(write_data_file(directory, content), ReadOptions(**options))


def capture_load_error(directory, content, **options):
    """Return the InputError that loading `content` with `options` must raise."""
    with pytest.raises(InputError) as error_info:
        load_content(directory, content, **options)
    return error_info.value


def get_class_labels(dataset):
    return [dataset.target.class_names[label] for label in dataset.target.labels]


def join_notes(dataset):
    return " ".join(dataset.notes)


def assert_default_dataset(dataset, names=FEATURE_NAMES):
    """Assert that `dataset` has the content of `make_rows`, with the feature `names`."""
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert dataset.feature_names == names
    assert get_class_labels(dataset) == CLASS_LABELS


def make_study_frame(n_rows=24, seed=0, **columns):
    """Return ids, six log-normal markers, `columns` and two alternating classes."""
    rng = np.random.default_rng(seed)
    markers = {f"m{index}": rng.lognormal(3, 0.3, n_rows).round(2) for index in range(6)}
    classes = {"class": np.resize(["case", "control"], n_rows)}
    return pd.DataFrame({"id": [f"s{row}" for row in range(n_rows)]} | markers | classes | columns)


def load_study_frame(directory, frame, **options):
    return load_content(directory, frame.to_csv(index=False), **options)


def get_feature_values(dataset, name):
    return dataset.values[:, dataset.feature_names.index(name)]


def read_new_frame(directory, frame, dataset, **options):
    """Return the NewSamples of `frame`, with every feature of `dataset`."""
    path = write_data_file(directory, frame.to_csv(index=False), "new.csv")
    return read_new_samples(path, dataset, range(dataset.n_features), ReadOptions(**options))
