"""Sentences that describe results, shared by the window, the report and the CLI."""

from collections.abc import Iterable

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.data.dataset import Dataset
from eliga_gui.reporting.artefacts import find_confounding_variables, format_batch_names
from eliga_gui.reporting.number_formats import format_number, format_range
from eliga_gui.scoring.metrics import get_headline_metric
from eliga_gui.search.registry import METHODS
from eliga_gui.stats.intervals import Interval, Verdict, determine_verdict
from eliga_gui.study.constraints import find_feature_indices
from eliga_gui.study.plan import ListOrigin, Plan
from eliga_gui.study.summary import ConfigurationSummary

# Thresholds of the mean overlap between two runs' subsets.
HIGH_OVERLAP, MODERATE_OVERLAP = 0.8, 0.5
# Below this value of Nogueira's index, an overlap is mostly what random subsets would have.
MIN_STABILITY_BEYOND_CHANCE = 0.4
PAIR_CHANCE_LEVEL = 0.5

SELECTION_BIAS_WARNING = (
    "Picking the method with the top test score overestimates it: some of its advantage is "
    "due to chance. Trust a difference only where its interval excludes zero."
)
UNSEEN_BATCH_NOTE = (
    "No offset is subtracted from a new sample whose batch the model has not seen, so a shift "
    "in that batch can bias its prediction."
)

VERDICT_TITLES: dict[Verdict, str] = {
    "signal": "Signal",
    "unclear": "Unclear",
    "no-signal": "No signal",
    "confounded": "Confounded",
}
_CHANCE_REASONS: dict[Verdict, str] = {
    "signal": "the whole interval lies above chance.",
    "unclear": "the interval includes both chance and useful scores. More samples would settle it.",
    "no-signal": "the list does no better than guessing, so do not rely on it.",
}
_ADDED_VALUE_REASONS: dict[Verdict, str] = {
    "signal": "the whole interval of what the list adds lies above zero.",
    "unclear": "the list may add something to the covariates, or nothing. More samples would "
    "settle it.",
    "no-signal": "the list adds nothing useful to the covariates, so do not rely on it.",
}
_ORIGIN_REASONS = {
    "overlap": "it largely repeats what {search} selected on these same rows",
    "ranks": "its features rank higher on these very rows than those of an outside list would",
    "option": "it was chosen on these same rows",
}


def get_metric_title(summary: ConfigurationSummary) -> str:
    """Return `study.metric.title` for the study that `summary` belongs to."""
    return get_headline_metric(summary.model.dataset.target).title


def get_covariate_names(summary: ConfigurationSummary) -> list[str]:
    dataset = summary.model.dataset
    return [dataset.feature_names[index] for index in dataset.covariates]


def get_forced_names(summary: ConfigurationSummary) -> list[str]:
    """Return the names of the subset's features that the options force into it."""
    forced = find_feature_indices(summary.model.dataset, summary.model.options.forced, "forced")
    indices = set(forced.tolist())
    return [feature.name for feature in summary.features if feature.index in indices]


def format_estimate(interval: Interval, sign: str = "") -> str:
    """Return "mean (95% interval low to high)". `sign` is that of a format specification."""
    mean = format_number(interval.mean, f"{sign}z.2f")
    return f"{mean} (95% interval {format_range(interval, sign)})"


def describe_headline(summary: ConfigurationSummary) -> str:
    """Return one sentence that gives the subset's size and its test score with the interval."""
    subset, metric_title = _describe_subset_size(summary), get_metric_title(summary)
    evidence, is_within_batches = summary.evidence, summary.design.batch_strata is not None
    scope = " within batches" if is_within_batches else ""
    ending = "." if is_valid_estimate(summary) else "; that is no estimate for new samples."
    if evidence.added_value is not None and evidence.covariate_score is not None:
        covariates = format_list(get_covariate_names(summary), last_separator=" and ")
        added_value = format_estimate(evidence.added_value, "+")
        return (
            f"Beyond {covariates}, the list of {subset} adds {added_value} to the {metric_title}"
            f"{scope}: {evidence.score.mean:.2f} with it, {evidence.covariate_score.mean:.2f} "
            f"without{ending}"
        )
    estimate = format_estimate(summary.headline)
    if not is_valid_estimate(summary):
        claim = f"the apparent {metric_title}{scope} is {estimate}"
    elif summary.final_test_score is not None:
        claim = f"the {metric_title}{scope} on the test rows is {estimate}"
    else:
        claim = f"expect a {metric_title} of {estimate} on new samples"
        if is_within_batches:
            is_held_out = summary.model.options.test_scheme == "batches"
            claim += " from a new batch" if is_held_out else " from these batches"
    return f"With {subset}, {claim}, against {summary.chance_level:.2f} by chance{ending}"


