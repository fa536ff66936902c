"""One-vs-one multiclass SVMs: the binary problem of each class pair, and voting."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    allocate_aligned,
    fill_array,
    inner_kernel,
    load_vector,
    select_if_less,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.models.algebra import add_scaled_rows
from eliga_gui.models.fitted_estimator import MAX_BLOCK_VALUES, FittedEstimator
from eliga_gui.models.kernel_inputs import KernelInputs, assign_argmax_labels, get_row_layout
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE, Prediction
from eliga_gui.models.svm.smo import DUAL_COEF, N_VECTORS, SIGNS, UPPER_BOUNDS, solve_smo

# (first_start, n_first, second_start, n_second): the training rows of a pair's two classes.
type PairRows = tuple[int, int, int, int]

# A decision value up to this tolerance votes for the second class, as 0 does in libsvm.
_TIE_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedOneVsOne(FittedEstimator):
    """A binary classifier for each pair of classes that have training rows."""

    # Class indices, shape (n_pairs, 2), in lexicographic order. A positive decision value votes
    # for a pair's first class.
    class_pairs: Ints
    # The number of training rows per class.
    class_sizes: Ints

    @property
    def max_block_rows(self) -> int:
        return MAX_BLOCK_VALUES // max(len(self.class_pairs), self.n_classes)

    @abstractmethod
    def compute_decisions(self, columns: Floats) -> Floats:
        """Return the decision values, shape (n_pairs, n_rows)."""

    def predict_block(self, columns: Floats) -> Prediction:
        n_rows = columns.shape[1]
        decisions = np.pad(self.compute_decisions(columns), [(0, 0), (0, SIMD_WIDTH)])
        class_bounds = np.cumulative_sum(self.class_sizes, include_initial=True)
        labels, scores = np.empty(n_rows, np.int64), np.empty((self.n_classes, n_rows))
        _predict_from_decisions(
            np.ascontiguousarray(decisions), self.class_pairs, class_bounds, labels, scores
        )
        return Prediction(labels, scores.T)

    def to_logits(self, scores: Floats) -> Floats:
        """Return each class's sum of decision values, which `predict_from_votes` encoded."""
        if self.n_classes == 2:
            return scores
        votes = scores.round()
        fractions = 3 * (scores - votes)
        margins = fractions / np.maximum(1 - np.abs(fractions), np.finfo(np.float64).eps)
        return np.where(votes < 0, ABSENT_CLASS_SCORE, margins)


def argsort_pairs(pairs: Ints) -> Ints:
    """Return the indices that sort `FoldData.class_pairs` lexicographically."""
    return np.lexsort((pairs[:, 1], pairs[:, 0]))


@kernel()
def _predict_from_decisions(
    decisions: Floats, pairs: Ints, class_bounds: Ints, labels: Ints, scores: Floats
) -> None:
    """Fill `labels` and `scores` by voting on `decisions`, which has a padded row per pair."""
    n_classes, n_rows = scores.shape
    votes, margins = allocate_aligned(n_classes, n_rows), allocate_aligned(n_classes, n_rows)
    clear_votes(class_bounds, n_rows, votes, margins)
    for pair_index in range(len(pairs)):
        first, second = pairs[pair_index, 0], pairs[pair_index, 1]
        add_pair_votes(decisions[pair_index], n_rows, 0.0, first, second, votes, margins)
    predict_from_votes(votes, margins, labels, scores)


@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def allocate_pair_buffers(
    n_train: int, max_pair_rows: int, with_gram: bool
) -> tuple[Floats, Floats]:
    """Allocate a pair's solver vectors and, unless it spans all rows, its kernel matrix."""
    n_rows = max_pair_rows if with_gram and max_pair_rows < n_train else 0
    return allocate_aligned(N_VECTORS, max_pair_rows), allocate_aligned(n_rows, max_pair_rows)


@inner_kernel
def set_up_pair(
    inputs: KernelInputs, first: int, second: int, cost: float, vectors: Floats
) -> PairRows:
    """Fill the SIGNS and UPPER_BOUNDS of `vectors`. Class `first` has the sign +1."""
    bounds = inputs.class_bounds
    n_first, n_second = bounds[first + 1] - bounds[first], bounds[second + 1] - bounds[second]
    for row in range(n_first + n_second):
        source = bounds[first] + row if row < n_first else bounds[second] + row - n_first
        vectors[SIGNS, row] = 1.0 if row < n_first else -1.0
        vectors[UPPER_BOUNDS, row] = cost * inputs.sample_weight[source]
    return bounds[first], n_first, bounds[second], n_second


