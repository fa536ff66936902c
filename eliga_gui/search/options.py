"""Options of the search methods, and the values that the presets give them."""

from functools import partial
from typing import Literal

from eliga_gui.core.declarations import OptionSet, declare_option

GUIDED_SECTION = "Guided search"
POPULATION_SECTION = "Population"
GENETIC_SECTION = "Genetic algorithm"
LOCAL_IMPROVEMENT_SECTION = "Local improvement"
SEQUENTIAL_SECTION = "Sequential search"
ACO_SECTION = "Ant colony"
PSO_SECTION = "Particle swarm"
ICA_SECTION = "Imperialist competition"
HYBRID_SECTION = "Hybrids"
FILTER_SECTION = "Filters"

_declare_guided = partial(declare_option, section=GUIDED_SECTION)
_declare_population = partial(declare_option, section=POPULATION_SECTION)
_declare_genetic = partial(declare_option, section=GENETIC_SECTION, minimum=0, maximum=1)
_declare_local = partial(declare_option, section=LOCAL_IMPROVEMENT_SECTION)
_declare_sequential = partial(declare_option, section=SEQUENTIAL_SECTION)
_declare_aco = partial(declare_option, section=ACO_SECTION, minimum=0, maximum=1)
_declare_pso = partial(declare_option, section=PSO_SECTION, minimum=0)
_declare_ica = partial(declare_option, section=ICA_SECTION, minimum=0, maximum=1)
_declare_hybrid = partial(declare_option, section=HYBRID_SECTION, minimum=0.01, maximum=10)
_declare_filter = partial(declare_option, section=FILTER_SECTION)


