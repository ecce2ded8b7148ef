"""Do all-positive inputs, such as a sigmoid's outputs, make a network zigzag and learn slowly?

A weight's gradient is its input times one number that the whole neuron shares. If every input is
positive, all the neuron's weights must then rise together or fall together. We draw the path that
this forces, and count how often it happens in networks that price houses in Ames, Iowa. Then we
time the networks, and take the shared sign away to see whether it was what slowed them.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from claims.sigmoid_zigzag import (
    convert_tanh_to_sigmoid,
    count_full_batch_iterations,
    count_sgd_iterations,
    make_preconditioned_update,
    rotate_inputs,
)
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.harness.claims import Relation, Role
from normlab.harness.sources import SCENARIOS_POST, Source
from normlab.learning.least_squares import compute_condition_number
from normlab.learning.network import Network
from normlab.learning.optimizers import make_adam
from normlab.learning.training import adapt_weights_to_raw_inputs
from normlab.learning.zigzag import (
    compute_remaining_distance,
    compute_same_sign_fraction,
    simulate_median_path,
)
from normlab.model_selection.cross_validation import validate_scaler_names
from normlab.model_selection.intervals import compute_geometric_mean, compute_mean_interval

COLUMNS = ["living_area", "lot_area", "rooms", "bedrooms", "bathrooms", "age"]
BATCHES = [1, 2, 8, 32, 256]
NETWORKS = 50  # random networks in which neurons are counted
STARTS, HOUSES = 30, 50  # for timing: the repeats, and the houses in each
SLOWER = 1.25  # "slower" means a quarter more steps

DESCENT, ROW_BY_ROW, SHORTENED = "plain descent", "one house a step", "short steps across"
TURNED, MATCHED = "inputs turned", "sigmoid, begun as tanh"
SHALLOW, DEEP = "one hidden layer, plain descent", "two hidden layers, one house a step"
WITH_ADAM = "two hidden layers, Adam"

EFFICIENT_BACKPROP = Source("Efficient BackProp (1998)", author="LeCun, Bottou, Orr and Müller")


def run(
    seed: int = 0,
    shifts: tuple[float, ...] = (1.0, 3.0),  # how far the inputs are moved off center
    scalers: tuple[str, ...] = ("robust",),  # beside raw, min-max and standardized
) -> Result:
    require(all(0 <= shift <= 10 for shift in shifts), "Each of shifts must be from 0 to 10.")
    require(len(shifts) <= 6, "Give at most 6 shifts.")
    ames = datasets.ames()
    houses = ames[COLUMNS].clip(lower=0)  # one house was sold the year before it was built
    arms = validate_scaler_names("none", "minmax", *scalers, "standard")
    inputs = {arm: np.asarray(make_scaler(arm).fit_transform(houses)) for arm in arms}
    price = np.asarray(make_scaler("standard").fit_transform(ames[["price"]]))

    paths = one_neuron(max(shifts), seed)
    signs = shared_signs(inputs, price, seed)
    runs = steps_by_shift(inputs["none"], price, shifts, seed)
    curves = steps_by_activation(inputs["standard"], price, seed)
    cures = cures_for_the_sigmoid(inputs["standard"], price, seed)
    return Result(
        tables={
            "paths": paths,
            "signs": signs,
            "cost": median_steps(runs),
            "runs": runs,
            "curves": curves,
            "cures": cures,
        },
        claims=[
            positive_inputs_share_a_sign(signs),
            centering_frees_one_layer(signs),
            offsets_slow_training(runs, shifts),
            sigmoid_is_slower(curves, cures),
            positive_outputs_are_slower(curves),
        ],
    )


def one_neuron(shift: float, seed: int) -> pd.DataFrame:
    """The path of one neuron's two weights, with centered inputs and with shifted ones."""
    paths = {}
    for center in (0.0, shift):
        path = simulate_median_path(center, seed=seed)
        paths[center] = pd.DataFrame(path, columns=["w1", "w2"])
        paths[center]["left"] = compute_remaining_distance(path[:, None])
    return pd.concat(paths, names=["shift", "step"])


