"""Bundled example data sets."""

from typing import NamedTuple

lazy import numpy as np
lazy from sklearn import datasets

from eliga_gui.core.errors import InputError
lazy from eliga_gui.data.dataset import Dataset
lazy from eliga_gui.data.target import ClassTarget

# A path with this prefix is a key of EXAMPLES.
EXAMPLE_PREFIX = "example:"


class Example(NamedTuple):
    """The display texts of an example data set."""

    title: str
    description: str


EXAMPLES = {
    "wide": Example(
        "Simulated gene expression", "120 samples, 2,000 genes, of which 5 known ones matter."
    ),
    "breast-cancer": Example(
        "Breast cancer", "569 biopsies, benign or malignant, with 30 measures of cell nuclei."
    ),
    "wine": Example("Wine", "178 wines of three cultivars, with 13 chemical measures."),
    "iris": Example("Iris", "150 flowers of three species, with 4 lengths and widths."),
    "digits": Example("Digits", "1,797 handwritten digits, as 64 pixels each."),
}
WIDE_TRUE_FEATURES = ("gene_0137", "gene_0512", "gene_0864", "gene_1290", "gene_1771")
_WIDE_SHAPE = 120, 2000
# The difference between the class means of each true feature, in standard deviations.
_WIDE_EFFECT_SIZE = 1.3


def load_example(key: str) -> Dataset:
    """Return the data set of `key`, which is a key of EXAMPLES."""
    if key not in EXAMPLES:
        raise InputError(f"There is no example named {key}. There are: {', '.join(EXAMPLES)}.")
    if key == "wide":
        n_samples, n_features = _WIDE_SHAPE
        feature_names = [f"gene_{number:04}" for number in range(1, n_features + 1)]
        labels = np.arange(n_samples) % 2
        values = np.random.default_rng(0).normal(loc=8, scale=1, size=_WIDE_SHAPE)
        for index, name in enumerate(WIDE_TRUE_FEATURES):
            values[:, feature_names.index(name)] += (-1) ** index * _WIDE_EFFECT_SIZE * labels
        values, class_names = values.round(3), ["healthy", "disease"]
        note = f"Simulated data. Only {', '.join(WIDE_TRUE_FEATURES)} differ between the classes."
    else:
        bunch = getattr(datasets, f"load_{key.replace('-', '_')}")()
        values, labels = bunch.data, bunch.target
        feature_names, class_names = bunch.feature_names, bunch.target_names
        note = "From the UCI Machine Learning Repository, as bundled with scikit-learn."
    return Dataset(
        name=EXAMPLES[key].title,
        values=np.array(values, float),
        feature_names=tuple(map(str, feature_names)),
        source_columns=np.arange(1, len(feature_names) + 1),
        target=ClassTarget(
            name="class", labels=labels.astype(np.int64), class_names=tuple(map(str, class_names))
        ),
        sample_ids=tuple(str(number) for number in range(1, len(labels) + 1)),
        notes=(note,),
    )
