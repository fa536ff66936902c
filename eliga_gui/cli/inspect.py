"""`eliga inspect`: show how a data file is parsed."""

import csv
import json
import sys
from typing import Annotated, Any

import numpy as np
import typer

from eliga_gui.cli import data_options
from eliga_gui.cli.flags import SettingsFlag, parse_settings
from eliga_gui.cli.study_options import PositiveClassFlag
from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, quote_text
from eliga_gui.data.batches import BatchVariable
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.io.cell_matrix import format_cells, iter_block_slices
from eliga_gui.io.explicit_roles import EXPLICIT_REASON
from eliga_gui.io.loading import build_dataset, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import ColumnRole, SourceTable
from eliga_gui.study.positive_class import assign_class_roles

_DESIGN_ROLES = ColumnRole.GROUP, ColumnRole.BATCH, ColumnRole.COVARIATE


def inspect_data(
    data: data_options.DataFileArgument,
    target: data_options.TargetFlag = None,
    group: data_options.GroupFlag = None,
    sample_id: data_options.SampleIdFlag = None,
    batch: data_options.BatchFlag = None,
    covariate: data_options.CovariateFlag = None,
    ignore: data_options.IgnoreFlag = None,
    labels: data_options.LabelsFlag = None,
    annotations: data_options.AnnotationsFlag = None,
    samples_in: data_options.SamplesInFlag = None,
    sheet: data_options.SheetFlag = None,
    split_column: data_options.SplitColumnFlag = None,
    drop_class: data_options.DropClassFlag = None,
    positive_class: PositiveClassFlag = None,
    test: Annotated[str | None, typer.Option(metavar="FILE", help="A test file.")] = None,
    validation: Annotated[
        str | None, typer.Option(metavar="FILE", help="A validation file.")
    ] = None,
    settings: SettingsFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    as_table: Annotated[
        bool, typer.Option("--table", help="Print the features and the class as CSV.")
    ] = False,
) -> None:
    """Show how a data file is understood."""
    if as_json and as_table:
        raise InputError("Choose either --json or --table.")
    options = data_options.make_read_options(
        parse_settings(settings),
        target=target,
        group=group,
        sample_id=sample_id,
        batch=batch,
        covariates=covariate,
        ignore=ignore,
        labels=labels,
        annotations=annotations,
        samples_in=samples_in,
        sheet=sheet,
        split_column=split_column,
        drop_classes=drop_class,
        test_file=test,
        validation_file=validation,
    )
    table = read_table(data, options)
    dataset = analysed = build_dataset(table, options)
    if analysed.preparation.n_excluded_qc_samples:
        # The file is described with its QC and blank samples, although no search sees them.
        dataset = build_dataset(table, options.replace_values(qc_samples="keep"))
    if as_table:
        _print_table(dataset)
        for note in analysed.notes:
            print(f"Note: {note}", file=sys.stderr)
        return
    summary = _summarize_dataset(table, dataset, analysed, options, positive_class)
    if as_json:
        print(json.dumps(summary, ensure_ascii=False))
    else:
        _print_summary(summary)


def _summarize_dataset(
    table: SourceTable,
    dataset: Dataset,
    analysed: Dataset,
    options: ReadOptions,
    positive_class: str | None,
) -> dict[str, Any]:
    """Return the document that `inspect --json` prints. `analysed` lacks the QC samples."""
    roles = assign_roles(table, options)
    values = dataset.values
    partition_sizes = {}
    if dataset.partitions is not None:
        partition_sizes = {
            partition.name.lower(): int((dataset.partitions == partition).sum())
            for partition in Partition
        }
    return {
        "file": dataset.name,
        "read_as": str(table.read_metadata),
        "samples": dataset.n_samples,
        "features": dataset.n_features - len(dataset.covariates),
        "nominal_features": len(dataset.categories.keys() - dataset.covariates),
        "target": dataset.target.name,
        "classes": _count_classes(dataset),
        "qc_samples": dataset.n_samples - analysed.n_samples,
        "analysed_classes": _count_classes(analysed),
        "positive_class": analysed.target.class_names[
            assign_class_roles(analysed, positive_class).positive
        ],
        "missing": sum(int(np.isnan(values[block]).sum()) for block in iter_block_slices(values)),
        "group": dataset.group_column,
        "groups": len(dataset.group_names),
        "batches": {variable.name: _count_levels(variable) for variable in dataset.batches},
        "covariates": [dataset.feature_names[feature] for feature in dataset.covariates],
        "split": partition_sizes,
        "other_columns": {
            table.column_names[column]: str(role)
            for column, (role, _) in sorted(roles.non_features.items())
            if column != roles.target
        },
        "reasons": {
            table.column_names[column]: roles.get_reason(column)
            for column in sorted(roles.non_features)
        },
        "display_names": sum(map(bool, dataset.display_names)),
        "read_options": table.read_metadata.resolved_options,
        "choices": table.read_metadata.choices,
        "sample_pairs": table.sample_pairs,
        "notes": list(analysed.notes),
    }


def _count_classes(dataset: Dataset) -> dict[str, int]:
    sizes = np.bincount(dataset.target.labels).tolist()
    return dict(zip(dataset.target.class_names, sizes, strict=True))


def _count_levels(variable: BatchVariable) -> dict[str, int] | None:
    """Return the number of samples in each level of `variable`, or None for a run order."""
    counts = {level: int((variable.values == i).sum()) for i, level in enumerate(variable.levels)}
    return counts or None


def _print_summary(summary: dict[str, Any]) -> None:
    """Print a line for each non-empty entry of `summary`, then its notes."""
    notes, reasons = summary.pop("notes"), summary.pop("reasons")
    if not summary.pop("qc_samples"):
        del summary["analysed_classes"]
    # The notes give examples of these.
    del summary["read_options"], summary["choices"], summary["sample_pairs"]
    summary["batches"] = {
        name: format_count(len(levels), "level") if levels else "run order"
        for name, levels in summary["batches"].items()
    }
    # An inferred role has its reason in a note.
    notes += [
        f"{role.capitalize()}: {quote_text(name)}. {reasons[name]}"
        for name, role in summary["other_columns"].items()
        if role in _DESIGN_ROLES and reasons[name] == EXPLICIT_REASON
    ]
    for name, value in summary.items():
        if isinstance(value, list):
            value = ", ".join(value)
        elif isinstance(value, dict):
            value = ", ".join(f"{key} ({entry})" for key, entry in value.items())
        if value or name == "missing":
            print(f"{name.replace('_', ' ').capitalize() + ':':<18}{value}")
    for note in notes:
        print(f"Note: {note}")


def _print_table(dataset: Dataset) -> None:
    """Print the features and the class of `dataset` as CSV."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*dataset.feature_names, dataset.target.name])
    for row, label in zip(dataset.values, dataset.target.labels, strict=True):
        cells = format_cells(row, ())
        for feature, levels in dataset.categories.items():
            cells[feature] = cells[feature] and levels[int(row[feature])]
        writer.writerow([*cells, dataset.target.class_names[label]])
