"""The names by which tables and sentences refer to methods and features."""

from collections.abc import Callable

from eliga_gui.data.dataset import Dataset
from eliga_gui.search.registry import METHODS
from eliga_gui.study.configurations import GIVEN_LIST_LABEL, Configuration
from eliga_gui.study.summary import ConfigurationSummary


def get_method_name(configuration: Configuration | ConfigurationSummary) -> str:
    """Return the label of `configuration` with the method's title in place of its key."""
    label, method = configuration.label, configuration.method
    if label == GIVEN_LIST_LABEL:
        return "A given list"
    return METHODS[method].title + label.removeprefix(method)


def get_display_name(dataset: Dataset, feature: int) -> str:
    """Return the display name of the feature at index `feature`, or "" if it has none."""
    return dataset.display_names[feature] if dataset.display_names else ""


def list_feature_labels(summary: ConfigurationSummary) -> list[str]:
    """Return "Name (id)", or the id alone, for each feature of the final subset."""
    return [summary.model.dataset.get_feature_label(feature.index) for feature in summary.features]


def make_label_lookup(dataset: Dataset) -> Callable[[str], str]:
    """Return a function from a feature's id to its label. An unknown id is its own label."""
    names = dataset.feature_names if dataset.display_names else ()
    indices = {name: index for index, name in enumerate(names)}
    return lambda name: dataset.get_feature_label(indices[name]) if name in indices else name
