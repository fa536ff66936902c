"""The user-facing explanation of the guided search's model selection."""

from eliga_gui.core.formatting import format_count
from eliga_gui.search.guided.consensus import Consensus
from eliga_gui.search.problem import SearchProblem

_TRANSFORM_SENTENCES = {
    "ranks": "Each value is replaced by its rank among the samples, which did clearly better than "
    "the values or their logarithms.",
    "log": "The model uses the logarithm of each value.",
    "none": "The values are used without a transform.",
}
_MODEL_SENTENCES = {
    "lda": "The model is linear (discriminant analysis).",
    "rbf-svm": "The model is non-linear (a support vector machine with an RBF kernel), which did "
    "clearly better than a straight boundary.",
    "knn": "The model is non-linear (a vote of the nearest samples), which did clearly better "
    "than a straight boundary.",
}


def explain_model_selection(problem: SearchProblem, consensus: Consensus, n_free: int) -> str:
    """Return a paragraph on the size, criterion and model of a subset of `n_free` free features."""
    constraints, hyperparameters = problem.constraints, consensus.hyperparameters
    n_forced = len(constraints.forced) - constraints.n_covariates
    smallest, largest = (n_forced + int(consensus.sizes[index]) for index in (0, -1))
    size_sentence = f"The list has {format_count(n_forced + n_free, 'feature')}"
    if smallest < largest and problem.evaluator.objective.uses_model:
        size_sentence += ", the number that the chosen objective prefers"
    elif smallest < largest:
        criteria = "cost" if problem.costs is not None else "length"
        size_sentence += (
            f", a balance of cross-validated error and {criteria} among the sizes from "
            f"{smallest} to {largest}"
        )
    if consensus.pairs is not None:
        criterion_sentence = (
            "Features were chosen for how well similar samples share a class, which also finds "
            "features that matter only in combination."
        )
    else:
        criterion_sentence = (
            "Features were chosen for how far apart they set the classes together, and for how "
            f"often they were selected in {format_count(consensus.n_resamples, 'resample')}."
        )
    sentences = [
        f"{size_sentence}.",
        criterion_sentence if n_free else None,
        _TRANSFORM_SENTENCES.get(str(hyperparameters.get("transform"))),
        _MODEL_SENTENCES.get(str(hyperparameters.get("classifier"))),
    ]
    return " ".join(filter(None, sentences))
