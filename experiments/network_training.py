"""What goes wrong when a neural network is trained on unscaled data, and what else would mend it?

A network with 8 hidden neurons prices real houses, names real wines, and learns a simulated hill
from two inputs. We leave an input or a target unscaled, and try other cures: a better start,
a rate for each weight, ReLU, Adam and Levenberg-Marquardt. Each arm has its own best rate.
"""

from itertools import product

import numpy as np
import pandas as pd

from claims.network_training import (
    LARGE_GRADIENT,
    MATCHED_INIT,
    MORE_ITERATIONS,
    NETWORK,
    PER_WEIGHT_RATES,
    RAW,
    RAW_TARGET,
    SCALED,
    SMALL_GRADIENT,
    compute_surface,
    compute_training_score,
    make_input_variants,
    make_target_variants,
    measure_gradient_ratios,
    measure_saturation,
    measure_update_errors,
    predict_with_folding,
    sample_surface,
    score_adaptive_optimizers,
    score_levenberg_marquardt,
)
from normlab import (
    AffineScaler,
    Cause,
    Claim,
    Evidence,
    Result,
    datasets,
    make_scaler,
    require,
    run_script,
)
from normlab.figures import label
from normlab.harness.sources import HEIGHTS_POST, NETWORKS_POST, SCENARIOS_POST
from normlab.learning.activations import TANH_SATURATION
from normlab.learning.network import Classifier, Network
from normlab.learning.training import (
    TrainingSetup,
    adapt_weights_to_raw_inputs,
    compute_r2,
    fit_small_network,
)
from normlab.model_selection.cross_validation import MIN_SCORE_DIFFERENCE, validate_scaler_names
from normlab.model_selection.intervals import compute_geometric_mean
from normlab.model_selection.splitters import make_random_splits

ROWS, STARTS, SPLITS = 50, 7, 5

# Recipes: an activation and an optimizer.
CLASSIC, MODERN = "tanh, plain descent", "ReLU, Adam"
TANH_ADAM, RELU_PLAIN = "tanh, Adam", "ReLU, plain descent"
WIDER, RAW_ERROR = "raw, ten times wider still", "only the error raw"
OWN_BRAKES = "large target, own brakes"
NOT_SCALING = "R² lost by not scaling"


