"""The key figures and the tables of diagnostic performance, of a study or a labelled cohort."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from eliga_gui.core.formatting import format_count
from eliga_gui.reporting.display_tables import UAR_DEFINITION, DisplayColumn, DisplayTable
from eliga_gui.reporting.number_formats import format_interval, format_number, format_range
from eliga_gui.stats.diagnostic_performance import ClassPerformance, DiagnosticPerformance
from eliga_gui.stats.intervals import Interval
from eliga_gui.study.options import ReportingOptions
from eliga_gui.study.size_scores import SizeScore
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary

# With more classes, the confusion table is wider than a page or a terminal.
MAX_PRINTED_CLASSES = 8
_ROUND_SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200)
_KEY_MEASURES = ("auc", "sensitivity", "specificity")
_CLASS_MEASURES = (*_KEY_MEASURES, "positive_predictive_value", "negative_predictive_value")


@dataclass(frozen=True)
class Measure:
    """A figure of one class against the rest. `help` can name the `{positive}` and `{negative}`."""

    title: str
    help: str
    get_interval: Callable[[ClassPerformance], Interval | None]
    decimals: int = 2


# By their keys in JSON and CSV.
MEASURES = {
    "auc": Measure(
        "AUC",
        "The chance that a sample of {positive} scores higher than one of {negative}; 0.5 is "
        "guessing.",
        lambda figures: figures.auc,
    ),
    "sensitivity": Measure(
        "Sensitivity",
        "The share of {positive} that is called positive.",
        lambda figures: figures.sensitivity,
    ),
    "specificity": Measure(
        "Specificity",
        "The share of {negative} that is called negative.",
        lambda figures: figures.specificity,
    ),
    "positive_likelihood_ratio": Measure(
        "Positive likelihood ratio",
        "The factor by which a positive result changes the odds of {positive}.",
        lambda figures: figures.positive_likelihood_ratio,
    ),
    "negative_likelihood_ratio": Measure(
        "Negative likelihood ratio",
        "The factor by which a negative result changes them.",
        lambda figures: figures.negative_likelihood_ratio,
    ),
    "positive_predictive_value": Measure(
        "Positive predictive value",
        "The share of positive results that are right, at a prevalence of {prevalence}.",
        lambda figures: figures.positive_predictive_value,
        decimals=3,
    ),
    "negative_predictive_value": Measure(
        "Negative predictive value",
        "The share of negative results that are right, at a prevalence of {prevalence}.",
        lambda figures: figures.negative_predictive_value,
        decimals=3,
    ),
    "calibration_slope": Measure(
        "Calibration slope",
        "1 is ideal. Below 1 the probabilities are too extreme, and above 1 too cautious.",
        lambda figures: figures.calibration.slope if figures.calibration else None,
    ),
    "calibration_intercept": Measure(
        "Calibration intercept",
        "0 is ideal. Above 0 the probabilities of {positive} are too low on average.",
        lambda figures: figures.calibration.intercept if figures.calibration else None,
    ),
    "brier_score": Measure(
        "Brier score",
        "The mean squared error of the probabilities: 0 is perfect, and {null_brier_score:.3f} "
        "is uninformative.",
        lambda figures: figures.calibration.brier_score if figures.calibration else None,
        decimals=3,
    ),
}


@dataclass(frozen=True)
class KeyFigure:
    """An estimate with its 95% interval and a sentence that explains it."""

    key: str
    title: str
    interval: Interval
    help: str
    decimals: int = 2
    # The sign option of a format specification.
    sign: str = ""

    @property
    def value_text(self) -> str:
        return format_number(self.interval.mean, f"{self.sign}z.{self.decimals}f")

    @property
    def interval_text(self) -> str:
        return format_range(self.interval, self.sign, self.decimals)


def list_key_figures(results: StudyResults) -> list[KeyFigure]:
    """Return the headline score, then the AUC, sensitivity and specificity that the tests give.

    With covariates, the first is what the subset adds to their score.
    """
    summary, names = results.selected, results.study.dataset.target.class_names
    title = summary.metric.title
    headline = KeyFigure("test_score", title, summary.headline, UAR_DEFINITION)
    if (added_value := summary.evidence.added_value) is not None:
        help = f"The {title} with the list minus that of the covariates alone."
        headline = KeyFigure("added_value", f"Added {title}", added_value, help, sign="+")
    positive = results.performance.positive
    suffix = f" for {names[positive.label]}" if len(names) > 2 else ""
    figures = _list_figures(positive, names, suffix)
    return [headline, *(figure for figure in figures if figure.key in _KEY_MEASURES)]


def _list_figures(
    figures: ClassPerformance, class_names: Sequence[str], title_suffix: str = ""
) -> list[KeyFigure]:
    """Return each of MEASURES that `figures` has."""
    values = {
        "positive": class_names[figures.label],
        "negative": _get_negative_name(class_names, figures.label),
        "prevalence": format_prevalence(figures.prevalence),
        "null_brier_score": figures.calibration.null_brier_score if figures.calibration else 0,
    }
    return [
        KeyFigure(key, m.title + title_suffix, interval, m.help.format_map(values), m.decimals)
        for key, m in MEASURES.items()
        if (interval := m.get_interval(figures)) is not None
    ]


def _get_negative_name(class_names: Sequence[str], positive_class: int) -> str:
    return class_names[1 - positive_class] if len(class_names) == 2 else "the other classes"


def format_prevalence(prevalence: float) -> str:
    return f"{100 * prevalence:.3g}%"


def describe_positive_class(results: StudyResults) -> str:
    """Return the sentence that names the positive class, and says if it was guessed."""
    roles, names = results.study.class_roles, results.study.dataset.target.class_names
    return (
        f"The positive class is {names[roles.positive]}{' (guessed)' if roles.is_guessed else ''}, "
        f"against {_get_negative_name(names, roles.positive)}."
    )


def describe_cutoff_rule(options: ReportingOptions) -> str:
    """Return a noun phrase for the cut-off that `options` ask for."""
    if options.cutoff_rule == "default":
        return "the classifier's own threshold"
    if options.cutoff_rule == "youden":
        return "the cut-off with the highest Youden index"
    return f"the cut-off for a {options.cutoff_rule} of {100 * options.required_rate:g}%"


def make_performance_table(
    results: StudyResults, performance: DiagnosticPerformance | None = None
) -> DisplayTable[KeyFigure]:
    """Return a row for each measure of the positive class. `performance` can be a cohort's."""
    performance = performance or results.performance
    columns: list[DisplayColumn[KeyFigure]] = [
        DisplayColumn("Measure", "", lambda figure: figure.title, is_numeric=False),
        DisplayColumn("Estimate", "", lambda figure: figure.value_text),
        DisplayColumn("95% interval", "", lambda figure: figure.interval_text),
        DisplayColumn("Meaning", "", lambda figure: figure.help, is_numeric=False),
    ]
    caption = (
        f"{describe_positive_class(results)} Samples are called positive by "
        f"{describe_cutoff_rule(results.study.plan.options)}."
    )
    if not performance.is_prevalence_given and performance.positive.positive_predictive_value:
        caption += (
            " Predictive values are at the prevalence among the tested samples; set Prevalence to "
            "that of the intended use."
        )
    if not performance.has_probabilities:
        caption += " This search was saved without test probabilities, so it has no calibration."
    rows = _list_figures(performance.positive, results.study.dataset.target.class_names)
    return DisplayTable(columns, rows, caption)


