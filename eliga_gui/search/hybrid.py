"""Hybrids: a sequential search, then a population method warm-started from its result."""

from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.search.candidates import WarmStart, WarmStartMethod
from eliga_gui.search.options import scale_hybrid_options
from eliga_gui.search.problem import SearchMethod, SearchProblem, SearchState

# The fraction of the progress that is assigned to the sequential phase.
SEQUENTIAL_FRACTION = 0.2
# The key in `SearchState.arrays` of the generation in which the population phase starts. It is
# absent until the sequential phase ends.
START_GENERATION_KEY = "population_start_generation"


@dataclass(frozen=True)
class HybridMethod:
    """Two methods in sequence. Generations are numbered consecutively across both phases."""

    population_method: WarmStartMethod
    sequential_method: SearchMethod

    def start(self, problem: SearchProblem) -> SearchState:
        return _wrap_sequential_state(self.sequential_method.start(problem))

    def step(self, problem: SearchProblem, state: SearchState) -> SearchState:
        if START_GENERATION_KEY in state.arrays:
            return self._step_population_phase(problem, state)
        phase_state = state.model_copy(update={"progress": state.progress / SEQUENTIAL_FRACTION})
        return _wrap_sequential_state(self.sequential_method.step(problem, phase_state))

    def _step_population_phase(self, problem: SearchProblem, state: SearchState) -> SearchState:
        phase_problem = replace(problem, options=scale_hybrid_options(problem.options))
        start_generation = state.arrays[START_GENERATION_KEY]
        phase_generation = state.generation - int(start_generation[0])
        if phase_generation < 0:
            warm_start = _make_warm_start(problem, state)
            phase_state = self.population_method.start(phase_problem, warm_start)
        else:
            previous_state = state.model_copy(update={"generation": phase_generation})
            phase_state = self.population_method.step(phase_problem, previous_state)
        best_state = phase_state if phase_state.best_fitness > state.best_fitness else state
        return phase_state.model_copy(
            update={
                "generation": state.generation + 1,
                "progress": SEQUENTIAL_FRACTION + (1 - SEQUENTIAL_FRACTION) * phase_state.progress,
                "best_subset": best_state.best_subset,
                "best_fitness": best_state.best_fitness,
                "arrays": phase_state.arrays | {START_GENERATION_KEY: start_generation},
                "notes": state.notes,
            }
        )


def _wrap_sequential_state(state: SearchState) -> SearchState:
    """Return the hybrid's state for `state` of its sequential method."""
    arrays = state.arrays
    if state.is_done:
        arrays = {START_GENERATION_KEY: np.array([state.generation + 1])}
    progress = SEQUENTIAL_FRACTION * state.progress
    return state.model_copy(update={"is_done": False, "progress": progress, "arrays": arrays})


def _make_warm_start(problem: SearchProblem, state: SearchState) -> WarmStart:
    """Return the free features of the subset and ranking in the final sequential `state`."""
    assert state.ranking is not None
    forced = problem.constraints.forced
    return WarmStart(np.setdiff1d(state.best_subset, forced), state.ranking[len(forced) :])
