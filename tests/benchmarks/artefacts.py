"""Is a technical artefact called a signal? python -m tests.benchmarks.artefacts --help"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import binom
from threadpoolctl import threadpool_limits

from tests.artefact_studies import REAL_FEATURES, SIMULATORS, simulate_study
from tests.benchmarks.harness import print_header, print_row
from tests.studies import summarize_file

ERROR_RATE, MIN_POWER = 0.05, 0.9
# No analysis can find an effect in these.
UNTESTABLE_KINDS = {"complete_confounding"}


def summarize_draws(kind, seeds, has_effect):
    """Yield the default study's summary for each of `seeds`, read from a CSV file."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "study.csv")
        for seed in seeds:
            simulate_study(kind, seed, has_effect).to_csv(path, index=False)
            yield summarize_file(path, seed=seed)


def is_mostly_real(summary):
    """Return whether at least half of the final list are real features."""
    return np.mean([feature.name in REAL_FEATURES for feature in summary.features]) >= 0.5


def print_kind(kind, seeds):
    """Print how often `kind` is called a signal, without and with a real effect."""
    summaries = list(summarize_draws(kind, seeds, has_effect=False))
    verdicts = Counter(summary.verdict for summary in summaries)
    scores = [summary.headline.mean for summary in summaries if not summary.is_confounded]
    # The count that a true error rate of 5% exceeds only once in twenty benchmarks.
    is_met = verdicts["signal"] <= binom.ppf(1 - ERROR_RATE, len(seeds), ERROR_RATE)
    cells = [verdicts["signal"], verdicts["confounded"], f"{np.mean(scores):.3f}" if scores else ""]
    if kind in UNTESTABLE_KINDS:
        cells += ["", ""]
    else:
        summaries = list(summarize_draws(kind, seeds, has_effect=True))
        n_signal = sum(summary.verdict == "signal" for summary in summaries)
        n_real = sum(map(is_mostly_real, summaries))
        is_met &= min(n_signal, n_real) >= MIN_POWER * len(seeds)
        cells += [n_signal, n_real]
    print_row(kind, len(seeds), *cells, "met" if is_met else "MISSED")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", choices=SIMULATORS, help="all, if none is named")
    parser.add_argument("--draws", type=int, default=40, help="studies of each kind")
    parser.add_argument("--first-seed", type=int, default=0, help="keep 0 for reports")
    arguments = parser.parse_args()
    print_header(
        "Artefact",
        "Draws",
        "No effect: signal",
        "Confounded",
        "Mean UAR",
        "Real effect: signal",
        "List mostly real",
        "Target",
    )
    with threadpool_limits(1):
        for kind in arguments.kinds or SIMULATORS:
            print_kind(kind, range(arguments.first_seed, arguments.first_seed + arguments.draws))


if __name__ == "__main__":
    main()
