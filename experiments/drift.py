"""When new data drifts, may it be scaled by its own statistics?

A frozen scaler keeps the numbers of the training rows for ever, while the world moves on. We
forecast six real series, and read digits under changed light, with frozen statistics and with each
window's, image's or batch's own. Some of those ways leak, some help, and some do harm with no leak.
The networks are small, with one hidden layer, and the changes of light are simulated.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from claims.drift import (
    adjust_lighting,
    fit_minmax_on_all,
    fit_standard_on_window_and_target,
    fit_standard_per_split,
    make_lighting_variants,
    randomize_lighting,
    shuffle_windows,
    standardize_per_image,
)
from normlab import Cause, Claim, Evidence, Result, datasets, require, run_script
from normlab.harness.claims import make_evidence_by_setting
from normlab.harness.sources import COMMON_ADVICE
from normlab.learning import forecasting
from normlab.learning.forecasting import (
    WINDOW_SIZE,
    Backtest,
    Forecaster,
    compute_forecasts,
    compute_mean_absolute_error,
)
from normlab.learning.network import Classifier, Network
from normlab.learning.optimizers import make_adam
from normlab.learning.regularization import fit_l2_logistic
from normlab.learning.training import search_learning_rates
from normlab.model_selection.cross_validation import MIN_SCORE_DIFFERENCE
from normlab.model_selection.splitters import make_random_splits
from normlab.scalers import StandardScaler

PAST = 0.6  # the share of each series that is for training
CLIMBING, STEADY = ["co2", "gdp", "prices"], ["unemployment", "sunspots", "sea"]
MINMAX, STANDARD = "frozen min-max", "frozen standard"
OWN, DIFFERENCES = "each window's own", "differences"
RULERS = {
    MINMAX: forecasting.fit_minmax_on_train,
    STANDARD: forecasting.fit_standard_on_train,
    OWN: forecasting.fit_standard_on_window,
    DIFFERENCES: forecasting.fit_differencing,
}
LEAKS = {
    "the test years' own": fit_standard_per_split,
    "window and answer": fit_standard_on_window_and_target,
}
LINE, TANH, CURVES = "line", "tanh network", ("tanh", "ReLU")
STEPS, LONGER = 300, "trained ten times as long"
DIVIDED, ONE_MEAN, BY_PIXEL = "÷ 255", "frozen, one mean", "frozen, a mean per pixel"
BY_IMAGE, STORED, BY_BATCH = "each image's own", "batch norm, stored", "batch norm, batch's own"
RATES = [0.01, 0.03, 0.1]  # for Adam; each network takes the one that fits its training rows best


def run(seed: int = 0, starts: int = 5, splits: int = 8) -> Result:
    require(2 <= starts <= 100, "starts must be from 2 to 100.")
    require(2 <= splits <= 100, "splits must be from 2 to 100.")
    rng, series = np.random.default_rng(seed), datasets.series()
    tests = {name: Backtest(s.to_numpy(), int(PAST * len(s))) for name, s in series.items()}
    models: dict[str, Forecaster] = {
        LINE: forecasting.predict_linear,
        "KNN": forecasting.predict_knn,
    }
    models |= {f"{curve} network": forecaster(curve, starts, seed) for curve in CURVES}
    errors = forecast_errors(tests, models, list(RULERS))
    longer = train_longer(tests["co2"], starts, seed)
    causes = take_the_failure_apart(tests["co2"], forecaster("tanh", 4 * starts, seed), rng)
    leaks = tested_and_live(tests["co2"], {name: models[name] for name in (LINE, TANH)})
    levels = high_or_low({name: tests[name] for name in STEADY})
    accuracy, batches = read_digits(splits, seed)
    return Result(
        tables={
            "forecasts": co2_forecasts(series["co2"], tests["co2"], models[TANH]),
            "errors": errors,
            "longer": longer,
            "causes": causes,
            "leaks": leaks,
            "levels": levels,
            "samples": sample_digit(rng),
            "accuracy": accuracy,
            "batches": batches,
        },
        claims=[
            minmax_suits_a_trend(pd.concat([errors, longer]), causes),
            dividing_is_as_good(accuracy),
            never_use_own_statistics(errors, leaks, levels, batches),
        ],
    )


# Series


def forecaster(activation: str, starts: int, seed: int, steps: int = STEPS) -> Forecaster:
    """A network of 8 hidden neurons. It gives a row of forecasts for each of its random starts."""
    network = Network((WINDOW_SIZE, 8, 1), activation)
    first = network.init_uniform_weights(np.random.default_rng(seed), starts)
    decay = 1 - 1.5 / steps  # the rate ends at about a fifth of where it began

    def model(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        X, y = X.astype(np.float32), y.astype(np.float32)[:, None]
        best = search_learning_rates(
            network,
            first,
            X,
            y,
            RATES,
            steps,
            lambda rate: make_adam(rate, learning_rate_decay=decay),
        )
        return network.predict(best.best_weights, new)[..., 0]

    return model


def co2_forecasts(co2: pd.Series, test: Backtest, network: Forecaster) -> pd.DataFrame:
    """The whole record, and the forecasts of the network with the median error for each ruler."""
    table = co2.to_frame("measured")
    for name in (MINMAX, OWN):
        runs = compute_forecasts(network, *test.make_windows(RULERS[name]))
        ranked = np.abs(runs - test.values[test.n_train :]).mean(axis=1).argsort()
        table[name] = pd.Series(runs[ranked[len(runs) // 2]], co2.index[test.n_train :])
    return table.round(2)


def forecast_errors(
    tests: dict[str, Backtest], models: dict[str, Forecaster], rulers: list[str]
) -> pd.DataFrame:
    """Each model's error under each ruler, where repeating the last value has an error of 1."""
    rows = []
    for series, test in tests.items():
        kind = "climbing" if series in CLIMBING else "steady"
        for name in rulers:
            examples = test.make_windows(RULERS[name])
            for model in models:
                errors = (
                    np.ravel(compute_mean_absolute_error(models[model], *examples))
                    / test.naive_error
                )
                rows += [(kind, series, name, model, *each) for each in enumerate(errors)]
    return pd.DataFrame(rows, columns=["kind", "series", "ruler", "model", "start", "error"])


