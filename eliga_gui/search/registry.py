"""Every search method by name. Importing this module loads none of them."""

from eliga_gui.core.citation import Citation
from eliga_gui.core.formatting import format_count
from eliga_gui.search import citations
from eliga_gui.search.method_spec import MethodKind, MethodSpec
from eliga_gui.search.options import (
    ACO_SECTION,
    FILTER_SECTION,
    GENETIC_SECTION,
    GUIDED_SECTION,
    HYBRID_SECTION,
    ICA_SECTION,
    LOCAL_IMPROVEMENT_SECTION,
    POPULATION_SECTION,
    PSO_SECTION,
    SEQUENTIAL_SECTION,
    SearchOptions,
    scale_hybrid_options,
)


def _describe_population(options: SearchOptions) -> str:
    """Return the clause of a methods paragraph that gives the population and generations."""
    generations = format_count(options.generations, "generation")
    return f", with a population of {options.population} for {generations}"


def _describe_local_improvement(options: SearchOptions) -> str:
    """Return the population clause, followed by the settings of ELIGA's subpopulations."""
    return _describe_population(options) + (
        f" and, every {format_count(options.improve_every, 'generation')}, "
        f"{format_count(options.subpopulations, 'subordinate population')} of "
        f"{options.sub_population} for {format_count(options.sub_generations, 'generation')}"
    )


def _make_eliga_spec(title: str, help: str, replacement: str) -> MethodSpec:
    """Return the registration of ELIGA with the given `replacement` strategy."""
    return MethodSpec(
        title,
        help,
        "ELIGA",
        "eliga:EligaMethod",
        (POPULATION_SECTION, GENETIC_SECTION, LOCAL_IMPROVEMENT_SECTION),
        (replacement,),
        citation=citations.VIGNOLO_2017,
        describe_settings=_describe_local_improvement,
    )


def _make_sequential_spec(title: str, help: str, *, forward: bool, floating: bool) -> MethodSpec:
    """Return the registration of a sequential search."""
    return MethodSpec(
        title,
        help,
        "Sequential",
        "sequential:SequentialMethod",
        () if forward else (SEQUENTIAL_SECTION,),
        (forward, floating),
        citation=citations.PUDIL_1994 if floating else None,
    )


def _make_population_spec(
    title: str, help: str, import_path: str, section: str, citation: Citation | None = None
) -> MethodSpec:
    """Return the registration of a population method whose own options are in `section`."""
    return MethodSpec(
        title,
        help,
        "Population",
        import_path,
        (POPULATION_SECTION, section),
        citation=citation,
        describe_settings=_describe_population,
    )


def _make_filter_spec(
    title: str, help: str, ranking: str, family: str, citation: Citation | None = None
) -> MethodSpec:
    """Return the registration of the filter that uses `RANKINGS[ranking]`."""
    return MethodSpec(
        title,
        help,
        family,
        "filters:FilterMethod",
        (FILTER_SECTION,),
        (ranking,),
        kind=MethodKind.FILTER,
        citation=citation,
    )


_WRAPPERS = {
    "eliga-cr": _make_eliga_spec(
        "ELIGA, complete replacement",
        "A genetic algorithm that searches inside its best lists and keeps the best of all that "
        "it finds; it gives the shortest lists.",
        "complete",
    ),
    "eliga-pr": _make_eliga_spec(
        "ELIGA, parent replacement",
        "A genetic algorithm that searches inside its best lists and replaces each by its best "
        "part.",
        "parent",
    ),
    "ga": _make_population_spec(
        "Genetic algorithm",
        "Breeds lists by selection, crossover and mutation.",
        "ga",
        GENETIC_SECTION,
    ),
    "aco": _make_population_spec(
        "Ant colony",
        "Draws lists from features that were in good lists before.",
        "aco",
        ACO_SECTION,
    ),
    "pso": _make_population_spec(
        "Particle swarm",
        "Moves each list towards its own best and the best of all.",
        "pso",
        PSO_SECTION,
    ),
    "ica": _make_population_spec(
        "Imperialist competition",
        "Moves lists towards a few competing leaders.",
        "ica",
        ICA_SECTION,
        citations.ATASHPAZ_2007,
    ),
    "sfs": _make_sequential_spec(
        "Forward selection",
        "Adds the most helpful feature until none helps.",
        forward=True,
        floating=False,
    ),
    "sbe": _make_sequential_spec(
        "Backward elimination",
        "Starts from all features and drops the least helpful until the fitness falls.",
        forward=False,
        floating=False,
    ),
    "sffs": _make_sequential_spec(
        "Floating forward selection",
        "Forward selection that also drops features which later ones made redundant.",
        forward=True,
        floating=True,
    ),
    "sfbe": _make_sequential_spec(
        "Floating backward elimination",
        "Backward elimination that also takes back features which turn out to help.",
        forward=False,
        floating=True,
    ),
}


