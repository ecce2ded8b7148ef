"""What keeps the signal of a deep network on scale, and does it take a norm?

A scaler reaches only the first layer. We follow standardized digits through 30 layers, under each
usual start and each norm. Then we train networks of up to 50 layers, with layer norm, RMSNorm or
none, before or after the residual sum. Last, layer norm stands in for a scaler on real tables.
The networks are narrow and have no attention: far from a real transformer. All but one take just
150 steps, so a low score means slow learning, and need not mean that the network never learns.
"""

import numpy as np
import pandas as pd

from claims.deep_networks import (
    N_BLOCKS,
    NetworkVariant,
    compute_rms,
    measure_blocks,
    measure_layers,
    score_at_best_rate,
)
from normlab import Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.harness.claims import Cause, Claim, make_evidence_by_setting
from normlab.harness.sources import COMMON_ADVICE, Source
from normlab.learning.layers import FEATURE_AXIS, NORMS, Normalization, NormConfig
from normlab.learning.minibatch import N_ITER, RepeatedSplit, make_linear_schedule
from normlab.learning.network import Classifier
from normlab.model_selection.cross_validation import MIN_SCORE_DIFFERENCE
from normlab.model_selection.splitters import make_dataset_splits

Tables = dict[str, pd.DataFrame]

LAYERS = 30
POINTS = 100 * MIN_SCORE_DIFFERENCE
RMSNORM = Source("Root Mean Square Layer Normalization", author="Zhang and Sennrich (2019)")
FIXUP = Source(
    "Fixup Initialization: Residual Learning Without Normalization",
    author="Zhang, Dauphin and Ma (2019)",
)


def run(seed: int = 0, repeats: int = 4, splits: int = 8) -> Result:
    require(2 <= splits <= 50, "splits must be from 2 to 50.")
    require(2 <= repeats <= 50, "repeats must be from 2 to 50.")
    digits = RepeatedSplit.from_data(*datasets.digits(), repeats, seed).standardize()
    corpus = [table for table in datasets.corpus().values() if table.task == "classification"]
    tables = {
        **follow_the_signal(seed),
        **normalize_a_few_rows(seed),
        **follow_the_stream(digits),
        **train_each_arm(digits),
        **stand_in_for_a_scaler(corpus, splits, seed),
    }
    score = tables["training"].pivot(index="repeat", columns="arm", values="accuracy")
    claims = [
        scaled_inputs_suffice(tables["ends"]),
        centering_is_needed(score),
        place_makes_no_difference(score),
        a_norm_is_needed(score),
        layer_norm_standardizes(tables["differences"], tables["inputs"]),
    ]
    return Result(tables, claims)


def follow_the_signal(seed: int, starts: int = 10) -> Tables:
    """The size of the signal and of the gradient at each layer of untrained networks."""
    pixels, digit = datasets.digits()
    rows = np.random.default_rng(seed).choice(len(pixels), 100, replace=False)
    y, sizes = np.eye(10)[digit[rows]], {}

    def follow(
        start: str = "Glorot",
        activation: str = "ReLU",
        norm: str | None = None,
        width: int = 64,
        scaler: str = "standard",
    ) -> np.ndarray:
        X = np.asarray(make_scaler(scaler).fit_transform(pixels), np.float32)[rows]
        network = Classifier((64, *[width] * LAYERS, 10), activation, norm)
        weights = network.init_normal_weights(start, np.random.default_rng(seed), starts)
        return measure_layers(network, weights, X, y)

    for activation in ("ReLU", "tanh"):
        for start in ("He", "Glorot", "PyTorch"):
            sizes["start", f"{activation}, {start}"] = follow(start, activation)
    for norm in NORMS:
        sizes["norm", norm] = follow(norm=norm)
    sizes["rival", "Inputs whitened too"] = follow(scaler="whiten")
    sizes["rival", "Twice as many neurons"] = follow(width=128)
    typical = {
        arm: pd.DataFrame(np.median(s, axis=-1), columns=["signal", "gradient"])
        for arm, s in sizes.items()
    }
    ends = {arm: pd.Series(s[-1, 0] / s[0, 0], name="kept") for arm, s in sizes.items()}
    return {
        "signals": pd.concat(typical, names=["varied", "arm", "layer"]).reset_index(),
        "ends": pd.concat(ends, names=["varied", "arm", "repeat"]).reset_index(),
    }


