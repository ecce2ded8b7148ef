"""Correct answers that differ from the solution, and wrong answers that pass simple cases."""

from functools import cache
from math import dist, hypot, sqrt
from statistics import fmean, median, quantiles, stdev, variance

import numpy as np
import pandas as pd
import pytest
from numpy.linalg import eig, norm
from scipy import spatial, stats
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler, robust_scale, scale

from normlab._utils.resources import get_bundled_directory
from normlab.course.grading.checker import CORRECT
from normlab.course.grading.exercises import load_exercises
from normlab.course.lesson import find_lesson


def compute_projected_variance_ratio(X):
    values, vectors = eig(np.cov(X.T))
    return np.var(X @ -vectors[:, values.argmax()]) / X.var(axis=0).sum()


def compute_condition_number(m, s):
    trace = m**2 + s**2 + 1
    root = sqrt(trace**2 - 4 * s**2)
    return (trace + root) / (trace - root)


def estimate_gradient(w, b, X, y):
    def compute_loss(w):
        return np.mean((X @ w + b - y) ** 2) / 2

    return [(compute_loss(w + step) - compute_loss(w - step)) / 2 for step in np.eye(len(w))]


def impute_in_place(test, train, code):
    test[test == code] = np.nanmedian(np.where(train == code, np.nan, train))
    return test


