"""Every scaler against its textbook formula in 60-digit arithmetic, on ill-conditioned input."""

from decimal import Decimal, localcontext
from fractions import Fraction
from statistics import mean, median, pstdev

import numpy as np
import pytest
from numpy.testing import assert_allclose

from normlab import SCALERS, UserError, make_scaler

SKEWED = np.array([0, 1, 2, 2, 3, 5, 6, 9, 14, 31.0])
COLUMNS = {
    "typical": 0.7 + SKEWED / 3,
    "both signs": SKEWED / 3 - 1.2,
    "mostly negative": 0.9 - SKEWED,
    "tiny": (1 + SKEWED) * 3e-21,
    "squares underflow": (SKEWED - 4.5) * 1e-200,
    "squares overflow": (1 + SKEWED) * 1e200,
    "huge, of both signs": (SKEWED - 4.5) * 1e200,
    "negative, 217 orders of magnitude": -(10 ** (SKEWED * 7)),
    "31 orders of magnitude": 10 ** (SKEWED - 12),
    "offset": 3e11 + SKEWED / 7,
    "negative offset": -4e14 - SKEWED,
    "steps near 2**52": 4e15 + SKEWED,
    "left-skewed years": 2024 - SKEWED,
    "near -273": -273 + SKEWED / 10,
    "first value is an outlier": np.r_[1e9, 5 + SKEWED / 1e3],
    "float32 offset": (-8e6 + SKEWED).astype("f4"),
    "float32 tiny": ((1 + SKEWED) * 1e-30).astype("f4"),
    "float16": (SKEWED * 3500 - 50000).astype("f2"),
    "uint8": (SKEWED * 8 + 7).astype("u1"),
    "int64": 2**50 + SKEWED.astype("i8"),
}


@pytest.fixture(autouse=True)
def decimal_context():
    with localcontext(prec=60, Emax=10**17, Emin=-(10**17)):
        yield


def to_decimals(column):
    return [Decimal(value) for value in column.tolist()]


def compute_percentile(x, percent):
    x = sorted(x)
    rank = Decimal(percent) * (len(x) - 1) / 100
    return x[int(rank)] + (rank % 1) * (x[min(int(rank) + 1, len(x) - 1)] - x[int(rank)])


CENTER_AND_SPREAD = {
    "center": lambda x: (mean(x), 1),
    "standard": lambda x: (mean(x), pstdev(x)),
    "minmax": lambda x: (min(x), max(x) - min(x)),
    "mean": lambda x: (mean(x), max(x) - min(x)),
    "maxabs": lambda x: (0, max(map(abs, x))),
    "robust": lambda x: (median(x), compute_percentile(x, 75) - compute_percentile(x, 25)),
    "mad": lambda x: (median(x), median(abs(v - median(x)) for v in x)),
    "pareto": lambda x: (mean(x), pstdev(x).sqrt()),
    "vast": lambda x: (mean(x), pstdev(x) ** 2 / mean(x)),
    "decimal": lambda x: (0, Decimal(10) ** (Decimal(str(float(max(map(abs, x))))).adjusted() + 1)),
    "whiten": lambda x: (mean(x), pstdev(x) * (Decimal(len(x)) / (len(x) - 1)).sqrt()),
}


def assert_close(actual, expected, tolerance=1e-12):
    """Compare to `tolerance` times the largest magnitude, or to the precision of the dtype."""
    expected = np.array(expected, float)
    finfo = np.finfo(actual.dtype)
    atol = max(tolerance * abs(expected).max(), float(finfo.smallest_subnormal))
    assert_allclose(actual.ravel(), expected, rtol=float(finfo.eps), atol=atol)


@pytest.mark.parametrize("case", COLUMNS)
@pytest.mark.parametrize("name", CENTER_AND_SPREAD)
def test_affine_scalers(name, case):
    X = COLUMNS[case][:, None]
    x = to_decimals(COLUMNS[case])
    center, spread = CENTER_AND_SPREAD[name](x)
    expected = [(v - center) / spread for v in x]
    scaler = make_scaler(name).fit(X)
    if X.dtype == "f2" and name == "center":
        with pytest.raises(UserError, match="float16"):
            scaler.transform(X)
        return
    assert_close(X_scaled := scaler.transform(X), expected)
    assert_close(
        scaler.inverse_transform(X_scaled.astype(float)), x, 4 * float(np.finfo(X_scaled.dtype).eps)
    )


@pytest.mark.parametrize("case", COLUMNS)
@pytest.mark.parametrize("name", ["standard", "minmax", "mean", "maxabs"])
def test_partial_fit_on_single_samples(name, case):
    X = COLUMNS[case][:, None]
    x = to_decimals(COLUMNS[case])
    scaler = make_scaler(name)
    for row in X:
        scaler.partial_fit([row])
    center, spread = CENTER_AND_SPREAD[name](x)
    assert_close(scaler.transform(X), [(v - center) / spread for v in x])


@pytest.mark.parametrize("case", COLUMNS)
def test_quantile_and_winsor(case):
    X = COLUMNS[case][:, None]
    x = to_decimals(COLUMNS[case])
    ranks = [Fraction(2 * sum(w < v for w in x) + x.count(v) - 1, 2) for v in x]
    assert_close(make_scaler("quantile").fit_transform(X), [r / (len(x) - 1) for r in ranks])
    clipped = [min(max(v, compute_percentile(x, 5)), compute_percentile(x, 95)) for v in x]
    assert_close(make_scaler("winsor").fit_transform(X), clipped, 1e-14)