def scaled_inputs_suffice(ends: pd.DataFrame) -> Claim:
    test = f"powers of ten by which the signal's size moves in {LAYERS} layers"
    moved = np.log10(ends.set_index(["varied", "arm"])["kept"]).abs()
    divisor = 1 / ends.groupby("arm")["kept"].median()
    return Claim(
        "scaled-inputs-keep-deep-signals-scaled",
        "Scaled inputs keep the activations of a deep network scaled",
        make_evidence_by_setting(moved.xs("start"), test, "<", 1),
        correction="With no norm, only if the starting weights suit the activation. For ReLU, "
        "use He's start: a variance of 2 over the number of inputs.",
        finding=f"{LAYERS} untrained ReLU layers divide the signal by about "
        f"{round(divisor['ReLU, Glorot'], -3):,.0f} from Glorot's start, and by "
        f"{divisor['ReLU, He']:.1f} from He's.",
        source=COMMON_ADVICE.with_paraphrase(
            "Standardize the inputs, and the activations stay in range."
        ),
        cause=Cause(
            "Each ReLU drops half of the signal's mean square, and Glorot's weights are too small "
            "to make up for it.",
            test,
            moved.xs("start")["ReLU, Glorot"],
            removed={
                "Weights with twice the variance": moved.xs("start")["ReLU, He"],
                "tanh in place of ReLU": moved.xs("start")["tanh, Glorot"],
            },
            rivals=dict(list(moved.xs("rival").groupby("arm"))),
        ),
        figure="signals",
    )


def normalize_a_few_rows(seed: int) -> Tables:
    """Made-up sums of five neurons for four examples, as they are and under each norm."""
    sums = np.random.default_rng(seed).integers(-3, 10, (4, 5)).astype(float)
    grids = {"none": sums} | {
        name: Normalization(norm).forward(sums) for name, norm in NORMS.items()
    }
    frames = {name: pd.DataFrame(grid).add_prefix("neuron_") for name, grid in grids.items()}
    return {"grids": pd.concat(frames, names=["norm", "example"]).reset_index()}


# Rates to try. Each arm's lie around its best one.
HIGH, MIDDLE, LOW = (0.1, 0.3, 1, 3), (0.03, 0.1, 0.3, 1), (0.003, 0.01, 0.03, 0.1)
TINY = (1e-9, 1e-8, 1e-7, 1e-6)
ARMS = {
    "6 plain, layer norm": NetworkVariant(MIDDLE, n_plain_layers=6),
    "6 plain, RMSNorm": NetworkVariant(MIDDLE, "RMS", n_plain_layers=6),
    "6 plain, no norm": NetworkVariant(MIDDLE, None, n_plain_layers=6),
    "30 plain, layer norm": NetworkVariant(LOW, n_plain_layers=30),
    "30 plain, no norm": NetworkVariant((*LOW, 0.3), None, n_plain_layers=30),
    "2 blocks, before": NetworkVariant(HIGH, n_blocks=2),
    "2 blocks, after": NetworkVariant(HIGH, n_blocks=2, post_norm=True),
    "before": NetworkVariant(HIGH),
    "before, RMSNorm": NetworkVariant(HIGH, "RMS"),
    "before, centering alone": NetworkVariant(TINY, NormConfig(FEATURE_AXIS, with_std=False)),
    "before, PyTorch's start": NetworkVariant(HIGH, init="PyTorch"),
    "before, PyTorch's start, negatives": NetworkVariant(HIGH, init="PyTorch", negate_images=True),
    "after": NetworkVariant(LOW, post_norm=True),
    "after, Adam and a warm-up": NetworkVariant(
        (0.001, 0.003, 0.01), post_norm=True, use_adam=True, n_warmup_steps=50
    ),
    "after, ten times the steps": NetworkVariant(
        (0.01, 0.03, 0.1), post_norm=True, n_iter=10 * N_ITER
    ),
    "after, silent branches": NetworkVariant(MIDDLE, post_norm=True, zero_init_residual=True),
    "after, PyTorch's start": NetworkVariant(MIDDLE, post_norm=True, init="PyTorch"),
    "no norm": NetworkVariant(TINY, None),
    "no norm, Adam": NetworkVariant(LOW, None, use_adam=True),
    "no norm, silent branches": NetworkVariant(LOW, None, zero_init_residual=True),
    "no norm, PyTorch's start": NetworkVariant(MIDDLE, None, init="PyTorch"),
    "no norm, PyTorch's start, negatives": NetworkVariant(
        MIDDLE, None, init="PyTorch", negate_images=True
    ),
}


