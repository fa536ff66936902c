"""The class that sensitivity and odds ratios refer to, and the class that it is compared with."""

import re
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list
from eliga_gui.core.name_index import NameIndex
from eliga_gui.data.dataset import Dataset, Partition

# Words that mark a control class, alone or as part of its name.
_CONTROL_WORDS = {
    *("control", "controls", "healthy", "normal", "negative", "no", "non", "not", "none"),
    *("ctrl", "ctl", "hc", "neg", "false", "absent", "benign", "unaffected", "uninfected"),
    *("untreated", "placebo", "sham", "mock", "vehicle", "baseline", "wildtype", "wt"),
}
# These mark a control class only as its whole name.
_CONTROL_NAMES = {"0", "0.0", "-1", "-1.0", "-", "n", "wild type", "wild-type"}
# The first letters of these, such as "con" or "norm", are weaker evidence.
_ABBREVIATED_WORDS = ("control", "healthy", "normal")
_MIN_ABBREVIATION_LENGTH = 2


@dataclass(frozen=True)
class ClassRoles:
    """Indices into the target's class names."""

    positive: int
    # The class against which a formula gives the odds of every other.
    reference: int
    # Whether `positive` was guessed, and not named by the user.
    is_guessed: bool


def assign_class_roles(dataset: Dataset, positive_class: str | None) -> ClassRoles:
    """Return the roles for the option `positive_class`. Raises an InputError for an unknown name.

    The guess is the class that is named least like a control and then has the fewest non-test
    rows. The reference is the other class that comes last in that order.
    """
    target = dataset.target
    names = target.class_names
    is_test = dataset.get_partitions() == Partition.TEST
    sizes = np.bincount(target.labels[~is_test], minlength=target.n_classes)
    by_name = sorted(range(len(names)), key=names.__getitem__, reverse=True)
    order = sorted(by_name, key=lambda label: (_score_control_name(names[label]), sizes[label]))
    positive = NameIndex(names).find_index(positive_class) if positive_class else order[0]
    if positive is None:
        raise InputError(
            f"There is no class named {positive_class}. Choose from: {format_list(names)}.",
            "positive_class",
        )
    reference = next((label for label in reversed(order) if label != positive), positive)
    return ClassRoles(positive, reference, is_guessed=not positive_class)


def _score_control_name(name: str) -> int:
    """Return how clearly `name` denotes a control class, from 0 (not at all) to 3."""
    name = name.strip().casefold()
    if name in _CONTROL_WORDS | _CONTROL_NAMES:
        return 3
    if name.startswith("non") or _CONTROL_WORDS.intersection(re.findall(r"[^\W\d_]+", name)):
        return 2
    is_abbreviation = any(word.startswith(name) for word in _ABBREVIATED_WORDS)
    return int(is_abbreviation and len(name) >= _MIN_ABBREVIATION_LENGTH)
