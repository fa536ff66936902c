"""The flags that set `StudyOptions` and `RuntimeOptions`, and the parsing of their values."""

from collections.abc import Mapping
from typing import Annotated

import typer

from eliga_gui.cli.flags import make_flag, normalize_option_name, split_list_values
from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.io.costs_file import read_costs
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.study.options import ReportingOptions, StudyOptions

# The options that request a random split of each partition.
RANDOM_SPLIT_OPTIONS = {
    Partition.TEST: {"test_scheme", "test_share", "folds"},
    Partition.VALIDATION: {"validation_scheme", "validation_share"},
}
_OPTIONS = {**StudyOptions.get_declarations(), **RuntimeOptions.get_declarations()}


# All values are strings, so that validation and its messages come from the declarations alone.
TestRowsFlag = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|SHARE|batches",
        help="A file of test rows, the share to draw, or each batch in turn.",
    ),
]
ValidationRowsFlag = Annotated[
    str | None,
    typer.Option(metavar="FILE|SHARE", help="A file of validation rows, or the share to draw."),
]
FoldsFlag = Annotated[str | None, make_flag("--folds", _OPTIONS["folds"], "K")]
PresetFlag = Annotated[str | None, make_flag("--preset", _OPTIONS["preset"], "NAME")]
MethodsFlag = Annotated[list[str] | None, make_flag("--method", _OPTIONS["methods"], "NAME")]
ComparisonFlag = Annotated[str | None, make_flag("--study", _OPTIONS["comparison"], "YEAR")]
ClassifierFlag = Annotated[str | None, make_flag("--classifier", _OPTIONS["classifier"], "NAME")]
MinFeaturesFlag = Annotated[str | None, make_flag("--min-features", _OPTIONS["min_features"], "K")]
MaxFeaturesFlag = Annotated[str | None, make_flag("--max-features", _OPTIONS["max_features"], "K")]
ForcedFlag = Annotated[list[str] | None, make_flag("--force", _OPTIONS["forced"], "NAME")]
ExcludedFlag = Annotated[list[str] | None, make_flag("--exclude", _OPTIONS["excluded"], "NAME")]
CostsFlag = Annotated[str | None, make_flag("--costs", _OPTIONS["costs"], "FILE")]
GivenListFlag = Annotated[str | None, make_flag("--assess", _OPTIONS["given_list"], "NAME,NAME")]
SweepFlag = Annotated[
    str | None, make_flag("--sweep", _OPTIONS["sweep_option"], "NAME=VALUE,VALUE")
]
PositiveClassFlag = Annotated[
    str | None, make_flag("--positive-class", _OPTIONS["positive_class"], "NAME")
]
PrevalenceFlag = Annotated[str | None, make_flag("--prevalence", _OPTIONS["prevalence"], "SHARE")]
PermutationsFlag = Annotated[str | None, make_flag("--permutations", _OPTIONS["permutations"], "N")]
RunsFlag = Annotated[str | None, make_flag("--runs", _OPTIONS["runs"], "N")]
SeedFlag = Annotated[str | None, make_flag("--seed", _OPTIONS["seed"], "S")]
WorkersFlag = Annotated[str | None, make_flag("--workers", _OPTIONS["workers"], "N")]
SchedulerFlag = Annotated[str | None, make_flag("--scheduler", _OPTIONS["scheduler"], "ADDRESS")]


def parse_study_values(raw_values: Mapping[str, object]) -> dict[str, object]:
    """Return `raw_values` with lists split and the costs file read.

    With `given_list`, `methods` defaults to none.
    """
    values = split_list_values(raw_values, StudyOptions)
    if isinstance(costs_path := values.get("costs"), str):
        values["costs"] = read_costs(costs_path)
    if values.get("given_list"):
        values.setdefault("methods", ())
    return values


def pop_reporting_values(
    values: dict[str, str], positive_class: str | None, prevalence: str | None
) -> dict[str, object]:
    """Remove the ReportingOptions from `values`, and return them with those of the two flags."""
    popped: dict[str, object] = {
        name: values.pop(name) for name in ReportingOptions.model_fields if name in values
    }
    if positive_class is not None:
        popped["positive_class"] = positive_class
    if prevalence is not None:
        try:
            popped["prevalence"] = _parse_fraction(prevalence)
        except ValueError:
            popped["prevalence"] = prevalence
    return popped


def _parse_fraction(text: str) -> float:
    """Return the number or percentage `text` as a fraction, or raise a ValueError."""
    return float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)


def parse_partition_flag(partition_name: str, text: str | None) -> dict[str, object]:
    """Return the options for `text`, the fraction or path given to `--test` or `--validation`."""
    if text is None:
        return {}
    if (partition_name, text) == ("test", "batches"):
        return {"test_scheme": "batches"}
    try:
        fraction = _parse_fraction(text)
    except ValueError:
        return {f"{partition_name}_file": text}
    return {f"{partition_name}_scheme": "share", f"{partition_name}_share": fraction}


def parse_sweep_flag(text: str | None) -> dict[str, object]:
    """Return the options for `text`, the NAME=VALUE,VALUE argument of `--sweep`."""
    if text is None:
        return {}
    name, _, values = text.partition("=")
    return {"sweep_option": normalize_option_name(name), "sweep_values": values}


def check_split_conflicts(dataset: Dataset, values: Mapping[str, object]) -> None:
    """Raise `InputError` if `values` request a random split of a partition that `dataset` fixes."""
    for partition, option_names in RANDOM_SPLIT_OPTIONS.items():
        if values.keys() & option_names and len(dataset.get_partition_rows(partition)):
            raise InputError(
                f"The {partition.name.lower()} rows are given by a column or file, so none can be "
                "drawn."
            )