def one_way_shares(X: np.ndarray, y: np.ndarray, activation: str, seed: int) -> Iterator[tuple]:
    """How many neurons move their weights all one way, by state, batch size and hidden layer."""
    rng = np.random.default_rng(seed)
    network = Network((X.shape[1], 8, 8, 1), activation)
    untrained = adapt_weights_to_raw_inputs(network, network.init_uniform_weights(rng, NETWORKS), X)
    # The first thing that training learns is the mean price: the output's bias is the last weight.
    unbiased = untrained.copy()
    unbiased[:, -1] -= [np.mean(network.predict(weights, X) - y) for weights in untrained]
    for batch in BATCHES:
        rows = rng.integers(len(X), size=(NETWORKS, batch))
        for state, weights in (("untrained", untrained), ("mean error removed", unbiased)):
            hidden = network.get_linear_parameters(
                network.compute_gradient(weights, X[rows], y[rows])
            )[:-1]
            for layer, (dW, _) in enumerate(hidden, 1):
                shares = [compute_same_sign_fraction(group) for group in np.split(dW, 10)]
                yield (
                    state,
                    batch,
                    layer,
                    np.mean(shares),
                    *np.clip(compute_mean_interval(shares), 0, 1),
                )


def shared_signs(inputs: dict[str, np.ndarray], price: np.ndarray, seed: int) -> pd.DataFrame:
    """Those shares for every scaler before a sigmoid, and for the other activations."""
    arms = [(arm, "sigmoid") for arm in inputs] + [("standard", "tanh"), ("standard", "ReLU")]
    rows = [
        (arm, activation, *row)
        for arm, activation in arms
        for row in one_way_shares(inputs[arm], price, activation, seed)
    ]
    setting = ["scaler", "activation", "state", "batch", "layer"]
    return pd.DataFrame(rows, columns=[*setting, "all_one_way", "low", "high"]).set_index(setting)


def one_way(
    setting: str, row: pd.Series, relation: Relation, share: float, role: Role = "setting"
) -> Evidence:
    quantity, interval = "share of neurons whose weights all move one way", (row.low, row.high)
    return Evidence(setting, quantity, row["all_one_way"], relation, share, interval, role)


def positive_inputs_share_a_sign(signs: pd.DataFrame) -> Claim:
    single, batch, settled = (
        signs.loc["minmax", "sigmoid", state, size, 1]
        for state, size in (("untrained", 1), ("untrained", 32), ("mean error removed", 256))
    )
    return Claim(
        "positive-inputs-share-a-sign",
        "With all-positive inputs, a neuron's weights all move the same way",
        [
            one_way("Min-max inputs, one example a step", single, ">", 0.99),
            one_way("A batch of 32 examples a step", batch, ">", 0.99),
            one_way("A batch of 256, once predictions are right on average", settled, ">", 0.99),
        ],
        correction="That is exact for one example at a time. In a batch, the weights can part.",
        finding=f"{single['all_one_way']:.0%} of neurons move all one way on one house, and "
        f"{batch['all_one_way']:.0%} on a batch of 32.",
        figure="batches",
        source=SCENARIOS_POST.with_paraphrase(
            "With positive inputs, all the gradients share a sign."
        ),
    )


def centering_frees_one_layer(signs: pd.DataFrame) -> Claim:
    first, second, tanh = (
        signs.loc["standard", activation, "untrained", 1, layer]
        for activation, layer in (("sigmoid", 1), ("sigmoid", 2), ("tanh", 2))
    )
    return Claim(
        "centering-fixes-first-layer-only",
        "In a sigmoid network that learns one example at a time, centering the data stops the "
        "zigzag in the first layer, but not in later ones",
        [
            one_way("First layer, standardized inputs", first, "<", 0.5),
            one_way("Second layer", second, ">", 0.5),
            one_way("Second layer, with tanh for the sigmoid", tanh, "<", 0.5, role="control"),
        ],
        correction="Later layers still zigzag after a sigmoid or ReLU, but not after tanh.",
        finding=f"{first['all_one_way']:.0%} of the first layer's neurons move all one way, and "
        f"{second['all_one_way']:.0%} of the second's.",
        figure="layers",
        source=SCENARIOS_POST.with_paraphrase(
            "Zero-mean data spares the first layer the zigzag; after a sigmoid, the rest have it."
        ),
    )


