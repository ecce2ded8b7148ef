"""Count how often `normlab.compare` calls a scaler better on pure noise. Print Markdown.

python benchmarks/false_alarms.py [DATASETS_PER_TASK]
"""

import sys

import numpy as np

import normlab

CLASS_PROPORTIONS = [[0.5, 0.5, 0], [0.7, 0.3, 0], [0.4, 0.3, 0.3]]


def make_noise_dataset(seed: int, task: str) -> tuple[np.ndarray, np.ndarray]:
    """Return features of mixed scales and distributions, and an independent target."""
    rng = np.random.default_rng(seed)
    n_samples = rng.integers(40, 300)
    n_features = rng.integers(2, 15)
    X = rng.normal(size=(n_samples, n_features))
    X = np.where(rng.random(n_features) < 0.3, np.exp(X), X) * 10 ** rng.uniform(-2, 3, n_features)
    if task == "regression":
        return X, rng.normal(50, 10, n_samples)
    return X, rng.choice(3, n_samples, p=CLASS_PROPORTIONS[seed % 3])


def main(n_datasets: int) -> None:
    print("| task | noise datasets | with any `better` | with any interval above zero |")
    print("|---|--:|--:|--:|")
    for task in ("classification", "regression"):
        datasets = (make_noise_dataset(seed, task) for seed in range(n_datasets))
        summaries = [normlab.compare(X, y).summary for X, y in datasets]
        n_better = sum((summary["verdict"] == "better").any() for summary in summaries)
        n_positive = sum((summary["gain_low"] > 0).any() for summary in summaries)
        print(f"| {task} | {n_datasets} | {n_better} | {n_positive} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
