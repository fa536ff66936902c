"""The quality of the recommended search's subsets: `python -m tests.benchmarks.quality --help`."""

import argparse
import json
import subprocess
import sys
import warnings
from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from eliga_gui import EligaSelector
from tests.benchmarks.harness import get_real_data_path, print_header, print_row
from tests.benchmarks.planted_features import PLANTED_DATA_GENERATORS, make_additive_data
from tests.benchmarks.quality_peers import PEER_RANKERS, SLOW_PEERS, compute_test_uar

DATASETS = {
    "assays": [
        *("MTBLS161", "MTBLS404", "MTBLS92", "ST000369", "cervical_mirna_counts"),
        *("covid_proteomics", "mosquito_microbiome", "ssi_multiomics"),
    ],
    "tuning": [
        *("colon", "lung", "sarcoma", "srbct", "dlbcl"),
        *("prostate", "arcene", "tox_171", "basehock", "isolet"),
    ],
}
# None is the size that the recommended search selects itself.
SUBSET_SIZES = (5, 15, None)
N_SPLITS, TEST_FRACTION = 5, 0.3
RECOMMENDED = "Recommended"
STABILITY_PATHS = ["papers/leukemia", *(f"tuning/{name}" for name in DATASETS["tuning"][:8])]
N_STABILITY_SUBSETS, DROPPED_FRACTIONS = 5, (0, 0.05)
# Each is (n_samples, n_features, n_signals, shift).
WEAK_SIGNAL_DESIGNS = ((60, 500, 6, 0.9), (120, 2000, 8, 0.8))
N_FRESH_SAMPLES = 2000


def load_table(path):
    """Return the values, with medians for missing ones, and the labels of `path`.csv.gz."""
    table = pd.read_csv(get_real_data_path(f"{path}.csv.gz"))
    labels = np.unique_inverse(table.pop("class").to_numpy()).inverse_indices
    table = table.select_dtypes("number")
    return table.fillna(table.median()).to_numpy(float), labels


def select_features(values, labels, size=None, seed=0):
    selector = EligaSelector(min_features=size, max_features=size, random_state=seed)
    return selector.fit(values, labels).get_support(indices=True)


def compare_with_peers(arguments):
    """Print the test UAR of each selector's subsets of SUBSET_SIZES on each group of DATASETS."""
    rankers = {
        name: ranker
        for name, ranker in PEER_RANKERS.items()
        if not (arguments.skip_slow_peers and name in SLOW_PEERS)
    }
    splitter = StratifiedShuffleSplit(
        N_SPLITS, test_size=TEST_FRACTION, random_state=arguments.split_seed
    )
    for group, dataset_names in DATASETS.items():
        scores, own_sizes = defaultdict(list), []
        for dataset_name in dataset_names:
            values, labels = load_table(f"{group}/{dataset_name}")
            for train, test in splitter.split(values, labels):
                subsets = select_with_all(values[train], labels[train], rankers)
                own_sizes.append(len(subsets[RECOMMENDED, None]))
                for key, subset in subsets.items():
                    X = values[:, subset]
                    scores[key].append(
                        compute_test_uar(X[train], labels[train], X[test], labels[test])
                    )
        print_header(group, *(f"k = {size}" if size else "Own size" for size in SUBSET_SIZES))
        for name in [*rankers, RECOMMENDED]:
            uars = (scores.get((name, size)) for size in SUBSET_SIZES)
            print_row(name, *(f"{np.mean(uar):.3f}" if uar else "" for uar in uars))
        print_row("Mean size", *SUBSET_SIZES[:-1], f"{np.mean(own_sizes):.1f}")


def select_with_all(values, labels, rankers):
    """Return the subsets of the recommended search and of `rankers`, by (selector, size)."""
    subsets = {(RECOMMENDED, size): select_features(values, labels, size) for size in SUBSET_SIZES}
    fixed_sizes, scaled = SUBSET_SIZES[:-1], StandardScaler().fit_transform(values)
    for name, rank_features in rankers.items():
        ranking = rank_features(scaled, labels, max(fixed_sizes))
        subsets |= {(name, size): ranking[:size] for size in fixed_sizes}
    return subsets


def measure_overlap(arguments):
    """Print the mean Jaccard overlap of default subsets with other seeds, row orders and rows."""
    print_header("Data", *(f"Without {fraction:.0%} of the rows" for fraction in DROPPED_FRACTIONS))
    rng, overlaps = np.random.default_rng(arguments.split_seed), []
    for path in STABILITY_PATHS:
        values, labels = load_table(path)
        overlaps.append([])
        for fraction in DROPPED_FRACTIONS:
            subsets = []
            for seed in range(N_STABILITY_SUBSETS):
                rows = rng.permutation(len(labels))[round(fraction * len(labels)) :]
                subsets.append(set(select_features(values[rows], labels[rows], seed=seed)))
            overlaps[-1].append(
                np.mean([len(a & b) / len(a | b) for a, b in combinations(subsets, 2)])
            )
        print_row(path, *(f"{overlap:.2f}" for overlap in overlaps[-1]))
    print_row("Mean", *(f"{overlap:.2f}" for overlap in np.mean(overlaps, axis=0)))