@inner_kernel
def copy_pair_values(source: Floats, pair: PairRows, destination: Floats) -> None:
    """Copy the values of the rows of `pair`, accessing up to SIMD_WIDTH elements past the end."""
    first_start, n_first, second_start, n_second = pair
    for offset in range(0, n_first, SIMD_WIDTH):
        store_vector(load_vector(source, first_start + offset), destination, offset)
    for offset in range(0, n_second, SIMD_WIDTH):
        store_vector(load_vector(source, second_start + offset), destination, n_first + offset)
    store_vector(0.0, destination, n_first + n_second)


@inner_kernel
def solve_pair_smo(
    gram: Floats, pair: PairRows, pair_gram: Floats, vectors: Floats, max_iter: int
) -> tuple[bool, float]:
    """Run `solve_smo` on the rows of `pair`, copied to `pair_gram` unless that is empty."""
    first_start, n_first, second_start, n_second = pair
    for row in range(min(n_first + n_second, len(pair_gram))):
        source = first_start + row if row < n_first else second_start + row - n_first
        copy_pair_values(gram[source], pair, pair_gram[row])
    return solve_smo(pair_gram if len(pair_gram) else gram, n_first + n_second, vectors, max_iter)


@inner_kernel
def add_support_vector_terms(
    inputs: KernelInputs, gram: Floats, pair: PairRows, vectors: Floats, decisions: Floats
) -> None:
    """Add to `decisions` the query rows' kernel values, weighted by `vectors[DUAL_COEF]`."""
    first_start, n_first, second_start, n_second = pair
    _, query_start, query_stop = get_row_layout(inputs)
    dual_coefficients = vectors[DUAL_COEF]
    add_scaled_rows(
        gram[first_start:], dual_coefficients, 0, n_first, query_start, query_stop, decisions
    )
    add_scaled_rows(
        gram[second_start - n_first :],
        dual_coefficients,
        n_first,
        n_first + n_second,
        query_start,
        query_stop,
        decisions,
    )


@inner_kernel
def clear_votes(class_bounds: Ints, n_rows: int, votes: Floats, margins: Floats) -> None:
    """Reset both arrays. A class without training rows gets -1 votes, so it cannot win."""
    for label in range(len(votes)):
        has_rows = class_bounds[label + 1] > class_bounds[label]
        fill_array(votes[label], n_rows, 0.0 if has_rows else -1.0)
        fill_array(margins[label], n_rows, 0.0)


@inner_kernel
def add_pair_votes(
    decisions: Floats,
    n_rows: int,
    bias: float,
    first: int,
    second: int,
    votes: Floats,
    margins: Floats,
) -> None:
    """Add the votes and margins of `decisions[:n_rows] + bias`. `decisions` must be padded."""
    for offset in range(0, n_rows, SIMD_WIDTH):
        decision = load_vector(decisions, offset) + bias
        first_votes = select_if_less(_TIE_TOLERANCE, decision, 1.0, 0.0)
        store_vector(load_vector(votes, first, offset) + first_votes, votes, first, offset)
        store_vector(
            load_vector(votes, second, offset) + (1.0 - first_votes), votes, second, offset
        )
        store_vector(load_vector(margins, first, offset) + decision, margins, first, offset)
        store_vector(load_vector(margins, second, offset) - decision, margins, second, offset)


@inner_kernel
def predict_from_votes(votes: Floats, margins: Floats, labels: Ints, scores: Floats) -> None:
    """Score as scikit-learn: the margin for 2 classes, else votes plus a bounded margin."""
    assign_argmax_labels(votes, 0, labels)
    is_multiclass = len(votes) > 2
    for label in range(len(votes)):
        for row in range(len(labels)):
            margin = margins[label, row]
            # The margin term lies in (-1/3, 1/3), so it only orders classes with equal votes.
            multiclass_score = votes[label, row] + margin / (3 * (abs(margin) + 1))
            scores[label, row] = multiclass_score if is_multiclass else margin