@pytest.mark.parametrize("case", COLUMNS)
def test_unit_norms(case):
    X = COLUMNS[case][None, :]
    x = to_decimals(COLUMNS[case])
    magnitudes = [abs(v) for v in x]
    norms = {"l1": sum(magnitudes), "l2": sum(v * v for v in x).sqrt(), "max": max(magnitudes)}
    for norm, norm_value in norms.items():
        assert_close(make_scaler("unit", norm=norm).fit_transform(X), [v / norm_value for v in x])


def compute_arctan(x):
    for _ in range(40):  # halve the angle until it equals its tangent
        x /= 1 + (1 + x * x).sqrt()
    return x * 2**40


EXACT_FUNCTIONS = {
    "log": lambda v: v.ln(),
    "log1p": lambda v: (1 + v).ln(),
    "sqrt": lambda v: v.sqrt(),
    "exp": lambda v: v.exp(),
    "arcsinh": lambda v: (v + (v * v + 1).sqrt()).ln(),
    "arctan": lambda v: compute_arctan(v) / (2 * compute_arctan(Decimal(1))),
    "sigmoid": lambda v: 1 / (1 + (-v).exp()),
    "tanh": lambda v: 1 - 2 / (1 + (2 * v).exp()),
}


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("name", EXACT_FUNCTIONS)
def test_elementwise_scalers(name, dtype):
    x = np.array([1e-20, 1e-4, 0.3, 1, 2.5, 9, -1e-20, -0.3, -0.999, -7], dtype)
    x = x[x.astype(float) >= SCALERS[name].domain.low]
    X_scaled = make_scaler(name).fit_transform(x[:, None])
    expected = np.array([EXACT_FUNCTIONS[name](v) for v in to_decimals(x)], float)
    assert X_scaled.dtype == dtype
    assert_allclose(X_scaled[:, 0], expected.astype(dtype), rtol=2 * np.finfo(dtype).eps)


def compute_power_transform(x, power, shift):
    """Return the standardized textbook transform, and its negative log-likelihood.

    If all values have one sign, the constant term is omitted, as it could cancel all 60 digits.
    """
    both_signs = min(x) < 0 <= max(x)
    y = []
    log_slope = 0
    for v in x:
        sign, exponent = (1, power) if v >= 0 else (-1, 2 - power)
        log = (abs(v) + shift).ln()
        y.append(sign * ((exponent * log).exp() - both_signs) / exponent)
        log_slope += (exponent - 1) * log
    center = sum(y) / len(y)
    std = (sum((v - center) ** 2 for v in y) / len(y)).sqrt()
    return [(v - center) / std for v in y], std.ln() - log_slope / len(x)


@pytest.mark.parametrize(
    ("name", "case"),
    [("yeojohnson", case) for case in COLUMNS if case != "squares underflow"]
    + [("boxcox", case) for case in COLUMNS if COLUMNS[case].min() > 0],
)
def test_power_transforms_maximize_likelihood(name, case):
    X = COLUMNS[case][:, None]
    x = to_decimals(COLUMNS[case])
    shift = name == "yeojohnson"
    scaler = make_scaler(name)
    X_scaled = scaler.fit_transform(X)
    power = Decimal(scaler.lambdas_[0])
    expected, loss = compute_power_transform(x, power, shift)
    assert_close(X_scaled, expected, 1e-10)
    logs = [(abs(v) + shift).ln() * (-1 if v < 0 else 1) for v in x]
    delta = Decimal("1e-4") / (max(logs) - min(logs))
    assert loss < min(
        compute_power_transform(x, power + step, shift)[1] for step in (-delta, delta)
    )
    X = X.astype(float)
    restored = scaler.inverse_transform(scaler.transform(X))
    assert_allclose(restored, X, rtol=1e-9, atol=1e-14 * shift * min(1, abs(X).max()))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_chain_casts_only_final_output(dtype):
    X = (48.85 + SKEWED[:, None] / 1e4).astype(dtype)
    logs = [v.ln() for v in to_decimals(X[:, 0])]
    X_scaled = make_scaler("log+standard").fit_transform(X)
    assert X_scaled.dtype == dtype
    assert_close(X_scaled, [(v - mean(logs)) / pstdev(logs) for v in logs], 1e-9)


@pytest.mark.parametrize("name", [*CENTER_AND_SPREAD, "unit"])
def test_float32_output_is_within_two_eps(name):
    rng = np.random.default_rng(0)
    X = (rng.normal([0, 1, 48.85, -8e6], [1, 1e-3, 1e-4, 9], (3000, 4))).astype("f4")
    scaler = make_scaler(name).fit(X)
    X_scaled = scaler.transform(X)
    assert_allclose(X_scaled, scaler.transform(X.astype(float)), rtol=2 * np.finfo("f4").eps)
    if name not in ("unit", "whiten"):  # whose sums may run in another order
        assert np.array_equal(scaler.transform(X[7:9]), X_scaled[7:9])