CORRECT_ANSWERS = {
    "1.1": [
        scale,
        stats.zscore,
        lambda X: pd.DataFrame(X).apply(lambda c: (c - c.mean()) / c.std(ddof=0)),
        lambda X: X / X.std(0) - X.mean(0) / X.std(0),
    ],
    "1.2": [
        lambda new, train: MinMaxScaler().fit(train).transform(new),
        lambda new, train: [list((row - train.min(0)) / np.ptp(train, axis=0)) for row in new],
    ],
    "1.3": [
        robust_scale,
        lambda x: (pd.Series(x) - median(x)) / stats.iqr(x),
        lambda x: (x - median(x)) / np.ptp(quantiles(x, method="inclusive")),
    ],
    "2.1": [
        lambda w, X, y, lr: w + lr / len(y) * (X.T @ y - X.T @ X @ w),
        lambda w, X, y, lr: w - lr * np.array(estimate_gradient(w, 0, X, y)),
    ],
    "2.2": [
        lambda X: 2 / max(eig(X.T @ X / len(X))[0].astype(complex)),
        lambda X: 2 * len(X) / norm(X, 2) ** 2,
    ],
    "2.3": [
        lambda w, b, m, s: [list(w / s), b - sum(w * m / s)],
        lambda w, b, m, s: (pd.Series(w) * (1 / s), w @ ((0 - m) / s) + b),
    ],
    "3.1": [
        lambda a, b: ((b - a) / dist(a, b)) ** 2,
        lambda a, b: [(p - q) ** 2 / ((a - b) @ (a - b)) for p, q in zip(a, b, strict=True)],
    ],
    "3.2": [
        lambda x, X: spatial.distance.cdist([x], X, "seuclidean", V=X.var(0))[0],
        lambda x, X: [dist(row, (x - X.mean(0)) / X.std(0)) for row in scale(X)],
    ],
    "4.1": [
        lambda X: (values := eig(np.cov(X.T))[0].astype(complex)).max() / values.sum(),
        lambda X: PCA().fit(X).explained_variance_ratio_[0],
        lambda X: norm(C := pd.DataFrame(X).cov(), 2) / np.trace(C),
        compute_projected_variance_ratio,
    ],
    "4.2": [
        lambda new, train, w: (StandardScaler().fit(train).transform(new) * w).sum(axis=1),
        lambda new, train, w: new @ (w / train.std(0)) - train.mean(0) @ (w / train.std(0)),
    ],
    "5.1": [
        lambda x, y, alpha: Ridge(alpha).fit(x[:, None], y).coef_[0],
        lambda x, y, alpha: np.cov(x, y, bias=True)[0, 1] / (x.var() + alpha / len(x)),
    ],
    "5.2": [
        lambda X, y: max(abs(sum(column * (y - fmean(y)))) for column in X.T),
        lambda X, y: norm((X - X.mean(0)).T @ y, np.inf),
    ],
    "5.3": [lambda alpha, a: a * alpha * a, lambda alpha, a: alpha / (1 / a) ** 2],
    "6.1": [
        estimate_gradient,
        lambda w, b, X, y: pd.DataFrame(X).mul(X @ w - y + b, axis=0).mean(),
    ],
    "6.2": [
        lambda m, s: max(v := eig([[1, m], [m, m * m + s * s]])[0].astype(complex)) / min(v),
        lambda m, s: np.linalg.cond([[m * m + s * s, m], [m, 1]]),
        compute_condition_number,
    ],
    "7.1": [
        lambda w, b, x, limit: sum(not -limit <= b + w * value <= limit for value in x) / len(x),
        lambda w, b, x, limit: np.mean(w * x > limit - b) + np.mean(w * x < -limit - b),
        lambda w, b, x, limit: np.mean(abs(np.tanh(w * x + b)) > np.tanh(limit)),
    ],
    "7.2": [lambda lr, std: [lr / s / s for s in std], lambda lr, s: lr * s**-2],
    "7.3": [
        lambda times: pd.Series(stats.zscore(times)).astype("float32"),
        lambda times: [np.float32((time - fmean(times)) / times.std()) for time in times],
        lambda times: ((t := np.float32(times - times.min())) - t.mean()) / t.std(),
    ],
    "8.1": [
        lambda u, v: 1 - spatial.distance.cosine(u, v),
        lambda u, v: sum(u / hypot(*u) * v / hypot(*v)),
    ],
    "8.2": [
        lambda model, change, X, y, test: (
            1
            - accuracy_score(
                clone(model).fit(change(X), y).predict(change(test)), model.fit(X, y).predict(test)
            )
        ),
    ],
    "9.1": [
        lambda X, today: np.split(StandardScaler().fit(X[:today]).transform(X), [today]),
        lambda X, n: (pd.DataFrame(scale(X[:n])), (X[n:] - X[:n].mean(0)) / X[:n].std(0)),
    ],
    "9.2": [
        lambda price: price - pd.Series(price).expanding().mean(),
        lambda price: [p - fmean(price[: i + 1]) for i, p in enumerate(price)],
    ],
    "10.1": [
        lambda a, b, test, train: stdev(b - a) * sqrt(test / train + 1 / len(a)),
        lambda a, b, test, train: sqrt(stats.sem(a - b) ** 2 + variance(a - b) * test / train),
    ],
    "10.2": [
        impute_in_place,
        lambda test, train, code: pd.Series(test).replace(code, median(train[train != code])),
        lambda test, train, c: [median(t for t in train if t != c) if v == c else v for v in test],
    ],
    "11.1": [
        lambda g, m: [wins := sum(g > m), len(g) - wins - sum(-g > m), sum(-g > m)],
        lambda g, m: np.bincount(1 - (g > m) + (g < -m), minlength=3),
    ],
    "11.2": [lambda g: stats.sem(g.mean(1)), lambda g: pd.DataFrame(g).T.mean().sem()],
    "11.3": [
        lambda s: fmean(row[np.argmax(s.sum(0) - row)] for row in s),
        lambda s: fmean(row[np.argsort(s.mean(0) - row / len(s))[-1]] for row in s),
    ],
}
WRONG_ANSWERS = [
    ("1.2", lambda new, train: (new - train[0]) / (train[-1] - train[0]), "in no order"),
    ("5.1", lambda x, y, alpha: abs(x * y).sum() / (x @ x + alpha), "Keep the signs"),
    ("5.2", lambda X, y: abs((y.mean() - y) @ X)[-1], "Not right yet"),
    ("5.3", lambda alpha, a: 500.0 if a == 10 else 3e-6, "Not right yet"),
    ("5.3", lambda alpha, a: {10: 500, 0.001: 3e-6, -3: 18}.get(a, 0), "Not right yet"),
    ("7.1", lambda *_: 0, "Not right yet"),
    ("7.1", lambda w, b, x, limit: np.mean(abs(np.tanh(w * x + b)) > limit), "tanh bends"),
    ("7.3", lambda t: (t - t.mean()) / t.std(), "float64 instead of float32"),
    ("8.1", lambda u, v: abs(u @ v) / norm(u) / norm(v), "Keep the sign"),
    ("10.1", lambda a, b, n, m: stdev(abs(a - b)) * sqrt(1 / len(a) + n / m), "signs"),
    ("10.1", lambda a, b, n, m: stdev(a - b) * sqrt(1 / len(a) + 1 / 4), "Not right yet"),
    ("10.1", lambda a, b, n, m: stdev(a - b) * sqrt(1 / 4 + n / m), "Not right yet"),
    ("10.2", lambda test, train, code: impute_in_place(test, train, -999), "passed in"),
    ("10.2", lambda test, train, code: np.where(test <= code, median(train), test), "Not right"),
    ("10.2", lambda *_: np.array([50.0, 4, 70, 90]), "✗"),
]


@cache
def load_bundled_exercises(lesson_number):
    return load_exercises(find_lesson(get_bundled_directory("notebooks"), lesson_number))


def make_checkers(label, seeds):
    exercise = load_bundled_exercises(label.partition(".")[0])[label]
    return [exercise.make_checker(seed) for seed in seeds]


@pytest.mark.parametrize(
    "seeds", [range(2), pytest.param(range(2, 60), marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize("label", CORRECT_ANSWERS)
def test_alternative_correct_answers_pass(label, seeds):
    for checker in make_checkers(label, seeds):
        for function in CORRECT_ANSWERS[label]:
            assert checker.grade_function(function).message == CORRECT


@pytest.mark.parametrize(("label", "function", "message"), WRONG_ANSWERS)
def test_nearly_correct_answers_fail(label, function, message):
    for checker in make_checkers(label, range(5)):
        grade = checker.grade_function(function)
        assert grade.status == "wrong"
        assert message in grade.message
