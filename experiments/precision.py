"""Do large numbers make a computer's arithmetic less accurate?

A floating-point number keeps a fixed count of digits, wherever its decimal point stands. So one
famous scare is mostly harmless: within the format's range, a large input times a small weight is
as accurate as any product. We check that against exact fractions, and then find what does damage:
values that outgrow their format, large offsets, and sums of terms of very different size.
Of the two 16-bit formats, bfloat16 escapes the first danger, and is the more open to the second.
"""

from fractions import Fraction

import numpy as np
import pandas as pd

from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.harness.sources import COMMON_ADVICE, NETWORKS_POST
from normlab.learning.floating_point import BFLOAT16, FLOAT16, FLOAT32, FloatFormat
from normlab.model_selection.cross_validation import validate_scaler_names
from normlab.model_selection.intervals import compute_geometric_mean, compute_mean_interval

PAIRS = 2000
# The input is 10**power times larger, and the weight as much smaller.
POWERS = {np.float64: range(0, 13, 3), np.float32: range(0, 13, 3), np.float16: range(6)}
RATIOS = 10 ** np.arange(0, 10.1, 0.5)
OVERFLOW, MERGED, VARIANCE = "squares that overflow", "seconds lost", "error of the variance"
RAW_DISTANCE, FITTED_SUM = "raw distance", "sum, fitting weights"
IN_64_BITS, STANDARDIZED = "raw distance, float64", "standardized distance"
SHRUNK = "raw distance, both inputs shrunk"
YEARS, YEARS_LOST = np.arange(1900, 2025), "years lost"
WIDER, COARSER = "float16 with bfloat16's exponent", "float16 with bfloat16's digits"
FORMATS = {
    "float16": FLOAT16,
    "bfloat16": BFLOAT16,
    "float32": FLOAT32,
    WIDER: FloatFormat(BFLOAT16.exponent_bits, FLOAT16.significand_bits),
    COARSER: FloatFormat(FLOAT16.exponent_bits, BFLOAT16.significand_bits),
}


def run(
    seed: int = 0,
    offset: float = 1.7e9,  # the first timestamp: seconds since 1970, in November 2023
    ratio: float = 1e5,  # how much larger the large input is, as an income is than a share
    scalers: tuple[str, ...] = ("maxabs", "minmax"),  # beside raw, centered and standardized
) -> Result:
    require(0 <= offset <= 1e15, "offset must be from 0 to 1e15.")
    require(1 <= ratio <= 1e10, "ratio must be from 1 to 1e10.")
    rng = np.random.default_rng(seed)
    lost, products = swallowed_by_ratio(ratio, rng), errors_of_products(rng)
    damage = damage_by_scaler(
        offset, validate_scaler_names("none", "maxabs", "center", *scalers, "standard")
    )
    formats = damage_by_format()
    return Result(
        tables={"swallowed": lost, "products": products, "damage": damage, "formats": formats},
        claims=[
            large_swallows_small(lost, ratio),
            large_times_small_is_inaccurate(products),
            size_and_offset_do_damage(damage, offset),
            sixteen_bits_overflow(formats),
        ],
    )


def swallowed(terms: np.ndarray, kind: type = np.float32) -> float:
    """How often adding a row's small term changes not one bit of its large one."""
    small, large = kind(terms).T
    return float(np.mean(large + small == large))


def swallowed_by_ratio(ratio: float, rng: np.random.Generator) -> pd.DataFrame:
    """How often distances and sums lose the small input, as the large one grows."""

    def shares(times: float) -> dict[str, float]:
        X = points * [1, times]
        Z = np.asarray(make_scaler("standard").fit_transform(X))
        squares = (X[0::2] - X[1::2]) ** 2
        return {
            RAW_DISTANCE: swallowed(squares),
            IN_64_BITS: swallowed(squares, kind=np.float64),
            STANDARDIZED: swallowed((Z[0::2] - Z[1::2]) ** 2),
            "sum, equal weights": swallowed(X[::2]),
            FITTED_SUM: swallowed(X[::2] * [1, 1 / times]),
            SHRUNK: swallowed(squares / times**2),
        }

    points = rng.random((2 * PAIRS, 2))
    ratios = np.union1d(RATIOS, [ratio])
    return pd.DataFrame([shares(times) for times in ratios], pd.Index(ratios, name="ratio"))


