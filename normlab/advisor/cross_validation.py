"""Stage 3: score every (model, scaler) pair on every fold.

A pipeline for each pair would impute once per pair and scale once per model. Here each step runs
once per fold, fitted on the training set only, and the scores are the same.
"""

import threading
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR
from threadpoolctl import ThreadpoolController

from normlab._utils.progress import track_progress
from normlab.advisor.config import CompareConfig, ScalerSpec
from normlab.advisor.pipeline import PipelineSpec, make_encoder, make_imputer
from normlab.advisor.roles import InferredRoles
from normlab.advisor.scoring import Scorer, choose_scoring, is_custom_scorer, resolve_scorer
from normlab.advisor.significance import FoldScores, Pair
from normlab.advisor.splitting import CrossValidationPlan
from normlab.formatting import format_count, format_list
from normlab.messages import Message
from normlab.model_selection.splitters import FoldSplitter

N_INNER_SPLITS = 3
BASELINE = "", "none"  # the pair of the dummy model; the user's labels cannot be empty
NOT_CONVERGED = "did not converge"
FAST_KERNEL_SIZES = range(300, 5001)  # fewer samples gain nothing; more exceed libsvm's 200 MB

_warnings_lock = threading.Lock()  # warnings are recorded for the whole process
_get_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small fold


class SampleArrays(NamedTuple):
    """The features and the target of some samples. Only `numeric` is scaled."""

    numeric: np.ndarray
    indicators: np.ndarray
    categorical: np.ndarray
    y: np.ndarray

    def take(self, indices: np.ndarray) -> SampleArrays:
        return SampleArrays(*(array[indices] for array in self))


class FitResult(NamedTuple):
    """A pair's score on one fold (NaN if it failed), its problem, and the candidate selected."""

    score: float
    problem: str = ""
    candidate_index: int = 0


@dataclass(frozen=True)
class CrossValidationResult:
    """The scores of all pairs, and the specification of each pair's pipeline."""

    scores: FoldScores
    problems: pd.DataFrame
    pipelines: Mapping[Pair, PipelineSpec]
    scalers: Mapping[str, ScalerSpec]
    scoring: Any
    metric: str
    notes: list[Message]


def cross_validate(plan: CrossValidationPlan, config: CompareConfig) -> CrossValidationResult:
    """Build the models, the scalers and the scorer, and evaluate the folds through joblib."""
    roles, target = plan.roles, plan.target
    scalers = config.make_scalers(roles.feature_names)
    models = config.make_models(target.task)
    indicator_names, notes = _select_missing_indicators(roles, config)
    scoring = config.scoring
    if scoring is None and config.cv is None:
        scoring, scoring_notes = choose_scoring(target, plan.folds)
        notes += scoring_notes
    if config.tune:
        text = "Tuned each named model for each scaler, inside each training set."
        notes.append(Message(text, code="tuned"))
    scorer, metric = resolve_scorer(scoring, [candidates[0] for candidates in models.values()])

    numeric = roles.numeric_features.to_numpy()
    indicators = roles.features[indicator_names].isna().to_numpy(bool)
    samples = SampleArrays(numeric, indicators, roles.encode_categories(), target.y)
    dummy = DummyClassifier() if target.is_classification else DummyRegressor()
    evaluator = FoldEvaluator(scalers, models, dummy, scorer, plan.splitter)
    tasks = (delayed(evaluator.evaluate)(samples, train, test) for train, test in plan.folds)
    outputs = Parallel(config.n_jobs, return_as="generator")(tasks)
    fold_results = list(track_progress(outputs, len(plan.folds), "Scoring folds"))

    scores, problem_rows, pipelines = {}, [], {}
    for pair in [(model, scaler) for model in models for scaler in scalers]:
        values, reasons, indices = zip(*(results[pair] for results in fold_results), strict=True)
        scores[pair] = np.array(values)
        if counts := Counter(filter(None, reasons)):
            problem_rows.append((*pair, counts.total(), counts.most_common(1)[0][0]))
        model = models[pair[0]][Counter(indices).most_common(1)[0][0]]  # as most folds tuned it
        pipelines[pair] = PipelineSpec(roles.reader, indicator_names, scalers[pair[1]], model)
    baseline = np.array([results[BASELINE].score for results in fold_results])
    fold_scores = FoldScores(scores, baseline, plan.test_train_ratio)
    problems = pd.DataFrame(problem_rows, columns=["model", "scaler", "folds", "reason"])
    return CrossValidationResult(fold_scores, problems, pipelines, scalers, scoring, metric, notes)


