"""The sentence, key figures, checks and subset sizes at the top of the Results page."""

from dataclasses import dataclass

from eliga_gui.core.formatting import format_count
from eliga_gui.reporting import messages, performance_tables
from eliga_gui.reporting.checks import Check, list_checks
from eliga_gui.reporting.display_tables import UAR_DEFINITION, describe_scores
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.reporting.performance_tables import KeyFigure
from eliga_gui.stats.intervals import Verdict
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary


@dataclass(frozen=True)
class SizeChoice:
    """A subset size that the user can pick, with the title and the help text of its control."""

    size: int
    title: str
    help: str


@dataclass(frozen=True)
class ResultOverview:
    """What the selected configuration of a study found."""

    headline: str
    verdict: Verdict
    verdict_text: str
    key_figures: list[KeyFigure]
    class_names: tuple[str, ...]
    positive_class: str
    is_positive_class_guessed: bool
    # Text by topic, "" if it does not apply. `findings` are always shown, `details` on demand.
    findings: dict[str, str]
    details: dict[str, str]
    checks: list[Check]
    size: int
    size_choices: list[SizeChoice]
    # The shortest adequate size or, after a pick, the search's own; None if neither applies.
    size_shortcut: SizeChoice | None


def make_overview(results: StudyResults) -> ResultOverview:
    """Return the overview of `results.selected`. It reads the whole dataset, so use a thread."""
    summary, roles = results.selected, results.study.class_roles
    class_names = results.study.dataset.target.class_names
    return ResultOverview(
        headline=messages.describe_headline(summary),
        verdict=summary.verdict,
        verdict_text=messages.describe_verdict(summary),
        key_figures=performance_tables.list_key_figures(results),
        class_names=class_names,
        positive_class=class_names[roles.positive],
        is_positive_class_guessed=roles.is_guessed,
        findings={
            "Cut-off": _describe_cutoff(results),
            "New batch": _describe_new_batch(summary),
            "Classes": messages.describe_class_pairs(summary),
        },
        details={
            "Scores": f"{UAR_DEFINITION} {describe_scores(summary)}",
            "Batches": messages.describe_batch_scores(summary),
            "Choices": summary.explanation,
            "Stability": messages.describe_stability(summary),
        },
        checks=list_checks(results.study, summary),
        size=len(summary.features),
        size_choices=_list_size_choices(summary),
        size_shortcut=_find_size_shortcut(summary),
    )


def _describe_cutoff(results: StudyResults) -> str:
    """Return which key figures a cut-off rule applies to, or "" for the default rule."""
    if (options := results.study.plan.options).cutoff_rule == "default":
        return ""
    return (
        f"Sensitivity and specificity are at {performance_tables.describe_cutoff_rule(options)}. "
        f"The {results.study.metric.title} stays at the classifier's own threshold."
    )


def _describe_new_batch(summary: ConfigurationSummary) -> str:
    """Return the score on unseen batches, or "" if there is none beside the headline."""
    if (score := summary.batch_holdout_score) is None:
        return ""
    return (
        f"On a batch that the model has not seen, the {messages.get_metric_title(summary)} is "
        f"{messages.format_estimate(score)}."
    )


def _list_size_choices(summary: ConfigurationSummary) -> list[SizeChoice]:
    """Return each size of the curve with its test score or, without one, its inner score."""
    test_scores = {entry.size: entry.score for entry in summary.size_scores}
    metric_title, choices = summary.metric.title, []
    for point in summary.curve:
        size = len(point.features)
        score = f"inner {metric_title} {point.score:.2f}"
        if size == len(summary.final.features):
            # The headline scores the search's choice of a size, and not this size in every run.
            score = "the search's own choice"
        elif size in test_scores:
            score = f"{metric_title} {format_interval(test_scores[size])}"
        remark = performance_tables.describe_size(summary, size)
        choices.append(SizeChoice(size, f"{size:,}: {score}", remark))
    return choices


def _find_size_shortcut(summary: ConfigurationSummary) -> SizeChoice | None:
    """Return the shortest adequate size if it is shorter, else the way back from a picked size."""
    size = summary.shortest_adequate_size
    if size is not None and (sentence := performance_tables.describe_shorter_subset(summary)):
        return SizeChoice(size, f"Shorten to {size:,}", sentence)
    if not summary.is_size_picked:
        return None
    size = len(summary.final.features)
    help = f"Return to the search's own choice of {format_count(size, 'feature')}."
    return SizeChoice(size, f"Back to {size:,}", help)