def large_swallows_small(lost: pd.DataFrame, ratio: float) -> Claim:
    found = lost.loc[ratio]

    def test(name: str, setting: str) -> Evidence:
        low, high = np.clip(
            compute_mean_interval(np.arange(PAIRS) < round(found[name] * PAIRS)), 0, 1
        )
        return Evidence(setting, quantity, found[name], ">", 0.5, (low, high))

    quantity, apart = "share with no trace of the small input", f"inputs {ratio:,.0f}-fold apart"
    return Claim(
        "large-inputs-swallow-small",
        "In a computer's arithmetic, large inputs swallow small ones",
        [
            test(FITTED_SUM, f"Weighted sum with a weight to fit each input, {apart}, 32 bits"),
            test(RAW_DISTANCE, f"Distance, {apart}, 32 bits"),
            test(IN_64_BITS, f"Distance, {apart}, 64 bits"),
        ],
        correction="They can in an unscaled distance, in 32 bits. They do not in a sum whose "
        "weights fit the inputs.",
        finding=f"With {apart}, {found[RAW_DISTANCE]:.0%} of 32-bit distances lose the small one, "
        f"and {found[FITTED_SUM]:.0%} of such sums.",
        figure="swallowed",
        source=NETWORKS_POST.with_paraphrase(
            "Readers say so. The author replies that weights prevent it."
        ),
        cause=Cause(
            "A term is lost when it is added to a far larger one. Their ratio counts, not their "
            "size.",
            "share of distances with no trace of the small input",
            found[RAW_DISTANCE],
            removed={"Spreads made equal": found[STANDARDIZED]},
            rivals={"Both shrunk alike, so that neither is large": found[SHRUNK]},
        ),
    )


def product_errors(digits: list[list[int]], power: int, kind: type) -> np.ndarray:
    """The relative error of each product, such as 0.4217 × 2.431 with both points moved.

    Errors are in machine epsilons: the step from 1 to the next number that the format can hold.
    """
    errors = []
    for x, w in digits:
        computed = kind(f"{x}e{power - 4}") * kind(f"{w}e{-power - 3}")
        errors.append(float(abs(Fraction(float(computed)) / Fraction(x * w, 10**7) - 1)))
    return np.array(errors) / float(np.finfo(kind).eps)


def errors_of_products(rng: np.random.Generator) -> pd.DataFrame:
    """The error of the same products, with one factor ever larger and the other ever smaller."""
    # The input's digits stop at 6500, so that float16 can hold it at every power.
    digits, rows = rng.integers(1000, [6500, 10_000], (PAIRS, 2)).tolist(), []
    for kind, powers in POWERS.items():
        errors = {power: product_errors(digits, power, kind).reshape(20, -1) for power in powers}
        for power, error in errors.items():
            growth, interval = compute_geometric_mean(error.mean(axis=1) / errors[0].mean(axis=1))
            rows.append((kind.__name__, 10.0**power, error.mean(), error.max(), growth, *interval))
    return pd.DataFrame(rows, columns=["format", "factor", "mean", "max", "growth", "low", "high"])


def large_times_small_is_inaccurate(products: pd.DataFrame) -> Claim:
    found = products.set_index(["format", "factor"])

    def test(bits: int, factor: float) -> Evidence:
        growth, low, high = found.loc[(f"float{bits}", factor), ["growth", "low", "high"]]
        setting = f"float{bits}, one factor × {factor:,g} and the other ÷ {factor:,g}"
        return Evidence(setting, "mean error ÷ mean error before", growth, ">", 1.25, (low, high))

    example = test(64, 1e3)
    return Claim(
        "large-times-small-loses-accuracy",
        "A large input times a small weight, such as 421 × 0.00243, is less accurate than "
        "0.421 × 2.43",
        # In the last, the weight has left the range in which float16 keeps all its digits.
        [example, test(32, 1e12), test(16, 1e3), test(16, 1e5)],
        correction="Not within the format's range, which in 32 and 64 bits is vast. In float16, a "
        "weight under 0.00006 does lose digits.",
        finding=f"Over {PAIRS:,} such pairs in 64 bits, large times small has "
        f"{example.measured:.2f} times the error of the balanced form.",
        figure="products",
        source=NETWORKS_POST.with_paraphrase(
            "These two products differ, which shows a numerical problem."
        ),
    )


def damage(proline: np.ndarray, seconds: np.ndarray) -> dict[str, float]:
    """Three calculations as they are often written, and the share of each that goes wrong."""
    with np.errstate(all="ignore"):
        squares = proline.astype(np.float16) ** 2
        variance_error = abs((np.mean(seconds**2) - np.mean(seconds) ** 2) / np.var(seconds) - 1)
    return {
        OVERFLOW: np.isinf(squares).mean(),
        MERGED: 1 - len(np.unique(seconds.astype(np.float32))) / len(seconds),
        VARIANCE: min(1, variance_error),  # beyond 1, it is all noise
    }