def train_longer(co2: Backtest, starts: int, seed: int) -> pd.DataFrame:
    """Perhaps the networks were only stopped too soon. The same starts get ten times the steps."""
    models = {
        f"{curve} network {LONGER}": forecaster(curve, starts, seed, 10 * STEPS) for curve in CURVES
    }
    return forecast_errors({"co2": co2}, models, [MINMAX, DIFFERENCES])


def take_the_failure_apart(
    co2: Backtest, network: Forecaster, rng: np.random.Generator
) -> pd.DataFrame:
    """The network's error in ppm beyond that of differences, with one suspect removed per arm."""
    months = np.arange(len(co2.values))
    trend = np.polynomial.Polynomial.fit(months, co2.values, 2)(months)
    as_it_is = co2.make_windows(RULERS[MINMAX])
    arms = {
        "As it is": as_it_is,
        "The trend taken out": Backtest(co2.values - trend, co2.n_train).make_windows(
            RULERS[MINMAX]
        ),
        "Same scaler, trained on months from all years": shuffle_windows(*as_it_is, rng),
        "Min-max of all years, so nothing passes 1": co2.make_windows(fit_minmax_on_all),
        "Frozen standard scaler": co2.make_windows(RULERS[STANDARD]),
    }
    fair = compute_mean_absolute_error(network, *co2.make_windows(RULERS[DIFFERENCES]))
    extra = {
        arm: compute_mean_absolute_error(network, *examples) - fair
        for arm, examples in arms.items()
    }
    return pd.DataFrame(extra).rename_axis("start")


