"""The exported tables of performance, subset sizes and every feature's statistics."""

from collections.abc import Iterator

from eliga_gui.core.records import Floats, Ints
from eliga_gui.reporting.csv_encoding import CsvCell, CsvRows
from eliga_gui.reporting.csv_tables import concatenate_configuration_rows
from eliga_gui.reporting.feature_tables import compute_fold_changes, rank_features
from eliga_gui.reporting.names import get_display_name
from eliga_gui.reporting.performance_tables import MEASURES, describe_size
from eliga_gui.study.feature_statistics import FeatureStatistics
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary

_ROWS_PER_BLOCK = 10_000


def make_performance_rows(results: StudyResults) -> CsvRows:
    """Return a row for each measure of each class against the rest; of two, for the positive."""
    class_names = results.study.dataset.target.class_names

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        is_selected = summary is results.selected
        performance = results.performance if is_selected else results.assess_configuration(summary)
        for figures in performance.classes:
            name = class_names[figures.label]
            for key, measure in MEASURES.items():
                if (interval := measure.get_interval(figures)) is not None:
                    yield [key, name, interval.mean, interval.low, interval.high]
            yield ["prevalence", name, figures.prevalence, None, None]

    header = ["measure", "class", "estimate", "low", "high"]
    return concatenate_configuration_rows(results, header, iter_rows)


def make_size_rows(results: StudyResults) -> CsvRows:
    """Return a row for each tested subset size, with its score and the final subset of it."""
    names = results.study.dataset.feature_names

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        subsets = {len(point.features): point.features.tolist() for point in summary.curve}
        for entry in summary.size_scores:
            score, features = entry.score, "; ".join(names[i] for i in subsets[entry.size])
            remark = describe_size(summary, entry.size)
            yield [entry.size, score.mean, score.low, score.high, remark, features]

    header = ["list_size", "uar", "uar_low", "uar_high", "remark", "features"]
    return concatenate_configuration_rows(results, header, iter_rows)


def get_statistic_arrays(statistics: FeatureStatistics) -> dict[str, Floats]:
    """Return the statistics that have one value per feature, by their name in CSV and JSON."""
    return {
        "fold_change": compute_fold_changes(statistics),
        "log2_fold_change": statistics.log2_fold_changes,
        "auc": statistics.aucs,
        "missing_share": statistics.missing_fractions,
        "p_value": statistics.p_values,
        "q_value": statistics.q_values,
    }


def make_statistics_rows(results: StudyResults, max_rows: int | None = None) -> CsvRows:
    """Return a row for each feature in order of p, for the selected configuration."""
    dataset, statistics = results.study.dataset, results.feature_statistics
    class_names = dataset.target.class_names
    arrays = {f"median_{name}": statistics.medians[:, i] for i, name in enumerate(class_names)}
    arrays |= get_statistic_arrays(statistics)
    if len(class_names) > 2:
        arrays |= {f"auc_{name}": statistics.class_aucs[:, i] for i, name in enumerate(class_names)}
    selected = set(results.selected.model.features.tolist())
    positive_name = class_names[statistics.positive_class]

    def iter_block(features: Ints) -> Iterator[list[CsvCell]]:
        columns = [values[features].tolist() for values in arrays.values()]
        for index, *cells in zip(features.tolist(), *columns, strict=True):
            names = [dataset.feature_names[index], get_display_name(dataset, index)]
            source_column = int(dataset.source_columns[index])
            yield [*names, source_column, int(index in selected), *cells, positive_name]

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        order = rank_features(statistics, summary, max_rows)
        for start in range(0, len(order), _ROWS_PER_BLOCK):
            yield from iter_block(order[start : start + _ROWS_PER_BLOCK])

    header = ["feature", "display_name", "source_column", "selected", *arrays, "positive_class"]
    return concatenate_configuration_rows(results.drop_other_configurations(), header, iter_rows)
