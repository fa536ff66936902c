"""The baseline that keeps every allowed feature."""

from eliga_gui.search.candidates import pack_subsets
from eliga_gui.search.problem import SearchProblem, SearchState

MAX_SIZE_EXCEEDED_NOTE = (
    "This baseline keeps every feature that is not excluded, whatever the largest size."
)


def start(problem: SearchProblem) -> SearchState:
    constraints = problem.constraints
    fitness = float(problem.evaluator.compute_fitness(pack_subsets([constraints.allowed]))[0])
    return SearchState(
        generation=0,
        progress=1,
        is_done=True,
        best_subset=constraints.allowed,
        best_fitness=fitness,
        mean_fitness=fitness,
        notes=(MAX_SIZE_EXCEEDED_NOTE,) if len(constraints.allowed) > constraints.max_size else (),
    )


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    return state