def measure_weak_signals(arguments):
    """Print the noise features kept, and the UAR of shrinkage LDA on N_FRESH_SAMPLES."""
    print_header("Samples × features", "Signals", "Noise kept", "True UAR")
    for n_samples, n_features, n_signals, shift in WEAK_SIGNAL_DESIGNS:
        results = []
        for repeat_index in range(arguments.repeats):
            seed, n_rows = [arguments.split_seed, repeat_index], n_samples + N_FRESH_SAMPLES
            values, labels, signals = make_additive_data(seed, n_rows, n_features, n_signals, shift)
            subset = select_features(values[:n_samples], labels[:n_samples])
            model = LinearDiscriminantAnalysis("lsqr", "auto")
            model.fit(values[:n_samples, subset], labels[:n_samples])
            uar = model.score(values[n_samples:, subset], labels[n_samples:])
            results.append((len(set(subset).difference(*signals)), uar))
        n_noise, uar = np.mean(results, axis=0)
        print_row(f"{n_samples} × {n_features:,}", n_signals, f"{n_noise:.1f}", f"{uar:.3f}")


def run_paper_datasets(_arguments):
    """Print the result of `eliga run` with only the test rows and --max-features specified."""
    split_column_flags = ["--split-column", "split", "--ignore", "paper_split"]
    test_file_flags = ["--test", get_real_data_path("papers/dexter_valid.arff.gz")]
    print_header("Data", "Most features", "Features", "Test UAR", "Mean of runs", "Target")
    for file_name, split_flags, max_features, target_uar in [
        ("madelon.csv.gz", split_column_flags, 10, 0.90),
        ("leukemia.csv.gz", split_column_flags, 10, 0.90),
        ("dexter_train.arff.gz", test_file_flags, 50, 0.89),
        ("gcm_1363genes.csv.gz", ["--test", "0.25"], 50, 0.68),
    ]:
        path = get_real_data_path(f"papers/{file_name}")
        command = [sys.executable, "-m", "eliga_gui", "run", path, *split_flags]
        command += ["--max-features", str(max_features), "--workers", "1", "--json"]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        (result,) = json.loads(output)["results"]
        headline = result.get("final_test_uar") or result["test_uar"]
        uars = (f"{uar['mean']:.3f}" for uar in (headline, result["test_uar"]))
        print_row(file_name, max_features, len(result["features"]), *uars, f"{target_uar:.2f}")


def recover_planted_features(arguments):
    """Print how many planted signals and noise features are selected, over `arguments.repeats`."""
    print_header("Planted", "Samples × features", "Signals", "Found", "Noise kept", "All found")
    for title, generate_data in PLANTED_DATA_GENERATORS.items():
        recovered_counts, noise_counts = [], []
        for repeat_index in range(arguments.repeats):
            values, labels, signals = generate_data([arguments.split_seed, repeat_index])
            selected = set(select_features(values, labels))
            recovered_counts.append(sum(bool(selected & signal) for signal in signals))
            noise_counts.append(len(selected.difference(*signals)))
        print_row(
            title,
            "{:,} × {:,}".format(*values.shape),
            len(signals),
            f"{np.mean(recovered_counts):.2f}",
            f"{np.mean(noise_counts):.2f}",
            f"{recovered_counts.count(len(signals))} of {arguments.repeats}",
        )


STUDIES = {
    "lists": compare_with_peers,
    "papers": run_paper_datasets,
    "overlap": measure_overlap,
    "weak": measure_weak_signals,
    "planted": recover_planted_features,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", choices=STUDIES, help="default: all")
    parser.add_argument("--split-seed", type=int, default=0, help="keep 0 for reports")
    parser.add_argument("--skip-slow-peers", action="store_true", help=", ".join(SLOW_PEERS))
    parser.add_argument("--repeats", type=int, default=20, help="data sets of each planted kind")
    arguments = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings():
        # scikit-learn warns of constant features and of classes with fewer samples than folds.
        warnings.filterwarnings("ignore", module="sklearn")
        for name in arguments.studies or STUDIES:
            try:
                STUDIES[name](arguments)
            except FileNotFoundError as error:
                print(f"\nSkipped {name}: {error}")


if __name__ == "__main__":
    main()
