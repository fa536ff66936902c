"""A small random study, and the rows in which various programs would export it."""

import csv
from dataclasses import dataclass

import numpy as np

from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from tests.io.files import get_class_labels


@dataclass(frozen=True)
class ExportedStudy:
    samples: list[str]
    features: list[str]
    classes: list[str]
    # Shape (n_samples, n_features).
    values: np.ndarray

    def make_matrix(self, annotations, *blocks):
        """Return rows with samples in columns.

        `annotations` has a template per title, which is formatted with the feature `f` and its
        index `i`. Each block is a header template with the sample `s`, its class `c` and its
        number `n`, and the factor of its values.
        """
        header = [
            template.format(s=sample, c=label, n=number)
            for template, _ in blocks
            for number, (sample, label) in enumerate(
                zip(self.samples, self.classes, strict=True), 1
            )
        ]
        return [[*annotations, *header]] + [
            [template.format(f=feature, i=index) for template in annotations.values()]
            + [value * factor for _, factor in blocks for value in self.values[:, index].tolist()]
            for index, feature in enumerate(self.features)
        ]

    def make_long(self, columns):
        """Return a row per value. `columns` are templates as above, with the value `v`."""
        return [list(columns)] + [
            [
                template.format(
                    s=sample, c=label, n=row + 1, f=feature, i=index, v=value, w=2 * value
                )
                for template in columns.values()
            ]
            for row, (sample, label) in enumerate(zip(self.samples, self.classes, strict=True))
            for index, (feature, value) in enumerate(
                zip(self.features, self.values[row].tolist(), strict=True)
            )
        ]

    def write_labels(self, directory, template="{s}"):
        """Write the classes in reverse order, and return the path as text."""
        pairs = zip(self.samples, self.classes, strict=True)
        rows = [[template.format(s=sample), label] for sample, label in pairs]
        return str(write_rows(directory, [["sample", "class"], *rows[::-1]], "labels.csv"))

    def load_rows(self, directory, rows, **options):
        """Load `rows` with the labels file of this study."""
        options = {"labels": options.get("labels") or self.write_labels(directory)} | options
        return load_dataset(write_rows(directory, rows), ReadOptions(**options))

    def assert_matches(self, dataset, factor=1):
        assert dataset.feature_names == tuple(self.features)
        np.testing.assert_array_equal(dataset.values, self.values * factor)
        assert get_class_labels(dataset) == self.classes


def make_study(n_samples=12, n_features=7, seed=0):
    """Return a study whose sample S1 is a prefix of S10."""
    rng = np.random.default_rng(seed)
    return ExportedStudy(
        [f"S{number}" for number in range(1, n_samples + 1)],
        [f"P{number:05}" for number in range(n_features)],
        rng.permutation([("control", "treated")[row % 2] for row in range(n_samples)]).tolist(),
        rng.uniform(11, 900, (n_samples, n_features)).round(2),
    )


def write_rows(directory, rows, name="export.txt", separator="\t"):
    with (path := directory / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter="," if name.endswith(".csv") else separator).writerows(rows)
    return path
