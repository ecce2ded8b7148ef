"""Does it matter which rows the scaler is fitted on?

A scaler learns its numbers from data, so it can learn them from the wrong rows. Fitted before the
split, it has seen the test rows: we measure what that adds to the score on real tables, and on
simulated prices that nothing can forecast. Fitted again on new data, it changes the meaning of
every number that the model was trained on. These tables do not drift: for data that does, see the
experiment `drift`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from claims.leakage import BATCHING_SCHEMES, compute_leakage_gains, measure_refit_losses
from normlab import Cause, Claim, Evidence, Result, datasets, require, run_script
from normlab.datasets import Dataset
from normlab.harness.claims import make_evidence_by_setting
from normlab.harness.sources import SCENARIOS_POST, THREE_METHODS_POST
from normlab.learning.random_walks import score_pooled_model, simulate_random_walks
from normlab.model_selection.benchmark import TIE_MARGIN, discretize_target, make_stratified_folds
from normlab.model_selection.cross_validation import (
    MIN_SCORE_DIFFERENCE,
    FitOn,
    cross_validate_scalers,
    scale_split,
    validate_scaler_names,
)
from normlab.model_selection.intervals import compute_mean_interval
from normlab.model_selection.splitters import Split, make_random_splits

DAYS, TODAY, WALKS, MARKETS = 200, 100, 500, 5  # a market is a fresh set of walks
PRICES, REAL, SMALL = "Simulated prices", "30 real tables", "The 30 tables, cut to 70 rows"
BATCH = 100  # half of the table holds 106 malignant samples, so a batch can be all of one kind
USUAL = 0.37  # the share of malignant samples in training
SHARES = [0.0, 0.2, USUAL, 0.6, 0.8, 1.0]  # and in the batches that are always tried
FITS: dict[str, FitOn] = {"honest": "train", "leaky": "all"}


def run(
    seed: int = 0,
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside standardized; raw fits nothing
    horizon: int = 70,  # how many days ahead the prices are forecast
    malignant_shares: tuple[float, ...] = (0.0, 0.37, 1.0),  # in new batches; training has 0.37
    splits: int = 20,
    data: Dataset | None = None,
) -> Result:
    require(1 <= horizon < TODAY, f"horizon must be from 1 to {TODAY - 1} days.")
    require(
        len(malignant_shares) <= 10 and all(0 <= share <= 1 for share in malignant_shares),
        "malignant_shares must be at most 10 numbers from 0 to 1.",
    )
    require(2 <= splits <= 1000, "splits must be from 2 to 1000.")
    arms = validate_scaler_names("standard", *scalers)
    if data:
        return on_your_table(data, arms, splits, seed)
    rng = np.random.default_rng(seed)
    markets = [simulate_random_walks(DAYS, WALKS, rng) for _ in range(MARKETS)]
    real = [discretize_target(table) for table in datasets.corpus().values()]
    gains = points_gained(
        leak_on_table(Dataset("Shuffled wines", *datasets.wine()), arms, splits, seed),
        leak_on_tables(REAL, real, arms, seed),
        leak_on_tables(SMALL, [few_rows(table, rng) for table in real], arms, seed),
        leak_on_prices(markets, arms, horizon),
    )
    causes = take_the_leak_apart(markets, horizon)
    batches = refit_on_batches(real, seed)
    tumours = refit_on_tumours(arms, malignant_shares, seed)
    return Result(
        tables={
            "inflation": inflation(gains),
            "gains": gains,
            "futures": futures(markets[0]),
            "causes": causes,
            "batches": batches,
            "refitting": tumours,
        },
        claims=[inflates_on_prices_too(gains, causes), breaks_on_tumours_too(batches, tumours)],
    )


def on_your_table(data: Dataset, arms: list[str], splits: int, seed: int) -> Result:
    """Both mistakes on one table, whose rows are split at random."""
    require(data.y is not None, "leakage needs a column to predict: name it with --target.")
    table = discretize_target(data)
    gains = points_gained(leak_on_table(table, arms, splits, seed))
    batches = refit_on_batches([table], seed)
    return Result(
        tables={"inflation": inflation(gains), "gains": gains, "batches": batches},
        claims=[fitting_first_inflates(gains), refitting_breaks(batches, data.name)],
    )


def few_rows(table: Dataset, rng: np.random.Generator) -> Dataset:
    """70 rows of the table: the fewer the rows, the more each test row moves the scaler."""
    rows = rng.choice(len(table.X), 70, replace=False)
    return replace(table, X=table.X.iloc[rows], y=pd.Series(np.asarray(table.y)[rows]))


# Fitting before the split


@config_context(assume_finite=True, skip_parameter_validation=True)  # thousands of small fits
def honest_and_leaky(table: Dataset, arms: list[str], splits: list[Split]) -> pd.DataFrame:
    """The accuracy of KNN, which depends much on its scaler, for each scaler and split."""
    X, y, knn = table.X, np.asarray(table.y), {"KNN": KNeighborsClassifier(algorithm="brute")}
    scores = {
        fit: cross_validate_scalers(X, y, arms, knn, splits, fit_on=on).set_index(
            ["scaler", "split"]
        )["score"]
        for fit, on in FITS.items()
    }
    return pd.DataFrame(scores).loc[arms].reset_index(names=["scaler", "repeat"])


def leak_on_table(table: Dataset, arms: list[str], splits: int, seed: int) -> pd.DataFrame:
    """Honest and leaky accuracy on one table, with each random split as a repeat."""
    shuffles = make_random_splits(np.asarray(table.y), splits, seed, stratify=False)
    return honest_and_leaky(table, arms, shuffles).assign(data=table.name)


def leak_on_tables(name: str, tables: list[Dataset], arms: list[str], seed: int) -> pd.DataFrame:
    """The same on many tables, with the mean over a table's folds as a repeat."""
    scores = pd.concat(
        honest_and_leaky(table, arms, make_stratified_folds(np.asarray(table.y), seed)).assign(
            repeat=table.name
        )
        for table in tables
    )
    return scores.groupby(["scaler", "repeat"], sort=False).mean().reset_index().assign(data=name)


