"""The choice of metric, and the scorers that compute it on one fold."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.stats import iqr, rankdata
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.neighbors import KNeighborsClassifier

from normlab.advisor.target import Target
from normlab.errors import make_choice_error, require
from normlab.messages import Message, Option
from normlab.model_selection.splitters import Split

type Scorer = Callable[[Any, Any, np.ndarray], float]

IMBALANCED_FRACTION = 0.6  # from here on, a useful model may always predict the majority class
MIN_RELATIVE_STD = 0.1  # of a test set's target, relative to the interquartile range
METRIC_BY_SCORE_METHOD: Mapping[Any, str] = {
    ClassifierMixin.score: "accuracy",
    KNeighborsClassifier.score: "accuracy",
    RegressorMixin.score: "r2",
}


def choose_scoring(target: Target, folds: list[Split]) -> tuple[Any, list[Message]]:
    """Return another scoring and a note if accuracy or R² would mislead, and otherwise None."""
    y = target.y
    scoring: Any
    if target.is_classification:
        majority = np.unique(y, return_counts=True)[1].max() / len(y)
        if majority < IMBALANCED_FRACTION:
            return None, []
        text = f"One class has {majority:.0%} of the rows, so the score is "
        if any(len(set(y[test])) < 2 for _, test in folds):  # AUC is undefined for one class
            scoring = "balanced_accuracy"
            text += "balanced accuracy, in which classes count equally."
        else:
            scoring = auc
            text += "AUC: the probability that a row of a class ranks above a row of another."
    elif min(y[test].std() for _, test in folds) > MIN_RELATIVE_STD * iqr(y):
        return None, []
    else:  # R² divides by the variance of each test set
        scoring = "neg_root_mean_squared_error"
        text = "The target is nearly constant in some test sets, where R² is meaningless, "
        text += "so the score is the negative root mean squared error."
    return scoring, [Message(text, t"{Option('scoring')} overrides this", "scoring")]


def resolve_scorer(scoring: Any, models: list[Any]) -> tuple[Scorer, str]:
    """Return the scorer that scikit-learn would use, and the name of its metric."""
    if scoring is None:
        names = {METRIC_BY_SCORE_METHOD.get(getattr(type(m), "score", None)) for m in models}
        scoring = (names.pop() if len(names) == 1 else None) or _call_score_method
    if isinstance(scoring, str):
        if scoring not in get_scorer_names():
            raise make_choice_error("scoring", scoring, get_scorer_names())
        scorer = _compute_accuracy if scoring == "accuracy" else get_scorer(scoring)
        return scorer, "R²" if scoring == "r2" else scoring.replace("_", " ")
    require(callable(scoring), f"scoring must be one name or one scorer, not {scoring!r}.")
    return scoring, "AUC" if scoring is auc else "score"


def is_custom_scorer(scorer: Scorer) -> bool:
    """Return whether `scorer` is the user's function, which may inspect the model's attributes."""
    is_sklearn_scorer = isinstance(scorer, type(get_scorer("r2")))
    return not is_sklearn_scorer and scorer not in (_compute_accuracy, auc, _call_score_method)


def _call_score_method(model: Any, X: Any, y: np.ndarray) -> float:
    return model.score(X, y)


def _compute_accuracy(model: Any, X: Any, y: np.ndarray) -> float:
    """Return the accuracy without scikit-learn's validation, which costs as much as a small fit."""
    return float(np.mean(np.ravel(model.predict(X)) == y))


def auc(model: Any, X: Any, y: np.ndarray) -> float:
    """Score a classifier by the macro-averaged one-vs-rest area under the ROC curve.

    Unlike scikit-learn's multiclass AUC it requires no probabilities, which an SVM lacks.

    Parameters
    ----------
    model : fitted classifier
        Its `predict_proba`, `decision_function` or `predict` ranks the samples.
    X : array-like of shape (n_samples, n_features)
        The test samples.
    y : array-like of shape (n_samples,)
        Their true classes.

    Returns
    -------
    float
        The mean AUC of the classes that occur in `y`.
    """
    if hasattr(model, "predict_proba"):
        y_score = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        y_score = model.decision_function(X)
    else:
        y_score = model.predict(X)[:, None] == model.classes_
    ranks = rankdata(np.column_stack([-y_score, y_score]) if y_score.ndim == 1 else y_score, axis=0)
    is_positive = np.asarray(y)[:, None] == model.classes_
    n_positive = is_positive.sum(axis=0)
    n_pairs = n_positive * (len(is_positive) - n_positive)
    mann_whitney_u = (ranks * is_positive).sum(axis=0) - n_positive * (n_positive + 1) / 2
    return float(np.mean(mann_whitney_u[n_pairs > 0] / n_pairs[n_pairs > 0]))