def minmax_suits_a_trend(errors: pd.DataFrame, causes: pd.DataFrame) -> Claim:
    climbing = errors[errors["kind"] == "climbing"]
    by_ruler = climbing.pivot(index=["model", "series", "start"], columns="ruler", values="error")
    times = by_ruler[MINMAX] / by_ruler[DIFFERENCES]
    settings = [f"{model}, {series}" for model, series, _ in times.index]
    quantity = "error, as a multiple of the same model's on differences"
    as_it_is, *removed, all_years, standard = causes
    on_co2 = times.xs("co2", level="series").groupby("model").mean()
    return Claim(
        "frozen-minmax-suits-a-trend",
        "A min-max scaler fitted on the past suits a trending series",
        make_evidence_by_setting(times.set_axis(settings), quantity, "<", 1.25),
        correction="It does no harm to linear regression. KNN and small networks can do far worse "
        "under a frozen scaler: forecast differences, or scale each window by itself.",
        finding=f"On CO₂ it leaves a tanh network with {on_co2[TANH]:.0f} times the error that it "
        f"has on differences, or {on_co2[f'{TANH} {LONGER}']:.0f} times if {LONGER}.",
        figure="errors",
        source=COMMON_ADVICE.with_paraphrase(
            "Forecasting tutorials rescale a climbing series, such as airline passengers, to run "
            "from 0 to 1, and train a network on its first years. Careful ones warn of trends."
        ),
        cause=Cause(
            "The series climbs to levels that the network was never trained on. Scaling them "
            "to lie under 1 does not mend that.",
            "ppm of error beyond that of differences",
            causes[as_it_is],
            removed=dict(causes[removed]),
            rivals=dict(causes[[all_years, standard]]),
        ),
    )


def tested_and_live(co2: Backtest, models: dict[str, Forecaster]) -> pd.DataFrame:
    """The error in ppm as a test on the stored series reports it, and with the future hidden."""
    rows = []
    for name, ruler in ({STANDARD: RULERS[STANDARD], OWN: RULERS[OWN]} | LEAKS).items():
        examples = co2.make_windows(ruler), co2.make_windows(ruler, causal=True)
        for model in models:
            tested, live = (
                np.ravel(compute_mean_absolute_error(models[model], *each)) for each in examples
            )
            rows += [(name, model, *each) for each in zip(tested, live, strict=True)]
    return pd.DataFrame(rows, columns=["ruler", "model", "tested", "live"]).round(6)


