"""Stems of sample ids that may name the subject, such as P01 in P01_V2."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from eliga_gui.data.dataset import Dataset

_TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+")
_MAX_TOKENS = 8
_MAX_DROPPED_TOKENS = 3
_MAX_COMPARED_IDS = 200


class StemRule(NamedTuple):
    """A slice of an id's tokens, which are its runs of digits and its runs of letters."""

    start: int
    stop: int | None

    def extract_stems(self, ids: Iterable[str]) -> list[str]:
        """Return the stem of each of `ids`, or the whole id if the slice is empty."""
        return [
            text[tokens[0].start() : tokens[-1].end()]
            if (tokens := list(_TOKEN_PATTERN.finditer(text))[self.start : self.stop])
            else text
            for text in ids
        ]


# Ids that begin with the subject, and ids that end with it, as pre_P01 does.
PREFIX_RULES = (
    *(StemRule(0, n_kept) for n_kept in range(1, _MAX_TOKENS)),
    *(StemRule(0, -n_dropped) for n_dropped in range(1, _MAX_DROPPED_TOKENS + 1)),
)
SUFFIX_RULES = tuple(StemRule(start, None) for start in range(1, _MAX_DROPPED_TOKENS + 1))


def format_stem_column_name(id_column_name: str) -> str:
    """Return `Dataset.group_column` for groups that are stems of the ids in a column."""
    return f"{id_column_name} stem"


def find_stem_rule(dataset: Dataset) -> StemRule | None:
    """Return the rule that gives the groups of `dataset` from its sample ids, if one does."""
    if dataset.groups is None or not dataset.are_groups_inferred:
        return None
    ids = dataset.sample_ids[:_MAX_COMPARED_IDS]
    names = [dataset.group_names[group] for group in dataset.groups[:_MAX_COMPARED_IDS]]
    rules = (*PREFIX_RULES, *SUFFIX_RULES)
    return next((rule for rule in rules if rule.extract_stems(ids) == names), None)