def levels(prices: np.ndarray, scaler: str, fit_on: FitOn) -> np.ndarray:
    """Each walk on its own scale, fitted on the days before today or on its whole history."""
    return np.vstack(scale_split(scaler, prices[:TODAY], prices[TODAY:], fit_on))


def leak_on_prices(markets: list[np.ndarray], arms: list[str], horizon: int) -> pd.DataFrame:
    """Honest and leaky accuracy of "up or down?", in each market."""
    return pd.DataFrame(
        {"data": PRICES, "scaler": arm, "repeat": market}
        | {
            fit: score_pooled_model(prices, levels(prices, arm, fit_on), TODAY, horizon)
            for fit, fit_on in FITS.items()
        }
        for arm in arms
        for market, prices in enumerate(markets)
    )


def points_gained(*scores: pd.DataFrame) -> pd.DataFrame:
    """All the scores, and what the leak adds to each."""
    table = pd.concat(scores, ignore_index=True)[["data", "scaler", "repeat", *FITS]]
    return table.assign(points_gained=100 * (table["leaky"] - table["honest"]))


def inflation(gains: pd.DataFrame) -> pd.DataFrame:
    """The means over the repeats."""
    by_arm = gains.drop(columns="repeat").groupby(["data", "scaler"], sort=False)
    return by_arm.mean().assign(deviation=by_arm["points_gained"].std(ddof=0))


def futures(prices: np.ndarray) -> pd.DataFrame:
    """What became of walks that looked low or high today: the first 30 of each, and the mean."""
    days = np.arange(0, DAYS - TODAY, 3)
    change = pd.DataFrame(prices[TODAY + days] - prices[TODAY], pd.Index(days, name="day"))
    paths = {}
    for fit, fit_on in FITS.items():
        low = levels(prices, "standard", fit_on)[TODAY] < 0
        for looked, group in {"low": change.loc[:, low], "high": change.loc[:, ~low]}.items():
            first = group.iloc[:, :30].set_axis(range(30), axis=1).add_prefix("walk_")
            paths[fit, looked] = first.assign(mean=group.mean(axis=1))
    return pd.concat(paths, names=["fit", "looked"]).round(2)


