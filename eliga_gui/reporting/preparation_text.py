"""The sentences of the methods paragraph on how the file's rows and cells were prepared."""

from collections.abc import Iterator

from eliga_gui.core.formatting import format_list
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.cell_matrix import format_cell_number

_MAX_LISTED_ITEMS = 20


def describe_preparation(preparation: Preparation) -> Iterator[str]:
    """Yield a sentence for each step of `preparation` that changed the data."""
    if n_excluded := preparation.n_excluded_qc_samples:
        yield f"Quality-control and blank samples ({n_excluded:,}) had been left out."
    if names := preparation.dropped_classes:
        yield f"Samples of {format_list(names, len(names), ' and ')} had been left out."
    for column, values in preparation.row_filters.items():
        accepted = format_list(values, last_separator=" or ")
        yield f"Only rows whose {column} was {accepted} were used."
    if preparation.max_qc_rsd is not None:
        yield (
            f"Features with a relative standard deviation above {preparation.max_qc_rsd:g}% in "
            "the pooled quality-control samples were removed."
        )
    if renames := preparation.class_renames:
        changes = [f"{old} as {new}" for old, new in renames.items()]
        yield f"Classes were relabelled: {format_list(changes, _MAX_LISTED_ITEMS)}."
    detected_codes = map(format_cell_number, preparation.detected_codes)
    if codes := dict.fromkeys([*preparation.missing_codes, *detected_codes]):
        listed_codes = format_list(codes, _MAX_LISTED_ITEMS, " and ")
        yield f"Values coded as {listed_codes} were treated as missing."
