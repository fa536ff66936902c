"""The final model's predictions for new samples, and their score where classes are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text
from eliga_gui.core.records import Ints
from eliga_gui.data.batches import compute_overlap_weights, find_confounded_strata
from eliga_gui.io.cell_matrix import ProgressCallback
from eliga_gui.io.new_samples import NewSamples
from eliga_gui.io.options import ReadOptions
from eliga_gui.models.predictions import CalibratedPrediction
from eliga_gui.reporting.cohort import Cohort, ScaleShiftError, read_cohort
from eliga_gui.reporting.csv_encoding import CsvCell, encode_csv
from eliga_gui.reporting.messages import describe_verdict
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.reporting.output_files import write_output_file
from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.stats.intervals import Interval, Verdict
from eliga_gui.stats.resampling import ResamplingDesign
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.performance import assess_performance
from eliga_gui.study.prediction import score_predictions
from eliga_gui.study.row_matching import count_known_rows
from eliga_gui.study.study_results import StudyResults, format_picked_size_note


@dataclass(frozen=True)
class PredictionReport:
    """The result of applying a final model to a file of new samples."""

    # A header, then a row per sample.
    rows: list[list[CsvCell]]
    sentence: str
    notes: tuple[str, ...]
    # Those of the search that made the model, not of these samples.
    verdict: Verdict
    verdict_sentence: str
    # Computed on the predicted samples whose class is one of the model's; None without any.
    # If they all have one class, `score` is None and `recall` is that class's.
    score: Interval | None = None
    recall: Interval | None = None
    accuracy: float | None = None
    # For the tables of `performance_tables`. Figures that these samples cannot give are None.
    performance: DiagnosticPerformance | None = None

    def write_csv(self, path: Path) -> None:
        write_output_file(path, encode_csv(self.rows))


def apply_model(
    results: StudyResults,
    path: Path,
    options: ReadOptions | None = None,
    progress: ProgressCallback | None = None,
    allow_shift: bool = False,
) -> PredictionReport:
    """Predict the samples in `path` with the final model of `results.selected`.

    Raises a ScaleShiftError if they are on another scale, unless `allow_shift` is set.
    """
    summary = results.selected
    cohort = read_cohort(summary.model, path, options, progress)
    if cohort.shift_message and not allow_shift:
        raise ScaleShiftError(
            f"{cohort.shift_message} Check their units, and whether they are logarithms or "
            "percentages. To predict them as they are, allow the shift (--allow-shift)."
        )
    samples = cohort.samples
    if not cohort.has_values.any():
        raise InputError(f"No sample in {path.name} has a value that the model can use.")
    prediction = summary.model.fitted.predict(
        cohort.input_values, samples.batch_values, samples.sample_ids
    )
    report = PredictionReport(
        rows=_make_rows(results, cohort, prediction),
        sentence=f"{format_count(int(cohort.has_values.sum()), 'sample')} predicted.",
        notes=(*samples.notes, *cohort.notes, *_iter_warnings(summary.model, cohort)),
        verdict=summary.verdict,
        verdict_sentence=_describe_search_verdict(results),
    )
    return _add_score(report, results, cohort, prediction)


def _describe_search_verdict(results: StudyResults) -> str:
    """Return the verdict of the search that made the model, with its reason unless it is signal."""
    summary = results.selected
    verdict = "Signal." if summary.verdict == "signal" else describe_verdict(summary)
    return f"The model is from {results.study.name}, whose verdict was {verdict}"


def _add_score(
    report: PredictionReport,
    results: StudyResults,
    cohort: Cohort,
    prediction: CalibratedPrediction,
) -> PredictionReport:
    """Return `report` with the score of the predicted samples whose class is known, if any."""
    target, metric, samples = results.study.dataset.target, results.study.metric, cohort.samples
    class_indices = {name: index for index, name in enumerate(target.class_names)}
    y_true = np.array([class_indices.get(label or "", -1) for label in samples.labels])
    if not len(rows := np.flatnonzero((y_true >= 0) & cohort.has_values)):
        return report
    classes = np.unique(y_true[rows])
    batch_strata, notes = None, report.notes
    if results.selected.model.options.adjust_batches and len(classes) > 1:
        batch_strata = samples.batch_strata
    if batch_strata is not None and _is_confounded(batch_strata[rows], y_true[rows]):
        batch_strata = None
        notes += (
            "In these samples the batch determines the class, so their score may reflect only "
            "the batch.",
        )
    # The new samples are a fixed test set.
    design = ResamplingDesign(
        has_fixed_test=True,
        has_test_folds=False,
        split_groups=_find_subjects(samples),
        sample_weight=np.ones(len(y_true)),
        batch_strata=batch_strata,
    )
    test = score_predictions(
        rows,
        target.model_copy(update={"labels": y_true[rows]}),
        prediction.take_rows(rows),
        design.sample_weight[rows],
        results.selected.model.fitted.calibration_set,
    )
    score, subject = metric.compute_interval(design, [test]), f"{len(rows):,} of known class"
    if (n_subjects := len(np.unique(design.split_groups[rows]))) < len(rows):
        subject += f", from {format_count(n_subjects, 'subject')}"
    performance = assess_performance(results.study, design, [test])
    report = replace(report, accuracy=test.accuracy, notes=notes, performance=performance)
    if len(classes) == 1:
        sentence = (
            f"On the {subject}, all {quote_text(target.class_names[classes[0]])}, the recall with "
            f"its 95% interval is {format_interval(score)}. One class cannot show how well the "
            "model tells classes apart."
        )
        return replace(report, recall=score, sentence=f"{report.sentence} {sentence}")
    scope = "" if batch_strata is None else " within batches"
    sentence = (
        f"On the {subject}, the {metric.title}{scope} with its 95% interval is "
        f"{format_interval(score)}, and the accuracy is {test.accuracy:.2f}."
    )
    if len(classes) < target.n_classes:
        sentence += f" They hold only {len(classes)} of the {target.n_classes} classes."
    return replace(report, score=score, sentence=f"{report.sentence} {sentence}")


def _find_subjects(samples: NewSamples) -> Ints:
    """Return a code per sample that is equal within a group or, without groups, for equal ids."""
    subjects = np.array(samples.sample_ids) if samples.groups is None else samples.groups
    return np.unique_inverse(subjects).inverse_indices


def _is_confounded(batch_strata: Ints, y_true: Ints) -> bool:
    """Return whether some class shares too few batches with the others to be compared."""
    strata = np.unique_inverse(y_true).inverse_indices
    weights = compute_overlap_weights(batch_strata, strata, np.ones(len(strata)))
    return bool(len(find_confounded_strata(strata, weights)))


def _make_rows(
    results: StudyResults, cohort: Cohort, prediction: CalibratedPrediction
) -> list[list[CsvCell]]:
    """Return the header and a row for each sample, with its predicted class and probabilities."""
    dataset, samples, inputs = results.study.dataset, cohort.samples, results.selected.model.inputs
    class_names, n_samples = dataset.target.class_names, len(samples.sample_ids)

    def mask_cells(cells: Sequence[CsvCell]) -> list[CsvCell]:
        pairs = zip(cells, cohort.has_values.tolist(), strict=True)
        return [cell if has_values else None for cell, has_values in pairs]

    predicted_names = mask_cells([class_names[label] for label in prediction.labels.tolist()])
    columns: dict[str, Sequence[CsvCell]] = {
        "sample": samples.sample_ids,
        "predicted": predicted_names,
    }
    if any(samples.labels):
        columns["class"] = samples.labels
        columns["correct"] = [
            None if None in pair else int(pair[0] == pair[1])
            for pair in zip(samples.labels, predicted_names, strict=True)
        ]
    columns["missing_values"] = np.isnan(samples.values[:, : len(inputs)]).sum(axis=1).tolist()
    for label, name in enumerate(class_names):
        columns[f"score_{name}"] = mask_cells(prediction.scores[:, label].tolist())
    for label, name in enumerate(class_names):
        columns[f"probability_{name}"] = mask_cells(prediction.probabilities[:, label].tolist())
    if note := format_picked_size_note(results.selected):
        columns["note"] = [note] * n_samples
    columns["out_of_range"] = [
        "; ".join(dataset.feature_names[feature] for feature in inputs[is_outside])
        for is_outside in cohort.is_out_of_range
    ]
    columns["verdict"] = [results.selected.verdict] * n_samples
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _iter_warnings(model: ModelSpec, cohort: Cohort) -> Iterator[str]:
    """Yield warnings about the scale, missing values, batches, classes and training rows."""
    dataset, samples = model.dataset, cohort.samples
    values = samples.values[:, : len(model.inputs)]
    if cohort.shift_message:
        yield f"{cohort.shift_message} The predictions are probably wrong."
    elif n_outside := int(cohort.is_out_of_range.any(axis=1).sum()):
        yield (
            f"Values outside the training range, in {format_count(n_outside, 'sample')}, are "
            "named in the column out_of_range."
        )
    if empty_ids := [samples.sample_ids[row] for row in np.flatnonzero(~cohort.has_values)]:
        yield f"Not predicted, for lack of values: {format_quoted_list(empty_ids)}."
    if n_incomplete := int((np.isnan(values).any(axis=1) & cohort.has_values).sum()):
        yield (
            f"Missing values in {format_count(n_incomplete, 'sample')} were imputed from the "
            "training rows."
        )
    if model.options.adjust_batches:
        yield from _iter_batch_warnings(model, samples)
    given_classes = {label for label in samples.labels if label}
    if unknown_classes := sorted(given_classes - set(dataset.target.class_names)):
        yield (
            "Left out of the score, as the model has no such class: "
            f"{format_quoted_list(unknown_classes)}."
        )
    if n_overlapping := count_known_rows(
        dataset.values[np.ix_(model.training_rows, model.inputs)],
        [dataset.sample_ids[row] for row in model.training_rows],
        values,
        samples.sample_ids,
    ):
        yield (
            f"The model was trained on {n_overlapping:,} of these samples, so their predictions "
            "overestimate its performance."
        )


def _iter_batch_warnings(model: ModelSpec, samples: NewSamples) -> Iterator[str]:
    """Yield a warning for each batch variable whose offset is unknown for some of `samples`."""
    for variable, values in zip(model.dataset.batches, samples.batch_values.T, strict=True):
        if not (n_unknown := int((~np.isin(values, variable.values[model.training_rows])).sum())):
            continue
        name = quote_text(variable.name)
        if not variable.levels:
            yield f"New samples are not part of the run order {name}, so no drift was subtracted."
            continue
        levels = samples.unseen_batches.get(variable.name)
        examples = f" ({format_quoted_list(levels)})" if levels else ""
        yield (
            f"No offset was subtracted from {format_count(n_unknown, 'sample')} whose {name} is "
            f"not given or is new to the model{examples}; a shift there can bias the predictions."
        )
