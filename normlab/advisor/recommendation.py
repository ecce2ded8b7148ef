"""Stage 4: recommend a model and a scaler, and explain the choice.

A verdict tests whether a gain is significant. A recommendation must choose either way, so it takes
the best expected score and states its uncertainty.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from normlab.advisor.cross_validation import NOT_CONVERGED
from normlab.advisor.diagnosis import MAX_SKEW, Diagnosis
from normlab.advisor.prior import ScorePosterior, compute_posterior, load_prior
from normlab.advisor.significance import SCORE_RTOL, FoldScores, Pair
from normlab.errors import UserError
from normlab.formatting import format_bullets, format_percent, format_score, quote_name

MIN_WIN_PROBABILITY = 0.55  # to replace the default scaler
SIMILAR_RAND_INDEX = 0.9  # above this adjusted Rand index, two clusterings are nearly the same
MIN_CLUSTER_FRACTION = 0.02  # a smaller cluster consists of a few outliers
TREE_MODELS = {"tree", "forest"}
# Included only if standardizing, which equalizes scales and preserves shapes, clearly helps.
EXPLANATIONS = {
    "knn": "KNN selects neighbors by distance, which features with a large scale dominate.",
    "svm": "The SVM's kernel uses distance, which features with a large scale dominate.",
    "logistic": "A feature's scale sets how strongly it is regularized, and affects convergence.",
    "ridge": "A feature's scale sets how strongly it is regularized.",
    "mlp": "A network's initial weights and learning rate assume features of unit scale.",
}


@dataclass(frozen=True)
class Advice:
    """The recommendation, as a headline and details.

    Attributes
    ----------
    choice : (str, str) or None
        The model and the scaler to use. None if no model could be scored.
    scaler_by_model : dict of str to str
        The best scaler for each model.
    win_probabilities : dict of str to float
        For each model, the probability that its scaler beats standard (or that standard beats
        none) on a new dataset of the same size.
    """

    headline: str
    details: list[str]
    choice: Pair | None
    scaler_by_model: dict[str, str] = field(default_factory=dict)
    win_probabilities: dict[str, float] = field(default_factory=dict)

    def require_choice(self) -> Pair:
        """Return `choice`, or raise `UserError` with the reason why there is none."""
        if self.choice is None:
            raise UserError(" ".join([self.headline, *self.details[:1]]))
        return self.choice

    def __repr__(self) -> str:
        return f"{self.headline}\n{format_bullets(self.details)}"


def recommend_pair(
    scores: FoldScores, problems: pd.DataFrame, metric: str, prior: pd.DataFrame | None = None
) -> Advice:
    """Recommend the pair with the best expected score. `prior` defaults to the bundled one."""
    n_folds = len(scores.baseline)
    problem_details = _describe_problems(problems, n_folds)
    means: dict[str, dict[str, float]] = {}
    for (model, scaler), values in scores.by_pair.items():
        if not np.isnan(values).any():
            means.setdefault(model, {})[scaler] = float(values.mean())
    if not means:
        return Advice("No model could be scored.", problem_details, None)
    posterior = compute_posterior(scores, load_prior() if prior is None else prior)

    selected = {model: _select_scaler(scores, posterior, model, means[model]) for model in means}
    probabilities, details = {}, []
    for model, scaler in selected.items():
        reference = "standard" if scaler != "standard" and "standard" in means[model] else "none"
        suffix = ""
        if reference != scaler and reference in means[model] and n_folds > 1:
            probability = posterior.compute_win_probability((model, scaler), (model, reference))
            probabilities[model] = probability
            if reference != "none" or scores.compute_verdict(model, scaler) != "better":
                percentage = _format_probability(probability)
                suffix = f" Chance that it beats {reference} on new rows: {percentage}."
        details.append(f"{model}: {_describe_model(scores, model, scaler, means[model], suffix)}")

    choice, *others = sorted(selected.items(), key=lambda pair: -posterior.means[pair])
    model, scaler = choice
    scaling = "no scaling" if scaler == "none" else f"the {scaler} scaler"
    headline = f"Use {model} with {scaling}: {metric} {format_score(means[model][scaler])}."
    if not any(scores.beats_baseline(name, label) for name in means for label in means[name]):
        headline = (
            f"No model clearly beats the baseline ({metric} {format_score(scores.baseline.mean())})"
            ", so this dataset cannot select a scaler. More rows or other features may help."
        )
    elif others and n_folds > 1:
        percentage = _format_probability(posterior.compute_win_probability(choice, others[0]))
        headline += f" Chance that it beats the next model, {others[0][0]}: {percentage}."
    return Advice(headline, details + problem_details, choice, selected, probabilities)


def _select_scaler(
    scores: FoldScores, posterior: ScorePosterior, model: str, means: dict[str, float]
) -> str:
    """Return the scaler with the best expected score, of those that scored at least as standard.

    A near tie goes to the default. For a tree, so does any gain that is not significant: a
    monotonic scaler only moves a threshold between two adjacent values.
    """
    minimum = means.get("standard", -np.inf)
    verdicts = {scaler: scores.compute_verdict(model, scaler) for scaler in means}
    eligible = [scaler for scaler in means if means[scaler] >= minimum - SCORE_RTOL * abs(minimum)]
    eligible = [scaler for scaler in eligible if verdicts[scaler] != "worse"] or eligible
    defaults = ["none", "standard"] if model in TREE_MODELS else ["standard"]
    default = next((scaler for scaler in defaults if scaler in eligible), None)
    if default and model in TREE_MODELS:
        eligible = [default, *(scaler for scaler in eligible if verdicts[scaler] == "better")]
    best = max(eligible, key=lambda scaler: posterior.means[model, scaler])
    if default is None:
        return best
    probability = posterior.compute_win_probability((model, best), (model, default))
    is_improvement = probability >= MIN_WIN_PROBABILITY and scores.beats_baseline(model, best)
    return best if is_improvement else default


def _describe_model(
    scores: FoldScores, model: str, selected: str, means: dict[str, float], suffix: str
) -> str:
    verdicts = {scaler: scores.compute_verdict(model, scaler) for scaler in means}
    unscaled = format_score(means.get("none", np.nan))
    scaled = format_score(means[selected])
    if "none" not in means:
        text = f"it did not run unscaled; {selected} scores {scaled}.{suffix}"
    elif verdicts[selected] == "better":
        _, low, high = map(format_score, scores.compute_gain(model, selected))
        text = f"use {selected}. It lifts the score from {unscaled} to {scaled}, a clear gain"
        text += f" (likely {low} to {high}).{suffix}"
        if verdicts.get("standard") == "better" and model in EXPLANATIONS:
            text += f" {EXPLANATIONS[model]}"
    elif not any(scores.beats_baseline(model, scaler) for scaler in means):
        text = f"does not clearly beat the baseline with any scaler. Stay with {selected}."
    elif model in TREE_MODELS:
        text = "needs no scaling. Trees split on the order of each feature's values."
    elif selected == "none":
        text = f"leave the features unscaled.{suffix}"
    else:
        text = f"use {selected}. It scores {scaled} and none {unscaled}, which is no clear gain."
        text += suffix
    worse = [scaler for scaler in means if verdicts[scaler] == "worse"]
    return text + (f" Clearly worse than none: {', '.join(worse)}." if worse else "")


def _format_probability(probability: float) -> str:
    """Format with no more precision than the estimate has.

    >>> _format_probability(0.68), _format_probability(0.999)
    ('about 70%', 'over 90%')
    """
    return "over 90%" if probability >= 0.95 else f"about {max(round(probability, 1), 0.1):.0%}"


def _describe_problems(problems: pd.DataFrame, n_folds: int) -> list[str]:
    """Return a sentence for each reason, which names the affected pairs."""
    sentences = []
    for reason, affected in problems.groupby("reason", sort=False):
        scalers_by_model = affected.groupby("model", sort=False)["scaler"].agg(", ".join)
        pairs = "; ".join(
            f"{', '.join(models.index)} with {scalers}"
            for scalers, models in scalers_by_model.groupby(scalers_by_model, sort=False)
        )
        count = f"{'up to ' * (affected['folds'].nunique() > 1)}{affected['folds'].max()}"
        caveat = " Those scores are for an unfinished fit." if reason == NOT_CONVERGED else ""
        sentences.append(f"In {count} of {n_folds} folds, {pairs} {reason}.{caveat}")
    return sentences


def recommend_unsupervised(summary: pd.DataFrame, diagnosis: Diagnosis) -> Advice:
    """Recommend standardizing, unless heavy tails are common or form a cluster of their own.

    Compact clusters are no criterion: one unscaled feature with a large scale also produces them.
    """
    summary = summary.set_index("scaler")
    varying = diagnosis.columns[~diagnosis.columns["constant"]]
    n_skewed = int((varying["skew"].abs() > MAX_SKEW).sum())
    degenerate = summary.index[summary["smallest_cluster"] < MIN_CLUSTER_FRACTION].tolist()
    usable = summary.index.drop(degenerate)
    nonlinear = [name for name in ("yeojohnson", "quantile") if name in usable]
    scaler = "standard"
    reason = "It gives every feature the same variance."
    if nonlinear and n_skewed > (0 if "standard" in degenerate else len(varying) / 2):
        scaler = nonlinear[0]
        reason = f"Standard would keep the heavy tails of {n_skewed} of {len(varying)} features."
    details = [
        f"With {row.Index}, {quote_name(row.splitting_column)} is "
        f"{format_percent(row.splitting_share)} of what separates {row.clusters} k-means clusters, "
        f"and {quote_name(row.leading_column)} is {format_percent(row.leading_share)} of the first "
        "component."
        for row in summary.loc[["none", scaler]].itertuples()
    ]
    rand_index = summary.loc[scaler, "agreement_with_raw"]
    relation = "are nearly the same" if rand_index > SIMILAR_RAND_INDEX else "differ"
    details.append(
        f"The raw and scaled clusters {relation}: their adjusted Rand index is {rand_index:z.2f}, "
        "where 1 is identical and 0 is chance."
    )
    if degenerate:
        details.append(f"A few outliers form their own cluster with: {', '.join(degenerate)}.")
    details.append(
        "With no target this is a heuristic, not a score. If the features share a unit and those "
        "with more variance matter more, leave them unscaled."
    )
    headline = f"For clustering and PCA, use the {scaler} scaler. {reason}"
    return Advice(headline, details, ("k-means", scaler), {"k-means": scaler, "pca": scaler})
