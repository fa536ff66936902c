"""Dependencies between options: which values setting one implies, and when it has no effect."""

from collections.abc import Mapping, Sequence

from eliga_gui.scoring.objectives import OBJECTIVES
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.registry import METHODS
from eliga_gui.study.options import StudyOptions, from_preset

# By option, its parent option and the parent's values that activate it. The first can be implied.
_DEPENDENCIES: dict[str, tuple[str, tuple[str, ...]]] = {
    "test_share": ("test_scheme", ("share",)),
    "folds": ("test_scheme", ("folds",)),
    "validation_share": ("validation_scheme", ("share",)),
    **{
        name: ("objective", tuple(key for key, o in OBJECTIVES.items() if name in o.option_names))
        for objective in OBJECTIVES.values()
        for name in objective.option_names
    },
    "reference_feature": ("normalization", ("reference",)),
    "required_rate": ("cutoff_rule", ("sensitivity", "specificity")),
    "methods": ("comparison", ("none",)),
    "svm_c": ("classifier", ("auto", "linear-svm", "rbf-svm")),
    "rbf_gamma": ("classifier", ("auto", "rbf-svm")),
    "neighbours": ("classifier", ("auto", "knn")),
}
_IMPLIABLE_OPTIONS = {"normalization", "test_scheme", "validation_scheme", "objective"}
_METHOD_SECTIONS = {section for spec in METHODS.values() for section in spec.sections}


def resolve_options(
    preset: str | None, overrides: Mapping[str, object], has_custom_classifier: bool = False
) -> StudyOptions:
    """Return `preset` with `overrides`, and with the split schemes and objective they imply."""
    options = from_preset(preset, **overrides)
    explicit = {*overrides, options.sweep_option}
    implied: dict[str, str] = {}
    # Options with fewer activating values go first, so the implied value suits the others too.
    for name, (parent, values) in sorted(_DEPENDENCIES.items(), key=lambda item: len(item[1][1])):
        is_inactive = name in explicit and getattr(options, parent) not in values
        if is_inactive and parent in _IMPLIABLE_OPTIONS - explicit:
            implied.setdefault(parent, values[0])
    if "inner_folds" in explicit and not explicit & {"validation_scheme", "validation_share"}:
        implied["validation_scheme"] = "folds"
    # An explicit classifier implies an objective that trains it.
    has_classifier = (
        has_custom_classifier
        or options.classifier != "auto"
        or options.sweep_option == "classifier"
    )
    needs_objective = not OBJECTIVES[options.objective].uses_model and "objective" not in explicit
    kinds = {METHODS[method].kind for method in options.methods}
    uses_wrappers = MethodKind.WRAPPER in kinds and MethodKind.SELF_TUNING not in kinds
    if has_classifier and needs_objective and uses_wrappers:
        implied.setdefault("objective", "weighted-sum")
    return options.replace_values(**implied)


def explain_unused_option(
    name: str, configurations: Sequence[tuple[str, StudyOptions]]
) -> str | None:
    """Return why the option `name` affects none of the (method, options) pairs, else None."""
    declaration = StudyOptions.get_declarations()[name]
    prefix = f"{declaration.title} ({name}) has no effect"
    if name in _DEPENDENCIES:
        parent, values = _DEPENDENCIES[name]
        if not any(getattr(options, parent) in values for _, options in configurations):
            return f"{prefix} unless {parent} is {' or '.join(values)}."
    used_sections = {
        section for method, _ in configurations for section in METHODS[method].sections
    }
    if declaration.section in _METHOD_SECTIONS - used_sections:
        return f"{prefix} on the chosen methods."
    return None