def follow_the_stream(digits: RepeatedSplit) -> Tables:
    """The stream, the branch's loudness and the gradient at each block, before training."""
    found = {}
    for name in ("no norm", "before", "after"):
        sizes = measure_blocks(
            *ARMS[name].build_network(digits), digits.X_train[:, :100], digits.y_train[:, :100]
        )
        columns = ["stream", "loudness", "gradient"]
        found[name] = pd.DataFrame(np.median(sizes, axis=-1), range(1, N_BLOCKS + 1), columns)
    return {"streams": pd.concat(found, names=["arm", "block"]).reset_index()}


def train_each_arm(digits: RepeatedSplit) -> Tables:
    """Each arm's test accuracy on the digits, on the same rows and draws, at its best rate."""
    found = {}
    for name, arm in ARMS.items():
        rate, accuracy = arm.train_and_score(digits)
        found[name] = pd.DataFrame({"rate": rate, "accuracy": accuracy})
    return {"training": pd.concat(found, names=["arm", "repeat"]).reset_index()}


def centering_is_needed(score: pd.DataFrame) -> Claim:
    test, mean = "points of accuracy lost without it", score.mean()
    plain = score["6 plain, layer norm"] - score["6 plain, RMSNorm"]
    deep, undivided = (
        score["before"] - score[f"before, {arm}"] for arm in ("RMSNorm", "centering alone")
    )
    return Claim(
        "layer-norm-needs-centering",
        "Layer norm needs its centering",
        [
            Evidence.sampled("6 plain layers", test, plain, ">", POINTS),
            Evidence.sampled(f"{N_BLOCKS} residual blocks", test, deep, ">", POINTS),
            Evidence.sampled(
                "The division left out instead", test, undivided, ">", POINTS, "control"
            ),
        ],
        correction="RMSNorm only divides, and trains about as well.",
        finding=f"In {N_ITER} steps, {N_BLOCKS} residual blocks get {mean['before']:.0f}% of the "
        f"digits right with layer norm, {mean['before, RMSNorm']:.0f}% with its division alone, "
        f"and {mean['before, centering alone']:.0f}% with its centering alone.",
        source=RMSNORM.with_paraphrase(
            "They report that layer norm's success is credited to both centering and rescaling, "
            "and argue that the centering can go."
        ),
        figure="halves",
    )


