"""Stratified splits into training, validation and test rows that keep split groups whole.

A split group is a set of rows that must stay together: a group, a sample's duplicates, or one row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list
from eliga_gui.core.records import Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.options import SplitOptions
from eliga_gui.data.training_data import Fold

# Groups that mix classes can leave a class without training rows; such a draw is retried.
MAX_DRAW_ATTEMPTS = 50
_TEST_STREAM, _VALIDATION_STREAM = 0, 1
# With more batches than this, several are held out together.
MAX_BATCH_FOLDS = 10


class SmallClassError(InputError):
    """Some `classes` are too small to split. The user may drop them."""

    def __init__(self, message: str, classes: Iterable[str] = ()) -> None:
        super().__init__(message, "drop_classes")
        self.classes = tuple(classes)


@dataclass(frozen=True)
class Split:
    """Row indices into a data set. With inner folds, `validation` is empty."""

    train: Ints
    validation: Ints
    test: Ints
    # Indices into `non_test`.
    folds: tuple[Fold, ...]

    @property
    def non_test(self) -> Ints:
        return np.concatenate([self.train, self.validation])


class Splitter:
    """Draws the split of each run. Fixed test rows have no influence on any draw."""

    def __init__(
        self, dataset: Dataset, split_groups: Ints, options: SplitOptions, seed: int
    ) -> None:
        self.dataset, self.split_groups = dataset, split_groups
        self.options, self.seed = options, seed
        self._strata = dataset.target.get_strata()
        self._n_strata = int(self._strata.max()) + 1
        # The rows of each given partition; without a given split, all rows are in `train`.
        self.train, self.validation, self.test = map(dataset.get_partition_rows, Partition)

    @property
    def has_fixed_test(self) -> bool:
        return len(self.test) > 0

    @property
    def n_test_folds(self) -> int | None:
        """The number of cross-validation test folds, or None if test rows are not folds."""
        if self.has_fixed_test or self.options.test_scheme == "share":
            return None
        if self.options.test_scheme == "batches":
            return len(self.batch_folds)
        counts = self._count_groups_per_stratum(self.train)
        # Two folds of three groups would leave one, too few for both training and validation.
        return max(min(self.options.folds, int(counts.min())), 3 if 3 in counts else 2)

    @cached_property
    def batch_folds(self) -> list[Ints]:
        """The test rows of each fold that holds out whole batches, of the variable with most.

        A batch is usable if it has two strata, and if the other rows can be trained on. A split
        group belongs to the batch of its first row.
        """
        candidates: list[list[Ints]] = [[]]
        _, first_rows, groups = np.unique(self.split_groups, return_index=True, return_inverse=True)
        for variable in self.dataset.batches:
            codes = variable.values[first_rows][groups][self.train]
            batches = [self.train[codes == level] for level in range(len(variable.levels))]
            batches = [rows for rows in batches if len(np.unique(self._strata[rows])) > 1]
            n_folds = min(len(batches), MAX_BATCH_FOLDS)
            folds = (np.sort(np.concatenate(batches[i::n_folds])) for i in range(n_folds))
            candidates.append(
                [
                    rows
                    for rows in folds
                    if self._count_groups_per_stratum(np.setdiff1d(self.train, rows)).min() >= 2
                ]
            )
        return max(candidates, key=len)

    @property
    def _test_fraction(self) -> float:
        return 1 / n_folds if (n_folds := self.n_test_folds) else self.options.test_share

    def check_feasibility(self, with_test_rows: bool = True) -> None:
        """Raise an InputError unless splits can be drawn, with test rows if `with_test_rows`."""
        dataset = self.dataset
        if dataset.target.n_classes < 2:
            raise InputError(
                f"Every sample has the one class {dataset.target.class_names[0]} in the column "
                f"{dataset.target.name}. At least two classes are needed.",
                "target",
            )
        self._check_groups()
        if not len(self.train):
            raise InputError("The given split has no training rows.", "split_column")
        for name, rows in (("validation", self.validation), ("test", self.test)):
            if len(np.unique(dataset.target.labels[rows])) == 1:
                raise InputError(f"The {name} rows all have one class; at least two are needed.")
        draws_test = with_test_rows and not self.has_fixed_test
        if draws_test and self.options.test_scheme == "batches" and len(self.batch_folds) < 2:
            raise InputError(
                "Testing on one batch at a time needs a batch column with at least two batches "
                "that each hold more than one class.",
                "test_scheme",
            )
        if draws_test and not len(self.validation):
            self._check_class_sizes(self.train, 3, "")
        else:
            scope = " outside the test rows" if self.has_fixed_test else ""
            self._check_class_sizes(np.concatenate([self.train, self.validation]), 2, scope)
            self._check_class_sizes(self.train, 1 + draws_test, " in the training rows")
        draws_holdout = self.options.validation_scheme == "share" and not len(self.validation)
        if (
            draws_holdout
            and draws_test
            and self._test_fraction + self.options.validation_share >= 1
        ):
            raise InputError(
                "The test and validation shares leave no rows to train on.", "validation_share"
            )

    def draw_split(self, run_index: int | None) -> Split:
        """Return the split of a run or, for None, of the final search, which draws no test rows."""
        train, validation, test = self.train, self.validation, self.test
        if run_index is not None and not self.has_fixed_test:
            train, test = self._draw_test_rows(run_index)
        if not len(validation) and self.options.validation_scheme == "folds":
            return Split(train, validation, test, self.draw_inner_folds(train, run_index))
        if not len(validation):
            # The option is a fraction of all rows that are drawn from, test rows included.
            non_test_fraction = 1 if self.has_fixed_test else 1 - self._test_fraction
            fraction = self.options.validation_share / non_test_fraction
            rng = self._make_rng(_VALIDATION_STREAM, run_index)
            train, validation = self._split_rows(train, rng, 1, fraction=fraction)[0]
        indices = np.arange(len(train) + len(validation))
        return Split(train, validation, test, (Fold(indices[: len(train)], indices[len(train) :]),))

    def draw_inner_folds(self, rows: Ints, run_index: int | None) -> tuple[Fold, ...]:
        """Return cross-validation folds as indices into `rows`, which are ascending."""
        n_folds = min(self.options.inner_folds, int(self._count_groups_per_stratum(rows).min()))
        rng = self._make_rng(_VALIDATION_STREAM, run_index)
        return tuple(
            Fold(rows.searchsorted(train), rows.searchsorted(held_out))
            for train, held_out in self._split_rows(rows, rng, 1, n_folds=n_folds)
        )

    def _draw_test_rows(self, run_index: int) -> tuple[Ints, Ints]:
        """Split `self.train` into the remaining rows and the test rows of a run."""
        if self.options.test_scheme == "batches":
            test = self.batch_folds[run_index % len(self.batch_folds)]
            return np.setdiff1d(self.train, test), test
        min_groups = 1 if len(self.validation) else 2
        if n_folds := self.n_test_folds:
            repetition, fold_index = divmod(run_index, n_folds)
            rng = self._make_rng(_TEST_STREAM, repetition)
            return self._split_rows(self.train, rng, min_groups, n_folds=n_folds)[fold_index]
        rng = self._make_rng(_TEST_STREAM, run_index)
        return self._split_rows(self.train, rng, min_groups, fraction=self.options.test_share)[0]

    def _make_rng(self, stream: int, index: int | None) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, 0 if index is None else index + 1])

    def _count_groups_per_stratum(self, rows: Ints) -> Ints:
        """Return how many split groups have one of `rows` in each stratum, shape (n_strata,)."""
        pairs = np.unique(self.split_groups[rows] * self._n_strata + self._strata[rows])
        return np.bincount(pairs % self._n_strata, minlength=self._n_strata)

    def _split_rows(
        self,
        rows: Ints,
        rng: np.random.Generator,
        min_groups: int,
        n_folds: int = 0,
        fraction: float = 0,
    ) -> list[tuple[Ints, Ints]]:
        """Return training and held-out `rows` for each of `n_folds`, or once for `fraction`.

        The training rows keep at least `min_groups` split groups of every stratum.
        """
        strata = self._strata[rows]
        _, first_indices, groups = np.unique(
            self.split_groups[rows], return_index=True, return_inverse=True
        )
        # A group belongs to its rarest stratum. Row order breaks ties, so class order cannot.
        row_keys = self._count_groups_per_stratum(rows)[strata] * len(rows)
        row_keys += _find_first_occurrences(strata)
        group_keys = np.full(len(first_indices), row_keys.max())
        np.minimum.at(group_keys, groups, row_keys)
        _, starts, sizes = np.unique(np.sort(group_keys), return_index=True, return_counts=True)
        # Folds take groups in turn, so sorting by batch spreads each batch evenly over them.
        batch_keys = [
            variable.values[rows[first_indices]]
            for variable in self.dataset.batches
            if n_folds and variable.levels
        ]
        for _ in range(MAX_DRAW_ATTEMPTS):
            order = np.lexsort((rng.random(len(rows))[first_indices], *batch_keys, group_keys))
            ranks = np.argsort(order)[groups]
            if n_folds:
                masks = [ranks % n_folds == fold_index for fold_index in range(n_folds)]
            else:
                max_held_out = np.maximum(sizes - min_groups, 1)
                n_held_out = np.floor(fraction * sizes + 0.5).clip(1, max_held_out)
                masks = [ranks < np.repeat(starts + n_held_out, sizes)[ranks]]
            splits = [(rows[~is_held_out], rows[is_held_out]) for is_held_out in masks]
            if all(
                self._count_groups_per_stratum(train).min() >= min_groups for train, _ in splits
            ):
                return splits
        raise InputError(
            "The groups cannot be split so that every class stays in the training rows. "
            "Use more folds or a smaller share, or choose another group column.",
            "group",
        )

    def _check_groups(self) -> None:
        """Raise an InputError if a named group has rows in more than one given partition."""
        groups, partitions = self.dataset.groups, self.dataset.partitions
        if groups is None or partitions is None or self.dataset.are_groups_inferred:
            return
        pairs = np.unique(groups * len(Partition) + partitions)
        partition_counts = np.bincount(pairs // len(Partition))
        if names := [self.dataset.group_names[i] for i in np.flatnonzero(partition_counts > 1)]:
            raise InputError(
                f"The given split puts rows of one {self.dataset.group_column} on both sides: "
                f"{format_list(names)}. Move each wholly to one side, or let the split be drawn.",
                "group",
            )

    def _check_class_sizes(self, rows: Ints, min_groups: int, scope: str) -> None:
        """Raise a SmallClassError if a class has fewer than `min_groups` split groups in `rows`.

        `scope` is the phrase that describes `rows` in the message.
        """
        counts, names = self._count_groups_per_stratum(rows), self.dataset.target.class_names
        small_classes = {names[i]: counts[i] for i in np.flatnonzero(counts < min_groups)}
        if not small_classes:
            return
        noun = "samples"
        if len(np.unique(self.split_groups[rows])) < len(rows):
            column = self.dataset.group_column
            noun = f"different values of {column}" if column else "samples that are not copies"
        sizes = format_list([f"the class {name} has {n}" for name, n in small_classes.items()])
        raise SmallClassError(
            f"A class needs at least {min_groups} {noun}{scope} to be split, but {sizes}. "
            f"Add samples, or leave {'it' if len(small_classes) == 1 else 'them'} out.",
            small_classes,
        )


def _find_first_occurrences(values: Ints) -> Ints:
    """Return, for each of `values`, the index at which it first occurs."""
    _, first_indices, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first_indices[inverse]
