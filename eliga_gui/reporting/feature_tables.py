"""The display tables of the selected features, and of the statistics of every feature."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.core.records import Floats, Ints
from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.reporting.messages import get_covariate_names, get_forced_names
from eliga_gui.reporting.names import make_label_lookup
from eliga_gui.reporting.number_formats import format_number, format_p_value, format_significant
from eliga_gui.study.feature_statistics import FeatureStatistics
from eliga_gui.study.results import CORE_FREQUENCY
from eliga_gui.study.selected_features import SelectedFeature
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary

FALSE_DISCOVERY_RATE = 0.05
# With more classes, the medians are only in the exported table.
_MAX_MEDIAN_COLUMNS = 4
_SCALE_PHRASES = {"log2": "base 2", "log10": "base 10", "ln": "base e"}


def make_features_table(summary: ConfigurationSummary) -> DisplayTable[SelectedFeature]:
    """Return a row for each feature of the final subset, the strongest evidence first."""
    dataset, forced_names = summary.model.dataset, set(get_forced_names(summary))
    get_label, metric_title = make_label_lookup(dataset), summary.metric.title

    def make_frequency_column(
        title: str, help: str, get_frequency: Callable[[SelectedFeature], float | None]
    ) -> DisplayColumn[SelectedFeature]:
        return DisplayColumn(
            title,
            help,
            lambda feature: math.inf if feature.name in forced_names else get_frequency(feature),
            lambda frequency: "forced" if math.isinf(frequency) else f"{frequency:.0%}",
        )

    resample_columns: list[DisplayColumn[SelectedFeature]] = []
    importance_help = (
        f"The {metric_title} lost without it, on inner folds of the rows that chose it. Near "
        "zero, it is redundant."
    )
    if summary.n_resamples:
        importance_help = (
            f"The {metric_title} lost when its values are shuffled, in rows that each resample "
            "held out."
        )
        frequency_help = (
            f"The share of {summary.n_resamples:,} resamples of half the samples that selected it."
        )
        if summary.chance_frequency is not None:
            frequency_help += (
                f" With shuffled classes, the top feature reaches {summary.chance_frequency:.0%}."
            )
        resample_columns = [
            make_frequency_column(
                "Selection\nfrequency", frequency_help, lambda feature: feature.resample_frequency
            ),
            DisplayColumn(
                "Core",
                f"A frequency of at least {CORE_FREQUENCY:.0%}, and above chance.",
                lambda feature: "yes" if feature.is_core else "",
                is_numeric=False,
            ),
        ]
    columns: list[DisplayColumn[SelectedFeature]] = [
        DisplayColumn("Feature", "", lambda f: get_label(f.name), is_numeric=False),
        *resample_columns,
        make_frequency_column(
            "Tested\nruns" if resample_columns else "Selected in",
            f"The share of {format_count(len(summary.runs), 'run')} whose own list had it.",
            lambda feature: feature.frequency,
        ),
        DisplayColumn(
            "Importance",
            importance_help,
            lambda feature: feature.importance,
            lambda importance: format_number(importance, "z.3f"),
        ),
        DisplayColumn("Direction", "", lambda feature: feature.direction, is_numeric=False),
        DisplayColumn(
            "Substitutes",
            "Features that can take its place at almost no loss, each with its correlation.",
            lambda feature: "; ".join(
                f"{get_label(name)}, r = {format_number(correlation)}"
                for name, correlation in feature.substitutes
            ),
            is_numeric=False,
        ),
    ]
    sentences = ["The strongest evidence comes first."]
    sentences += [
        f"{' '.join(column.title.split())}: {column.help[0].lower()}{column.help[1:]}"
        for column in columns
        if column.help
    ]
    if summary.model.options.normalization != "none" or summary.design.batch_strata is not None:
        sentences.append(
            "Directions are those after any sample normalisation and batch correction."
        )
    if forced_names:
        sentences.append(
            "A forced feature is in every list by request, which is no evidence for it."
        )
    if covariates := get_covariate_names(summary):
        sentences.append(f"The model also uses {format_list(covariates, last_separator=' and ')}.")
    return DisplayTable(columns, summary.features, " ".join(sentences))


def rank_features(
    statistics: FeatureStatistics, summary: ConfigurationSummary, max_count: int | None = None
) -> Ints:
    """Return the features, without covariates, in ascending order of p; untested ones are last.

    `max_count` keeps the subset of `summary`, and fills up to that count with the leading others.
    """
    order = np.argsort(statistics.p_values, kind="stable")
    order = order[~np.isin(order, summary.model.dataset.covariates)]
    if max_count is None:
        return order
    is_selected = np.isin(order, summary.model.features)
    return order[is_selected | (np.cumsum(~is_selected) <= max_count - is_selected.sum())]


def compute_fold_changes(statistics: FeatureStatistics) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp2(statistics.log2_fold_changes)


def make_statistics_table(results: StudyResults, max_rows: int | None = None) -> DisplayTable[int]:
    """Return a row per feature index, as `rank_features` orders them. This can take seconds."""
    dataset, statistics = results.study.dataset, results.feature_statistics
    names, selected = dataset.target.class_names, set(results.selected.model.features.tolist())
    positive_name = names[statistics.positive_class]

    def make_column(
        title: str, help: str, values: Floats, format_value: Callable[[float], str]
    ) -> DisplayColumn[int]:
        return DisplayColumn(
            title, help, lambda i: None if math.isnan(values[i]) else float(values[i]), format_value
        )

    columns: list[DisplayColumn[int]] = [
        DisplayColumn("Feature", "", dataset.get_feature_label, is_numeric=False),
        DisplayColumn("In the\nlist", "", lambda i: "yes" * (i in selected), is_numeric=False),
        *(
            make_column(f"Median\n{name}", "", statistics.medians[:, label], format_significant)
            for label, name in enumerate(names if len(names) <= _MAX_MEDIAN_COLUMNS else ())
        ),
        make_column(
            "Fold\nchange",
            f"The median of {positive_name} over that of the rest.",
            compute_fold_changes(statistics),
            format_significant,
        ),
        make_column(
            "AUC", f"Above 0.5 if it is higher in {positive_name}.", statistics.aucs, format_number
        ),
        make_column("Missing", "", statistics.missing_fractions, "{:.0%}".format),
        make_column("p", f"{statistics.test_name} test.", statistics.p_values, format_p_value),
        make_column("q", "Benjamini-Hochberg.", statistics.q_values, format_p_value),
    ]
    rows: Sequence[int] = rank_features(statistics, results.selected, max_rows).tolist()
    caption = describe_statistics(statistics, names)
    if len(rows) < dataset.n_features - len(dataset.covariates):
        caption += " The table has the list and the other features with the lowest p."
    return DisplayTable(columns, rows, caption)


def describe_rank_test(statistics: FeatureStatistics) -> str:
    """Return a noun phrase for the test of single features, with what it allows for."""
    adjustments = {
        "subjects": statistics.has_groups,
        "batches": statistics.has_batches,
        "covariates": statistics.has_covariates,
    }
    allowed = format_list([name for name, applies in adjustments.items() if applies], 3, " and ")
    return f"the {statistics.test_name} test" + (f", allowing for {allowed}" if allowed else "")


def describe_statistics(statistics: FeatureStatistics, class_names: Sequence[str]) -> str:
    """Return what `statistics` were computed from, and how many features differ."""
    n_tested = int(np.count_nonzero(~np.isnan(statistics.q_values)))
    n_discoveries = int(np.count_nonzero(statistics.q_values < FALSE_DISCOVERY_RATE))
    source = format_count(statistics.n_rows, "sample")
    if statistics.normalization != "none":
        source += ", after sample normalisation"
    text = (
        f"Each feature alone, in {source}. p is from {describe_rank_test(statistics)}; "
        f"Benjamini-Hochberg's q is below {FALSE_DISCOVERY_RATE} for {n_discoveries:,} of "
        f"{format_count(n_tested, 'feature')}. Fold change and AUC set "
        f"{class_names[statistics.positive_class]} against the rest, so an AUC below 0.5 means "
        "lower values."
    )
    if base := _SCALE_PHRASES.get(statistics.scale):
        guess = " (guessed)" if statistics.is_scale_guessed else ""
        text += f" The values are taken for logarithms to {base}{guess}."
    return f"{text} These figures describe the data, and are no test of the list."
