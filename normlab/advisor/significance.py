"""Paired comparisons of scores across folds: gains, confidence intervals and verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from normlab.model_selection.intervals import compute_mean_interval

type Pair = tuple[str, str]  # the labels of a model and a scaler

FAMILYWISE_ALPHA = 0.05  # the probability that any interval misses its true gain
SCORE_RTOL = 1e-9  # scores this close are equal


class PairedGain(NamedTuple):
    """A mean difference in score, and its confidence interval."""

    mean: float
    low: float
    high: float


def compute_paired_gain(
    scores: np.ndarray, reference: np.ndarray, test_train_ratio: float, n_comparisons: int
) -> PairedGain:
    """Return the gain over `reference` on the same folds, with the Bonferroni correction."""
    gains = np.where(np.isclose(scores, reference, SCORE_RTOL, atol=0), 0.0, scores - reference)
    if len(gains) < 2:
        return PairedGain(float(gains.mean()), -np.inf, np.inf)
    interval = compute_mean_interval(gains, test_train_ratio, 1 - FAMILYWISE_ALPHA / n_comparisons)
    return PairedGain(float(gains.mean()), *interval)


@dataclass(frozen=True)
class FoldScores:
    """The score on every fold of each pair, and of the baseline, which ignores the features."""

    by_pair: Mapping[Pair, np.ndarray]
    baseline: np.ndarray
    test_train_ratio: float

    def compute_gain(self, model: str, scaler: str) -> PairedGain:
        """Return the gain of `scaler` over no scaling."""
        n_comparisons = max(1, sum(label != "none" for _, label in self.by_pair))
        scores = self.by_pair[model, scaler], self.by_pair[model, "none"]
        return compute_paired_gain(*scores, self.test_train_ratio, n_comparisons)

    def beats_baseline(self, model: str, scaler: str) -> bool:
        """Return whether the pair is significantly better, or the baseline cannot be tested."""
        scores = self.by_pair[model, scaler]
        gain = compute_paired_gain(scores, self.baseline, self.test_train_ratio, 1)
        return bool(gain.low > 0 or np.isnan(self.baseline).any() or len(self.baseline) < 2)

    def compute_verdict(self, model: str, scaler: str) -> str:
        """Return "unclear" unless the interval excludes zero and the winner beats the baseline.

        On pure noise a scaler can reduce overfitting: a significant gain, but a useless one.
        """
        gain = self.compute_gain(model, scaler)
        if gain.low > 0 and self.beats_baseline(model, scaler):
            return "better"
        if gain.high < 0 and self.beats_baseline(model, "none"):
            return "worse"
        return "unclear"

    def summarize(self) -> pd.DataFrame:
        """Return the mean, the gain and the verdict of each pair."""
        rows = [
            (*pair, scores.mean(), *self.compute_gain(*pair), self.compute_verdict(*pair))
            for pair, scores in self.by_pair.items()
        ]
        columns = ["model", "scaler", "mean", "gain", "gain_low", "gain_high", "verdict"]
        return pd.DataFrame(rows, columns=columns)
