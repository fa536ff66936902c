"""Predictions for new samples, with their scores and warnings."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eliga_gui.core.errors import InputError
from eliga_gui.reporting.exports import EXPORT_FORMATS
from eliga_gui.reporting.prediction_report import apply_model
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults
from tests.project.examples import make_example_study, make_new_samples, make_picked_size_study


def predict_frame(frame, study, directory):
    """Return the report for the samples in `frame`, and its CSV output as a data frame."""
    frame.to_csv(directory / "new.csv", index=False)
    report = apply_model(StudyResults.from_study(study), directory / "new.csv")
    report.write_csv(directory / "out.csv")
    return report, pd.read_csv(directory / "out.csv")


@pytest.mark.parametrize(
    ("name", "svm_c", "training_rows"), [("curve", 1, slice(None)), ("compared", 100, slice(30))]
)
def test_predictions_match_scikit_learn(tmp_path, name, svm_c, training_rows):
    study, samples = make_example_study(name), make_new_samples()
    indices = StudyResults.from_study(study).selected.model.features
    names = [f"f{index}" for index in indices]
    model = make_pipeline(StandardScaler(), SVC(kernel="linear", C=svm_c, class_weight="balanced"))
    model.fit(
        study.dataset.values[training_rows][:, indices], study.dataset.target.labels[training_rows]
    )
    expected = [f"c{label}" for label in model.predict(samples[names].to_numpy())]
    report, output = predict_frame(samples[["class", *names[::-1]]], study, tmp_path)
    assert output.predicted.tolist() == expected
    assert report.score.mean == pytest.approx(balanced_accuracy_score(samples["class"], expected))
    assert report.score.low < report.score.mean < report.score.high
    assert all("outside the training range" in note for note in report.notes)


def test_unlabeled_sample_is_predicted_without_a_score(tmp_path):
    report, output = predict_frame(
        make_new_samples().drop(columns="class")[:1], make_picked_size_study(), tmp_path
    )
    assert (report.score, report.sentence) == (None, "1 sample predicted.")
    assert "correct" not in output
    assert PICKED_SIZE_LABEL in output.note[0]


def test_missing_values_and_unknown_classes_are_reported(tmp_path):
    samples = make_new_samples()
    samples.loc[0, "f0"], samples.loc[:9, "class"], samples.loc[10:14, "class"] = (
        np.nan,
        "other",
        None,
    )
    report, output = predict_frame(samples, make_picked_size_study(), tmp_path)
    assert output.missing_values.tolist() == [1] + [0] * 49
    assert report.accuracy == pytest.approx((output.predicted == samples["class"])[15:].mean())
    assert "'other'" in report.notes[-1]
    assert "On the 35 of known class" in report.sentence


def test_training_samples_are_detected(tmp_path):
    results = StudyResults.from_study(make_example_study("awkward"))
    EXPORT_FORMATS["data.csv"].write_file(results, tmp_path / "reduced.csv")
    assert "trained on 60 of these" in apply_model(results, tmp_path / "reduced.csv").notes[-1]


def test_training_samples_are_detected_without_ids_in_any_order(tmp_path):
    study = make_picked_size_study()
    mixed = pd.concat(
        [make_new_samples(), pd.DataFrame(study.dataset.values[20:3:-1]).add_prefix("f")]
    )
    assert "trained on 17 of these" in predict_frame(mixed, study, tmp_path)[0].notes[-1]


def test_missing_column_error_names_the_column(tmp_path):
    with pytest.raises(InputError, match="f5"):
        predict_frame(make_new_samples().drop(columns="f5"), make_picked_size_study(), tmp_path)