def _select_missing_indicators(
    roles: InferredRoles, config: CompareConfig
) -> tuple[list[str], list[Message]]:
    """Return the features that get a missing indicator, since missingness can be predictive.

    With `cv`, only features with missing-value codes do, to match the conventional pipeline.
    """
    counts = roles.numeric_features.isna().sum()
    coded = roles.reader.missing or {}
    names = [name for name in counts.index[counts > 0] if config.cv is None or name in coded]
    text = f"Imputed {format_count(counts.sum(), 'missing value')} with each training set's median"
    text += f", and added a missing indicator for {format_list(names)}." if names else "."
    return names, [Message(text, code="imputed")] if counts.any() else []


@dataclass(frozen=True)
class FoldEvaluator:
    """The state that a worker process needs. Each model is a list of candidates to tune among."""

    scalers: Mapping[str, ScalerSpec]
    models: Mapping[str, list[Any]]
    dummy: Any
    scorer: Scorer
    splitter: FoldSplitter

    def evaluate(self, samples: SampleArrays, train: Any, test: Any) -> dict[Pair, FitResult]:
        """Tune, fit and score every pair and the baseline on one fold."""
        best = self._tune_models(samples, train)
        models: dict[str, dict[str, Any]] = {scaler: {} for scaler in self.scalers}
        for (model, scaler), index in best.items():
            models[scaler][model] = self.models[model][index]
        models["none"][BASELINE[0]] = self.dummy
        results = self._score_models(models, samples.take(train), samples.take(test))
        return {pair: results[pair]._replace(candidate_index=best.get(pair, 0)) for pair in results}

    def _tune_models(self, samples: SampleArrays, indices: np.ndarray) -> dict[Pair, int]:
        """Return the index of each pair's best candidate, by cross-validation within `indices`."""
        totals = {
            (model, scaler): np.zeros(len(candidates))
            for model, candidates in self.models.items()
            for scaler in self.scalers
        }
        grid = {
            (model, index): candidate
            for model, candidates in self.models.items()
            for index, candidate in enumerate(candidates)
            if len(candidates) > 1
        }
        models = dict.fromkeys(self.scalers, grid)
        for train, test in self.splitter.split(indices, N_INNER_SPLITS) if grid else []:
            results = self._score_models(models, samples.take(train), samples.take(test))
            for ((model, index), scaler), result in results.items():
                totals[model, scaler][index] += np.nan_to_num(result.score, nan=-np.inf)
        return {pair: int(total.argmax()) for pair, total in totals.items()}

    def _score_models(
        self, models: Mapping[str, Mapping[Any, Any]], train: SampleArrays, test: SampleArrays
    ) -> dict[tuple[Any, str], FitResult]:
        """Fit and score `models[scaler][label]` after each scaler. Key it by (label, scaler)."""
        results: dict[tuple[Any, str], FitResult] = {}
        validated_ids: set[int] = set()  # of models whose parameters scikit-learn has validated
        n_samples = max(len(train.y), len(test.y))
        allows_fast_kernel = n_samples in FAST_KERNEL_SIZES and not is_custom_scorer(self.scorer)
        # numpy and scipy each have BLAS threads, which oversubscribe the cores when both run.
        with (
            _warnings_lock,
            _get_thread_pools().limit(limits=1, user_api="blas"),
            warnings.catch_warnings(record=True) as caught_warnings,
        ):
            warnings.simplefilter("always", ConvergenceWarning)
            train, test = _impute_and_encode(train, test)
            for scaler, by_label in models.items():
                try:
                    X_train, X_test = _scale_features(self.scalers[scaler], train, test)
                except Exception as error:  # a custom transformer may raise anything
                    results |= {(label, scaler): _record_failure(error) for label in by_label}
                    continue
                is_finite = _is_finite(X_train) and _is_finite(X_test)
                for label, model in by_label.items():
                    caught_warnings.clear()
                    is_validated = id(model) in validated_ids
                    checks = {"assume_finite": is_finite, "skip_parameter_validation": is_validated}
                    try:
                        with config_context(**checks):
                            estimator = clone(model)
                            if is_finite and allows_fast_kernel:
                                _use_fast_kernel(estimator)
                            # Some estimators overwrite their input, so each gets a copy.
                            estimator = estimator.fit(_copy_features(X_train), train.y)
                            score = float(self.scorer(estimator, _copy_features(X_test), test.y))
                        validated_ids.add(id(model))
                        results[label, scaler] = _record_score(score, caught_warnings)
                    except Exception as error:
                        results[label, scaler] = _record_failure(error)
        return results