def _describe_subset_size(summary: ConfigurationSummary) -> str:
    """Return the subset's number of features, marked if it was picked after the search."""
    size = format_count(len(summary.features), "feature")
    if summary.is_picked_size_tested:
        return f"{size} (a size picked afterwards)"
    if summary.is_size_picked:
        n_selected = len(summary.final.features)
        return f"{size} (picked afterwards; the score is for the search's own {n_selected:,})"
    return size


def is_valid_estimate(summary: ConfigurationSummary) -> bool:
    """Return whether the test scores of `summary` say anything about new samples."""
    return not (summary.is_confounded or summary.list_origin or _is_overturned(summary))


def _is_overturned(summary: ConfigurationSummary) -> bool:
    """Return whether a signal vanishes with the corrections that the options omit."""
    corrected = summary.corrected_evidence
    return corrected is not None and summary.evidence.verdict == "signal" != corrected.verdict


def describe_verdict(summary: ConfigurationSummary) -> str:
    """Return the verdict and its reason, followed by the permutation test's p-value if valid."""
    title = VERDICT_TITLES[summary.verdict]
    if summary.is_confounded:
        reason = explain_confounding(summary.model.dataset, summary.is_test_set_repeated)
        return f"{title}: {reason}"
    if summary.list_origin is not None:
        return f"{title}: {_explain_list_origin(summary.list_origin)}"
    if (corrected := summary.corrected_evidence) is not None and _is_overturned(summary):
        score = f"{get_metric_title(summary)} is {format_estimate(corrected.score)}"
        if corrected.added_value is not None:
            score = f"list adds {format_estimate(corrected.added_value, '+')}"
        return (
            f"{title}: the score may come from a technical artefact that these options leave "
            f"in. With it corrected, the {score}. The Recommended preset corrects it."
        )
    added_value = summary.evidence.added_value
    # A list can add to covariates that are worse than chance, and still be no better than chance.
    is_about_chance = added_value is None or (added_value.low > 0 and summary.verdict != "signal")
    reasons = _CHANCE_REASONS if is_about_chance else _ADDED_VALUE_REASONS
    verdict, p_value = f"{title}: {reasons[summary.verdict]}", summary.p_value
    if p_value is None:
        return verdict
    return (
        f"{verdict} With {summary.n_permutations:,} permutations of the classes, p = {p_value:.2g}."
    )


def explain_confounding(dataset: Dataset, is_test_set_repeated: bool) -> str:
    """Return the variable that the outcome cannot be separated from, and the remedy."""
    if is_test_set_repeated:
        return (
            "the test rows repeat subjects of the training rows, so the score may only reflect "
            "recognising them. Test rows from other subjects would settle it."
        )
    variables = find_confounding_variables(dataset)
    if any(variable.levels for variable in variables):
        remedy = "Measuring samples of every class together in the same batches"
    else:
        remedy = "Measuring the samples again in random order"
    return (
        f"the class cannot be separated from {format_batch_names(variables)}, so the list may "
        f"reflect only that. {remedy} would settle it."
    )


def _explain_list_origin(origin: ListOrigin) -> str:
    """Return why a given list's score is too high, and where to find a valid one."""
    reason = _ORIGIN_REASONS[origin.evidence].format(search=origin.search)
    remedy = "Run a search for a valid estimate, or test the list on other samples."
    if origin.score is not None:
        remedy = f"Report that search's estimate, {format_estimate(Interval(*origin.score))}."
    return f"this list's score is too high, because {reason}. {remedy}"


def list_findings(summary: ConfigurationSummary) -> list[str]:
    """Return the sentences that stand beside the headline: on batches, and on pairs of classes."""
    return list(filter(None, [describe_batch_scores(summary), describe_class_pairs(summary)]))


def describe_batch_scores(summary: ConfigurationSummary) -> str:
    """Return how batches enter the score and what holds for a new one; "" without batches."""
    if summary.design.batch_strata is None:
        return ""
    sentences = ["The score compares samples within their batch, so the batch earns no credit."]
    if summary.model.options.test_scheme == "batches" and summary.final_test_score is None:
        sentences.append("Each batch in turn was new to the model.")
    elif (score := summary.batch_holdout_score) is not None:
        sentences.append(
            f"When each batch in turn is new to the model, the {get_metric_title(summary)} is "
            f"{format_estimate(score)}."
        )
        if summary.verdict == "signal" and score.low <= summary.chance_level:
            sentences.append("So the model is not shown to work in a new batch.")
    return " ".join([*sentences, UNSEEN_BATCH_NOTE])