def make_class_table(
    results: StudyResults, performance: DiagnosticPerformance | None = None
) -> DisplayTable[ClassPerformance] | None:
    """Return a row for each class against the rest, or None if there are only two."""
    if len(names := results.study.dataset.target.class_names) == 2:
        return None
    columns: list[DisplayColumn[ClassPerformance]] = [
        DisplayColumn("Class", "", lambda figures: names[figures.label], is_numeric=False)
    ]
    for measure in itemgetter(*_CLASS_MEASURES)(MEASURES):
        title = measure.title.replace(" ", "\n", 1)
        columns.append(DisplayColumn(title, "", measure.get_interval, format_interval))
    caption = (
        "Each class against the rest, with 95% intervals. Predictive values are at the class's "
        "share of the tested samples or, for the positive class, at any given prevalence."
    )
    return DisplayTable(columns, (performance or results.performance).classes, caption)


def make_confusion_table(
    results: StudyResults, performance: DiagnosticPerformance | None = None
) -> DisplayTable[int]:
    """Return the subjects by true class (a row per label) and by predicted class."""
    performance = performance or results.performance
    counts, names = performance.confusion_table, results.study.dataset.target.class_names
    labels = sorted(range(len(names)), key=lambda label: label != performance.positive_class)

    def make_count_column(predicted: int) -> DisplayColumn[int]:
        title = f"Predicted\n{names[predicted]}"
        return DisplayColumn(title, "", lambda label: int(counts[label, predicted]), "{:,}".format)

    columns: list[DisplayColumn[int]] = [
        DisplayColumn("True class", "", names.__getitem__, is_numeric=False),
        *map(make_count_column, labels),
        DisplayColumn("Total", "", lambda label: int(counts[label].sum()), "{:,}".format),
    ]
    caption = (
        "Each tested subject counts once. Where it has several rows or was tested several times, "
        "these share its count and the cells are rounded, so rates from this table can differ "
        "slightly from the estimates."
    )
    if performance.is_table_weighted:
        caption += " Subjects are weighted within their class, as they are for the estimates."
    return DisplayTable(columns, labels, caption)


