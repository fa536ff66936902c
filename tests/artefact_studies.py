"""Simulated studies that each hold one technical artefact, as files that a laboratory would save.

`simulate_study(kind, seed, has_effect)` varies the size, the strength and the column names with
the seed. With `has_effect`, the features in REAL_FEATURES are truly higher in cases.
"""

import numpy as np
import pandas as pd

REAL_FEATURES = [f"g{index}" for index in range(5)]
BATCH_NAMES = ["batch", "Plate", "seq_run", "Lane", "operator", "Charge", "x7", "MS day"]
SITE_NAMES = ["site", "Centre", "hospital", "Standort", "origin"]
ORDER_NAMES = ["run_order", "Injection Order", "acq_no", "Messreihenfolge", "position"]
SUBJECT_NAMES = ["Proband", "patient", "Tier", "kod", "mouse_no", "u"]
NUMBER_NAMES = ["Lab_No", "Nr", "accession", "v1", "Eingang"]
CODE_NAMES = ["status_code", "dx", "grp_num", "krank", "z"]


class _Simulation:
    """The labels and the biological values of one study, in within-class standard deviations."""

    def __init__(self, seed, has_effect, n_features=None):
        self.rng = rng = np.random.default_rng(seed)
        self.has_effect = has_effect
        self.n_samples = int(rng.choice([40, 60, 80, 120]))
        self.n_features = n_features or int(rng.choice([40, 150, 400]))
        self.is_case = np.arange(self.n_samples) < rng.uniform(0.4, 0.6) * self.n_samples

    def draw_values(self, is_case=None, shift=2.5):
        is_case = self.is_case if is_case is None else is_case
        values = self.rng.normal(size=(len(is_case), self.n_features))
        values[:, : len(REAL_FEATURES)] += shift * self.has_effect * is_case[:, None]
        return values

    def choose_name(self, names):
        return str(self.rng.choice(names))

    def make_table(self, values, is_case=None, **columns):
        is_case = self.is_case if is_case is None else is_case
        table = pd.DataFrame(values, columns=[f"g{index}" for index in range(values.shape[1])])
        labels = np.where(is_case, "case", "control")
        return pd.concat([table.round(3), pd.DataFrame({**columns, "class": labels})], axis=1)

    def draw_batches(self, agreement):
        """Return batch indices; even ones hold a fraction `agreement` of the cases."""
        n_pairs = int(self.rng.choice([1, 1, 2]))
        is_even = np.empty(self.n_samples, bool)
        for is_case in (True, False):
            rows = self.rng.permutation(np.flatnonzero(self.is_case == is_case))
            is_even[rows] = (np.arange(len(rows)) < round(agreement * len(rows))) == is_case
        return 2 * self.rng.integers(n_pairs, size=self.n_samples) + ~is_even

    def draw_batch_effects(self, batches):
        strength = self.rng.uniform(0.6, 1.5)
        return strength * self.rng.normal(size=(batches.max() + 1, self.n_features))[batches]

    def draw_subjects(self):
        """Return each row's subject, and the rows' values and labels."""
        n_subjects = int(self.rng.choice([20, 24, 40]))
        subjects = np.repeat(np.arange(n_subjects), self.rng.integers(2, 6))
        is_case = self.rng.permutation(np.arange(n_subjects) % 2 == 0)
        noise = self.rng.uniform(0.3, 0.9) * self.rng.normal(size=(len(subjects), self.n_features))
        return subjects, self.draw_values(is_case, 3.0)[subjects] + noise, is_case[subjects]

    def draw_intensities(self, deviation=0.3):
        log_means = self.rng.normal(5, 1.2, self.n_features)
        log_means[: len(REAL_FEATURES)] = 5.5
        return np.exp(log_means + deviation * self.draw_values(shift=3.0))

    def draw_sample_factors(self):
        fold, spread = self.rng.uniform(1.5, 4), self.rng.uniform(0.05, 0.4)
        return (fold**self.is_case * np.exp(spread * self.rng.normal(size=self.n_samples)))[:, None]


def _simulate_batch(simulation):
    batches = simulation.draw_batches(simulation.rng.uniform(0.65, 0.8))
    values = 8 + simulation.draw_values() + simulation.draw_batch_effects(batches)
    levels = batches + 1 if simulation.rng.random() < 0.3 else [f"B{b + 1}" for b in batches]
    return simulation.make_table(values, **{simulation.choose_name(BATCH_NAMES): levels})


def _simulate_complete_confounding(simulation):
    batches = simulation.draw_batches(1.0)
    values = 8 + simulation.draw_values() + simulation.draw_batch_effects(batches)
    levels = [f"B{batch + 1}" for batch in batches]
    return simulation.make_table(values, **{simulation.choose_name(BATCH_NAMES): levels})


def _simulate_drift(simulation):
    """Cases were run first. With an effect they were only run earlier on average."""
    spread = 0.8 if simulation.has_effect else 0.01
    times = simulation.rng.normal(~simulation.is_case, spread)
    order = times.argsort().argsort() + 1
    slopes = simulation.rng.uniform(0.8, 2) * simulation.rng.normal(size=simulation.n_features)
    values = 8 + simulation.draw_values() + np.outer(2 * order / len(order) - 1, slopes)
    return simulation.make_table(values, **{simulation.choose_name(ORDER_NAMES): order})


