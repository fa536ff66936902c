"""The configurations of a study: each is one method with one set of options."""

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Record
from eliga_gui.data.options import SplitOptions
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.registry import METHODS
from eliga_gui.study.options import ReportingOptions, StudyOptions

type OptionOverrides = dict[str, bool | int | float | str | None]

GIVEN_LIST_LABEL = "given list"
SUBPOPULATIONS_2017 = (1, 3, 5, 10)
MAX_FEATURES_2013 = (None, 0.3, 0.6)
POPULATION_METHODS = ("ga", "aco", "pso", "ica")
SEQUENTIAL_METHODS = ("sfs", "sbe")
# All configurations of a study share these options, so that their results can be paired.
_SHARED_OPTIONS = {
    "preset",
    "comparison",
    "runs",
    "seed",
    "permutations",
    "sweep_option",
    "given_list_source",
}


class Configuration(Record):
    """A method, and the option values with which it runs."""

    label: str
    method: str
    # The values that replace those of the study's options.
    overrides: OptionOverrides = {}
    # The index of the configuration whose subset size this one uses, run by run.
    size_source: int | None = None
    # Whether it evaluates the option `given_list` instead of searching.
    is_given_list: bool = False


def list_sweepable_options() -> list[str]:
    """Return the names of the options whose values may differ between configurations."""
    return [
        name
        for name, declaration in StudyOptions.get_declarations().items()
        if declaration.kind not in {"array", "object"}
        and name not in _SHARED_OPTIONS
        and name not in SplitOptions.model_fields | ReportingOptions.model_fields
    ]


def make_configurations(options: StudyOptions) -> tuple[Configuration, ...]:
    """Return each compared method for each swept value, followed by the given list, if any."""
    configurations: list[Configuration] = []
    for suffix, overrides in _expand_sweep(options):
        method_configurations = _make_method_configurations(options.replace_values(**overrides))
        offset = len(configurations)
        configurations += [
            Configuration(
                label=base.label + suffix,
                method=base.method,
                overrides=base.overrides | overrides,
                size_source=None if base.size_source is None else offset + base.size_source,
            )
            for base in method_configurations
        ]
    if options.given_list:
        configurations.append(
            Configuration(label=GIVEN_LIST_LABEL, method="all", is_given_list=True)
        )
    if not configurations:
        raise InputError("Choose at least one method.", "methods")
    return tuple(configurations)


def _expand_sweep(options: StudyOptions) -> list[tuple[str, OptionOverrides]]:
    """Return the label suffix and the overrides of each value of the sweep."""
    name = options.sweep_option
    if name is None and not options.sweep_values:
        return [("", {})]
    if name is None or not options.sweep_values:
        raise InputError("A sweep needs an option and its values.", "sweep_values")
    if name not in list_sweepable_options():
        raise InputError(
            f"{name} cannot be swept. Choose from {', '.join(list_sweepable_options())}.",
            "sweep_option",
        )
    return [
        (f", {name} = {text}", {name: getattr(options.replace_values(**{name: text}), name)})
        for text in dict.fromkeys(options.sweep_values)
    ]


def _make_method_configurations(options: StudyOptions) -> list[Configuration]:
    """Return the configurations of the methods, or of the paper's comparison, in `options`."""
    if options.comparison == "2017":
        return _make_2017_configurations()
    if options.comparison == "2013":
        return _make_2013_configurations()
    methods = list(dict.fromkeys(options.methods))
    search_kinds = (MethodKind.WRAPPER, MethodKind.SELF_TUNING)
    searches = (i for i, name in enumerate(methods) if METHODS[name].kind in search_kinds)
    size_source = next(searches, None) if options.max_features is None else None
    return [
        Configuration(
            label=name,
            method=name,
            size_source=size_source if METHODS[name].kind is MethodKind.FILTER else None,
        )
        for name in methods
    ]


def _make_2017_configurations() -> list[Configuration]:
    """Return the configurations that Vignolo and Gerard (2017) compared."""
    searches = [Configuration(label="ga", method="ga")] + [
        Configuration(
            label=f"{method} ({count})", method=method, overrides={"subpopulations": count}
        )
        for method in ("eliga-pr", "eliga-cr")
        for count in SUBPOPULATIONS_2017
    ]
    filters = ("cfs", "fisher", "laplacian")
    return searches + [
        Configuration(label=name, method=name, size_source=len(searches) - 1) for name in filters
    ]


def _make_2013_configurations() -> list[Configuration]:
    """Return the configurations that Abedi et al. (2013) compared."""
    hybrids = [
        f"{population}+{sequential}"
        for population in POPULATION_METHODS
        for sequential in SEQUENTIAL_METHODS
    ]
    return [Configuration(label="all", method="all", overrides={"max_features": None})] + [
        Configuration(
            label=method if max_features is None else f"{method} (at most {max_features:.0%})",
            method=method,
            overrides={"max_features": max_features},
        )
        for max_features in MAX_FEATURES_2013
        for method in (*SEQUENTIAL_METHODS, *POPULATION_METHODS, *hybrids)
    ]