def make_size_table(
    summary: ConfigurationSummary, is_abridged: bool = False
) -> DisplayTable[SizeScore] | None:
    """Return a row for each tested subset size, or None if the method tests no other sizes.

    `is_abridged` keeps only round sizes and those with a remark.
    """
    if not summary.size_scores:
        return None
    columns: list[DisplayColumn[SizeScore]] = [
        DisplayColumn("Features", "", lambda entry: entry.size),
        DisplayColumn(
            f"Test {summary.metric.title} (95% interval)",
            "",
            lambda entry: entry.score,
            format_interval,
        ),
        DisplayColumn(
            "Remark", "", lambda entry: describe_size(summary, entry.size), is_numeric=False
        ),
    ]
    source = "Each run selected and tested its own list of each size."
    if not summary.is_size_picked:
        source += " The headline can differ, because there each run also chose its size."
    if summary.design.has_fixed_test:
        source = "The list of each size was tested on the fixed test rows."
    caption = f"{source} The score of a size that is picked from this table is a little high."
    rows = [
        entry
        for entry in summary.size_scores
        if not is_abridged or entry.size in _ROUND_SIZES or describe_size(summary, entry.size)
    ]
    return DisplayTable(columns, rows, caption)


def describe_size(summary: ConfigurationSummary, size: int) -> str:
    """Return what sets the subset of `size` apart from those of other sizes, or ""."""
    remarks = {
        "the search's own size": size == len(summary.final.features),
        "picked afterwards": summary.is_size_picked and size == len(summary.features),
        "the shortest that is about as good as the best": size == summary.shortest_adequate_size,
    }
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def describe_shorter_subset(summary: ConfigurationSummary) -> str:
    """Return the sentence on a shorter subset that tests about as well, or "" if there is none."""
    size = summary.shortest_adequate_size
    if size is None or size >= len(summary.features) or summary.verdict != "signal":
        return ""
    score = next(entry.score for entry in summary.size_scores if entry.size == size)
    return (
        f"A list of {format_count(size, 'feature')} tests within one standard error of the best "
        f"size, with a {summary.metric.title} of {format_interval(score)}; picking it for "
        "that makes its score a little high."
    )