def get_class_pair_verdicts(summary: ConfigurationSummary) -> dict[tuple[int, int], Verdict]:
    """Return the verdict of each of `summary.class_pair_scores`; none if scores are invalid."""
    if not is_valid_estimate(summary):
        return {}
    return {
        pair: determine_verdict(score, PAIR_CHANCE_LEVEL)
        for pair, score in summary.class_pair_scores.items()
    }


def describe_class_pairs(summary: ConfigurationSummary) -> str:
    """Return which of three or more classes can be told apart; "" unless there is a signal."""
    if summary.verdict != "signal" or not (verdicts := get_class_pair_verdicts(summary)):
        return ""
    names = summary.model.dataset.target.class_names

    def format_pairs(pairs: Iterable[tuple[int, int]]) -> str:
        return format_list([f"{names[a]} from {names[b]}" for a, b in pairs], 6, " and ")

    distinct = [pair for pair, verdict in verdicts.items() if verdict == "signal"]
    others = [pair for pair, verdict in verdicts.items() if verdict != "signal"]
    n_untested = len(names) * (len(names) - 1) // 2 - len(verdicts)
    if not others and not n_untested:
        return "Every pair of classes can be told apart."
    text = "No single pair of classes is clearly told apart."
    if distinct:
        text = f"The model tells {format_pairs(distinct)}."
        if others:
            text += f" It is not shown to tell {format_pairs(others)}."
    if n_untested:
        text += f" {format_count(n_untested, 'pair')} of classes could not be compared."
    return text


def describe_stability(summary: ConfigurationSummary) -> str:
    """Return the overlap of the runs' subsets and its meaning; "" if the method selects nothing."""
    if not METHODS[summary.method].selects_features:
        return ""
    if (overlap := summary.mean_overlap) is None:
        return "Stability needs at least two runs."
    if (stability := summary.stability) is None:
        return "Every run keeps all features."
    sizes = [len(run.features) for run in summary.runs.values()]
    if overlap >= HIGH_OVERLAP:
        meaning = "The runs select nearly the same features"
        if min(sizes) < HIGH_OVERLAP * max(sizes):
            meaning = f"The runs select {min(sizes):,} to {max(sizes):,} features, and agree well"
    elif overlap >= MODERATE_OVERLAP:
        meaning = "The runs agree on some features and differ in the rest"
    else:
        meaning = "The runs select mostly different features, so this list is one of many"
    text = (
        f"{meaning}: of two runs' lists, on average {overlap:.0%} of the shorter is in the other. "
        f"Nogueira's stability index, which is 0 for random lists, is {format_number(stability)}"
    )
    if overlap >= MODERATE_OVERLAP and stability < MIN_STABILITY_BEYOND_CHANCE:
        n_features = summary.model.dataset.n_features - len(summary.model.dataset.covariates)
        if sum(sizes) / len(sizes) >= n_features * overlap / 2:
            text += f", because lists this long overlap by chance among {n_features:,} features"
    return f"{text}."


def list_caveats(plan: Plan, summary: ConfigurationSummary) -> tuple[str, ...]:
    """Return the warnings that apply to the subset and the scores of `summary`."""
    final, notes = summary.final, []
    if summary.is_picked_size_tested:
        notes.append(
            f"The size {len(summary.features)} was picked after the search. The estimate is for "
            "that size, and is a little high if the size was picked for its test score."
        )
    elif summary.is_size_picked:
        notes.append(
            f"The size {len(summary.features)} was picked after the search. The estimate is for "
            f"the search's own choice, of {len(final.features)}."
        )
    if len(summary.runs) < plan.n_runs:
        notes.append(f"Only {len(summary.runs)} of {plan.n_runs} runs have finished.")
    if not plan.has_fixed_test and final.test is not None:
        notes.append("The search on all rows has not finished; this is the fittest run's list.")
    if summary.list_origin is not None:
        if summary.list_origin.evidence != "option":
            notes.append(
                "If the list does come from other samples, set Source of the list "
                "(given_list_source) to outside."
            )
    elif plan.configurations[summary.configuration].is_given_list:
        notes.append("The estimate for a given list holds only if it was chosen on other samples.")
    return (*notes, *final.notes, *plan.notes)
