"""Run the CLI in-process, reduce its output to snapshots and compare them."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout

import pytest

from eliga_gui.cli.main import main

RESULT_KEYS = (
    *("method", "label", "features", "test_uar", "final_test_uar", "verdict"),
    *("p_value", "stability", "complete", "size_picked", "curve"),
)
RUN_KEYS = ("features", "fitness", "validation_uar", "test_uar", "converged_at", "evaluations")
# Kernels use single precision, and their summation order depends on the CPU.
TOLERANCE = 1e-4


def run_cli(*arguments):
    """Return the standard output of `eliga ARGUMENTS`, which must exit with status 0."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as error:
            assert not error.code, f"Exit status {error.code}: {stderr.getvalue()}"
    return stdout.getvalue()


def run_cli_json(*arguments):
    return json.loads(run_cli(*arguments, "--json"))


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def summarize_results(document):
    """Return the subsets and scores of a `--json` document by label, without timings or prose."""
    return {
        result["label"]: {key: result[key] for key in RESULT_KEYS if key in result}
        | {"runs": [[run[key] for key in RUN_KEYS] for run in result["runs"]]}
        for result in document["results"]
    }


def predict_samples(project_path, samples_path, output_directory, *arguments):
    """Return the predicted classes, class scores and UAR from `eliga apply`."""
    output_path = output_directory / "predicted.csv"
    score = run_cli_json("apply", project_path, samples_path, "--out", output_path, *arguments)
    rows = read_csv(output_path)
    score_columns = [name for name in rows[0] if name.startswith("score_")]
    return {
        "predicted": [row["predicted"] for row in rows],
        **{name: [float(row[name]) for row in rows] for name in score_columns},
        "uar": score["uar"],
    }


def assert_matches(actual, expected, path="$"):
    """Compare JSON values. Floats may differ by TOLERANCE, and `actual` may have extra keys."""
    match expected:
        case dict():
            for key, value in expected.items():
                assert key in actual, f"{path} has no key {key!r}"
                assert_matches(actual[key], value, f"{path}.{key}")
        case list():
            assert len(actual) == len(expected), f"{path}: expected {expected}, got {actual}"
            for index, value in enumerate(expected):
                assert_matches(actual[index], value, f"{path}[{index}]")
        case float():
            approximation = pytest.approx(expected, rel=TOLERANCE, abs=TOLERANCE)
            assert actual == approximation, f"{path}: expected {expected}, got {actual}"
        case _:
            assert actual == expected, f"{path}: expected {expected!r}, got {actual!r}"


def format_snapshot(value, depth=3, indent=""):
    """Return JSON with floats at 6 decimals and a line per key down to `depth` levels."""
    if not (depth and isinstance(value, dict) and value):
        return json.dumps(json.loads(json.dumps(value), parse_float=lambda x: round(float(x), 6)))
    lines = [
        f"{indent} {json.dumps(key)}: {format_snapshot(item, depth - 1, indent + ' ')}"
        for key, item in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
