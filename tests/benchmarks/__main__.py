"""Run the speed benchmarks of ELIGA and its reference libraries, and print the ratios."""

import argparse
import importlib
import os
from pathlib import Path

# Lazy, so that main sets the thread limits before anything imports numpy.
lazy from tests.benchmarks.harness import print_header, print_row

TOPICS = sorted(
    path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")
)


def format_quantity(value, unit):
    """Format `value` with at least three significant digits; under 0.1 s, in milliseconds."""
    if unit == "s" and value < 0.1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def format_target(result):
    if result.target_ratio is None:
        return ""
    return f"{result.target_ratio:.3g} {'met' if result.ratio >= result.target_ratio else 'MISSED'}"


def run_topic(topic, quick):
    """Run the module speed_`topic` and print its results as a Markdown table."""
    print(f"\n### {topic}")
    print_header("Case", "ELIGA", "Reference", "Against", "Ratio", "Target", "Remark")
    for result in importlib.import_module(f"tests.benchmarks.speed_{topic}").run_benchmarks(quick):
        print_row(
            result.case,
            format_quantity(result.measured, result.unit),
            format_quantity(result.reference, result.unit),
            result.reference_name,
            f"{result.ratio:,.2f}",
            format_target(result),
            result.note,
        )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", choices=TOPICS, help="default: all")
    parser.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    arguments = parser.parse_args()
    # One thread per process, and the fastest BLAS kernels for the reference libraries.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    for topic in arguments.topics or TOPICS:
        try:
            run_topic(topic, arguments.quick)
        except FileNotFoundError as error:
            print(f"\nSkipped: {error}")


if __name__ == "__main__":
    main()