def place_makes_no_difference(score: pd.DataFrame) -> Claim:
    test, mean = "points of accuracy lost with the norm after the sum", score.mean()
    lost = score.rsub(score["before"], axis=0)
    settings = {
        "2 blocks, He's start": score["2 blocks, before"] - score["2 blocks, after"],
        f"{N_BLOCKS} blocks, He's start": lost["after"],
        f"{N_BLOCKS} blocks, PyTorch's start": score["before, PyTorch's start"]
        - score["after, PyTorch's start"],
    }
    return Claim(
        "norm-before-or-after-the-sum",
        "It makes no difference whether the norm comes before or after the residual sum",
        make_evidence_by_setting(pd.concat(settings), test, "<", POINTS),
        correction="With few blocks or small starting weights, it makes little. Otherwise, a "
        "network with the norm after the sum can learn far more slowly.",
        finding=f"From He's start, {N_BLOCKS} blocks get {mean['before']:.0f}% of the digits right "
        f"in {N_ITER} steps with the norm before the sum, and {mean['after']:.0f}% with it after "
        f"({mean['after, ten times the steps']:.0f}% in ten times the steps).",
        source=COMMON_ADVICE.with_paraphrase(
            "The order is a detail. Xiong and others (2020) dispute this for transformers."
        ),
        cause=Cause(
            "With the norm after the sum, a typical block starts out adding more to the signal "
            "than was there, however deep it lies.",
            test,
            lost["after"],
            removed={"Silent branches at the start": lost["after, silent branches"]},
            rivals={"Gentle first steps, by Adam and a warm-up": lost["after, Adam and a warm-up"]},
        ),
        figure="place",
    )


def a_norm_is_needed(score: pd.DataFrame) -> Claim:
    lost, mean = score.rsub(score["before"], axis=0), score.mean()
    # "Cannot" is not shown by one start that fails. So the blocks get the start that suits them
    # best, with a norm and without, just as they get their best rate.
    normed, bare = "before, PyTorch's start", "no norm, PyTorch's start"
    pairs = {
        "6 plain layers": ("6 plain, layer norm", "6 plain, no norm"),
        "30 plain layers, which are slow either way": ("30 plain, layer norm", "30 plain, no norm"),
        f"{N_BLOCKS} blocks, from the best start tried (PyTorch's)": (normed, bare),
        "The same, with half of the images negated": (f"{normed}, negatives", f"{bare}, negatives"),
    }
    gaps = pd.concat({name: score[one] - score[other] for name, (one, other) in pairs.items()})
    return Claim(
        "deep-networks-need-a-norm",
        "Deep networks cannot be trained without normalization layers",
        make_evidence_by_setting(gaps, "points of accuracy lost without layer norm", ">", POINTS),
        correction="Residual networks can, if their branches start small. A norm before each "
        "branch forgives a start that is too large.",
        finding=f"In {N_ITER} steps with no norm, {2 * N_BLOCKS + 2} layers get "
        f"{mean[bare]:.0f}% of the digits right from PyTorch's small start "
        f"({mean[normed]:.0f}% with layer norm), but {mean['no norm']:.0f}% from He's.",
        source=FIXUP.with_paraphrase(
            "They report the wide belief that normalization is what makes deep training stable, "
            "and train without it by rescaling the start."
        ),
        cause=Cause(
            "The trouble with He's start is that a typical block adds more to the signal than "
            "was there.",
            "points of accuracy lost against a norm before each branch",
            lost["no norm"],
            removed={"Silent branches at the start": lost["no norm, silent branches"]},
            rivals={
                "The signal kept from growing, by a norm after each sum": lost["after"],
                "Adam, which is blind to the size of the gradient": lost["no norm, Adam"],
            },
        ),
        figure="no_norm",
    )


def stand_in_for_a_scaler(corpus: list[Dataset], splits: int, seed: int) -> Tables:
    """How far layer-normed columns are from standardized ones, and what that costs a network."""
    alike = np.random.default_rng(seed).normal(50, 10, (1000, 200))
    differences = [("simulated", "alike", difference(alike))]
    scores = {}
    for table in corpus:
        units = "one unit" if table.shared_unit else "mixed units"
        differences.append((table.name, units, difference(table.X.to_numpy(float))))
        for arm, accuracy in score_each_input(table, splits, seed).items():
            scores[table.name, units, arm] = pd.Series(accuracy, name="accuracy")
    return {
        "differences": pd.DataFrame(differences, columns=["table", "units", "difference"]),
        "inputs": pd.concat(scores, names=["table", "units", "arm", "repeat"]).reset_index(),
    }


