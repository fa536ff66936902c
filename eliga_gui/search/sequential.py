"""Forward selection and backward elimination, plain or floating."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.search.problem import SearchProblem, SearchState
from eliga_gui.search.sequential_subset import SequentialSubset

# A forward search rarely reaches `max_size`, so its progress assumes this many remaining steps.
ASSUMED_REMAINING_STEPS = 4


@dataclass(frozen=True)
class SequentialMethod:
    is_forward: bool
    is_floating: bool

    def start(self, problem: SearchProblem) -> SearchState:
        subset = SequentialSubset.from_problem(problem, start_empty=self.is_forward)
        return self._make_state(subset, None, has_changed=True)

    def step(self, problem: SearchProblem, state: SearchState) -> SearchState:
        subset = SequentialSubset.from_state(problem, state)
        if not self.is_forward and subset.size > problem.options.backward_exact_size:
            subset.remove_worst_fraction()
            return self._make_state(subset, state, has_changed=True)
        has_changed = (
            subset.add_best_feature() if self.is_forward else subset.remove_worst_feature()
        )
        should_backtrack = has_changed and self.is_floating
        while should_backtrack:
            should_backtrack = (
                subset.try_conditional_exclusion()
                if self.is_forward
                else subset.try_conditional_inclusion()
            )
        return self._make_state(subset, state, has_changed)

    def _make_state(
        self, subset: SequentialSubset, previous_state: SearchState | None, has_changed: bool
    ) -> SearchState:
        constraints = subset.problem.constraints
        size_limit = constraints.max_free if self.is_forward else constraints.min_free
        is_done = not has_changed or subset.size == size_limit
        if is_done:
            progress = 1.0
        elif self.is_forward:
            expected_size = min(
                constraints.max_free,
                max(subset.size + ASSUMED_REMAINING_STEPS, constraints.min_free),
            )
            progress = subset.size / expected_size
        else:
            progress = 1 - subset.size / len(subset.order)
        return SearchState(
            generation=0 if previous_state is None else previous_state.generation + 1,
            progress=progress if previous_state is None else max(progress, previous_state.progress),
            is_done=is_done,
            best_subset=subset.best_subset,
            best_fitness=subset.best_fitness,
            mean_fitness=subset.fitness,
            arrays=subset.arrays,
            ranking=np.concatenate([constraints.forced, subset.order]),
            notes=self._make_notes(subset.problem),
        )

    def _make_notes(self, problem: SearchProblem) -> tuple[str, ...]:
        exact_size = problem.options.backward_exact_size
        fraction = problem.options.backward_share
        if self.is_forward or len(problem.constraints.free) <= exact_size:
            return ()
        return (
            f"While more than {exact_size:,} features were left, each step dropped up to "
            f"{100 * fraction:g}% of them.",
        )
