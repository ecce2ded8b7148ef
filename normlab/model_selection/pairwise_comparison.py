"""Compare pairs of scalers over many datasets: wins, ties and losses."""

import pandas as pd

from normlab.model_selection.benchmark import (
    TIE_MARGIN,
    compute_repeated_gains,
)
from normlab.model_selection.intervals import compute_mean_interval


def summarize_gains(gains: pd.Series) -> dict[str, float]:
    """Return the wins, ties and losses, and the mean gain with its 95% interval.

    >>> summary = summarize_gains(pd.Series([6, 0.5, -0.5, -2]))
    >>> summary["wins"], summary["ties"], summary["losses"], summary["gain"]
    (1, 2, 1, 1.0)
    """
    low, high = compute_mean_interval(gains)
    wins = int((gains > TIE_MARGIN).sum())
    losses = int((gains < -TIE_MARGIN).sum())
    counts = {"wins": wins, "ties": len(gains) - wins - losses, "losses": losses}
    return counts | {"gain": float(gains.mean()), "low": low, "high": high}


def compare_with_baseline(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Summarize the gains of every other scaler over `baseline`, for each model."""
    return pd.DataFrame(
        {"model": model, "scaler": scaler, "over": baseline} | summarize_gains(gains)
        for scaler in scores["scaler"].unique()
        if scaler != baseline
        for model, gains in compute_repeated_gains(scores, scaler, baseline).items()
    )
