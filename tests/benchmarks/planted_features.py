"""Synthetic data whose informative features are known, at random indices among noise features."""

from typing import NamedTuple

import numpy as np


class PlantedData(NamedTuple):
    """Values, shape (n_samples, n_features), their labels and the informative features."""

    values: np.ndarray
    labels: np.ndarray
    # Each set holds the indices of interchangeable features; a good subset has one from each set.
    signals: list[set[int]]


def _embed_in_noise(rng, blocks, labels, n_features):
    """Put the columns of `blocks`, each (n_samples, width), at random indices of a noise matrix."""
    values = rng.normal(size=(len(labels), n_features))
    shuffled_indices = iter(rng.permutation(n_features).tolist())
    signals = []
    for block in blocks:
        block_indices = [next(shuffled_indices) for _ in range(block.shape[1])]
        values[:, block_indices] = block
        signals.append(set(block_indices))
    return PlantedData(values, labels, signals)


def make_additive_data(seed, n_samples=150, n_features=2000, n_signals=5, shift=1.1):
    """Plant `n_signals` features whose class means differ by `shift` standard deviations."""
    rng, labels = np.random.default_rng(seed), np.arange(n_samples) % 2
    blocks = rng.normal(size=(n_signals, n_samples, 1)) + shift * labels[:, None]
    return _embed_in_noise(rng, blocks, labels, n_features)


def make_correlated_blocks(seed, n_samples=150, n_features=2000):
    """Plant four additive latent signals, each measured by ten features that correlate at 0.9."""
    rng, labels = np.random.default_rng(seed), np.arange(n_samples) % 2
    latent_signals = rng.normal(size=(4, n_samples, 1)) + 1.2 * labels[:, None]
    blocks = latent_signals + rng.normal(size=(4, n_samples, 10)) / 3
    return _embed_in_noise(rng, blocks, labels, n_features)


def make_xor_data(seed, n_samples=200, n_features=2000):
    """Plant two features with no marginal effect; the class is whether their signs are equal."""
    rng = np.random.default_rng(seed)
    pair = rng.normal(size=(2, n_samples, 1))
    return _embed_in_noise(rng, pair, (pair.prod(axis=0)[:, 0] > 0).astype(int), n_features)


def make_noisy_xor_data(seed, n_samples=400, n_features=500):
    """Plant an XOR pair with 10% of the labels flipped, and one additive feature."""
    rng = np.random.default_rng(seed)
    pair = rng.normal(size=(2, n_samples, 1))
    labels = ((pair.prod(axis=0)[:, 0] > 0) ^ (rng.random(n_samples) < 0.1)).astype(int)
    additive_feature = rng.normal(size=(n_samples, 1)) + 1.2 * labels[:, None]
    return _embed_in_noise(rng, [*pair, additive_feature], labels, n_features)


PLANTED_DATA_GENERATORS = {
    "Additive": make_additive_data,
    "Correlated blocks": make_correlated_blocks,
    "XOR": make_xor_data,
    "Noisy XOR and additive": make_noisy_xor_data,
}
