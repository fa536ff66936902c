"""The selectors that the recommended search is compared with, and the scorer of all subsets."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

# The floor of mRMR's denominator.
MIN_REDUNDANCY = 1e-3
RFE_HALVING_LIMIT = 200


def _score_svm(kernel, X_train, y_train, X_test, y_test):
    model = SVC(kernel=kernel, C=1, class_weight="balanced").fit(X_train, y_train)
    return balanced_accuracy_score(y_test, model.predict(X_test))


def compute_test_uar(X_train, y_train, X_test, y_test):
    """Return the test UAR of a linear or RBF SVM, chosen by cross-validation on `X_train`."""
    scaler = StandardScaler().fit(X_train)
    X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X_train, y_train))

    def sum_fold_scores(kernel):
        return sum(
            _score_svm(kernel, X_train[train], y_train[train], X_train[valid], y_train[valid])
            for train, valid in folds
        )

    best_kernel = max(["linear", "rbf"], key=sum_fold_scores)
    return _score_svm(best_kernel, X_train, y_train, X_test, y_test)


def _compute_f_scores(values, labels):
    return np.nan_to_num(f_classif(values, labels)[0])


def rank_by_anova(values, labels, max_features):
    return np.argsort(-_compute_f_scores(values, labels), kind="stable")[:max_features]


def rank_by_mrmr(values, labels, max_features):
    """Greedily add the feature with the highest F score over mean absolute correlation."""
    relevance = _compute_f_scores(values, labels)
    selected, redundancy = [relevance.argmax()], np.zeros(len(relevance))
    while len(selected) < max_features:
        redundancy += np.abs(values[:, selected[-1]] @ values) / len(values)
        quotients = relevance / np.maximum(redundancy / len(selected), MIN_REDUNDANCY)
        quotients[selected] = -1
        selected.append(quotients.argmax())
    return np.array(selected)


def rank_by_random_forest(values, labels, max_features):
    model = RandomForestClassifier(300, random_state=0).fit(values, labels)
    return np.argsort(-model.feature_importances_, kind="stable")[:max_features]


def rank_by_svm_rfe(values, labels, max_features):
    """Eliminate half of the features per step down to RFE_HALVING_LIMIT, then a tenth per step."""
    ranking, n_remaining = np.arange(values.shape[1]), values.shape[1]
    while n_remaining > 1:
        remaining = ranking[:n_remaining]
        model = LinearSVC(C=0.1, random_state=0).fit(values[:, remaining], labels)
        ranking[:n_remaining] = remaining[np.argsort(-(model.coef_**2).sum(axis=0), kind="stable")]
        if n_remaining > RFE_HALVING_LIMIT:
            n_remaining = max(n_remaining // 2, RFE_HALVING_LIMIT)
        else:
            n_remaining -= max(n_remaining // 10, 1)
    return ranking[:max_features]


# Each takes z-scored `values` and returns `max_features` feature indices, best first.
PEER_RANKERS = {
    "ANOVA F": rank_by_anova,
    "mRMR": rank_by_mrmr,
    "Random forest": rank_by_random_forest,
    "SVM-RFE": rank_by_svm_rfe,
}
SLOW_PEERS = ("Random forest", "SVM-RFE")
