"""Estimate each pair's expected score on new samples.

The highest of many noisy means is biased upward. So the means are combined with a prior: the scores
of the same pairs on thirty real datasets. Both are Gaussian, and pairs that are correlated on those
datasets share evidence. `python -m normlab.advisor.prior` recomputes prior.csv.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.special import ndtr

from normlab._utils.files import write_file
from normlab.advisor.config import CompareConfig
from normlab.advisor.cross_validation import cross_validate
from normlab.advisor.roles import infer_roles
from normlab.advisor.significance import FoldScores, Pair
from normlab.advisor.splitting import split_samples
from normlab.datasets import Dataset, corpus

PRIOR_PATH = Path(__file__).with_name("prior.csv")
MODEL_FAMILIES = {"logistic": "linear", "ridge": "linear"}
SHRINKAGE = 0.3  # covariances from so few datasets and folds are noisy
MIN_RELATIVE_VARIANCE = 1e-6


@dataclass(frozen=True)
class ScorePosterior:
    """The expected score of each pair, and the covariance of its scores on new samples."""

    means: pd.Series
    covariance: pd.DataFrame

    def compute_win_probability(self, pair: Pair, other: Pair) -> float:
        """Return the probability that `pair` beats `other` on a new dataset of the same size."""
        covariance = self.covariance.loc[[pair, other], [pair, other]].to_numpy()
        variance = covariance.trace() - 2 * covariance[0, 1]
        difference = self.means[pair] - self.means[other]
        return float(ndtr(difference / np.sqrt(variance))) if variance > 0 else 0.5


@cache
def load_prior() -> pd.DataFrame:
    """Return the mean score of the default pairs, with a row for each dataset of the corpus."""
    return pd.read_csv(PRIOR_PATH, header=[0, 1], index_col=0)


def compute_prior_row(dataset: Dataset) -> pd.Series:
    """Cross-validate the default pairs on `dataset`, and return their mean scores."""
    config = CompareConfig(task=dataset.task, shuffle=True)
    plan = split_samples(infer_roles(dataset.X, dataset.y, config), config)
    summary = cross_validate(plan, config).scores.summarize()
    return summary.replace({"model": MODEL_FAMILIES}).set_index(["model", "scaler"])["mean"]


def compute_posterior(scores: FoldScores, prior: pd.DataFrame) -> ScorePosterior:
    """Update `prior` with the scores of the pairs that succeeded on every fold."""
    folds = pd.DataFrame(scores.by_pair).dropna(axis=1)
    means = folds.mean()
    factor = 1 / len(folds) + scores.test_train_ratio  # Nadeau and Bengio's, for a mean's variance
    covariance = pd.DataFrame(np.diag(2 * factor * folds.var().fillna(0)), means.index, means.index)
    # A pair far below the baseline, such as R² of -1,000, would dominate. It keeps its mean.
    low = np.fmin(scores.baseline.mean(), means.median())
    pairs = means.index[means >= low - (means.max() - low)]
    if np.ptp(means[pairs]) > 0:
        means[pairs], covariance.loc[pairs, pairs] = _update_prior(folds[pairs], factor, prior)
    return ScorePosterior(means, covariance)


def _update_prior(
    folds: pd.DataFrame, factor: float, prior: pd.DataFrame
) -> tuple[np.ndarray, ...]:
    """Return the posterior mean and the predictive covariance of the columns of `folds`."""
    means = folds.mean().to_numpy()
    n_pairs = len(means)
    noise = factor * estimate_covariance(folds) if len(folds) > 1 else means.var() * np.eye(n_pairs)
    # Only differences between pairs matter: a dataset may be easy or hard for all of them.
    contrast = helmert(n_pairs)
    observed = contrast @ means
    noise = contrast @ noise @ contrast.T
    prior_mean, prior_cov = estimate_prior_moments(prior, folds.columns)
    prior_mean = contrast @ prior_mean
    prior_cov = contrast @ prior_cov @ contrast.T

    # The prior is rescaled to the observed differences, so the score may have any unit.
    scale = max(observed @ observed, noise.trace()) / (prior_mean @ prior_mean + prior_cov.trace())
    jitter = MIN_RELATIVE_VARIANCE * observed.dot(observed) / len(observed) * np.eye(len(observed))
    prior_mean = np.sqrt(scale) * prior_mean
    prior_cov = scale * prior_cov + jitter

    prior_weight = np.linalg.solve(prior_cov + noise, noise).T
    posterior_mean = means - contrast.T @ prior_weight @ (observed - prior_mean)
    return posterior_mean, contrast.T @ (prior_weight @ prior_cov + noise) @ contrast


def estimate_prior_moments(prior: pd.DataFrame, pairs: pd.MultiIndex) -> tuple[np.ndarray, ...]:
    """Return the mean and covariance of `pairs` over the datasets, each standardized.

    A model or scaler that `prior` lacks is treated as an average one, with more variance.
    """
    standardized = prior.sub(prior.mean(axis=1), axis=0).div(prior.std(axis=1), axis=0)
    models, scalers = (prior.columns.get_level_values(level) for level in (0, 1))
    columns = {}
    for model, scaler in pairs:
        family = MODEL_FAMILIES.get(model, model)
        model_mask = models == family if family in models else models != "tree"
        scaler_mask = scalers == scaler if scaler in scalers else ~scalers.isin(["none", "unit"])
        columns[model, scaler] = standardized.loc[:, model_mask & scaler_mask].mean(axis=1)
    scores = pd.DataFrame(columns)
    is_new_model = np.array([MODEL_FAMILIES.get(model, model) not in models for model, _ in pairs])
    is_new_scaler = np.array([scaler not in scalers for _, scaler in pairs])
    is_same_model = np.equal.outer(pairs.codes[0], pairs.codes[0])
    extra_cov = is_same_model * is_new_model + SHRINKAGE * np.diag(is_new_model | is_new_scaler)
    return scores.mean().to_numpy(), estimate_covariance(scores) + extra_cov


def estimate_covariance(scores: pd.DataFrame) -> np.ndarray:
    """Return the pairs' covariance, shrunk toward independent model and scaler effects."""
    pairs = scores.columns
    values = scores.to_numpy() - scores.to_numpy().mean(axis=1, keepdims=True)
    # Each model's reference pair has the standard scaler, or else its last scaler.
    by_model = {model: index for index, (model, _) in enumerate(pairs)}
    by_model |= {pair[0]: index for index, pair in enumerate(pairs) if pair[1] == "standard"}
    references = [by_model[model] for model, _ in pairs]
    reference_mean = values[:, list(by_model.values())].mean(axis=1, keepdims=True)
    model_variance = (values[:, references] - reference_mean).var(axis=0, ddof=1)
    structured = np.diag((values - values[:, references]).var(axis=0, ddof=1))
    structured += np.equal.outer(references, references) * model_variance
    return (1 - SHRINKAGE) * np.cov(values.T) + SHRINKAGE * structured


if __name__ == "__main__":
    rows = pd.DataFrame({name: compute_prior_row(dataset) for name, dataset in corpus().items()}).T
    write_file(PRIOR_PATH, rows.to_csv(float_format="%.4f", lineterminator="\n"))
