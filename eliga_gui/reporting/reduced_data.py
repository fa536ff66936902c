"""Exports of the unprocessed data, reduced to the selected features."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.imputation import fit_imputer
from eliga_gui.reporting.csv_encoding import CsvCell, CsvRows
from eliga_gui.reporting.csv_tables import PARTITION_NAMES
from eliga_gui.study.study_results import StudyResults, format_picked_size_note

VERDICT_COLUMN = "verdict"
# The data set keeps the side of a censored value, but not its limit.
BELOW_TEXT, ABOVE_TEXT = "<LOD", ">ULOQ"
# Integral values below this magnitude are exact in float64, and are written as integers.
_MAX_INTEGER_MAGNITUDE = 1e15
_ARFF_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
)


def iter_csv_rows(results: StudyResults) -> CsvRows:
    """Yield the table with its metadata columns, so that it is a valid input."""
    dataset, features = results.study.dataset, _list_features(results)
    data_names = [*(dataset.feature_names[feature] for feature in features), dataset.target.name]
    metadata: list[tuple[str, Sequence[CsvCell]]] = [("sample_id", dataset.sample_ids)]
    if dataset.groups is not None:
        group_names = [dataset.group_names[group] for group in dataset.groups]
        metadata.append((dataset.group_column or "group", group_names))
    if dataset.partitions is not None:
        metadata.append(("split", PARTITION_NAMES[dataset.partitions].tolist()))
    for variable in dataset.batches:
        cells = [_decode_value(x, variable.levels or None) for x in variable.values.tolist()]
        metadata.append((variable.name, cells))
    metadata.append((VERDICT_COLUMN, [results.selected.verdict] * dataset.n_samples))
    if note := format_picked_size_note(results.selected):
        yield [f"# {note}"]
    yield [*(f"{name}_" if name in data_names else name for name, _ in metadata), *data_names]
    n_features = len(features)
    rows = _iter_data_rows(dataset, features, [BELOW_TEXT] * n_features, [ABOVE_TEXT] * n_features)
    for *metadata_cells, cells in zip(*(cells for _, cells in metadata), rows, strict=True):
        yield [*metadata_cells, *cells]


def encode_arff(results: StudyResults) -> bytes:
    """Return an ARFF file without metadata columns, which Weka would treat as features."""
    dataset, features = results.study.dataset, _list_features(results)
    comments = [format_picked_size_note(results.selected), f"verdict: {results.selected.verdict}"]
    block = dataset.values[:, features].T
    if (is_below_detection(block) | is_above_detection(block)).any():
        comments.append("Censored values are written as a number beyond the measured ones.")
    no_floors, indices = np.full(len(block), -np.inf), np.arange(len(block))
    imputer = fit_imputer(block, "median", False, no_floors, indices < 0, indices)
    lines = [f"% {comment}" for comment in comments if comment]
    lines += [f"@relation {_format_arff_cell(dataset.name)}", ""]
    attributes = [(dataset.feature_names[i], dataset.categories.get(i)) for i in features]
    for name, levels in [*attributes, (dataset.target.name, dataset.target.class_names)]:
        attribute_type = "numeric" if levels is None else f"{{{_format_arff_row(levels)}}}"
        lines.append(f"@attribute {_format_arff_cell(name)} {attribute_type}")
    lines += ["", "@data"]
    low_cells, high_cells = imputer.low_values.tolist(), imputer.high_values.tolist()
    for row, cells in enumerate(_iter_data_rows(dataset, features, low_cells, high_cells)):
        weight = "" if dataset.sample_weight is None else f",{{{dataset.sample_weight[row]}}}"
        lines.append(_format_arff_row(cells) + weight)
    return "\n".join([*lines, ""]).encode()


def _list_features(results: StudyResults) -> list[int]:
    """Return the indices of the covariates, followed by the subset in order of importance."""
    subset = [feature.index for feature in results.selected.features]
    return [*results.study.dataset.covariates, *subset]


def _iter_data_rows(
    dataset: Dataset,
    features: list[int],
    low_cells: Sequence[CsvCell],
    high_cells: Sequence[CsvCell],
) -> Iterator[list[CsvCell]]:
    """Yield each sample's values of `features`, followed by its class name.

    A censored value becomes its feature's entry in `low_cells` or `high_cells`.
    """
    levels = [dataset.categories.get(feature) for feature in features]
    for row, label in enumerate(dataset.target.labels.tolist()):
        values = dataset.values[row, features]
        cells = list(map(_decode_value, values.tolist(), levels, strict=True))
        if None in cells:
            for index in np.flatnonzero(is_below_detection(values)).tolist():
                cells[index] = low_cells[index]
            for index in np.flatnonzero(is_above_detection(values)).tolist():
                cells[index] = high_cells[index]
        yield [*cells, dataset.target.class_names[label]]


def _decode_value(value: float, levels: tuple[str, ...] | None) -> CsvCell:
    """Return None for NaN, the level of a nominal `value`, or the number, as an int if exact."""
    if math.isnan(value):
        return None
    if levels is not None:
        return levels[int(value)]
    return int(value) if value.is_integer() and abs(value) < _MAX_INTEGER_MAGNITUDE else value


def _format_arff_row(cells: Iterable[CsvCell]) -> str:
    return ",".join(map(_format_arff_cell, cells))


def _format_arff_cell(cell: CsvCell) -> str:
    if isinstance(cell, str):
        return f"'{cell.translate(_ARFF_ESCAPES)}'"
    return "?" if cell is None else repr(cell)