def _make_hybrid_spec(population: MethodSpec, sequential: MethodSpec) -> MethodSpec:
    """Return the registration of the hybrid in which `sequential` warm-starts `population`."""
    return MethodSpec(
        f"{population.title} + {sequential.title.lower()}",
        f"Runs {sequential.title.lower()} first and lets its result guide the "
        f"{population.title.lower()}.",
        "Hybrids",
        "hybrid:HybridMethod",
        (*population.sections, *sequential.sections, HYBRID_SECTION),
        (population, sequential),
        citation=citations.ABEDI_2013,
        describe_settings=lambda options: _describe_population(scale_hybrid_options(options)),
        group_title="hybrids with sequential searches",
    )


METHODS: dict[str, MethodSpec] = {
    "guided": MethodSpec(
        "Guided ELIGA",
        "Grows, prunes and evolves the list that many resamples agree on, and chooses the "
        "transform, the model and the size.",
        "ELIGA",
        "guided.method",
        (POPULATION_SECTION, GUIDED_SECTION),
        kind=MethodKind.SELF_TUNING,
        citation=citations.VIGNOLO_2017,
        step_title="Step: grow, prune, then evolve",
    ),
    **_WRAPPERS,
    **{
        f"{population}+{sequential}": _make_hybrid_spec(
            _WRAPPERS[population], _WRAPPERS[sequential]
        )
        for population in ("ga", "aco", "pso", "ica")
        for sequential in ("sfs", "sbe")
    },
    "fisher": _make_filter_spec(
        "Fisher score",
        "Ranks each feature by its between-class over its within-class variance.",
        "fisher",
        "Filters",
    ),
    "laplacian": _make_filter_spec(
        "Laplacian score",
        "Prefers features on which neighbouring samples agree, without looking at the classes.",
        "laplacian",
        "Filters",
        citations.HE_2006,
    ),
    "cfs": _make_filter_spec(
        "CFS",
        "Builds a list whose features correlate with the class but not with each other.",
        "cfs",
        "Filters",
        citations.HALL_2000,
    ),
    "anova": _make_filter_spec(
        "ANOVA F", "Ranks each feature by its F statistic.", "anova", "Baselines"
    ),
    "mrmr": _make_filter_spec(
        "mRMR",
        "Adds the feature with the highest F over its mean correlation with those before it.",
        "mrmr",
        "Baselines",
        citations.DING_2005,
    ),
    "relieff": _make_filter_spec(
        "ReliefF",
        "Prefers features that differ between near samples of different classes.",
        "relieff",
        "Baselines",
        citations.KONONENKO_1994,
    ),
    "svm-rfe": _make_filter_spec(
        "SVM-RFE",
        "Trains a linear SVM repeatedly, dropping the features with the smallest weights.",
        "svm-rfe",
        "Baselines",
        citations.GUYON_2002,
    ),
    "random": MethodSpec(
        "Random list",
        "Features drawn at random: the baseline that any method should exceed.",
        "Baselines",
        "random_ranking",
        (FILTER_SECTION,),
        kind=MethodKind.FILTER,
    ),
    "all": MethodSpec(
        "All features",
        "No selection: shows what a short list costs.",
        "Baselines",
        "all_features",
        kind=MethodKind.NO_SELECTION,
    ),
}