def take_the_leak_apart(markets: list[np.ndarray], horizon: int) -> pd.DataFrame:
    """The points that the leak gains in each market, with one suspect removed in each arm."""
    gains = pd.DataFrame(compute_leakage_gains(prices, TODAY, horizon) for prices in markets)
    return 100 * gains.rename_axis("market")


def fitting_first_inflates(gains: pd.DataFrame) -> Claim:
    # The claim's best case: in each setting, the scaler that gains most.
    means = inflation(gains)["points_gained"]
    most = means.groupby("data", sort=False).idxmax()
    repeats = gains.set_index(["data", "scaler"])["points_gained"]
    best = {f"{data} ({arm})": repeats[repeats.index == (data, arm)] for data, arm in most}
    quantity = "points of accuracy gained, by the scaler that gains most"
    standard = means.xs("standard", level="scaler").iloc[0]
    return Claim(
        "scaling-before-split-inflates",
        "Fitting the scaler before the train/test split inflates the score",
        make_evidence_by_setting(pd.concat(best), quantity, ">", TIE_MARGIN),
        correction="On a shuffled table the gain is usually too small to see. In a stock "
        "forecast, a scaler for each stock can invent skill. Fit on the training rows only.",
        finding=f"Standardizing before the split changes accuracy by {standard:+z.1f} points.",
        figure="inflation",
        source=SCENARIOS_POST.with_paraphrase(
            "Split off the test set first: standardizing the whole data set carries information "
            "from the test rows into training."
        ),
    )


def inflates_on_prices_too(gains: pd.DataFrame, causes: pd.DataFrame) -> Claim:
    """The same claim with the prices, where there is a gain to explain."""
    standardized = gains[gains["scaler"] == "standard"].set_index("data")
    low, high = compute_mean_interval(standardized.loc[REAL, "points_gained"])
    honest, leaky = standardized.loc[PRICES, list(FITS)].mean()
    rivals = ["Only the mean sees the future", "Trained and tested on the same days"]
    return replace(
        fitting_first_inflates(gains),
        finding=f"Standardizing before the split changes accuracy by {(low + high) / 2:+z.1f} ± "
        f"{(high - low) / 2:.1f} points on {REAL}, and from {honest:.0%} to {leaky:.0%} on "
        "simulated prices that nothing can forecast.",
        cause=Cause(
            "Each stock was centered on its own mean, which held its own later prices, and one "
            "model read all the stocks. So “below zero” came to mean “will rise”.",
            "points of accuracy gained on the prices",
            causes["As it is"],
            removed=dict(causes.drop(columns=["As it is", *rivals])),
            rivals=dict(causes[rivals]),
        ),
    )


# Fitting again


def refit_on_batches(tables: list[Dataset], seed: int) -> pd.DataFrame:
    """The points that refitting costs KNN: a row for each table, or for each fold of a lone one."""
    rng, lost = np.random.default_rng(seed), {}
    for table in tables:
        X, y = table.X.to_numpy(float), np.asarray(table.y)
        for fold, split in enumerate(make_stratified_folds(y, seed)):
            lost[table.name, fold] = measure_refit_losses(X, y, *split, rng)
    points = 100 * pd.DataFrame(lost).T.rename_axis(["table", "fold"])
    return points.groupby("table" if len(tables) > 1 else "fold", sort=False).mean()


def new_batch(split: Split, benign: np.ndarray, share: float) -> Split:
    """The same training rows, and a batch of test rows of which `share` are malignant."""
    train, test = split
    count = round(share * BATCH)
    return train, np.concatenate(
        [test[benign[test] == 0][:count], test[benign[test] == 1][: BATCH - count]]
    )


