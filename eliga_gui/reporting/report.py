"""The report, rendered as a self-contained HTML page."""

from collections.abc import Sequence
from dataclasses import dataclass

lazy import jinja2

from eliga_gui.core.resources import REPORT_TEMPLATE_PATH
from eliga_gui.reporting import (
    display_tables,
    feature_tables,
    messages,
    model_tables,
    performance_tables,
    study_entries,
)
from eliga_gui.reporting.checklist import make_checklist_table
from eliga_gui.reporting.checks import list_checks
from eliga_gui.reporting.citations import find_references
from eliga_gui.reporting.methods_text import format_methods_paragraph
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.study_results import StudyResults

MAX_TABLE_ROWS = 100
# The features outside the subset whose statistics are shown.
_N_OTHER_STATISTICS_ROWS = 10


@dataclass(frozen=True)
class ReportFigure:
    """A rendered figure with its title and caption."""

    title: str
    caption: str
    # The attributes of the img element; sizes are in pixels.
    image_url: str
    width: int
    height: int


def render_report_html(
    results: StudyResults,
    subset_figures: Sequence[ReportFigure],
    comparison_figures: Sequence[ReportFigure],
    is_paginated: bool = False,
) -> str:
    """Return the report. `is_paginated` limits the CSS to what Qt's PDF layout supports."""
    template: jinja2.Template = jinja2.Template(
        REPORT_TEMPLATE_PATH.read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return template.render(
        _make_template_context(results),
        subset_figures=subset_figures,
        comparison_figures=comparison_figures,
        is_paginated=is_paginated,
        max_table_rows=MAX_TABLE_ROWS,
    )


def _make_template_context(results: StudyResults) -> dict[str, object]:
    """Return the report's texts and tables. They are computed here, where mypy checks the calls."""
    study, summary = results.study, results.selected
    methods_paragraph = format_methods_paragraph(results)
    is_narrow = study.dataset.target.n_classes <= performance_tables.MAX_PRINTED_CLASSES
    context: dict[str, object] = {
        "study_name": study.name,
        "dataset_name": study.dataset.name,
        "date": f"{study.created:%Y-%m-%d}",
        "method_title": get_method_name(summary),
        "is_comparison": results.is_comparison,
        "headline": messages.describe_headline(summary),
        "verdict": summary.verdict,
        "verdict_text": messages.describe_verdict(summary),
        "key_figures": performance_tables.list_key_figures(results),
        "positive_class_text": performance_tables.describe_positive_class(results),
        "is_valid_estimate": messages.is_valid_estimate(summary),
        "checks": list_checks(study, summary),
        "findings": messages.list_findings(summary),
        "scores_text": display_tables.describe_scores(summary),
        "metric_definition": display_tables.UAR_DEFINITION,
        "explanation": summary.explanation,
        "stability_text": messages.describe_stability(summary),
        "notes": display_tables.collect_notes(results),
        "features_table": feature_tables.make_features_table(summary),
        "performance_table": performance_tables.make_performance_table(results),
        "class_table": performance_tables.make_class_table(results),
        "confusion_table": performance_tables.make_confusion_table(results) if is_narrow else None,
        "size_table": performance_tables.make_size_table(summary, is_abridged=True),
        "shorter_subset_text": performance_tables.describe_shorter_subset(summary),
        "model_sentences": model_tables.describe_model(summary.model),
        "formula_lines": model_tables.format_formula(summary.model),
        "terms_table": model_tables.make_terms_table(summary.model),
        "inputs_table": model_tables.make_inputs_table(summary.model),
        "statistics_table": feature_tables.make_statistics_table(
            results, len(summary.features) + _N_OTHER_STATISTICS_ROWS
        ),
        "checklist_table": make_checklist_table(results),
        "dataset_entries": study_entries.describe_dataset(study),
        "dataset_notes": study.dataset.notes,
        "methods_paragraph": methods_paragraph,
        "references": find_references(methods_paragraph),
        "runs_table": display_tables.make_runs_table(results),
        "procedure_entries": study_entries.describe_search(study),
    }
    if results.is_comparison:
        context |= {
            "selection_bias_warning": messages.SELECTION_BIAS_WARNING,
            "comparison_table": display_tables.make_comparison_table(results),
            "subset_entries": display_tables.describe_subsets(results),
        }
    return context