def repeats(network: Network, seed: int, houses: int) -> tuple[np.ndarray, np.ndarray]:
    """Each repeat's starting weights and the numbers of its houses: the same in every arm."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(houses, size=(STARTS, HOUSES))
    return network.init_uniform_weights(rng, STARTS), rows


def steps_by_shift(
    houses: np.ndarray, price: np.ndarray, shifts: tuple[float, ...], seed: int
) -> pd.DataFrame:
    """The steps that a tanh network needs, as its inputs are moved off center."""
    network = Network((len(COLUMNS), 8, 1))
    starts, rows = repeats(network, seed, len(houses))
    runs, far = {}, max(shifts)
    shifted = [("standard", shift) for shift in sorted({0.0, *shifts})]
    for scaler, shift in [
        *shifted,
        ("mean", 0.0),
        ("minmax", 0.0),
    ]:  # the last two differ in center
        X = make_scaler(scaler).fit_transform(houses) + shift
        first = adapt_weights_to_raw_inputs(network, starts, X)
        race = network, first, X[rows], price[rows]
        steps = {
            DESCENT: count_full_batch_iterations(*race),
            ROW_BY_ROW: count_sgd_iterations(*race, seed),
        }
        if scaler == "standard":
            steps["Adam"] = count_full_batch_iterations(*race, make_adam)
        if (scaler, shift) == ("standard", far):  # remove the valley's wall, or the shared sign
            careful = partial(make_preconditioned_update, network, X.mean(axis=0))
            steps[SHORTENED] = count_full_batch_iterations(*race, careful)
            first, both_signs = rotate_inputs(network, first, X)
            race = network, first, both_signs[rows], price[rows]
            steps[TURNED] = count_full_batch_iterations(*race)
            steps[f"Adam, {TURNED}"] = count_full_batch_iterations(*race, make_adam)
        for training, taken in steps.items():
            table = {"condition": compute_condition_number(X), "steps": taken}
            runs[training, scaler, shift] = pd.DataFrame(table)
    return pd.concat(runs, names=["training", "scaler", "shift", "start"])


def median_steps(runs: pd.DataFrame) -> pd.DataFrame:
    """The median over the starts, for plain descent."""
    medians = runs.xs(DESCENT).groupby(["scaler", "shift"], sort=False).median()
    return pd.concat({"tanh": medians}, names=["activation"])


def slower(setting: str, steps: pd.Series, than: pd.Series, what: str) -> Evidence:
    """Whether `steps` are more, start by start."""
    ratio, interval = compute_geometric_mean(steps / than)
    return Evidence(setting, f"steps ÷ steps {what}", ratio, ">", SLOWER, interval)


def offsets_slow_training(runs: pd.DataFrame, shifts: tuple[float, ...]) -> Claim:
    steps, far = runs["steps"].unstack(["training", "scaler", "shift"]), max(shifts)
    pairs = {
        f"Standardized, then shifted by {shift:g}; {training}": (
            steps[training, "standard", shift],
            steps[training, "standard", 0],
        )
        for training in (DESCENT, ROW_BY_ROW, "Adam")
        for shift in sorted(shifts)
    }
    for training in (DESCENT, ROW_BY_ROW):
        pairs[f"Min-max; {training}"] = steps[training, "minmax", 0], steps[training, "mean", 0]
    centered = steps[DESCENT, "standard", 0]
    shifted, shortened, unshared = (
        steps[training, "standard", far] for training in (DESCENT, SHORTENED, TURNED)
    )
    return Claim(
        "uncentered-inputs-slow-training",
        "Off-center inputs slow a network's training",
        [slower(setting, *pair, "when centered") for setting, pair in pairs.items()],
        correction="A large shift slows training, even at the best rate. Centering min-max inputs "
        "gains little or nothing.",
        finding=f"Shifted by {far:g} standard deviations, the inputs take a median of "
        f"{shifted.median():.0f} steps; centered, {centered.median():.0f}.",
        figure="cost",
        source=EFFICIENT_BACKPROP.with_paraphrase("Each input's mean should be close to zero."),
        cause=Cause(
            "An offset makes a valley with one steep wall, which keeps plain descent's rate low. "
            "That valley costs just as many steps without the shared sign.",
            f"extra steps after a shift by {far:g}",
            shifted - centered,
            removed={"Short steps across that wall, and only there": shortened - centered},
            rivals={"The inputs turned, so that they share no sign": unshared - centered},
        ),
    )


def steps_by_activation(X: np.ndarray, price: np.ndarray, seed: int) -> pd.DataFrame:
    """The steps that each activation needs on standardized inputs, from the same weights."""
    steps = {}
    for arm in ("sigmoid", MATCHED, "sigmoid − ½", "tanh + 1", "tanh", "ReLU"):
        name = arm.split(",")[0]
        shallow, deep = Network((len(COLUMNS), 8, 1), name), Network((len(COLUMNS), 8, 8, 1), name)
        (starts, rows), (deep_starts, _) = (repeats(net, seed, len(X)) for net in (shallow, deep))
        if arm == MATCHED:  # the usual weights are made for tanh, so give the sigmoid its own
            starts, deep_starts = map(
                convert_tanh_to_sigmoid, (shallow, deep), (starts, deep_starts), strict=True
            )
        houses = X[rows], price[rows]
        steps[arm] = pd.DataFrame(
            {
                SHALLOW: count_full_batch_iterations(shallow, starts, *houses),
                DEEP: count_sgd_iterations(deep, deep_starts, *houses, seed),
                WITH_ADAM: count_full_batch_iterations(deep, deep_starts, *houses, make_adam),
            }
        )
    return pd.concat(steps, names=["activation", "start"])


def cures_for_the_sigmoid(X: np.ndarray, price: np.ndarray, seed: int) -> pd.DataFrame:
    """The steps with one hidden layer, given tanh's slope, or short steps in the last neuron."""
    usual, steep = (Network((len(COLUMNS), 8, 1), name) for name in ("sigmoid", "4 × sigmoid"))
    starts, rows = repeats(usual, seed, len(X))
    race = starts, X[rows], price[rows]
    # That neuron's inputs lie around ½, and their slope is a quarter of tanh's.
    careful = partial(make_preconditioned_update, usual, np.full(8, 0.5), layer=-1, input_std=0.25)
    steps = {
        steep.activation: count_full_batch_iterations(steep, *race),
        SHORTENED: count_full_batch_iterations(usual, *race, careful),
    }
    return pd.DataFrame(steps).rename_axis("start")


