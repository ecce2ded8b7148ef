"""Split samples into training and test sets: at random, by group, or forward in time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from normlab.datasets import Dataset

type Split = tuple[np.ndarray, np.ndarray]  # the training indices and the test indices

DEFAULT_N_SPLITS = 5
INITIAL_TRAIN_FRACTION = 0.4  # of a time series, in the first training set


def make_random_splits(
    y: ArrayLike, n_splits: int, seed: int, *, stratify: bool = True, test_size: float = 0.3
) -> list[Split]:
    """Return repeated random splits. With `stratify`, each has the class proportions of `y`."""
    splitter = StratifiedShuffleSplit if stratify else ShuffleSplit
    return list(splitter(n_splits, test_size=test_size, random_state=seed).split(y, y))


def make_dataset_splits(dataset: Dataset, n_splits: int, seed: int) -> list[Split]:
    """Return random splits, stratified for classification if every class has 4 samples or more."""
    y = np.asarray(dataset.y)
    stratify = dataset.task == "classification" and np.unique(y, return_counts=True)[1].min() >= 4
    return make_random_splits(y, n_splits, seed, stratify=bool(stratify))


def make_group_splits(
    groups: np.ndarray, classes: np.ndarray, n_splits: int, rng: np.random.Generator
) -> list[Split]:
    """Assign the shuffled `groups` to folds round-robin, stratified by their first sample's class.

    `StratifiedGroupKFold` balances unequal groups better. But it shuffles only ties, so groups of
    distinct sizes get the same folds in every repeat, and it is hundreds of times slower on 20,000.
    """
    _, first_indices, group_indices = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort([rng.permutation(len(first_indices)), classes[first_indices]])
    folds = (np.argsort(order) % n_splits)[group_indices]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_splits)]


def make_time_splits(times: np.ndarray, n_splits: int) -> list[Split]:
    """Test on consecutive periods, and train on all samples before each. Ties are not separated."""
    quantiles = np.linspace(INITIAL_TRAIN_FRACTION, 1, n_splits, endpoint=False)
    starts = np.unique(np.nanquantile(times, quantiles, method="higher"))
    return [
        (np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]


@dataclass(frozen=True)
class FoldSplitter:
    """K-fold splits that respect classes, groups and time. Each array has a value per sample."""

    classes: np.ndarray | None = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    seed: int = 0

    def split(self, indices: np.ndarray, n_splits: int, n_repeats: int = 1) -> list[Split]:
        """Split `indices`. Omit splits with under 2 samples in a set, or one training class."""
        groups = indices if self.groups is None else self.groups[indices]
        classes = np.zeros(len(indices)) if self.classes is None else self.classes[indices]
        rng = np.random.default_rng(self.seed)
        if self.times is None:
            splits = [*make_group_splits(groups, classes, n_splits, rng) for _ in range(n_repeats)]
            # With few groups, different shuffles give the same fold.
            splits = list({test.tobytes(): (train, test) for train, test in splits}.values())
        elif self.groups is None:
            splits = make_time_splits(self.times[indices], n_splits)
        else:  # train on the past of some groups, and test on the future of the others
            group_splits = make_group_splits(groups, classes, min(n_splits, DEFAULT_N_SPLITS), rng)
            n_periods = math.ceil(n_splits / DEFAULT_N_SPLITS)
            splits = [
                (np.intersect1d(past, train), np.intersect1d(future, test))
                for past, future in make_time_splits(self.times[indices], n_periods)
                for train, test in group_splits
            ]
        return [
            (indices[train], indices[test])
            for train, test in splits
            if min(len(train), len(test)) > 1
            and (self.classes is None or len(set(classes[train])) > 1)
        ]

    def choose_n_splits(self, indices: np.ndarray) -> int:
        """Return a number of folds small enough for every test set to have two classes.

        A class that is alone in a test set is the minority in its training set: a biased score.
        """
        if self.groups is None or self.classes is None:
            return DEFAULT_N_SPLITS
        group_counts = pd.Series(self.groups[indices]).groupby(self.classes[indices]).nunique()
        return int(np.clip(group_counts.nlargest(2).min(), 2, DEFAULT_N_SPLITS))


def subsample_indices(
    n_samples: int, size: int, seed: int, *, stratify: np.ndarray | None = None
) -> np.ndarray:
    """Return `size` random indices, sorted. Each class gets up to 10, and then its proportion."""
    order = np.random.default_rng(seed).permutation(n_samples)
    classes = pd.Series(np.zeros(n_samples) if stratify is None else stratify[order])
    by_class = classes.groupby(classes)
    ranks = by_class.cumcount().to_numpy()
    priorities = np.where(ranks < 10, ranks - 10, ranks / by_class.transform("size").to_numpy())
    return np.sort(order[np.argsort(priorities, kind="stable")[:size]])