def refit_on_tumours(arms: list[str], tried: tuple[float, ...], seed: int) -> pd.DataFrame:
    """Accuracy on batches of new tumours, with the scaler kept and refitted, in five splits."""
    tumours, benign = map(np.asarray, datasets.breast_cancer())
    halves = make_random_splits(benign, 5, seed, test_size=0.5)
    model = {"logistic": LogisticRegression(solver="newton-cholesky")}
    ways: dict[str, FitOn] = {"kept": "train", "refitted": "each"}
    found = {}
    for share in sorted({*SHARES, *tried}):
        batches = [new_batch(half, benign, share) for half in halves]
        for way, fit_on in ways.items():
            found[way, share] = cross_validate_scalers(
                tumours, benign, arms, model, batches, fit_on=fit_on
            )
    scores = pd.concat(found, names=["fit", "malignant_share"]).reset_index()
    splits = scores.pivot(
        index=["fit", "scaler", "malignant_share"], columns="split", values="score"
    )
    summary = splits.agg(["mean", "min", "max"], axis=1).assign(training_share=1 - benign.mean())
    return summary.join(splits.add_prefix("split_"))


def worst_batch_votes(lost: pd.DataFrame, control: str) -> list[Evidence]:
    """Evidence from one table's kinds of batch. The claim says "can", so the worst kind votes.

    The control is a large batch with the training mix: refitting finds the same ruler again.
    """
    quantity, gap = "points of accuracy lost by refitting", 100 * MIN_SCORE_DIFFERENCE
    worst = lost.drop(columns=control).mean().idxmax()
    return [
        Evidence.sampled(batch, quantity, points, "<", gap, "control")
        if batch == control
        else Evidence.sampled(
            batch, quantity, points, ">", gap, "setting" if batch == worst else "caveat"
        )
        for batch, points in lost.items()
    ]


def refitting_breaks(batches: pd.DataFrame, name: str) -> Claim:
    lost = batches[BATCHING_SCHEMES].rename(columns=lambda way: f"{name}, {way.lower()}")
    together, by_ten, by_class, alone = -lost.mean()
    return Claim(
        "refitting-on-test-breaks",
        "Fitting the scaler again on new data is unsafe: it can break a trained model",
        worst_batch_votes(lost, control=lost.columns[0]),
        correction="Keep the fitted scaler with the model. A test on a random split can hide this "
        "bug until a small or unusual batch arrives. Refit only by design, for data that drifts.",
        finding=f"Refitting changes accuracy by {together:+z.1f} points if new rows come all at "
        f"once, {by_ten:+z.1f} in tens, {by_class:+z.1f} class by class and {alone:+z.1f} one by "
        f"one ({name}).",
        figure="batches",
        source=THREE_METHODS_POST.with_paraphrase(
            "Compute a scaler's numbers from the training data only, and use those same numbers "
            "on the validation and test data."
        ),
    )


def breaks_on_tumours_too(batches: pd.DataFrame, tumours: pd.DataFrame) -> Claim:
    """The same claim with the tumours, and with enough tables to test its cause."""
    claim, splits = refitting_breaks(batches, REAL), 100 * tumours.filter(like="split_")
    lost = (splits.loc["kept", "standard"] - splits.loc["refitted", "standard"]).T
    batch = {share: f"New tumours, {100 * share:g}% malignant" for share in lost}
    batch[USUAL] += " as in training"
    removed = ["Batches of the same sizes, drawn at random", "Only the deviation is refitted"]
    return replace(
        claim,
        evidence=[*claim.evidence, *worst_batch_votes(lost.rename(columns=batch), batch[USUAL])],
        cause=Cause(
            "A refitted scaler subtracts the batch's own mean, which erases what sets the batch "
            "apart from the training rows.",
            "points lost, one class at a time",
            batches["One class at a time"],
            removed=dict(batches[removed]),
            rivals=dict(batches[["Only the mean is refitted"]]),
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