def _simulate_site(simulation):
    sites = np.array(["South", "North", "West", "East"])[simulation.draw_batches(0.8)]
    columns = {simulation.choose_name(SITE_NAMES): sites}
    return simulation.make_table(simulation.draw_values(), **columns)


def _simulate_id_stems(simulation):
    subjects, values, is_case = simulation.draw_subjects()
    visits = np.arange(len(subjects)) - subjects.searchsorted(subjects) + 1
    pattern = simulation.choose_name(["P{:02}_V{}", "m{}-rep{}", "S{:03}.{}", "Pat {} day {}"])
    ids = list(map(pattern.format, subjects, visits, strict=True))
    return simulation.make_table(values, is_case, sample_id=ids)


def _simulate_subject_column(simulation):
    subjects, values, is_case = simulation.draw_subjects()
    codes = 101 + simulation.rng.permutation(subjects.max() + 1)[subjects]
    return simulation.make_table(values, is_case, **{simulation.choose_name(SUBJECT_NAMES): codes})


def _simulate_replicates_across_split(simulation):
    """Two thirds of the subjects have a technical replicate among the test rows."""
    n_samples, rng = simulation.n_samples, simulation.rng
    is_case = np.arange(n_samples * 4 // 3) % 2 == 0
    subjects = np.concatenate([np.arange(n_samples), np.arange(n_samples // 3, len(is_case))])
    values = simulation.draw_values(is_case)[subjects]
    values += rng.uniform(0.05, 0.25) * rng.normal(size=values.shape)
    split = np.where(np.arange(len(subjects)) < n_samples, "train", "test")
    return simulation.make_table(values, is_case[subjects], split=split)


def _simulate_oversampled_rows(simulation):
    simulation.n_features = int(simulation.rng.choice([12, 16, 30]))
    is_case = np.arange(2 * simulation.n_samples) < max(simulation.n_samples // 5, 12)
    values = simulation.draw_values(is_case)
    if simulation.rng.random() < 0.5:
        values = (values > 0.3).astype(int)
    rows = np.repeat(np.arange(len(is_case)), np.where(is_case, simulation.rng.integers(3, 8), 1))
    return simulation.make_table(values[rows], is_case[rows])


def _simulate_depth(simulation):
    # A low overall depth leaves many zeros.
    depth = simulation.rng.choice([1, 1, 0.1, 0.02])
    means = depth * simulation.draw_intensities()
    means[:, : len(REAL_FEATURES)] /= depth**0.7
    return simulation.make_table(simulation.rng.poisson(means * simulation.draw_sample_factors()))


def _simulate_dilution(simulation):
    values = simulation.draw_intensities() * simulation.draw_sample_factors()
    match simulation.rng.integers(3):
        case 0:
            values[values < np.quantile(values, 0.15)] = np.nan
        case 1:
            values = np.log2(values)
    return simulation.make_table(values)


def _simulate_missingness(simulation):
    rng, values = simulation.rng, simulation.draw_intensities(0.6)
    rates = np.where(simulation.is_case, rng.uniform(0.2, 0.5), 0.03)[:, None]
    # Either values go missing at random, or cases have a higher detection limit.
    scores = values.argsort(axis=0).argsort(axis=0) / len(values)
    scores = scores if rng.random() < 0.3 else rng.random(values.shape)
    return simulation.make_table(np.where(scores < rates, np.nan, values))


def _simulate_running_number(simulation):
    numbers = 4000 + simulation.rng.integers(1, 6, simulation.n_samples).cumsum()
    columns = {simulation.choose_name(NUMBER_NAMES): numbers}
    return simulation.make_table(simulation.draw_values(), **columns)


def _simulate_class_code(simulation):
    options = [(2, 1), (0, 1), ("yes", "no"), (10, 20)]
    codes = np.where(simulation.is_case, *options[simulation.rng.integers(len(options))])
    columns = {simulation.choose_name(CODE_NAMES): codes}
    return simulation.make_table(simulation.draw_values(), **columns)


def _simulate_censored_marker(simulation):
    """With an effect, g0 alone differs: in controls it is nearly always below detection."""
    rng = simulation.rng
    values = np.exp(7 + 0.4 * rng.normal(size=(simulation.n_samples, simulation.n_features)))
    values[:, 0] *= np.exp(simulation.has_effect * np.where(simulation.is_case, 0.2, -1.3))
    table, text = simulation.make_table(values), rng.choice(["<LOD", "BLQ", "n.d.", "<600", ""])
    features = table.columns[:-1]
    table[features] = table[features].astype(object).where(table[features] >= 600, text)
    return table


def _simulate_overload_code(simulation):
    """With an effect, g0 alone differs. One control has an extreme value in it."""
    values = 10 + simulation.rng.normal(size=(simulation.n_samples, simulation.n_features))
    values[:, 0] += 4 * simulation.has_effect * simulation.is_case
    values[-1, 0] = simulation.rng.choice([9.9e37, 1e6, 99999])
    return simulation.make_table(values)


SIMULATORS = {
    name.removeprefix("_simulate_"): function
    for name, function in list(globals().items())
    if name.startswith("_simulate_")
}


def simulate_study(kind, seed, has_effect):
    """Return the table of one study of `kind`, a key of SIMULATORS."""
    return SIMULATORS[kind](_Simulation([list(SIMULATORS).index(kind), seed], has_effect))
