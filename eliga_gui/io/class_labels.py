"""The class of each row of a data set: its encoding, renaming and exclusion."""

from collections.abc import Mapping, Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_list, format_quoted_list, quote_text
from eliga_gui.core.records import Bools, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.target import ClassTarget
from eliga_gui.io.cell_matrix import format_cells
from eliga_gui.io.joining import match_columns, recode_column
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.categories import sort_categories
from eliga_gui.io.table import SourceTable

_MAX_LISTED_CLASSES = 20
_MISSING_LABEL = -1


def encode_labels(
    table: SourceTable, partition_tables: dict[str, SourceTable], target: int
) -> tuple[Ints, list[str]]:
    """Return every row's class index, or _MISSING_LABEL, and the class names."""
    class_names = list(table.categories.get(target) or _name_numbered_classes(table, target))
    codes_by_table = []
    for option, source in {"": table, **partition_tables}.items():
        column = match_columns(source, [table.column_names[target]], option)[0]
        codes, new_class_names = recode_column(source, int(column), class_names)
        codes_by_table.append(codes)
        class_names += new_class_names
    labels = np.nan_to_num(np.concat(codes_by_table), nan=_MISSING_LABEL).astype(np.int64)
    return labels, class_names


def build_target(
    name: str, labels: Ints, class_names: Sequence[str], partitions: Ints | None
) -> ClassTarget:
    """Drop unused classes. Test-only classes come last, so that they shift no other index."""
    non_test_labels = labels if partitions is None else labels[partitions != Partition.TEST]
    non_test_classes = set(non_test_labels.tolist())
    classes = sorted(set(labels.tolist()), key=lambda label: (label not in non_test_classes, label))
    new_indices = np.zeros(len(class_names), np.int64)
    new_indices[classes] = np.arange(len(classes))
    return ClassTarget(
        name=name,
        labels=new_indices[labels],
        class_names=tuple(class_names[label] for label in classes),
    )


def _name_numbered_classes(table: SourceTable, target: int) -> tuple[str, ...]:
    """Return the sorted names of a numeric `target`. A fraction such as 1.10 keeps its spelling."""
    values = table.get_column_values(target)
    names = format_cells(values, table.strings)
    if target in table.raw_texts and (values % 1 > 0).any():
        names = list(dict(zip(names, table.raw_texts[target], strict=True)).values())
    return sort_categories({*names} - {""})


def select_labeled_rows(
    labels: Ints,
    class_names: Sequence[str],
    is_selected: Bools,
    options: ReadOptions,
    renames: Mapping[str, str],
    notes: list[str],
) -> Ints:
    """Return the indices of the selected rows that have a class outside `options.drop_classes`."""
    if not is_selected.any():
        raise InputError("No row has one of the values of every column in keep_rows.", "keep_rows")
    is_labeled = is_selected & (labels != _MISSING_LABEL)
    if n_unlabeled := int(np.count_nonzero(is_selected & ~is_labeled)):
        notes.append(f"Excluded for a missing class: {format_count(n_unlabeled, 'sample')}.")
    new_names = dict.fromkeys(renames.get(name, name) for name in class_names)
    if unknown_names := [n for n in options.drop_classes if n not in (*new_names, *class_names)]:
        raise InputError(
            f"There is no class {format_quoted_list(unknown_names)}. "
            f"The classes are {format_quoted_list(new_names, _MAX_LISTED_CLASSES)}.",
            "drop_classes",
        )
    dropped = find_dropped_classes(class_names, options.drop_classes, renames)
    is_dropped = is_labeled & np.isin(labels, dropped)
    if is_dropped.any():
        samples = format_count(int(is_dropped.sum()), "sample")
        notes.append(f"Left out: {samples} of {format_quoted_list(options.drop_classes)}.")
    rows = np.flatnonzero(is_labeled & ~is_dropped)
    if not len(rows):
        raise InputError("Every class is left out.", "drop_classes")
    return rows


def find_dropped_classes(
    class_names: Sequence[str], drop_classes: Sequence[str], renames: Mapping[str, str]
) -> list[int]:
    """Return the indices of `drop_classes`, each of which is a new name or else an old one."""
    new_names = [renames.get(name, name) for name in class_names]
    old_names = {*drop_classes}.difference(new_names)
    return [
        index
        for index, (name, new_name) in enumerate(zip(class_names, new_names, strict=True))
        if new_name in drop_classes or name in old_names
    ]


def read_renamed_classes(table: SourceTable, column: int, dataset: Dataset) -> list[str | None]:
    """Return each row's value in `column`, renamed and spelled as in `dataset`, or None."""
    renames = dataset.preparation.class_renames
    class_names = list(dict.fromkeys([*dataset.target.class_names, *renames]))
    codes, new_class_names = recode_column(table, column, class_names)
    names = [renames.get(name, name) for name in (*class_names, *new_class_names)]
    return [None if np.isnan(code) else names[int(code)] for code in codes]


def rename_classes(
    labels: Ints, class_names: Sequence[str], renames: Mapping[str, str], notes: list[str]
) -> tuple[Ints, list[str]]:
    """Return `labels` and `class_names` after `renames`. A merged class has its first's index."""
    indices: dict[str, int] = {}
    new_labels = [indices.setdefault(renames.get(name, name), len(indices)) for name in class_names]
    if renames:
        changes = [f"{quote_text(old)} to {quote_text(new)}" for old, new in renames.items()]
        notes.append(f"Classes were renamed: {format_list(changes, _MAX_LISTED_CLASSES)}.")
    return np.array([*new_labels, _MISSING_LABEL], np.int64)[labels], list(indices)