def _impute_and_encode(train: SampleArrays, test: SampleArrays) -> list[SampleArrays]:
    """Impute the numeric features, and append the one-hot encoded categories to the indicators."""
    sets = [train, test]
    if np.isnan(train.numeric).any() or np.isnan(test.numeric).any():
        impute = make_imputer().fit(train.numeric).transform
        sets = [samples._replace(numeric=impute(samples.numeric)) for samples in sets]
    if train.categorical.size:
        encode = make_encoder().fit(train.categorical).transform
        for index, samples in enumerate(sets):
            indicators = np.hstack([samples.indicators, encode(samples.categorical)])
            sets[index] = samples._replace(indicators=indicators)
    return sets


def _scale_features(scaler: ScalerSpec, train: SampleArrays, test: SampleArrays) -> tuple[Any, Any]:
    """Return the scaled numeric features followed by the indicators, which stay 0 and 1."""
    X_train: Any = train.numeric.copy()
    X_test: Any = test.numeric.copy()
    if scaler.feature_names is not None:
        X_train = pd.DataFrame(X_train, columns=scaler.feature_names)
        X_test = pd.DataFrame(X_test, columns=scaler.feature_names)
    if scaler.transformer is not None:
        transformer = clone(scaler.transformer)
        X_train = transformer.fit_transform(X_train, train.y)
        X_test = transformer.transform(X_test)
    return _append_columns(X_train, train.indicators), _append_columns(X_test, test.indicators)


def _append_columns(X: Any, columns: np.ndarray) -> Any:
    return np.hstack([X.toarray() if sparse.issparse(X) else X, columns]) if columns.size else X


def _is_finite(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind == "f" and bool(np.isfinite(X).all())


def _copy_features(X: Any) -> Any:
    return X.copy(order="K") if isinstance(X, np.ndarray) else X.copy()


def _record_score(score: float, caught_warnings: list[warnings.WarningMessage]) -> FitResult:
    if not np.isfinite(score):
        reason = caught_warnings[-1].message if caught_warnings else f"the score was {score}"
        return _record_failure(reason, "could not be scored")
    has_warned = any(issubclass(caught.category, ConvergenceWarning) for caught in caught_warnings)
    return FitResult(score, NOT_CONVERGED if has_warned else "")


def _record_failure(reason: object, prefix: str = "could not run") -> FitResult:
    lines = str(reason).strip().splitlines() or [type(reason).__name__]
    return FitResult(np.nan, f"{prefix}: {lines[0].rstrip('.')}")


def _use_fast_kernel(model: Any) -> None:
    """Replace an SVM's default kernel, which libsvm computes pairwise, with one matrix product."""
    svm = model.regressor if type(model) is TransformedTargetRegressor else model
    if type(svm) in (SVC, SVR) and (svm.kernel, svm.gamma) == ("rbf", "scale"):
        svm.kernel = _compute_rbf_kernel


def _compute_rbf_kernel(X: np.ndarray, X_train: np.ndarray) -> np.ndarray:
    """Return exp(−γ‖a − b‖²) for each a in `X` and b in `X_train`, with gamma="scale"."""
    X_train = np.asarray(X_train, float)
    sqrt_gamma = 1 / np.sqrt(X_train.shape[1] * X_train.var() or 1)
    mean = X_train.mean(axis=0)  # centering preserves distances, and avoids cancellation
    a = (np.asarray(X, float) - mean) * sqrt_gamma
    b = (X_train - mean) * sqrt_gamma
    # −‖a − b‖² = 2a·b − ‖a‖² − ‖b‖². Two more columns put the norms into the same product.
    left = np.column_stack([2 * a, -(a**2).sum(axis=1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), -(b**2).sum(axis=1)])
    kernel = left @ right.T
    return np.exp(kernel, out=kernel)
