"""`compare`, which runs the stages in order, and the results that it returns."""

from abc import ABC, abstractmethod
from functools import cached_property
from inspect import signature
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from normlab.advisor.config import CompareConfig, ScalerSpec
from normlab.advisor.cross_validation import CrossValidationResult, cross_validate
from normlab.advisor.diagnosis import (
    Diagnosis,
    diagnose_features,
    make_kmeans,
    summarize_clustering,
)
from normlab.advisor.pipeline import PipelineSpec
from normlab.advisor.recommendation import Advice, recommend_pair, recommend_unsupervised
from normlab.advisor.roles import InferredRoles, infer_roles
from normlab.advisor.splitting import MAX_SAMPLES_SLOW, CrossValidationPlan, split_samples
from normlab.errors import require
from normlab.formatting import format_bullets, format_percent, format_score, sanitize_text
from normlab.messages import Message
from normlab.scalers import make_scaler

VERDICT_SYMBOLS = {"better": "+", "worse": "-", "unclear": ""}
SCORING_OPTIONS = {"scalers", "models", "scoring", "n_jobs", "tune"}  # not passed to fair_folds


def compare(X: Any, y: Any = None, **options: Any) -> Any:
    """Cross-validate each model with each scaler on the same folds, and recommend a pair.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_columns)
        An array, or a pandas, polars or pyarrow frame. It may have missing values and categories.
    y : array-like of shape (n_samples,) or str, default=None
        The target, or the name of its column in `X`.
    scalers, models : list of str or dict of str to estimator, default=None
        Names, or any estimators by label. The default is eight scalers and four models.
    cv : int, splitter or iterable of (train, test), default=None
        As in scikit-learn. By default the folds are repeated, keep groups and duplicate rows
        together, and move forward in time if the rows are a time series.
    scoring : str or callable, default=None
        As in scikit-learn. By default accuracy, AUC or R², depending on the target.
    n_jobs : int, default=None
        The number of processes, as in joblib.
    seed : int, default=0
        The seed of the folds, and of each `random_state` that is None.
    task : {"classification", "regression"}, default=None
        By default it is inferred from `models` or `y`.
    groups, time : array-like of shape (n_samples,) or str, default=None
        Each sample's group and time, or the names of their columns in `X`.
    shuffle : bool, default=False
        Split at random even if the rows seem to be grouped or a time series.
    tune : bool, default=False
        Tune one hyperparameter of each named model inside each fold, for each scaler.
    use, ignore : str or list of str, default=None
        Columns to use although they look like IDs, and columns to exclude.
    missing : list or dict, default=None
        Missing-value codes, such as [-200] or {"pressure": 0}.
    keep_codes : bool, default=False
        Treat numbers such as -999 as values, and not as missing.
    max_rows : int, default=None
        Subsample a larger dataset. By default 1,500 rows, or 20,000 for fast models.

    Returns
    -------
    Comparison or UnsupervisedComparison
        The latter if `y` is None: the effect of each scaler on k-means and PCA.
    """
    config = CompareConfig(**options)
    roles = infer_roles(X, y, config)
    if y is None and not config.requires_target:
        return UnsupervisedComparison(roles, config)
    plan = split_samples(roles, config)
    result = cross_validate(plan, config)
    advice = recommend_pair(result.scores, result.problems, result.metric)
    return Comparison(plan, result, advice, config, is_target_in_X=isinstance(y, str))


# So that help() and a notebook's tooltip show the options in place of **options.
*_inputs, _ = signature(compare).parameters.values()
compare.__signature__ = signature(compare).replace(  # type: ignore[attr-defined]
    parameters=[*_inputs, *signature(CompareConfig).parameters.values()]
)


class BaseComparison(ABC):
    """The interface that the results with and without a target share."""

    notes: list[Message]
    summary: pd.DataFrame
    diagnosis: Diagnosis
    advice: Advice
    code: str
    legend: str

    @abstractmethod
    def grid(self) -> pd.DataFrame: ...

    def format_grid(self) -> str:
        return self.grid().to_string()

    def __repr__(self) -> str:
        grid = f"{self.format_grid()}\n{self.legend}"
        return f"{format_bullets(self.notes)}\n\n{grid}\n\n{self.advice}"