def layer_normed(X: np.ndarray) -> np.ndarray:
    return Normalization(NORMS["layer"]).forward(X)


def difference(X: np.ndarray) -> float:
    """The typical gap between a value layer-normed and the same value standardized."""
    return float(
        compute_rms(layer_normed(X) - np.asarray(make_scaler("standard").fit_transform(X)))
    )


def score_each_input(table: Dataset, splits: int, seed: int) -> dict[str, np.ndarray]:
    """The test accuracy of a network with one hidden layer, on each form of a table's columns."""
    X, y = table.X.to_numpy(float), pd.get_dummies(table.y).to_numpy(np.float32)
    train, test = map(np.array, zip(*make_dataset_splits(table, splits, seed), strict=True))

    def task(X: np.ndarray) -> RepeatedSplit:
        X = X.astype(np.float32)
        return RepeatedSplit(X[train], y[train], X[test], y[test], seed)

    normed, dropped = (
        task(layer_normed(X)),
        task(np.c_[X.mean(axis=1), X.std(axis=1)]).standardize(),
    )
    tasks = {"standardized": task(X).standardize(), "layer norm": normed}
    if not table.shared_unit:
        tasks["then standardized"] = normed.standardize()
        tasks["given back"] = normed._replace(
            X_train=np.dstack([normed.X_train, dropped.X_train]),
            X_test=np.dstack([normed.X_test, dropped.X_test]),
        )
    scores = {}
    for arm, rows in tasks.items():
        network = Classifier((rows.X_train.shape[-1], 16, y.shape[1]), "ReLU")
        start = network.init_normal_weights("He", np.random.default_rng(seed), splits)
        _, scores[arm] = score_at_best_rate(
            network, start, rows, HIGH, make_linear_schedule(N_ITER)
        )
    return scores


def layer_norm_standardizes(differences: pd.DataFrame, inputs: pd.DataFrame) -> Claim:
    test = "typical gap between the two, in deviations"
    gaps = differences.groupby("units")["difference"]
    evidence = [
        Evidence.sampled(f"{len(gap)} real tables with {units}", test, gap, "<", 0.25)
        for units, gap in gaps
        if units != "alike"
    ]
    control = "200 simulated, unrelated columns with one center and one spread"
    evidence.append(Evidence(control, test, gaps.mean()["alike"], "<", 0.25, role="control"))
    # The cause is about THESE tables, so its repeats are the splits.
    score = inputs.pivot_table("accuracy", ["units", "repeat"], "arm")
    lost = score.rsub(score["standardized"], axis=0)
    mixed, cost = lost.xs("mixed units"), lost["layer norm"].groupby("units").mean()
    return Claim(
        "layer-norm-standardizes-raw-columns",
        "Layer norm on raw columns does what standardizing does",
        evidence,
        correction="Layer norm evens out the rows, and a scaler the columns. Standardize a table's "
        "columns first.",
        finding=f"In {N_ITER} steps on real tables, it costs a network {cost['mixed units']:.0f} "
        f"points of accuracy where units are mixed, and {cost['one unit']:.0f} where they are not.",
        source=COMMON_ADVICE.with_paraphrase(
            "Layer norm standardizes, so it is a scaler for the inputs."
        ),
        cause=Cause(
            "Mostly, the columns are left with unlike centers and spreads.",
            "points of accuracy lost against standardizing, on the tables with mixed units",
            mixed["layer norm"],
            removed={"The layer-normed columns standardized": mixed["then standardized"]},
            rivals={"Each row's lost mean and spread given back": mixed["given back"]},
        ),
        figure="inputs",
    )


if __name__ == "__main__":
    run_script(__file__)