def damage_by_scaler(offset: float, arms: list[str]) -> pd.DataFrame:
    """The damage to wine's widest column and to a minute of timestamps, after each scaler."""
    proline = datasets.wine()[0][["proline"]]
    seconds = pd.DataFrame({"seconds": offset + np.arange(60)})
    rows = [
        damage(*(np.ravel(make_scaler(arm).fit_transform(column)) for column in (proline, seconds)))
        for arm in arms
    ]
    return pd.DataFrame(rows, pd.Index(arms, name="scaler"))


def size_and_offset_do_damage(damage: pd.DataFrame, offset: float) -> Claim:
    raw, minute = damage.loc["none"], f"60 timestamps, a second apart from {offset:g}"
    return Claim(
        "scale-causes-overflow-and-cancellation",
        "Large values and large offsets can do real numerical damage",
        [
            Evidence(
                "Wine's widest column, float16", f"share of {OVERFLOW}", raw[OVERFLOW], ">", 0.5
            ),
            Evidence(f"{minute}, 32 bits", "share lost to rounding", raw[MERGED], ">", 0.5),
            Evidence(
                "The same in 64 bits, with a formula that good libraries avoid",
                "relative error (up to 1) of their variance as mean(x²) - mean(x)²",
                raw[VARIANCE],
                ">",
                0.01,
                role="caveat",
            ),
        ],
        correction="Center and scale in 64 bits, before you convert to a smaller format.",
        finding=f"Stored in 32 bits, 60 consecutive timestamps keep {60 * (1 - raw[MERGED]):.0f} "
        "of their 60 values.",
        figure="damage",
        source=NETWORKS_POST.with_paraphrase("Scaling avoids some needless numerical problems."),
        cause=Cause(
            "An offset uses up the digits that would tell the values apart.",
            "share of the seconds lost",
            raw[MERGED],
            removed={"The offset subtracted": damage.loc["center", MERGED]},
            rivals={"Divided by the largest, so that none is large": damage.loc["maxabs", MERGED]},
        ),
    )


def damage_by_format() -> pd.DataFrame:
    """What each format does to the squares of wine's widest column, and to calendar years."""
    columns = datasets.wine()[0][["proline"]], pd.DataFrame({"year": YEARS})
    rows = {}
    for arm in "none", "standard":
        proline, years = (np.ravel(make_scaler(arm).fit_transform(each)) for each in columns)
        for name, format in FORMATS.items():
            rows[name, arm] = {
                "largest": format.max_value,
                OVERFLOW: np.isinf(format.round_values(format.round_values(proline) ** 2)).mean(),
                YEARS_LOST: 1 - len(np.unique(format.round_values(years))) / len(years),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["format", "scaler"])


def sixteen_bits_overflow(formats: pd.DataFrame) -> Claim:
    raw = formats.xs("none", level="scaler")
    overflow, quantity, wine = raw[OVERFLOW], f"share of {OVERFLOW}", "Wine's widest column"
    kept = len(YEARS) * (1 - raw.loc["bfloat16", YEARS_LOST])
    return Claim(
        "sixteen-bits-overflow-alike",
        "Every 16-bit format overflows at 65,504",
        [
            Evidence(f"{wine}, bfloat16", quantity, overflow["bfloat16"], ">", 0.5),
            Evidence(f"{wine}, float16", quantity, overflow["float16"], ">", 0.5, role="control"),
        ],
        correction="float16 does. bfloat16 has the range of float32, and pays with digits: it "
        "keeps two or three, so center a column before you convert it.",
        finding=f"Of wine's squared prolines, {overflow['float16']:.0%} overflow in float16 and "
        f"{overflow['bfloat16']:.0%} in bfloat16, where {len(YEARS)} calendar years keep only "
        f"{kept:.0f} different values.",
        figure="formats",
        source=COMMON_ADVICE.with_paraphrase("Half precision cannot hold a number above 65,504."),
        cause=Cause(
            "float16 overflows early as it gives only 5 of its bits to the exponent.",
            f"{quantity} in float16",
            overflow["float16"],
            removed={"8 bits of exponent, and the same digits": overflow[WIDER]},
            rivals={"As few digits as bfloat16, and the same exponent": overflow[COARSER]},
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