def against_tanh(curves: pd.DataFrame, activation: str) -> list[Evidence]:
    own, tanh = curves.loc[activation], curves.loc["tanh"]
    return [slower(f"With {activation}: {how}", own[how], tanh[how], "with tanh") for how in own]


def sigmoid_is_slower(curves: pd.DataFrame, cures: pd.DataFrame) -> Claim:
    steps = curves[SHALLOW].unstack("activation").join(cures)
    extra = steps.sub(steps["tanh"], axis=0)
    return Claim(
        "sigmoid-slower-than-tanh",
        "Sigmoid networks often learn more slowly than tanh networks",
        [*against_tanh(curves, "sigmoid"), *against_tanh(curves, MATCHED)],
        correction="They do, even with each at its own best rate.",
        finding=f"With one hidden layer, the sigmoid takes a median of "
        f"{steps['sigmoid'].median():.0f} steps and tanh {steps['tanh'].median():.0f}.",
        figure="activations",
        source=EFFICIENT_BACKPROP.with_paraphrase(
            "tanh often converges faster than the logistic sigmoid."
        ),
        cause=Cause(
            "To the next neuron, the sigmoid's outputs are narrow, off-center inputs. They make a "
            "valley, whose steep wall keeps plain descent's rate low.",
            "extra steps over tanh, with one hidden layer",
            extra["sigmoid"],
            removed={"Short steps across that wall, and only there": extra[SHORTENED]},
            rivals={
                "No shared sign, but as narrow (sigmoid − ½)": extra["sigmoid − ½"],
                "A slope as steep as tanh's (4 × sigmoid)": extra["4 × sigmoid"],
                "Starting weights that predict what tanh's do": extra[MATCHED],
            },
        ),
    )


def positive_outputs_are_slower(curves: pd.DataFrame) -> Claim:
    shallow, deep, _ = relu = against_tanh(curves, "ReLU")
    return Claim(
        "positive-outputs-slow-training",
        "An activation whose outputs are never negative learns more slowly than a centered one",
        [*against_tanh(curves, "sigmoid"), *against_tanh(curves, "tanh + 1"), *relu],
        correction="The sigmoid does, and so can tanh when lifted above zero. ReLU is never "
        "negative either, and keeps up.",
        finding=f"ReLU takes {shallow.measured:.1f} times tanh's steps with one hidden layer, and "
        f"{deep.measured:.1f} times with two layers and one house a step.",
        figure="activations",
        source=SCENARIOS_POST.with_paraphrase(
            "An activation whose mean is not zero causes zigzags, which make training very slow."
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