class Comparison(BaseComparison):
    """The result of `compare` with a target.

    Attributes
    ----------
    scores : DataFrame of shape (n_models * n_scalers * n_folds, 4)
        The columns model, scaler, fold and score.
    summary : DataFrame of shape (n_models * n_scalers, 7)
        The columns model, scaler, mean, gain (over "none"), gain_low, gain_high and verdict.
    problems : DataFrame of shape (n_problems, 4)
        The columns model, scaler, folds and reason, for pairs that failed or did not converge.
    notes : list of Message
        What was inferred and dropped. Each is a string with a `code`.
    advice : Advice
        The recommendation. Its `choice` is the model and the scaler.
    pipeline : Pipeline
        That choice, fitted at first access on all rows with a target. It takes unparsed rows.
    code : str
        Python code that builds the pipeline, scores it on the same folds, and fits it.
    diagnosis : Diagnosis
        The DataFrames `columns` and `scalers`, and `findings`, from the features alone.
    """

    def __init__(
        self,
        plan: CrossValidationPlan,
        result: CrossValidationResult,
        advice: Advice,
        config: CompareConfig,
        is_target_in_X: bool,
    ) -> None:
        self.plan = plan
        self.advice = advice
        self.notes = [*plan.roles.notes, *result.notes, *plan.notes]
        self.metric = result.metric
        self.fold_scores = result.scores
        self.baseline_score = float(result.scores.baseline.mean())
        by_pair = result.scores.by_pair
        rows = [(*pair, *fold_score) for pair in by_pair for fold_score in enumerate(by_pair[pair])]
        self.scores = pd.DataFrame(rows, columns=["model", "scaler", "fold", "score"])
        self.summary = result.scores.summarize()
        self.problems = result.problems
        self.legend = f"Mean {self.metric}. + clearly better than none; - clearly worse"
        self.legend += "." if self.problems.empty else "; ! failed or did not converge."
        self._result = result
        self._config = config
        self._y_source = repr(plan.target.name) if is_target_in_X else "y"

    @cached_property
    def diagnosis(self) -> Diagnosis:  # type: ignore[override]
        return diagnose_features(self.plan.roles.numeric_features, self._result.scalers)

    @cached_property
    def pipeline(self) -> Pipeline:
        spec = self._result.pipelines[self.advice.require_choice()]
        return spec.build().fit(self.plan.roles.table, self.plan.target.y)

    @cached_property
    def code(self) -> str:  # type: ignore[override]
        if (pair := self.advice.choice) is None:
            return ""
        options = {
            name: value
            for name, value in vars(self._config).items()
            if name not in SCORING_OPTIONS and value is not getattr(CompareConfig, name)
        }
        if self._config.models:  # they may have implied the task and the subsample size
            options["task"] = self.plan.target.task
            if len(self.plan.target.y) > MAX_SAMPLES_SLOW:
                options["max_rows"] = len(self.plan.sample_indices)
        score = format_score(self.fold_scores.by_pair[pair].mean())
        return self._result.pipelines[pair].generate_scoring_code(
            self._y_source, options, self._result.scoring, self.metric, score
        )

    def grid(self) -> pd.DataFrame:
        """Return the mean scores and verdicts as strings, in shape (n_scalers, n_models)."""
        problem_pairs = set(zip(self.problems["model"], self.problems["scaler"], strict=True))
        cells: dict[str, dict[str, str]] = {}
        for model, scaler, mean, *_, verdict in self.summary.itertuples(index=False):
            symbols = VERDICT_SYMBOLS[verdict] + "!" * ((model, scaler) in problem_pairs)
            cells.setdefault(model, {})[scaler] = f"{format_score(mean)} {symbols:2}"
        return pd.DataFrame(cells)

    def format_grid(self) -> str:
        """Format the grid with each model's name aligned above its digits."""
        return self.grid().add_suffix("   ").to_string()


class UnsupervisedComparison(BaseComparison):
    """The result of `compare` with no target. Its `pipeline` ends in k-means."""

    legend = (
        "k-means: the smallest cluster's share of the rows, the adjusted Rand index against the\n"
        "raw clusters, and the feature that separates them most. PCA: the first component's\n"
        "explained variance ratio, and the number of components that explain 90%."
    )

    def __init__(self, roles: InferredRoles, config: CompareConfig) -> None:
        n_rows = len(roles.table)
        require(n_rows >= 3, f"Clustering requires 3 rows or more, and the dataset has {n_rows}.")
        scalers = config.make_scalers(roles.feature_names)
        scalers.setdefault("standard", ScalerSpec(make_scaler("standard")))
        self.notes = roles.notes
        self.diagnosis = diagnose_features(roles.numeric_features, scalers)
        self.summary = summarize_clustering(self.diagnosis.subsample, scalers, config.seed)
        self.advice = recommend_unsupervised(self.summary, self.diagnosis)

        kmeans = make_kmeans(int(self.summary["clusters"][0]), config.seed)
        self._table = roles.table
        _, scaler = self.advice.require_choice()
        self._spec = PipelineSpec(roles.reader, [], scalers[scaler], kmeans)
        self.code = self._spec.generate_code(
            ["clusters = pipeline.fit_predict(X)", "scaled = pipeline[:-1].transform(X)  # for PCA"]
        )

    @cached_property
    def pipeline(self) -> Pipeline:
        return self._spec.build().fit(self._table)

    def grid(self) -> pd.DataFrame:
        """Return the summary as strings, with a row for each scaler."""
        summary = self.summary.set_index("scaler").rename_axis(None)
        shares = summary["splitting_share"].map(format_percent).str.rjust(7)
        columns = {
            "smallest": summary["smallest_cluster"].map(format_percent),
            "agreement": summary["agreement_with_raw"].map("{:z.2f}".format),
            "separated by": summary["splitting_column"].map(sanitize_text) + shares,
            "first": summary["first_component"].map(format_percent),
            "for 90%": summary["components_for_90"].map(str),
        }
        return pd.DataFrame(columns)
