"""A study's data and options as name-value lists for display."""

import numpy as np

from eliga_gui.core.formatting import format_list
from eliga_gui.search.registry import METHODS
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.study import Study

# The number of items that a list shows before it is truncated.
_MAX_CLASS_NAMES = 40
_MAX_OPTION_ITEMS = 50
_UNSET_VALUES: tuple[object, ...] = (None, (), {})


def describe_dataset(study: Study) -> dict[str, str]:
    """Return the dataset's name, dimensions, classes and groups, by display label."""
    dataset, target = study.dataset, study.dataset.target
    class_sizes = np.bincount(target.labels, minlength=target.n_classes).tolist()
    classes = [
        f"{name} ({size:,})" for name, size in zip(target.class_names, class_sizes, strict=True)
    ]
    n_nominal = len(dataset.categories.keys() - set(dataset.covariates))
    nominal = f", {n_nominal:,} of them nominal" if n_nominal else ""
    entries = {
        "Data": dataset.name,
        "Samples": f"{dataset.n_samples:,}",
        "Features": f"{dataset.n_features - len(dataset.covariates):,}{nominal}",
        "Class column": target.name,
        "Classes": format_list(classes, _MAX_CLASS_NAMES),
    }
    if dataset.group_column:
        entries["Groups"] = f"{len(dataset.group_names):,}, from the column {dataset.group_column}"
    if dataset.batches:
        entries["Batches"] = "; ".join(
            f"{f'{len(v.levels):,}' if v.levels else 'The run order'}, from the column {v.name}"
            for v in dataset.batches
        )
    if dataset.covariates:
        entries["Covariates"] = format_list([dataset.feature_names[i] for i in dataset.covariates])
    return entries


def describe_search(study: Study) -> dict[str, str]:
    """Return the start time, the software versions and the options in use, by display label."""
    used_sections = {
        section
        for configuration in study.plan.configurations
        for section in METHODS[configuration.method].sections
    }
    method_sections = {section for spec in METHODS.values() for section in spec.sections}
    unused_sections = method_sections - used_sections
    entries = {
        "Started": f"{study.created:%Y-%m-%d %H:%M}",
        "Software": ", ".join(f"{name} {version}" for name, version in study.versions.items()),
    }
    declarations = StudyOptions.get_declarations().values()
    for option in sorted(declarations, key=lambda option: option.section != "Study"):
        value = getattr(study.plan.options, option.name)
        if option.section not in unused_sections and value not in _UNSET_VALUES:
            entries[f"{option.title} ({option.name})"] = format_option_value(value)
    return entries


def format_option_value(value: object) -> str:
    """Return an option's `value` as display text."""
    match value:
        case _ if value in _UNSET_VALUES:
            return "not set"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.6g}"
        case tuple():
            return format_list(value, _MAX_OPTION_ITEMS)
        case dict():
            return format_list(
                [f"{name}: {cost:g}" for name, cost in value.items()], _MAX_OPTION_ITEMS
            )
    return str(value)
