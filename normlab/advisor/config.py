"""The options of `compare`, and the models and scalers that they select."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from normlab.advisor.target import CLASSIFICATION, REGRESSION
from normlab.errors import UserError, make_choice_error, require
from normlab.messages import Message, Option
from normlab.scalers import make_scaler


class ScalerSpec(NamedTuple):
    """A transformer (None for no scaling), and the feature names to pass to it, if any."""

    transformer: Any
    feature_names: pd.Index | None = None


class ModelSpec(NamedTuple):
    """A model as a function of one hyperparameter. `grid[0]` is the value without tuning."""

    build: Callable[[Any], Any]
    grid: tuple[float, ...]
    is_slow: bool = True  # too slow to fit a hundred times on a large dataset


def scale_target(regressor: Any) -> TransformedTargetRegressor:
    """Wrap a regressor whose margin or learning rate assumes a target of unit scale."""
    scaler = make_scaler("standard")
    return TransformedTargetRegressor(regressor, transformer=scaler, check_inverse=False)


N_NEIGHBORS = (5, 1, 3, 11, 21)
L2_GRID = (1.0, 1e-4, 0.01, 100.0)
DECAYS = (1e-4, 0.01, 1.0)
LEAF_SIZES = (1, 5, 20)
MODELS = {
    CLASSIFICATION: {
        "knn": ModelSpec(KNeighborsClassifier, N_NEIGHBORS),
        "svm": ModelSpec(lambda C: SVC(C=C), (1.0, 0.1, 10.0, 100.0, 1000.0)),
        "logistic": ModelSpec(lambda alpha: LogisticRegression(alpha=alpha), L2_GRID, False),
        "tree": ModelSpec(lambda n: DecisionTreeClassifier(min_samples_leaf=n), LEAF_SIZES),
        "forest": ModelSpec(lambda n: RandomForestClassifier(min_samples_leaf=n), LEAF_SIZES),
        "mlp": ModelSpec(lambda alpha: MLPClassifier(alpha=alpha, max_iter=500), DECAYS),
        "bayes": ModelSpec(lambda eps: GaussianNB(var_smoothing=eps), (1e-9, 1e-15, 1e-3), False),
    },
    REGRESSION: {
        "knn": ModelSpec(KNeighborsRegressor, N_NEIGHBORS),
        "svm": ModelSpec(lambda C: scale_target(SVR(C=C)), (1.0, 0.1, 10.0)),
        "ridge": ModelSpec(Ridge, L2_GRID, is_slow=False),
        "tree": ModelSpec(lambda n: DecisionTreeRegressor(min_samples_leaf=n), LEAF_SIZES),
        "forest": ModelSpec(lambda n: RandomForestRegressor(min_samples_leaf=n), LEAF_SIZES),
        "mlp": ModelSpec(lambda a: scale_target(MLPRegressor(alpha=a, max_iter=500)), DECAYS),
        "bayes": ModelSpec(lambda _: scale_target(BayesianRidge()), (0,), is_slow=False),
    },
}
# One model of each kind: distances, a kernel, regularization, and a tree, which is scale-invariant.
DEFAULT_MODELS = {
    CLASSIFICATION: ("knn", "svm", "logistic", "tree"),
    REGRESSION: ("knn", "svm", "ridge", "tree"),
}
DEFAULT_SCALERS = (
    "none", "standard", "minmax", "maxabs", "robust", "unit", "quantile", "yeojohnson",
)  # fmt: skip


@dataclass(kw_only=True)
class CompareConfig:
    """The validated options of `compare`, which documents them."""

    scalers: Any = None
    models: Any = None
    cv: Any = None
    scoring: Any = None
    n_jobs: int | None = None
    seed: int = 0
    task: str | None = None
    groups: Any = None
    time: Any = None
    shuffle: bool = False
    tune: bool = False
    use: Any = None
    ignore: Any = None
    missing: Any = None
    keep_codes: bool = False
    max_rows: int | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32):
            raise _make_value_error(Option("seed", self.seed), "an integer from 0 to 2**32 - 1")
        if self.max_rows is not None and self.max_rows < 50:
            raise _make_value_error(Option("max_rows", self.max_rows), "50 or more")
        if self.n_jobs == 0:
            raise _make_value_error(Option("n_jobs", 0, "--jobs"), "1 or more, or -1 for all cores")
        scalers = DEFAULT_SCALERS if self.scalers is None else self.scalers
        self.scalers = {"none": None} | _label_estimators(scalers, "scaler")
        self.models = {} if self.models is None else _label_estimators(self.models, "model")

    @property
    def detects_dependence(self) -> bool:
        """Whether to search for groups and a time order that the user did not specify."""
        return self.cv is None and not self.shuffle

    @property
    def requires_target(self) -> bool:
        values = self.cv, self.scoring, self.task, self.groups, self.time
        return bool(self.models or self.tune) or any(value is not None for value in values)

    def resolve_task(self) -> str | None:
        """Return `task`, or else the only task that all of `models` support, or else None."""
        checks = {CLASSIFICATION: is_classifier, REGRESSION: is_regressor}
        models = self.models.values()
        tasks = [
            task
            for task, supports in checks.items()
            if all(m in MODELS[task] if isinstance(m, str) else supports(m) for m in models)
        ]
        return self.task or (tasks[0] if len(tasks) == 1 else None)

    def make_models(self, task: str) -> dict[str, list[Any]]:
        """Return the candidates for each label: one estimator, unless a named model is tuned."""
        candidates = {}
        for label, model in (self.models or {name: name for name in DEFAULT_MODELS[task]}).items():
            estimators = [model]
            if isinstance(model, str):
                build, grid, _ = get_model_spec(model, task)
                estimators = [build(value) for value in (grid if self.tune else grid[:1])]
            candidates[label] = [self._clone_with_seed(estimator) for estimator in estimators]
        return candidates

    def make_scalers(self, feature_names: pd.Index | None) -> dict[str, ScalerSpec]:
        """Return each label's scaler. Only a custom one gets `feature_names`, which cost time."""
        specs = {}
        for label, scaler in self.scalers.items():
            if scaler in (None, "none", "passthrough"):
                specs[label] = ScalerSpec(None)
            elif isinstance(scaler, str):
                specs[label] = ScalerSpec(make_scaler(scaler))
            else:
                specs[label] = ScalerSpec(self._clone_with_seed(scaler), feature_names)
        return specs

    def _clone_with_seed(self, estimator: Any) -> Any:
        """Set every unset `random_state`, so that all pairs have the same initialization."""
        seeds = {
            name: self.seed
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        return clone(estimator).set_params(**seeds)


def get_model_spec(name: str, task: str) -> ModelSpec:
    """Return the named model, or raise `UserError` if `task` has none of that name."""
    specs = MODELS[task]
    if name in specs:
        return specs[name]
    if any(name in other_specs for other_specs in MODELS.values()):
        raise UserError(f"{name!r} is not a model for {task}. Choose from: {', '.join(specs)}.")
    raise make_choice_error("model", name, specs)


def _label_estimators(items: Any, kind: str) -> dict[str, Any]:
    """Convert one item, a list or a mapping to a dict from label to name or estimator."""
    if isinstance(items, str) or not isinstance(items, Iterable) or hasattr(items, "fit"):
        items = [items]
    if not isinstance(items, Mapping):
        items = {item if isinstance(item, str) else repr(item): item for item in items}
    require(items, f"The list of {kind}s is empty. Name at least one, or omit the list.")
    require("" not in items, f"A {kind}'s label cannot be empty.")
    for label, item in items.items():
        is_estimator = hasattr(item, "fit") and not isinstance(item, type)
        is_valid = is_estimator or isinstance(item, str) or (item is None and kind == "scaler")
        require(is_valid, f"The {kind} {label!r} must be a name or an estimator, such as SVC().")
    return {str(label): item for label, item in items.items()}


def _make_value_error(option: Option, expected: str) -> UserError:
    return UserError(Message(t"{option} is invalid: it must be {expected}.", code="invalid-option"))
