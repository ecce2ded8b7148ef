"""Evaluate the recommendations of `normlab.compare` on held-out data. Print Markdown.

python benchmarks/advice.py [--seeds FIRST LAST] [--cache DIR]

Each dataset of the corpus is halved at random. `compare` runs on one half, with that dataset left
out of its prior. Each pair is then fitted on that half and scored on the other, in percentage
points of accuracy, AUC or R², whichever `compare` chose. Confidence intervals are over the
datasets. The rule was developed on seeds 0 to 7, so the default seeds are others. The rule for
datasets with no target was developed on these same datasets, and is not tested on new ones.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import train_test_split

import normlab
from normlab.advisor import auc
from normlab.advisor.prior import load_prior
from normlab.advisor.recommendation import recommend_pair
from normlab.advisor.significance import FoldScores
from normlab.datasets import Dataset, corpus
from normlab.model_selection.intervals import compute_mean_interval

SCORING = {"accuracy": "accuracy", "AUC": auc, "R²": "r2"}


def score_halves(dataset: Dataset, seed: int) -> tuple[FoldScores, pd.DataFrame, pd.Series]:
    """Return the fold scores and problems on one half, and each pair's score on the other."""
    X = dataset.X
    y = pd.Series(dataset.y)
    options = {"task": dataset.task, "seed": seed}
    classes = y if dataset.task == "classification" else None
    train, test = train_test_split(X.index, test_size=0.5, random_state=seed, stratify=classes)
    half = normlab.compare(X.loc[train], y[train], **options)
    held_out = normlab.compare(X, y, cv=[(train, test)], scoring=SCORING[half.metric], **options)
    test_scores = 100 * held_out.summary.set_index(["model", "scaler"])["mean"]
    return half.fold_scores, half.problems, test_scores


def evaluate_rules(
    name: str, fold_scores: FoldScores, problems: pd.DataFrame, test_scores: pd.Series
) -> dict[Any, Any]:
    """Return the held-out score of each selection rule, and each stated probability's outcome."""
    advice = recommend_pair(fold_scores, problems, "score", load_prior().drop(name))
    means = pd.DataFrame(fold_scores.by_pair).mean()
    best_pairs = [(model, means[model].idxmax()) for model in means.index.unique(0)]
    best_standard_pair = means[:, "standard"].idxmax(), "standard"
    forecasts = []
    for model, probability in advice.win_probabilities.items():
        scaler = advice.scaler_by_model[model]
        reference = "none" if scaler == "standard" else "standard"
        difference = test_scores[model, scaler] - test_scores[model, reference]
        if model != "tree":  # its advice states no probability
            forecasts.append((probability, (1 + np.sign(difference)) / 2))
    return {
        "dataset": name,
        ("model and scaler", "advice"): test_scores[advice.choice],
        ("model and scaler", "highest mean"): test_scores[means.idxmax()],
        ("model and scaler", "always standard"): test_scores[best_standard_pair],
        ("scaler", "advice"): test_scores[list(advice.scaler_by_model.items())].mean(skipna=False),
        ("scaler", "highest mean"): test_scores[best_pairs].mean(skipna=False),
        ("scaler", "always standard"): test_scores[:, "standard"].mean(),
        "forecasts": forecasts,
    }


def evaluate_clustering(dataset: Dataset) -> dict[str, float]:
    """Return 100 times the adjusted Rand index between the k-means clusters and the classes."""
    recommended = normlab.compare(dataset.X).advice.scaler_by_model["k-means"]
    kmeans = KMeans(len(np.unique(dataset.y)), n_init=10, random_state=0)
    scores = {}
    for rule, scaler in {"advice": recommended, "standard": "standard", "none": "none"}.items():
        labels = kmeans.fit_predict(normlab.make_scaler(scaler).fit_transform(dataset.X))
        scores[rule] = 100 * adjusted_rand_score(dataset.y, labels)
    return scores


def print_gains(decision: str, scores_by_rule: pd.DataFrame) -> None:
    for rule, scores in scores_by_rule.items():
        gains = scores_by_rule["advice"] - scores
        low, high = compute_mean_interval(gains)
        cells = f"{gains.mean():+.2f} | {low:+.2f} to {high:+.2f}" if gains.any() else "|"
        print(f"| {decision} | {rule} | {scores.mean():.2f} | {cells} |")


def main(seeds: range, cache_directory: str | None) -> None:
    jobs = [(dataset, seed) for dataset in corpus().values() for seed in seeds]
    score_cached = Memory(cache_directory, verbose=0).cache(score_halves)
    runs = Parallel(-1)(delayed(score_cached)(*job) for job in jobs)
    results = pd.DataFrame(
        evaluate_rules(dataset.name, *run) for (dataset, _), run in zip(jobs, runs, strict=True)
    )
    forecasts = pd.DataFrame(results.pop("forecasts").explode().tolist(), columns=["stated", "won"])
    means = results.groupby("dataset").mean()
    means.columns = pd.MultiIndex.from_tuples(means.columns)

    print(f"{len(means)} datasets, seeds {seeds[0]} to {seeds[-1]}.\n")
    print("| choosing | rule | points | the advice is ahead by | 95% interval |")
    print("|---|---|--:|--:|--:|")
    for decision in means.columns.unique(0):
        print_gains(decision, means[decision])
    labeled = [dataset for dataset in corpus().values() if dataset.task == "classification"]
    print_gains("scaler, with no target", pd.DataFrame(map(evaluate_clustering, labeled)))

    print("\n| stated chance | times | mean | ahead on the other half |\n|---|--:|--:|--:|")
    bins = pd.cut(forecasts["stated"], [0, 0.65, 0.8, 0.95, 1])
    for interval, rows in forecasts.groupby(bins, observed=True):
        stated, won = rows.mean()
        print(f"| {interval} | {len(rows)} | {stated:.0%} | {won:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs=2, type=int, default=(100, 107))
    parser.add_argument("--cache", help="a directory that caches the scores between runs")
    arguments = parser.parse_args()
    main(range(arguments.seeds[0], arguments.seeds[1] + 1), arguments.cache)
