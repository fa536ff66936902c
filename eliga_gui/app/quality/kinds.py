"""The charts that the quality view offers."""

from enum import StrEnum


class QualityChartKind(StrEnum):
    """Each value is the chart's short title."""

    COMPONENTS = "Components"
    TOTALS = "Sample totals"
    MISSING = "Missing values"
    DESIGN = "Class by batch"