def high_or_low(tests: dict[str, Backtest]) -> pd.DataFrame:
    """Will the next value be over the past's median? Accuracy in each run of 12 test dates."""
    found = {}
    for series, test in tests.items():
        high = test.values > np.median(test.values[: test.n_train])
        frozen, own = (test.make_windows(RULERS[name]) for name in (STANDARD, OWN))
        arms = {
            STANDARD: [part.X for part in frozen],
            OWN: [part.X for part in own],
            "its own, and the ruler as inputs": [np.c_[p.X, p.center, p.scale] for p in own],
        }
        right = pd.DataFrame()
        for arm, (X, new) in arms.items():
            weights, intercept = fit_l2_logistic(X, high[WINDOW_SIZE : test.n_train], alpha=1)
            right[arm] = (new @ weights + intercept > 0) == high[test.n_train :]
        right = right.iloc[: len(right) // WINDOW_SIZE * WINDOW_SIZE]
        found[series] = 100 * right.groupby(right.index // WINDOW_SIZE).mean()
    return pd.concat(found, names=["series", "run"])


# Digits


@dataclass(frozen=True)
class Reader:
    """A network of 32 ReLUs that was trained to read digits, and the way it scales their pixels."""

    network: Classifier
    weights: np.ndarray
    scale: Callable[[np.ndarray], np.ndarray]

    def read(self, images: np.ndarray) -> np.ndarray:
        """The digits. With batch norm, all of `images` are one batch, or a stack of batches."""
        return self.network.predict(self.weights, self.scale(images)).argmax(axis=-1)

    def frozen_on(self, images: np.ndarray) -> Reader:
        """The same reader, whose batch norm keeps the statistics of these images."""
        stored = self.network.compute_statistics(self.weights, self.scale(images))
        return Reader(self.network.to_eval_mode(stored), self.weights, self.scale)


def train_readers(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> dict[str, Reader]:
    """A reader for each way of scaling. All start from the same weights."""
    seed, answers = rng.integers(2**32), np.eye(10, dtype=np.float32)[y]

    def trained(scale: Callable, images: np.ndarray = X, norm: str | None = None) -> Reader:
        network = Classifier((64, 32, 10), "ReLU", norm)
        start = network.init_normal_weights("He", np.random.default_rng(seed), 1)
        best = search_learning_rates(network, start, scale(images), answers, RATES, 120, make_adam)
        return Reader(network, best.best_weights[0], scale)

    def divided(images: np.ndarray) -> np.ndarray:
        return images / 255

    with_norm = trained(divided, norm="batch")
    return {
        DIVIDED: trained(divided),
        ONE_MEAN: trained(lambda images: (images - X.mean()) / X.std()),
        BY_PIXEL: trained(StandardScaler().fit(X).transform),
        STORED: with_norm.frozen_on(X),
        "÷ 255, trained in varied light": trained(divided, randomize_lighting(X, rng)),
        BY_IMAGE: trained(standardize_per_image),
        BY_BATCH: with_norm,
    }


def read_in_batches(reader: Reader, images: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """What a reader with batch norm makes of the same images, for each way that they may arrive."""
    first, second = np.split(images, 2)
    by_class = np.empty_like(y)
    for digit in np.unique(y):
        by_class[y == digit] = reader.read(images[y == digit])
    return {
        "Other images in this light": np.concatenate(
            [reader.frozen_on(second).read(first), reader.frozen_on(first).read(second)]
        ),
        **{f"A batch of {n}": reader.read(images.reshape(-1, n, 64)).ravel() for n in (512, 32, 4)},
        "A batch of one class": by_class,
    }


def percent_right(arms: dict[str, np.ndarray], y: np.ndarray) -> dict[str, float]:
    return {arm: 100 * np.mean(said == y) for arm, said in arms.items()}


def read_digits(splits: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Accuracy in percent under each light: of each reader, and of batch norm in each batch."""
    pixels, digit = map(np.asarray, datasets.digits())
    X, rng = adjust_lighting(pixels, 255 / 16), np.random.default_rng(seed)
    accuracy, batches = {}, {}
    for split, (train, test) in enumerate(make_random_splits(digit, splits, seed, test_size=1024)):
        readers, y = train_readers(X[train], digit[train], rng), digit[test]
        for light, images in make_lighting_variants(X[test], rng).items():
            read = {arm: reader.read(images) for arm, reader in readers.items()}
            arrivals = read_in_batches(readers[BY_BATCH], images, y)
            accuracy[light, split] = percent_right(read, y)
            batches[light, split] = percent_right({"Stored": read[STORED]} | arrivals, y)
    first, second = (pd.DataFrame(t).T.rename_axis(["light", "split"]) for t in (accuracy, batches))
    return first, second


def sample_digit(rng: np.random.Generator) -> pd.DataFrame:
    """The 64 pixels of one digit under each light."""
    image = adjust_lighting(datasets.digits()[0].to_numpy()[[0]], 255 / 16)
    return pd.DataFrame(
        {light: pixels[0] for light, pixels in make_lighting_variants(image, rng).items()}
    )


def dividing_is_as_good(accuracy: pd.DataFrame) -> Claim:
    """The advice means by standardizing one frozen mean and deviation for all the pixels."""
    lost = accuracy.sub(accuracy[DIVIDED], axis=0)
    quantity = "points of accuracy lost, against one frozen mean and deviation"
    same, haze = accuracy.loc["same light"].mean(), accuracy.loc["haze"]
    return Claim(
        "dividing-by-255-is-as-good",
        "For images, dividing by 255 is almost as good as standardizing",
        make_evidence_by_setting(lost[ONE_MEAN], quantity, "<", 100 * MIN_SCORE_DIFFERENCE),
        correction="It is, while the light stays as it was in training. If brightness or contrast "
        "changes, either can win and both can fail: standardize each image by itself, or train in "
        "varied light. Neither of those mends a lamp at one side.",
        finding=f"Dividing reads {same[DIVIDED]:.1f}% of digits and standardizing "
        f"{same[ONE_MEAN]:.1f}%; in haze they read {haze[DIVIDED].mean():.0f}% and "
        f"{haze[ONE_MEAN].mean():.0f}%, and each image's own statistics "
        f"{haze[BY_IMAGE].mean():.0f}%.",
        figure="lights",
        source=COMMON_ADVICE.with_paraphrase(
            "Pictures need not be standardized by the mean and deviation of the whole data set: "
            "dividing by 255 is less work, and nearly as good."
        ),
        cause=Cause(
            "A change of brightness and contrast passes through a fixed center and spread, and "
            "cancels when an image is standardized by its own pixels.",
            "points lost in haze, against each image's own statistics",
            lost.loc["haze", BY_IMAGE],
            removed={"The light does not change": lost.loc["same light", BY_IMAGE]},
            rivals={"Standardized, by frozen statistics": haze[BY_IMAGE] - haze[ONE_MEAN]},
        ),
    )


def never_use_own_statistics(
    errors: pd.DataFrame, leaks: pd.DataFrame, levels: pd.DataFrame, batches: pd.DataFrame
) -> Claim:
    """The rule is right wherever such statistics flatter a test or make the predictions worse."""
    network = leaks[leaks["model"] == TANH]
    hidden = (network["live"] - network["tested"]).set_axis("CO₂, " + network["ruler"])
    by_ruler = errors.pivot_table("error", ["kind", "model", "series"], "ruler")
    added = 100 * (by_ruler[OWN] / by_ruler[STANDARD] - 1)
    added.index = [f"3 {kind} series, {model}, {OWN}" for kind, model, _ in added.index]
    gained = batches.sub(batches["Stored"], axis=0)
    by_window = (levels[STANDARD] - levels[OWN]).droplevel("series")
    lost = {f"3 steady series, high or low, {OWN}": by_window} | {
        f"Digits, {light}, {batch.lower()}": -gained.loc[light, batch]
        for light in ("same light", "haze")
        for batch in batches.filter(like="A batch")
    }
    flattery, haze = "ppm of a network's error that the test hides", batches.loc["haze"].mean()
    return Claim(
        "never-use-statistics-of-new-data",
        "Never compute a scaler's statistics on the data being predicted",
        [
            *make_evidence_by_setting(
                hidden[[f"CO₂, {ruler}" for ruler in LEAKS]], flattery, ">", 0
            ),
            Evidence(f"CO₂, {OWN}", flattery, hidden[f"CO₂, {OWN}"].max(), "<=", 0, role="control"),
            *make_evidence_by_setting(
                added, "percent of error added, against a frozen scaler", ">", 0
            ),
            *make_evidence_by_setting(
                pd.concat(lost), "points of accuracy lost, against frozen ones", ">", 0
            ),
        ],
        correction="Keep the fitted scaler by default, and never use what is not yet known. "
        "Statistics of what is known can undo drift, but do harm if the batch is tiny, or if its "
        "level or mix of classes is the answer.",
        finding=f"A batch's own statistics take digits in haze from {haze['Stored']:.0f}% right to "
        f"{haze['A batch of 512']:.0f}%, or to {haze['A batch of one class']:.0f}% if the batch "
        "is all of one class.",
        figure="batches",
        source=COMMON_ADVICE.with_paraphrase(
            "Fit a scaler on the training data alone, and apply it unchanged to whatever is "
            "predicted. Kim and others (2022) and Schneider and others (2020) do otherwise."
        ),
        cause=Cause(
            "Fresh statistics help by cancelling a change that the new images share. That is not "
            "peeking: statistics of other hazy images help as much.",
            "points gained in haze by a batch's own statistics",
            gained.loc["haze", "A batch of 512"],
            removed={"The light does not change": gained.loc["same light", "A batch of 512"]},
            rivals={
                "No image is in its own statistics": gained.loc[
                    "haze", "Other images in this light"
                ]
            },
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