def run(
    seed: int = 0,
    stretch: float = 100.0,  # the second input lies within ± this, and the first within ±1
    target_scale: float = 1000.0,
    steps: int = 400,
    scalers: tuple[str, ...] = ("minmax",),  # affine ones, beside raw and standardized
) -> Result:
    require(1 <= stretch <= 1000, "stretch must be from 1 to 1000.")
    require(1 <= target_scale <= 10_000, "target_scale must be from 1 to 10000.")
    require(10 <= steps <= 2000, "steps must be from 10 to 2000.")
    arms = validate_scaler_names("none", *scalers, "standard")
    for arm in arms:
        affine = isinstance(make_scaler(arm), AffineScaler)
        require(affine, f"Only affine scalers, such as robust, fold into weights; {arm} is not.")
    rng = np.random.default_rng(seed)
    many = sample_surface(rng, ROWS, n_inits=200)  # for what is quick to measure
    hill = many._replace(initial_weights=many.initial_weights[:STARTS])

    houses, wine = house_prices(steps // 2, rng), wine_accuracy(arms, steps // 2, seed)
    inputs, maps = wide_input(many, stretch, steps)
    saturation = saturated_shares(many, stretch, arms)
    gradients = gradient_growth(many, stretch, target_scale)
    updates = rescaled_updates(hill, stretch, steps)
    folding = folded_predictions(hill, stretch, target_scale, arms[1:], steps)
    targets = large_target(hill, target_scale, steps)
    pairs = two_targets(hill, target_scale, steps, rng)
    levenberg = second_order(many, stretch, target_scale, steps // 4)
    shocks = first_gradient(hill, target_scale, 2 * steps)
    return Result(
        tables={
            "houses": houses,
            "wine": wine,
            "inputs": inputs,
            "maps": maps,
            "points": pd.DataFrame(hill.X * [1, stretch], columns=["narrow", "wide"]),
            "saturation": saturation,
            "gradients": gradients,
            "updates": updates,
            "folding": folding,
            "targets": targets,
            "pairs": pairs,
            "levenberg": levenberg,
            "shocks": shocks,
        },
        claims=[
            networks_need_scaled_inputs(houses, wine, inputs),
            standardizing_is_unfit(wine),
            no_rate_suits_all(inputs, stretch),
            raw_inputs_saturate(saturation, stretch),
            large_values_inflate_gradients(gradients),
            rescaled_updates_equal_scaling(updates, stretch),
            scalers_fold(folding),
            targets_need_scaling(targets, pairs, shocks, target_scale),
            levenberg_marquardt_copes(levenberg),
            first_gradient_ruins_the_start(shocks),
        ],
    )


def by_start(scores: dict[tuple[str, str], np.ndarray]) -> pd.DataFrame:
    """A table of the score of each setting, arm and start."""
    columns = {key: pd.Series(values) for key, values in scores.items()}
    return pd.concat(columns, names=["setting", "arm", "start"]).to_frame("score")


def score(table: pd.DataFrame, setting: str, arm: str) -> np.ndarray:
    return table.sort_index().loc[(setting, arm), "score"].to_numpy()


def lost(table: pd.DataFrame, setting: str, arm: str, against: str = SCALED) -> np.ndarray:
    """How far an arm falls short of another, start by start."""
    return score(table, setting, against) - score(table, setting, arm)


def hurts(setting: str, losses: np.ndarray, what: str = NOT_SCALING) -> Evidence:
    return Evidence.sampled(setting, what, losses, ">", MIN_SCORE_DIFFERENCE)


# Real data


def house_prices(steps: int, rng: np.random.Generator) -> pd.DataFrame:
    """The R² of a price learned from the area alone, on every 30th house."""
    houses = datasets.ames()[::30]
    area, price = houses[["living_area"]].to_numpy(float), houses[["price"]].to_numpy() / 100_000
    raw = TrainingSetup(Network((1, 8, 1)).init_uniform_weights(rng, STARTS), area, price)
    arms = {RAW: raw, SCALED: raw._replace(X=make_scaler("standard").fit_transform(area))}
    runs = product((CLASSIC, TANH_ADAM, RELU_PLAIN, MODERN), arms)
    return by_start(
        {(how, arm): compute_training_score(how, arms[arm], steps) for how, arm in runs}
    )


def wine_accuracy(arms: list[str], steps: int, seed: int) -> pd.DataFrame:
    """The test accuracy in naming a wine's cultivar. Each split has its own start and scaler."""
    wines, cultivar = (part.to_numpy() for part in datasets.wine())
    targets = np.eye(3)[cultivar]  # an output for each cultivar
    starts = Network((13, 8, 3)).init_uniform_weights(np.random.default_rng(seed), SPLITS)
    seen, unseen = map(np.array, zip(*make_random_splits(cultivar, SPLITS, seed), strict=True))
    each_split, scores = np.arange(SPLITS)[:, None], {}
    kinds = {CLASSIC: Network, MODERN: Classifier}  # squared error of old, or cross-entropy
    for recipe, arm in product(kinds, arms):
        X = np.array([make_scaler(arm).fit(wines[rows]).transform(wines) for rows in seen])
        model = fit_small_network(
            recipe, TrainingSetup(starts, X[each_split, seen], targets[seen]), steps, kinds[recipe]
        )
        right = model(X[each_split, unseen]).argmax(axis=-1) == cultivar[unseen]
        scores[recipe, arm] = right.mean(axis=1)
    return by_start(scores)


def networks_need_scaled_inputs(
    houses: pd.DataFrame, wine: pd.DataFrame, inputs: pd.DataFrame
) -> Claim:
    losses = {recipe: lost(houses, recipe, RAW) for recipe in houses.index.unique("setting")}
    evidence = [hurts(f"Houses, by area alone; {how}", loss) for how, loss in losses.items()]
    evidence += [hurts(f"The hill; {how}", lost(inputs, how, RAW)) for how in (CLASSIC, TANH_ADAM)]
    for recipe in (CLASSIC, MODERN):
        loss = lost(wine, recipe, "none", against="standard")
        evidence.append(hurts(f"Wine, 13 columns; {recipe}", loss, "accuracy lost by not scaling"))
    return Claim(
        "networks-need-scaled-inputs",
        "A neural network learns badly from unscaled inputs",
        evidence,
        correction="It often does. ReLU and Adam cope with some simple cases, but they too can "
        "lag on a table in many units.",
        finding=f"On raw areas, tanh with plain descent reaches an R² of "
        f"{score(houses, CLASSIC, RAW).mean():.2f}, and ReLU with Adam "
        f"{score(houses, MODERN, RAW).mean():.2f}.",
        figure="recipes",
        source=SCENARIOS_POST.with_paraphrase(
            "Neural networks are among the models that must be scaled."
        ),
        cause=Cause(
            "Raw areas put tanh where it is flat: all houses look alike, and no gradient returns.",
            "R² lost on raw areas",
            losses[CLASSIC],
            removed={"ReLU, which never flattens as its sum grows": losses[RELU_PLAIN]},
            rivals={"Adam, which gives each weight its own rate": losses[TANH_ADAM]},
        ),
    )


def standardizing_is_unfit(wine: pd.DataFrame) -> Claim:
    others = [arm for arm in wine.index.unique("arm") if arm != "standard"]
    accuracy = wine["score"].xs(MODERN).groupby("arm").mean()
    return Claim(
        "standardizing-unfit-for-networks",
        "Standardizing is not well suited to neural networks",
        [
            hurts(
                f"Wine, {label(arm)} inputs; {recipe}",
                lost(wine, recipe, "standard", against=arm),
                "their lead in accuracy over standardized ones",
            )
            for recipe, arm in product((CLASSIC, MODERN), others)
        ],
        correction="A network's inputs need not lie in [0, 1]. Standardized inputs train it about "
        "as well as min-max ones.",
        finding=f"ReLU with Adam names {accuracy['standard']:.0%} of standardized wines rightly, "
        f"and {accuracy[others[-1]]:.0%} of {label(others[-1])} ones.",
        figure="wine",
        source=HEIGHTS_POST.with_paraphrase(
            "Min-max suits deep learning; z-scores suit it poorly, unless the data is Gaussian."
        ),
    )


# One input too wide


def wide_input(
    hill: TrainingSetup, stretch: float, steps: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The R² with one input stretched, and a map of what plain descent's middle start learned."""
    hill = hill._replace(
        initial_weights=hill.initial_weights[:12]
    )  # these runs vary much from start to start
    arms = make_input_variants(hill, stretch)
    square = np.dstack(np.meshgrid(*[np.linspace(-1, 1, 41)] * 2)).reshape(-1, 2)
    grid = square * [1, stretch]
    scaled_grid = make_scaler("standard").fit(arms[RAW].X).transform(grid)
    maps = pd.DataFrame(grid, columns=["narrow", "wide"]).assign(truth=compute_surface(square))
    scores = {}
    for arm in (SCALED, RAW, MATCHED_INIT):
        model = fit_small_network(CLASSIC, arms[arm], steps)
        scores[CLASSIC, arm] = compute_r2(model(arms[arm].X), hill.y)[:, 0]
        middle = scores[CLASSIC, arm].argsort()[len(hill.initial_weights) // 2]
        maps[arm] = model(scaled_grid if arm == SCALED else grid)[middle]
        scores[TANH_ADAM, arm] = compute_training_score(TANH_ADAM, arms[arm], steps)
    scores[CLASSIC, PER_WEIGHT_RATES] = compute_training_score(
        CLASSIC, arms[PER_WEIGHT_RATES], steps
    )
    scores[CLASSIC, MORE_ITERATIONS] = compute_training_score(
        CLASSIC, arms[MATCHED_INIT], 2 * steps
    )
    wider = make_input_variants(hill, 10 * stretch)[RAW]
    scores[TANH_ADAM, WIDER] = compute_training_score(TANH_ADAM, wider, steps)
    return by_start(scores), maps.round(3)


def no_rate_suits_all(inputs: pd.DataFrame, stretch: float) -> Claim:
    runs = [*product((CLASSIC, TANH_ADAM), (RAW, MATCHED_INIT)), (TANH_ADAM, WIDER)]
    evidence = [
        hurts(f"One input × {stretch:g}, {arm}; {how}", lost(inputs, how, arm)) for how, arm in runs
    ]
    # An R² near 1 can hide a far larger error. That is shown, though it is too small to matter.
    raw, scaled = (1 - score(inputs, TANH_ADAM, arm) for arm in (RAW, SCALED))
    ratio, interval = compute_geometric_mean(raw / scaled)
    left = "What little error Adam leaves", "raw error ÷ scaled error"
    return Claim(
        "one-rate-cannot-serve-all",
        "On unscaled inputs, no single learning rate suits all the weights",
        [*evidence, Evidence(*left, ratio, ">", 1, interval, role="caveat")],
        correction="That is so for plain descent. Adam, which adapts each weight's step, forgives "
        "far more, but has its limit too.",
        finding=f"With one input {stretch:g} times as wide, plain descent's best rate reaches an "
        f"R² of {score(inputs, CLASSIC, RAW).mean():.2f}, and Adam's "
        f"{score(inputs, TANH_ADAM, RAW).mean():.2f}.",
        figure="rates",
        source=NETWORKS_POST.with_paraphrase(
            "In plain descent, one weight's rate does not suit another; adapting it helps a bit."
        ),
        cause=Cause(
            "Under plain descent, a rate that is safe for the wide input's weights hardly moves "
            "the others.",
            "R² lost from a fitted start",
            lost(inputs, CLASSIC, MATCHED_INIT),
            removed={"A rate for each input's weights": lost(inputs, CLASSIC, PER_WEIGHT_RATES)},
            rivals={"Twice the steps": lost(inputs, CLASSIC, MORE_ITERATIONS)},
        ),
    )


def saturated_shares(hill: TrainingSetup, stretch: float, arms: list[str]) -> pd.DataFrame:
    """The share of saturated sums in untrained networks, by scaler and for a fitted start."""
    X = hill.X * [1, stretch]
    shares = {
        arm: measure_saturation(hill.initial_weights, make_scaler(arm).fit_transform(X))
        for arm in arms
    }
    return pd.DataFrame(
        shares
        | {
            MATCHED_INIT: measure_saturation(
                adapt_weights_to_raw_inputs(NETWORK, hill.initial_weights, X), X
            )
        }
    )


def raw_inputs_saturate(saturation: pd.DataFrame, stretch: float) -> Claim:
    usual, fitted = saturation["none"], saturation[MATCHED_INIT]
    quantity = f"share of sums beyond ±{TANH_SATURATION}"
    return Claim(
        "raw-inputs-saturate",
        "Large inputs saturate tanh neurons: they push them to where tanh is nearly flat",
        [
            Evidence.sampled(f"One input × {stretch:g}, {start}", quantity, shares, ">", 0.5)
            for start, shares in (("usual start", usual), ("fitted start", fitted))
        ],
        correction="They do with the usual starting weights, and not with weights made for their "
        "range.",
        finding=f"{usual.mean():.0%} of the sums start saturated, or {fitted.mean():.0%} from a "
        "start fitted to the range.",
        figure="start",
        source=NETWORKS_POST.with_paraphrase(
            "Readers say so. The author adds that a good start avoids it."
        ),
    )


def gradient_growth(hill: TrainingSetup, stretch: float, target_scale: float) -> pd.DataFrame:
    """How many times longer an untrained network's gradient is, for an input made wide."""
    rows = []
    for name, ratios in measure_gradient_ratios(hill, stretch, target_scale).items():
        growth, interval = compute_geometric_mean(ratios)
        rows.append((name, growth, *interval))
    return pd.DataFrame(rows, columns=["setting", "growth", "low", "high"])


def large_values_inflate_gradients(gradients: pd.DataFrame) -> Claim:
    tanh, relu, *_ = gradients["growth"]
    return Claim(
        "large-values-inflate-gradients",
        "Large inputs and targets give huge gradients",
        [
            Evidence(f"A wide input; {name}", "growth of its gradient", times, ">", 10, (low, high))
            for name, times, low, high in gradients.itertuples(index=False)
        ],
        correction="They do with ReLU, and with tanh until it saturates.",
        finding=f"From the usual start, the wide input's gradient grows {relu:,.0f}-fold with ReLU "
        f"and {tanh:.1f}-fold with tanh.",
        figure="start",
        source=NETWORKS_POST.with_paraphrase(
            "Input, error and output weight multiply to a huge gradient."
        ),
    )


def rescaled_updates(hill: TrainingSetup, stretch: float, steps: int) -> pd.DataFrame:
    """How far training on a wide input, with its updates corrected, strays from the scaled run."""
    gaps = measure_update_errors(hill, stretch, steps)
    return pd.Series(gaps).rename_axis("arm").to_frame("gap")


def rescaled_updates_equal_scaling(updates: pd.DataFrame, stretch: float) -> Claim:
    gaps, quantity = updates["gap"], "largest gap to the scaled network's predictions"
    # The source speaks of a centered input, and of dividing once each.
    caveats = gaps.index.str.contains("Off-center|shift|square")
    return Claim(
        "rescaled-updates-equal-scaling",
        f"Dividing a weight's gradient and its rate by {stretch:g} is the same as "
        f"dividing its input by {stretch:g}",
        [
            Evidence(arm, quantity, gap, "<", 1e-9, role="caveat" if caveat else "setting")
            for (arm, gap), caveat in zip(gaps.items(), caveats, strict=True)
        ],
        correction="Only if the starting weight is divided too. In all, plain descent's rate "
        "divides by the square of the scale, and Adam's by the scale.",
        finding=f"The predictions differ by up to {gaps.iloc[0]:.2f}, or by {gaps.iloc[1]:.0e} "
        "with the start divided too.",
        figure="updates",
        source=NETWORKS_POST.with_paraphrase(
            "For a centered input, those two divisions match scaling."
        ),
    )


def folded_predictions(
    hill: TrainingSetup, stretch: float, target_scale: float, arms: list[str], steps: int
) -> pd.DataFrame:
    """What a trained network predicts with its scalers, with them folded in, and without one."""
    raw = TrainingSetup(
        hill.initial_weights, np.add(hill.X, [0, 2]) * [1, stretch], hill.y * target_scale
    )
    tables = {arm: pd.DataFrame(predict_with_folding(raw, arm, steps)) for arm in arms}
    return pd.concat(tables, names=["scaler", "point"])


def scalers_fold(folding: pd.DataFrame) -> Claim:
    change = abs(folding["scalers folded in"] - folding["with scalers"]) / folding["truth"].std()
    quantity = "largest change in a prediction, in standard deviations"
    return Claim(
        "scalers-fold-into-weights",
        "The scalers of the inputs and of the target can be folded into a network's weights",
        [
            Evidence(f"Inputs {label(arm)}, target standardized", quantity, gap, "<", 1e-9)
            for arm, gap in change.groupby("scaler").max().items()
        ],
        correction="A scaler that only shifts and divides merges into the first or last layer.",
        finding=f"No prediction moves by more than {change.max():.0e} standard deviations.",
        figure="folding",
        source=NETWORKS_POST.with_paraphrase("The scaling can be merged into the trained weights."),
    )


# A target too large


def large_target(hill: TrainingSetup, size: float, steps: int) -> pd.DataFrame:
    """The R² with well-scaled inputs and one large target."""
    arms = make_target_variants(hill, size)
    runs = [*product((CLASSIC, MODERN), (RAW, MATCHED_INIT, SCALED)), (CLASSIC, PER_WEIGHT_RATES)]
    return by_start(
        {(how, arm): compute_training_score(how, arms[arm], steps) for how, arm in runs}
    )


def two_targets(
    hill: TrainingSetup, size: float, steps: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The R² for a second target, when the first is large and it is not."""
    saddle = 3 * hill.X[:, :1] * hill.X[:, 1:]  # about as large as the hill
    both = TrainingSetup(
        Network((2, 8, 2)).init_uniform_weights(rng, STARTS), hill.X, np.c_[hill.y, saddle]
    )
    arms = make_target_variants(both, size, 1) | {"both large": both._replace(y=both.y * size)}
    runs = [*product((CLASSIC, MODERN), (RAW, MATCHED_INIT, SCALED)), (MODERN, "both large")]
    return by_start(
        {(how, arm): compute_training_score(how, arms[arm], steps) for how, arm in runs}
    )


def targets_need_scaling(
    targets: pd.DataFrame, pairs: pd.DataFrame, shocks: pd.DataFrame, size: float
) -> Claim:
    tasks = {f"One target × {size:g}": targets, "A small target beside it": pairs}
    evidence = [
        hurts(f"{task}, {arm}; {how}", lost(tasks[task], how, arm))
        for task, how, arm in product(tasks, (CLASSIC, MODERN), (RAW, MATCHED_INIT))
    ]
    gentle = score(targets, CLASSIC, SCALED) - score(at_end(shocks), RAW_TARGET, SMALL_GRADIENT)
    return Claim(
        "targets-need-scaling",
        "Large targets (the values to be predicted) hurt a network's training too",
        evidence,
        correction="They hurt tanh networks, and a small target beside a large one is learned "
        "badly. ReLU with Adam copes far better with a lone one.",
        finding=f"With the target × {size:g}, tanh with plain descent reaches an R² of "
        f"{score(targets, CLASSIC, RAW).mean():.2f}, and ReLU with Adam "
        f"{score(targets, MODERN, RAW).mean():.2f}.",
        figure="targets",
        source=NETWORKS_POST.with_paraphrase(
            "Under gradient descent, the outputs must be scaled as well."
        ),
        cause=Cause(
            "Any one rate is too high for tanh's hidden layer, or too low for the output layer.",
            "R² lost with one large target",
            lost(targets, CLASSIC, RAW),
            removed={
                "A smaller rate for the hidden layer": lost(targets, CLASSIC, PER_WEIGHT_RATES)
            },
            rivals={"No huge first step: the rate starts tiny and grows": gentle},
        ),
    )


def second_order(hill: TrainingSetup, stretch: float, size: float, steps: int) -> pd.DataFrame:
    """The R² that Levenberg-Marquardt reaches, with a brake to suit each weight or one for all."""
    hill = hill._replace(
        initial_weights=hill.initial_weights[:30]
    )  # it has no rate to tune, so more starts
    wide, large = make_input_variants(hill, stretch), make_target_variants(hill, size)
    tasks, scores = {"wide input": wide, "large target": large}, {}
    for brake, task, arm in product(
        ("own brakes", "one brake"), tasks, (RAW, MATCHED_INIT, SCALED)
    ):
        even = brake == "one brake"
        scores[f"{task}, {brake}", arm] = score_levenberg_marquardt(tasks[task][arm], steps, even)
    # The source's own case: MATLAB scales inputs and outputs, but counts the error in raw units.
    scores["large target, one brake", RAW_ERROR] = score_levenberg_marquardt(
        hill, steps, True, size
    )
    scores[OWN_BRAKES, MORE_ITERATIONS] = score_levenberg_marquardt(
        large[RAW], 2 * steps, isotropic=False
    )
    return by_start(scores)


def levenberg_marquardt_copes(levenberg: pd.DataFrame) -> Claim:
    usual, fitted = (score(levenberg, OWN_BRAKES, arm).mean() for arm in (RAW, MATCHED_INIT))
    return Claim(
        "levenberg-marquardt-copes",
        "In a network, Levenberg-Marquardt copes with unscaled inputs and targets",
        [
            Evidence.sampled(
                f"A {task}: {arm}",
                NOT_SCALING,
                lost(levenberg, task, arm),
                "<",
                MIN_SCORE_DIFFERENCE,
            )
            for task, arm in levenberg.index.droplevel("start").unique()
            if arm not in (SCALED, MORE_ITERATIONS)
        ],
        correction="It does if only the error is in raw units, or with a start and a brake to suit "
        "each weight. Otherwise some runs fall short.",
        finding=f"With a large target and a brake for each weight, it reaches an R² of {usual:.2f} "
        f"from the usual start, and {fitted:.2f} from a fitted one.",
        figure="levenberg",
        source=NETWORKS_POST.with_paraphrase(
            "With raw errors it finds a fitting step, and suffers less than plain descent."
        ),
        cause=Cause(
            "With a brake for each weight its steps adapt to any unit. The usual start does not.",
            "R² lost with a large target",
            lost(levenberg, OWN_BRAKES, RAW),
            removed={"A start in the target's units": lost(levenberg, OWN_BRAKES, MATCHED_INIT)},
            rivals={"Twice the steps": lost(levenberg, OWN_BRAKES, MORE_ITERATIONS)},
        ),
    )


def first_gradient(hill: TrainingSetup, size: float, steps: int) -> pd.DataFrame:
    """The R² along the way, as adaptive rates meet a huge first gradient, or a gentle one."""
    shown = np.unique(np.geomspace(1, steps + 1, 25).round().astype(int)) - 1
    paths = {
        run: pd.DataFrame(scores, shown).stack().to_frame("score")
        for run, scores in score_adaptive_optimizers(hill, size, shown).items()
    }
    return pd.concat(paths, names=["setting", "arm", "step", "start"]).round(4)


def at_end(shocks: pd.DataFrame) -> pd.DataFrame:
    return shocks.xs(shocks.index.unique("step").max(), level="step")


def first_gradient_ruins_the_start(shocks: pd.DataFrame) -> Claim:
    ends, quantity = at_end(shocks), "R² lost against a gentle start"
    kept, taken_back, *_ = recipes = ends.index.unique("setting")
    return Claim(
        "first-gradient-ruins-the-start",
        "One huge first gradient ruins a good start before an adaptive rate can react",
        [
            hurts(name.capitalize(), lost(ends, name, LARGE_GRADIENT, SMALL_GRADIENT), quantity)
            for name in recipes
        ],
        correction="It does if the bad step is kept. Adam is safe, and so is a rule that takes "
        "bad steps back.",
        finding=f"The final R² is {score(ends, kept, LARGE_GRADIENT).mean():.2f} if bad steps "
        f"are kept, and {score(ends, taken_back, LARGE_GRADIENT).mean():.2f} if they are taken "
        "back.",
        figure="first_gradient",
        source=NETWORKS_POST.with_paraphrase(
            "Errors in raw units throw the weights far off before the rate has had time to shrink."
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
