"""A small model of each common family, and hyperparameter tuning that is equal for all scalers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from normlab.errors import make_choice_error

# The default comes first in each grid, so that it wins a tie.
N_NEIGHBORS_GRID = (5, 1, 15)
# C, and gamma times the features' total variance. The last pairs approach an unregularized
# polynomial, which lets an SVM use a low-variance feature beside a high-variance one.
SVM_GRID = ((1, 1), (10, 1), (10, 10), (1e2, 0.1), (1e4, 0.01), (1e6, 0.001))
SVM_MAX_ITER = 10_000  # with a very large C, the solver may not terminate


def make_model_catalog(seed: int = 0) -> dict[str, BaseEstimator]:
    """Return unfitted models by name, sized for a few hundred samples and three classes."""
    return {
        # These use distances or similarities between samples.
        "KNN": KNeighborsClassifier(),
        "k-means": KMeans(3, n_init=3, random_state=seed),
        "RBF SVM": SVC(),
        "cosine KNN": KNeighborsClassifier(metric="cosine"),
        # These have one learning rate, or one regularization strength, for all weights.
        "neural network": MLPClassifier(
            16, learning_rate_init=0.02, max_iter=50, random_state=seed
        ),
        "penalized logistic": LogisticRegression(solver="newton-cholesky"),
        # These fit a weight or a variance to each feature, without regularization.
        "least squares": RidgeClassifier(alpha=0, solver="svd"),
        "LDA": LinearDiscriminantAnalysis(),
        "naive Bayes": GaussianNB(),
        # These compare one feature at a time with a threshold.
        "tree": DecisionTreeClassifier(random_state=seed),
        "random forest": RandomForestClassifier(10, random_state=seed),
        "boosted trees": GradientBoostingClassifier(
            n_estimators=5, learning_rate=0.5, random_state=seed
        ),
    }


def make_unregularized_model(is_regression: bool) -> BaseEstimator:
    """Return least squares or LDA. Both are scale-invariant, so only the input subspace matters."""
    return LinearRegression() if is_regression else LinearDiscriminantAnalysis()


def make_pca_model(n_components: float, is_regression: bool) -> Pipeline:
    """Return PCA and a linear model. `n_components` below 1 is an explained variance ratio."""
    pca = PCA(n_components, svd_solver="full")
    return make_pipeline(pca, make_unregularized_model(is_regression))


def make_model(name: str, X: np.ndarray, n_classes: int, is_regression: bool, seed: int) -> Any:
    """Return an unfitted model for the training set `X`, with default hyperparameters or tuned."""
    match name:
        case "tuned KNN" | "tuned SVM":
            model = make_model(name.removeprefix("tuned "), X, n_classes, is_regression, seed)
            return make_tuned_model(model, X)
        case "KNN":
            return KNeighborsRegressor() if is_regression else KNeighborsClassifier()
        case "SVM":
            return SVR() if is_regression else SVC()
        case "SVM, fixed gamma":  # 1 / n_features, which equals the default after standardization
            return SVR(gamma="auto") if is_regression else SVC(gamma="auto")
        case "linear":
            return Ridge() if is_regression else LogisticRegression()
        case "tree":
            tree_class = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
            return tree_class(random_state=seed)
        case "LDA" | "naive Bayes" | "cosine KNN" if not is_regression:
            return make_model_catalog(seed)[name]
        case "k-means":
            return KMeans(n_classes, n_init=3, random_state=seed)
        case "PCA":
            return make_pca_model(min(2, X.shape[1] - 1), is_regression)
    raise make_choice_error("model", name, ["KNN", "SVM", "linear", "tree", "k-means", "PCA"])


def make_tuned_model(model: Any, X: np.ndarray) -> Pipeline:
    """Wrap KNN or an SVM in a grid search that validates on the last third of the shuffled `X`."""
    n_train = 2 * len(X) // 3
    grid: list[dict[str, list[float]]]
    if hasattr(model, "n_neighbors"):
        grid = [{"n_neighbors": [k]} for k in N_NEIGHBORS_GRID if k <= n_train]
    else:
        variance = X.var(axis=0).sum() or 1
        grid = [
            {"C": [C], "gamma": [gamma / variance], "max_iter": [SVM_MAX_ITER]}
            for C, gamma in SVM_GRID
        ]
    search = GridSearchCV(model, grid, cv=[(np.arange(n_train), np.arange(n_train, len(X)))])
    # Centering preserves distances, and reduces the solver's rounding error.
    mean = X.mean(axis=0)
    return make_pipeline(FunctionTransformer(lambda samples: samples - mean), search)