class SearchOptions(OptionSet):
    """Options of all search methods. The field names are public: `--set` takes them."""

    guided_share: float = _declare_guided(
        0.2,
        "Budget fraction",
        "The guided search starts from a good list, so it uses only this fraction of the "
        "population and of the generations.",
        minimum=0.01,
        maximum=1,
    )
    stall_generations: int = _declare_guided(
        3,
        "Stall generations",
        "The guided search stops after this many generations without a better list.",
        minimum=1,
        maximum=100_000,
    )
    longest_list: int = _declare_guided(
        50,
        "Longest list tried",
        "Without a largest size, the guided search compares sizes up to this.",
        minimum=1,
        maximum=200,
    )

    generations: int = _declare_population(
        500,
        "Generations",
        "How many times the population is renewed.",
        minimum=1,
        maximum=1_000_000,
    )
    population: int = _declare_population(
        50, "Population", "How many candidate lists are kept at a time.", minimum=2, maximum=10_000
    )

    start_share: float = _declare_genetic(
        0.03, "Initial density", "The fraction of the features in each initial candidate."
    )
    elite: int = _declare_genetic(
        1, "Elite", "How many of the best pass on unchanged.", maximum=10_000
    )
    survivors: int = _declare_genetic(
        10,
        "Survivors",
        "How many more are selected to pass on unchanged; at most half of the non-elite members.",
        maximum=10_000,
    )
    selection: Literal["tournament", "roulette"] = declare_option(
        "tournament",
        "Selection",
        "A parent is the best of a random few, or is drawn in proportion to its fitness.",
        section=GENETIC_SECTION,
    )
    tournament_share: float = _declare_genetic(
        0.15,
        "Tournament size",
        "The fraction of the population in a tournament; at least two enter.",
    )
    roulette_power: float = _declare_genetic(
        2.0,
        "Roulette power",
        "Fitness is raised to this; higher favours the best more.",
        maximum=100,
    )
    crossover: Literal["one-point", "uniform"] = declare_option(
        "one-point",
        "Crossover",
        "Parents swap all features after a random point, or each feature with probability 0.5.",
        section=GENETIC_SECTION,
    )
    crossover_rate: float = _declare_genetic(
        0.9, "Crossover rate", "The probability that parents are crossed."
    )
    mutation: Literal["decaying", "constant"] = declare_option(
        "decaying",
        "Mutation",
        "The number of mutations falls from the first value to the last, or stays at the first.",
        section=GENETIC_SECTION,
    )
    first_flips: float = _declare_genetic(
        10.0,
        "Initial mutations",
        "Features mutated per child, on average.",
        minimum=0.001,
        maximum=10_000,
    )
    last_flips: float = _declare_genetic(
        0.1, "Final mutations", "The same in the last generation.", minimum=0.001, maximum=10_000
    )
    max_mutation_rate: float = _declare_genetic(
        0.5, "Highest mutation rate", "The upper bound on a feature's mutation probability."
    )

    subpopulations: int = _declare_local(
        10,
        "Subpopulations",
        "How many of the best candidates get a population over their own features.",
        minimum=1,
        maximum=1000,
    )
    improve_every: int = _declare_local(
        5, "Interval", "Generations between local improvements.", minimum=1, maximum=1_000_000
    )
    sub_population: int = _declare_local(
        30, "Subpopulation size", "Candidates in each subpopulation.", minimum=2, maximum=10_000
    )
    sub_generations: int = _declare_local(
        70, "Subpopulation generations", "How long each one evolves.", minimum=1, maximum=100_000
    )
    sub_start_share: float = _declare_local(
        0.5,
        "Subpopulation initial density",
        "The probability that an initial candidate takes each of the parent's features.",
        minimum=0,
        maximum=1,
    )
    cheap_subpopulations: bool = _declare_local(
        False,
        "Surrogate fitness",
        "Subpopulations use a quicker classifier, and their survivors are scored again in full.",
    )

    backward_exact_size: int = _declare_sequential(
        100,
        "Exact elimination size",
        "Backward searches drop one feature a step from lists up to this size.",
        minimum=1,
        maximum=1_000_000,
    )
    backward_share: float = _declare_sequential(
        0.2,
        "Elimination fraction",
        "The fraction dropped per step from longer lists.",
        minimum=0.001,
        maximum=0.9,
    )

    pheromone_power: float = _declare_aco(
        1.0, "Pheromone power", "How strongly ants follow the pheromone (a).", maximum=10
    )
    evaporation: float = _declare_aco(
        0.1, "Evaporation", "The fraction of the pheromone lost each generation (lambda)."
    )
    deposit: float = _declare_aco(
        0.1, "Deposit", "The pheromone added to the best ant's features (Q).", maximum=100
    )
    pheromone_start: float = _declare_aco(
        1.0, "Initial pheromone", "What every feature starts with.", minimum=1e-6, maximum=100
    )
    pheromone_floor: float = _declare_aco(
        0.01,
        "Minimum pheromone",
        "Keeps every feature's selection probability above zero.",
        minimum=1e-6,
        maximum=100,
    )
    scout_share: float = _declare_aco(
        0.5, "Scouts", "The fraction of ants that try any size; the rest stay near the best size."
    )

    first_inertia: float = _declare_pso(
        0.9, "Initial inertia", "The fraction of its velocity that a particle keeps.", maximum=2
    )
    last_inertia: float = _declare_pso(
        0.4, "Final inertia", "The same in the last generation.", maximum=2
    )
    personal_pull: float = _declare_pso(
        2.0,
        "Cognitive coefficient",
        "How strongly a particle is drawn to its own best.",
        maximum=10,
    )
    global_pull: float = _declare_pso(
        2.0, "Social coefficient", "How strongly it is drawn to the best of all.", maximum=10
    )
    max_speed: float = _declare_pso(
        0.5, "Maximum velocity", "The largest step along one feature.", minimum=0.001, maximum=1
    )

    imperialist_share: float = _declare_ica(
        1 / 6, "Imperialists", "The fraction of the population that starts an empire.", maximum=0.5
    )
    assimilation: float = _declare_ica(
        2.0, "Assimilation", "How far colonies move towards their imperialist (beta).", maximum=10
    )
    revolution_rate: float = _declare_ica(
        0.3, "Revolution rate", "The fraction of the colonies drawn anew each generation."
    )
    revolution_damping: float = _declare_ica(
        0.99, "Revolution damping", "That rate is multiplied by this each generation."
    )
    colony_weight: float = _declare_ica(
        0.1, "Weight of colonies", "How much their mean cost adds to an empire's cost."
    )

    hybrid_population: float = _declare_hybrid(
        1.0, "Hybrid population", "A hybrid's population, as a fraction of the plain method's."
    )
    hybrid_generations: float = _declare_hybrid(
        1.0, "Hybrid generations", "A hybrid's generations, as a fraction of the plain method's."
    )
    rank_discount: float = _declare_hybrid(
        0.9,
        "Rank discount",
        "The reduction in weight of the last feature of the sequential ranking (gamma).",
        minimum=0,
        maximum=1,
    )
    rank_power: float = _declare_hybrid(
        1.0, "Rank power", "How strongly ants follow it (b).", minimum=0
    )
    sequential_pull: float = _declare_hybrid(
        1.0,
        "Sequential coefficient",
        "How strongly particles are drawn to the sequential list.",
        minimum=0,
    )

    laplacian_neighbours: int = _declare_filter(
        5, "Laplacian neighbours", "Nearest samples joined in its graph.", minimum=1, maximum=100
    )
    relief_neighbours: int = _declare_filter(
        10, "ReliefF neighbours", "Nearest samples compared in each class.", minimum=1, maximum=100
    )
    neighbour_rows: int = _declare_filter(
        1000,
        "Samples for neighbours",
        "The Laplacian score and ReliefF use at most this many, spread over the classes.",
        minimum=10,
        maximum=10_000,
    )
    rfe_c: float = _declare_filter(
        0.1,
        "SVM-RFE cost",
        "The cost of the SVM whose weights rank features.",
        minimum=1e-6,
        maximum=1e6,
    )
    longest_filter_list: int = _declare_filter(
        200,
        "Longest list tried",
        "Without a largest size, a filter picks its size on validation, up to this.",
        minimum=1,
        maximum=1_000_000,
    )


def scale_hybrid_options(options: SearchOptions) -> SearchOptions:
    """Return `options` with the population and generations of a hybrid's second phase."""
    population = max(2, round(options.hybrid_population * options.population))
    generations = max(1, round(options.hybrid_generations * options.generations))
    return options.model_copy(update={"population": population, "generations": generations})


# The values that the recommended preset gives to options that several methods read.
RECOMMENDED_OPTIONS: dict[str, bool | int | float | str] = {"generations": 100, "population": 50}

# The defaults are the values of the 2017 paper.
PAPER_2017_OPTIONS: dict[str, object] = {
    name: field.default
    for name, field in SearchOptions.model_fields.items()
    if field.json_schema_extra
    in [
        {"section": title}
        for title in (POPULATION_SECTION, GENETIC_SECTION, LOCAL_IMPROVEMENT_SECTION)
    ]
}

PAPER_2013_OPTIONS: dict[str, object] = {
    "generations": 200,
    "population": 30,
    "start_share": 0.5,
    "elite": 1,
    "survivors": 0,
    "selection": "roulette",
    "roulette_power": 2.0,
    "crossover": "uniform",
    "crossover_rate": 0.8,
    "mutation": "constant",
    "first_flips": 1.0,
    "hybrid_population": 20 / 30,
    "hybrid_generations": 50 / 200,
}
