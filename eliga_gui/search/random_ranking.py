"""The baseline filter whose ranking is a random permutation of the free features."""

from eliga_gui.search.filters import continue_size_search, start_size_search
from eliga_gui.search.problem import SearchProblem, SearchState


def start(problem: SearchProblem) -> SearchState:
    return start_size_search(problem, problem.make_rng(0).permutation(problem.constraints.free))


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    return continue_size_search(problem, state)
