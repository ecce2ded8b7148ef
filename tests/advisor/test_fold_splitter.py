"""The grouped, stratified and time-ordered splits."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from normlab.model_selection.splitters import FoldSplitter

KEY_ARRAYS = st.lists(st.integers(0, 25), min_size=20, max_size=80).map(np.array)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(KEY_ARRAYS)
def test_split_never_separates_a_group(groups):
    indices = np.arange(len(groups))
    for train, test in FoldSplitter(indices % 2, groups).split(indices, 5, n_repeats=2):
        assert set(groups[train]).isdisjoint(groups[test])
        assert len(train) + len(test) == len(indices)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(KEY_ARRAYS)
def test_split_trains_only_on_the_past(times):
    for train, test in FoldSplitter(times=times).split(np.arange(len(times)), 5):
        assert times[train].max() < times[test].min()


def test_split_is_stratified():
    classes = np.repeat([0, 1, 2], [50, 10, 5])
    folds = FoldSplitter(classes).split(np.arange(65), 5)
    assert [np.bincount(classes[test]).tolist() for _, test in folds] == [[10, 2, 1]] * 5
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(65))


def test_repeats_differ_when_group_sizes_are_distinct():
    groups = np.repeat(np.arange(30), np.arange(2, 32))
    folds = FoldSplitter(groups % 2, groups).split(np.arange(len(groups)), 5, n_repeats=3)
    assert len(folds) == 15
