"""The maximum number of training rows per classifier in a search, which trains it many times."""

from eliga_gui.models.options import ModelOptions

_MAX_ROWS_AND_REASON = {
    "rbf-svm": (10_000, "The RBF SVM keeps a number for every pair of training samples"),
    "knn": (50_000, "Nearest neighbours compares every sample with every other"),
    "random-forest": (50_000, "A random forest grows a hundred trees for every subset"),
}


def describe_row_limit_violation(options: ModelOptions, n_rows: int) -> str | None:
    """Return an error message if `n_rows` exceeds the classifier's limit, otherwise None."""
    max_rows, reason = _MAX_ROWS_AND_REASON.get(options.classifier, (n_rows, ""))
    if n_rows <= max_rows:
        return None
    return (
        f"{reason}, so it takes at most {max_rows:,} training samples and these data have "
        f"{n_rows:,}. Choose the linear SVM or LDA."
    )
