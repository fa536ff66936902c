"""Parsers for a feature costs file and for a list of feature names."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.io.column_names import matches_name
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.table import SourceTable
lazy from eliga_gui.io.loading import read_table

_COST_NAME_PATTERN = re.compile(r"(.* )?(costs?|prices?|kosten|preis|co[uû]t|prix|precio)( .*)?")


def read_costs(path: str | Path) -> dict[str, float]:
    """Return each feature's cost from a table of names and costs, in columns or in two rows."""
    options = ReadOptions(
        labels="",
        samples_in="rows",
        na_means="text",
        letter_case="keep",
        detect_missing_codes="no",
    )
    try:
        table = read_table(path, options)
    except InputError as error:
        raise InputError(str(error), "costs") from error
    costs: dict[str, float] = {}
    for name, cost in _iter_costs(table):
        if np.isnan(cost):
            raise InputError(f"{table.name} has no number as the cost of {name}.", "costs")
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"{table.name} gives two costs for {name}.", "costs")
    return costs


def _iter_costs(table: SourceTable) -> Iterator[tuple[str, float]]:
    """Return (name, cost) pairs. Of several numeric columns, the one named like a cost is used."""
    names = table.column_names
    if table.n_rows == 1 and not table.categories:
        return zip(names, table.values[0].tolist(), strict=True)
    for column, units in table.mixed_units.items():
        message = f"{table.name} mixes the units {format_quoted_list(units)} in {names[column]}."
        raise InputError(message, "costs")
    columns = [
        column
        for column in range(1, table.n_columns)
        if column not in table.categories and column not in table.empty_columns
    ]
    columns = [i for i in columns if matches_name(_COST_NAME_PATTERN, names[i])] or columns
    if len(columns) != 1:
        raise InputError(
            f"{table.name} needs the features' names in its first column and one column of "
            f"numbers, their costs; it has {len(columns)}.",
            "costs",
        )
    return zip(table.get_column_texts(0), table.values[:, columns[0]].tolist(), strict=True)


def parse_feature_names(text: str) -> tuple[str, ...]:
    """Return unique names: one per line, or on one line separated by tab, semicolon or comma."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        separator = next((character for character in "\t;" if character in lines[0]), ",")
        lines = next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return tuple(dict.fromkeys(name.strip() for name in lines if name.strip()))
