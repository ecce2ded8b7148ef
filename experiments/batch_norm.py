"""Can a scaler reach the hidden layers?

Batch norm standardizes each hidden neuron's sum, and fits that scaler again on every batch. We
train a network with and without it on real tables, and try what is said of it. The network is
small: 8 hidden layers of 24 ReLUs, trained by 150 steps of plain descent on batches of 32 rows.
So a gap in accuracy is largely a gap in speed: ten times the steps close many of them. The papers
use convolutional networks on photographs, and train for far longer.
"""

import numpy as np
import pandas as pd

from claims.batch_norm import (
    NamedSplits,
    compute_equivalent_schedule,
    get_best_rate,
    make_injected_noise,
    make_powers_of_two,
    measure_covariate_shift,
    pivot_by_variant,
    record_preactivations,
    score_variant,
    select_best_rates,
    stack_variants,
)
from normlab import Cause, Claim, Evidence, Result, Source, datasets, require, run_script
from normlab.harness.claims import make_evidence_by_setting
from normlab.harness.sources import COMMON_ADVICE
from normlab.learning.minibatch import (
    BATCH_SIZE,
    N_ITER,
    N_TEST_SAMPLES,
    RepeatedSplit,
    TrainingConfig,
    compute_accuracy,
    train_classifier,
)
from normlab.model_selection.cross_validation import MIN_SCORE_DIFFERENCE

DIGITS, SEGMENTS, SPAM = "Digits", "Image segments", "Spam"  # only the digits have one unit
PLAIN, NORMED = "no norm", "batch norm"
ONCE, NO_GAINS = "fitted once", "no gains or shifts"
BLIND, STILL = "blind gradient", "wide but still"
GAP = 100 * MIN_SCORE_DIFFERENCE  # in points of accuracy
DECAY = 0.1  # far more than is usual, as we train so briefly
USUAL_RATE = 0.5  # about the best for batch norm with no decay
IOFFE = Source(
    "Batch Normalization: Accelerating Deep Network Training by Reducing Internal Covariate Shift",
    author="Ioffe and Szegedy (2015)",
)


def run(seed: int = 0, repeats: int = 8) -> Result:
    require(2 <= repeats <= 100, "repeats must be from 2 to 100.")
    corpus = datasets.corpus()
    segments, spam = corpus["image_segments"], corpus["spam"]
    tables = {DIGITS: datasets.digits(), SEGMENTS: (segments.X, segments.y), SPAM: (spam.X, spam.y)}
    raw = {name: RepeatedSplit.from_data(X, y, repeats, seed) for name, (X, y) in tables.items()}
    tasks = {name: raw[name].standardize() for name in (DIGITS, SEGMENTS)}

    rates = try_rates(tasks)
    usual = select_best_rates(rates[rates["arm"].isin([PLAIN, NORMED])])
    limits = highest_rates(rates)
    starts = try_starts(tasks, usual)
    shift = vary_the_shift(tasks, usual)
    groups = try_small_batches(tasks, usual)
    modes = predict_in_training_mode(tasks, usual)
    inputs = try_raw_inputs(raw, usual)
    biases = scramble_biases(tasks, usual)
    decay = try_decay({DIGITS: tasks[DIGITS]})
    return Result(
        tables={
            "rates": rates,
            "limits": limits,
            "starts": starts,
            "shift": shift,
            "groups": groups,
            "modes": modes,
            "inputs": inputs,
            "biases": biases,
            "decay": decay,
        },
        claims=[
            allows_larger_rates(limits),
            start_matters_less(starts),
            works_by_reducing_shift(shift, limits),
            small_batches_add_up(groups),
            mode_does_not_matter(modes),
            inputs_need_no_scaling(inputs),
            bias_is_needed(biases),
            decay_limits_learning(decay),
        ],
    )


# Rates and starts


def try_rates(tasks: NamedSplits) -> pd.DataFrame:
    """Accuracy at many rates: with batch norm, without it, and with a part of it taken away."""
    scores = [
        score_variant(tasks, PLAIN, TrainingConfig(norm=None), make_powers_of_two(-4, 1)),
        score_variant(tasks, NORMED, TrainingConfig(), make_powers_of_two(-4, 3)),
        score_variant(
            {DIGITS: tasks[DIGITS]},
            ONCE,
            TrainingConfig(use_batch_statistics=False),
            make_powers_of_two(-4, 1),
        ),
        score_variant(
            {DIGITS: tasks[DIGITS]},
            NO_GAINS,
            TrainingConfig(learn_affine=False),
            make_powers_of_two(0, 4),
        ),
    ]
    return pd.concat(scores, ignore_index=True)


def highest_rates(rates: pd.DataFrame) -> pd.DataFrame:
    """The highest rate at which each network still gets half of the test rows right."""
    borne = rates.assign(rate=rates["rate"].where(rates["test"] > 50, rates["rate"].min()))
    return borne.groupby(["data", "arm", "repeat"], sort=False)["rate"].max().reset_index()


def allows_larger_rates(limits: pd.DataFrame) -> Claim:
    powers = pivot_by_variant(limits, "rate").map(np.log2)
    gained = powers.sub(powers[PLAIN], axis=0)
    digits, quantity = gained.loc[DIGITS], "doublings of the highest rate that still learns"
    times = 2 ** gained[NORMED].groupby("data").mean()
    return Claim(
        "batch-norm-allows-larger-rates",
        "Batch norm lets a deep network train at much higher learning rates",
        make_evidence_by_setting(gained[NORMED], quantity, ">", 1),
        correction="With batch norm, the network learns at rates that would wreck it without. "
        "There is still a limit.",
        finding=f"The highest rate that still learns is {times[DIGITS]:.0f} times as high on "
        f"digits, and {times[SEGMENTS]:.0f} times on image segments.",
        figure="rates",
        source=IOFFE.with_paraphrase("Batch norm allows much higher learning rates."),
        cause=Cause(
            "Each neuron's scaler is fitted again at every step, so a long step in the weights "
            "before it cannot change the mean or the spread that it hands on.",
            f"{quantity}, on digits",
            digits[NORMED],
            removed={"The scalers are fitted once, at the start": digits[ONCE]},
            rivals={"No gains or shifts are learned": digits[NO_GAINS]},
        ),
    )


def try_starts(tasks: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """Accuracy when the hidden layers' starting weights are halved or doubled."""
    return select_best_rates(
        score_variant(
            tasks,
            f"{PLAIN}, halved",
            TrainingConfig(None, init_scale=0.5),
            make_powers_of_two(-3, 0),
        ),
        usual[usual["arm"] == PLAIN],
        score_variant(
            tasks,
            f"{PLAIN}, doubled",
            TrainingConfig(None, init_scale=2),
            make_powers_of_two(-12, -9),
        ),
        score_variant(
            tasks, f"{NORMED}, halved", TrainingConfig(init_scale=0.5), make_powers_of_two(-3, -1)
        ),
        usual[usual["arm"] == NORMED],
        score_variant(
            tasks, f"{NORMED}, doubled", TrainingConfig(init_scale=2), make_powers_of_two(0, 2)
        ),
    )


def start_matters_less(starts: pd.DataFrame) -> Claim:
    right = pivot_by_variant(starts)
    plain, normed = (
        right[arm] - (right[f"{arm}, halved"] + right[f"{arm}, doubled"]) / 2
        for arm in (PLAIN, NORMED)
    )
    return Claim(
        "batch-norm-forgives-the-start",
        "Batch norm makes the size of the starting weights matter less",
        make_evidence_by_setting(
            plain - normed, "points that it saves, after a start of the wrong size", ">", GAP
        ),
        correction="Before a norm, the size of the weights changes no prediction. It only changes "
        "which rate is best.",
        finding=f"After {N_ITER} steps, halved or doubled starting weights change accuracy by "
        f"{-plain.mean():+z.0f} points without a norm, and by {-normed.mean():+z.1f} with one.",
        figure="starts",
        source=IOFFE.with_paraphrase(
            "With batch norm, one can be less careful about the starting weights."
        ),
    )


# The covariate-shift story


def vary_the_shift(tasks: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """Accuracy and measured shift, with the shift let back in, or with only the steadiness kept."""
    tables = []
    for data, task in tasks.items():
        played = make_injected_noise(
            *record_preactivations(task, get_best_rate(usual, data, PLAIN))
        )
        arms = {
            PLAIN: TrainingConfig(norm=None),
            NORMED: TrainingConfig(),
            ONCE: TrainingConfig(use_batch_statistics=False),
        }
        arms |= {name: TrainingConfig(injected_noise=each) for name, each in played.items()}
        arms[BLIND] = TrainingConfig(detach_statistics=True)
        middles = {ONCE: 1 / 8, "jolts": 1 / 2, "drift": 1 / 4, STILL: 1 / 8, BLIND: 1 / 2}
        best = select_best_rates(
            usual[usual["data"] == data],
            *(
                score_variant({data: task}, n, arms[n], r * make_powers_of_two(-1, 1))
                for n, r in middles.items()
            ),
        )
        if data == DIGITS:  # watching costs as much as training, and one table shows it
            moved = [
                measure_covariate_shift(task, arms[n], get_best_rate(best, data, n))
                for n in best["arm"].unique()
            ]
            best["shift"] = np.concatenate(moved, dtype=float).round(4)
        tables.append(best)
    return pd.concat(tables, ignore_index=True)


def lead_left(scores: pd.DataFrame) -> pd.DataFrame:
    """Each arm on a scale where no norm is 0 and batch norm is 100."""
    lead = (scores[NORMED] - scores[PLAIN]).groupby("data").transform("mean")
    # The lead is sampled too, so each repeat is measured from its own half-way point.
    half_way = (scores[NORMED] + scores[PLAIN]) / 2
    return 50 + 100 * scores.sub(half_way, axis=0).div(lead, axis=0)


def works_by_reducing_shift(shift: pd.DataFrame, limits: pd.DataFrame) -> Claim:
    right = pivot_by_variant(shift)
    kept, rate_kept = lead_left(right), lead_left(pivot_by_variant(limits, "rate").map(np.log2))
    quantity, digits = "percent of batch norm's lead that is left", right.loc[DIGITS].mean()
    return Claim(
        "batch-norm-reduces-covariate-shift",
        "Batch norm works by reducing internal covariate shift: the movement of each layer's "
        "inputs during training",
        [
            # The story says that the lead goes when the inputs move, and stays when they do not.
            *make_evidence_by_setting(
                stack_variants(kept, ONCE, "jolts", "drift"), quantity, "<", 50
            ),
            Evidence.sampled(
                "Digits, fitted once, by the highest rate that still learns",
                quantity,
                rate_kept.loc[DIGITS, ONCE],
                "<",
                50,
            ),
            *make_evidence_by_setting(stack_variants(kept, BLIND), quantity, ">", 50),
            # The story is silent on signals that are too wide from the start.
            *make_evidence_by_setting(stack_variants(kept, STILL), quantity, ">", 50, "caveat"),
        ],
        correction="That is only a part of the story. Inputs that drift and grow do force lower "
        "rates, but mere jolts cost little, and steady inputs alone do not bring the gain.",
        finding=f"After {N_ITER} steps on digits, batch norm gets {digits[NORMED]:.0f}% right and "
        f"no norm {digits[PLAIN]:.0f}%; batch norm gets {digits['jolts']:.0f}% when its layers are "
        f"jolted, and {digits[ONCE]:.0f}% when its scalers are never fitted again.",
        figure="shift",
        source=IOFFE.with_paraphrase(
            "The inputs of each layer change as the layers before it learn, which slows training "
            "by forcing lower rates. Normalizing them addresses that, if the gradient takes "
            "account of it."
        ),
    )


# Which rows the statistics come from


def try_small_batches(tasks: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """Accuracy when every step learns from the same 32 rows, but normalizes a few at a time."""
    return select_best_rates(
        usual[usual["arm"] == NORMED].assign(arm=f"{BATCH_SIZE} rows"),
        *(
            score_variant(
                tasks, f"{n} rows", TrainingConfig(micro_batch_size=n), make_powers_of_two(-2, 0)
            )
            for n in (16, 8, 4)
        ),
    )


def small_batches_add_up(groups: pd.DataFrame) -> Claim:
    right = pivot_by_variant(groups)
    mean, lost = right.mean(), right.rsub(right[f"{BATCH_SIZE} rows"], axis=0)
    return Claim(
        "batch-norm-ignores-batch-size",
        "With batch norm, several small batches train as well as one large one, if their "
        "gradients are averaged",
        make_evidence_by_setting(
            stack_variants(lost, "16 rows", "8 rows", "4 rows"), "points lost", "<", GAP
        ),
        correction="Only while each batch is still fairly large. Batch norm learns badly from a "
        "handful of rows at a time, however many gradients are averaged.",
        finding=f"After {N_ITER} steps on the same rows, accuracy is "
        f"{mean[f'{BATCH_SIZE} rows']:.0f}% if they are normalized {BATCH_SIZE} at a time, "
        f"{mean['16 rows']:.0f}% if 16, and {mean['4 rows']:.0f}% if 4.",
        figure="groups",
        source=COMMON_ADVICE.with_paraphrase(
            "If memory is short, use smaller batches and add up their gradients. Wu and He (2018) "
            "found that batch norm's error rises quickly as batches shrink."
        ),
    )


def predict_in_training_mode(tasks: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """A trained network's answers on the same test rows, for each way that they may arrive."""
    rows = []
    for data, task in tasks.items():
        model = train_classifier(task, TrainingConfig(), get_best_rate(usual, data, NORMED))
        X, y = task.X_test, task.y_test
        order = y.argmax(axis=-1).argsort(kind="stable")
        by_class = model.predict_in_batches(np.take_along_axis(X, order[..., None], axis=1), 32)
        ways = {
            "evaluation mode": model.predict(X),
            "all at once": model.predict_in_batches(X, N_TEST_SAMPLES),
            "32 at a time": model.predict_in_batches(X, 32),
            "4 at a time": model.predict_in_batches(X, 4),
            "32 at a time, sorted by class": np.take_along_axis(
                by_class, order.argsort()[None], -1
            ),
        }
        for way, (guesses,) in ways.items():
            changed = 100 * np.mean(guesses != ways["evaluation mode"][0], axis=-1)
            rows += [
                (data, way, n, right, changed[n])
                for n, right in enumerate(compute_accuracy(guesses, y))
            ]
    return pd.DataFrame(rows, columns=["data", "arm", "repeat", "test", "changed"])


def mode_does_not_matter(modes: pd.DataFrame) -> Claim:
    stored, together, _, _, by_class = modes.groupby("arm", sort=False)["test"].mean()
    changed = stack_variants(pivot_by_variant(modes, "changed"), *modes["arm"].unique()[1:])
    return Claim(
        "batch-norm-needs-no-evaluation-mode",
        "A network with batch norm predicts the same, whether or not it is put in evaluation mode",
        make_evidence_by_setting(changed, "percent of predictions changed", "<", 1),
        correction="Predict in evaluation mode. In training mode, a row's answer depends on the "
        "other rows of its batch, and the score on a large shuffled batch hides that.",
        finding=f"Accuracy is {stored:.0f}% in evaluation mode; in training mode it is "
        f"{together:.0f}% on one large batch, and {by_class:.0f}% on batches sorted by class.",
        figure="modes",
        source=COMMON_ADVICE.with_paraphrase(
            "More a habit than advice: the call to model.eval() is left out, and the score looks "
            "fine. Wu and Johnson (2021) review what the choice of batch does to batch norm."
        ),
    )


# What a norm makes needless, and what it does not


def try_raw_inputs(raw: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """Accuracy with batch norm, on inputs that are standardized, raw, or half way between."""
    spam, rates = raw[SPAM], make_powers_of_two(-2, 0)
    return select_best_rates(
        usual[usual["arm"] == NORMED].assign(arm="standardized"),
        score_variant({SPAM: spam.standardize()}, "standardized", TrainingConfig(), rates),
        score_variant(raw, "raw", TrainingConfig(), rates),
        score_variant(
            {SPAM: spam.standardize(with_std=False)}, "only centered", TrainingConfig(), rates
        ),
        score_variant(
            {SPAM: spam.standardize(with_mean=False)}, "only divided", TrainingConfig(), rates
        ),
    )


def inputs_need_no_scaling(inputs: pd.DataFrame) -> Claim:
    right = pivot_by_variant(inputs)
    lost = right.rsub(right["standardized"], axis=0)
    spam, change = lost.loc[SPAM], -lost["raw"].groupby("data").mean()
    return Claim(
        "batch-norm-replaces-input-scaling",
        "With batch norm in the hidden layers, the inputs need no scaling",
        make_evidence_by_setting(lost["raw"], "points lost on raw inputs", "<", GAP),
        correction="Batch norm removes the inputs' offsets, and a unit that they all share. "
        "Columns in different units still slow it down, so scale them.",
        finding=f"After {N_ITER} steps, raw inputs change accuracy by {change[DIGITS]:+z.1f} "
        f"points on digits, whose pixels share a unit, and by {change[SPAM]:+z.1f} on spam, which "
        "mixes units.",
        figure="inputs",
        source=COMMON_ADVICE.with_paraphrase("Every layer is normalized, so the data need not be."),
        cause=Cause(
            "The first norm sees only sums of the columns, in which the widest spreads have "
            "already drowned the narrow ones.",
            "points lost on spam",
            spam["raw"],
            removed={"Each column divided by its deviation": spam["only divided"]},
            rivals={"Each column centered": spam["only centered"]},
        ),
    )


def scramble_biases(tasks: NamedSplits, usual: pd.DataFrame) -> pd.DataFrame:
    """What changes when random numbers replace a trained network's hidden biases."""
    rows = []
    for data, task in tasks.items():
        for name, arm in {PLAIN: TrainingConfig(norm=None), NORMED: TrainingConfig()}.items():
            model = train_classifier(task, arm, get_best_rate(usual, data, name))
            before = model.predict_in_batches(task.X_test, N_TEST_SAMPLES)
            rng = np.random.default_rng(task.seed)
            for _, b in model.network.get_linear_parameters(model.weights)[:-1]:
                b[...] = rng.normal(size=b.shape)
            changed = 100 * np.mean(
                model.predict_in_batches(task.X_test, N_TEST_SAMPLES) != before, -1
            )
            rows += [(data, name, *each) for each in enumerate(changed[0])]
    return pd.DataFrame(rows, columns=["data", "arm", "repeat", "changed"])


def bias_is_needed(biases: pd.DataFrame) -> Claim:
    changed, quantity = (
        pivot_by_variant(biases, "changed"),
        "percent of predictions that the biases decide",
    )
    return Claim(
        "bias-before-batch-norm-is-needed",
        "A layer needs its bias even when batch norm comes next",
        [
            *make_evidence_by_setting(changed[NORMED], quantity, ">", 1),
            *make_evidence_by_setting(stack_variants(changed, PLAIN), quantity, ">", 1, "control"),
        ],
        correction="Batch norm subtracts the bias again along with the mean. Leave it out: the "
        "norm's own shift does its job.",
        finding="Random numbers in place of the hidden biases change "
        f"{changed[NORMED].mean():.0f}% of the predictions with batch norm, and "
        f"{changed[PLAIN].mean():.0f}% without.",
        figure="biases",
        source=COMMON_ADVICE.with_paraphrase(
            "Every layer gets a bias, as in PyTorch by default. Ioffe and Szegedy (2015) leave "
            "it out before a norm."
        ),
    )


def try_decay(tasks: NamedSplits) -> pd.DataFrame:
    """Accuracy with weight decay, and with the change of rate that should copy it or cancel it."""
    scores = [
        score_variant(tasks, "no decay", TrainingConfig(), make_powers_of_two(-6, 0)),
        score_variant(
            tasks, "decay", TrainingConfig(weight_decay=DECAY), make_powers_of_two(-6, 0)
        ),
        score_variant(
            tasks, "decay × 10", TrainingConfig(weight_decay=10 * DECAY), make_powers_of_two(-6, -3)
        ),
        score_variant(
            tasks,
            "decay × 100",
            TrainingConfig(weight_decay=100 * DECAY),
            make_powers_of_two(-9, -7),
        ),
        score_variant(
            tasks,
            "decay × 10, no norm",
            TrainingConfig(None, weight_decay=10 * DECAY),
            make_powers_of_two(-9, -7),
        ),
    ]
    for rate in (USUAL_RATE / 16, USUAL_RATE / 4, USUAL_RATE):
        rising = compute_equivalent_schedule(DECAY, rate)
        scores += [
            score_variant(
                tasks, "no decay, rising rate", TrainingConfig(learning_rate_factor=rising), rate
            ),
            score_variant(
                tasks,
                "decay, falling rate",
                TrainingConfig(weight_decay=DECAY, learning_rate_factor=1 / rising),
                rate,
            ),
        ]
    return pd.concat(scores, ignore_index=True)


def decay_limits_learning(decay: pd.DataFrame) -> Claim:
    best = pivot_by_variant(select_best_rates(decay), "training")
    same = pivot_by_variant(decay[decay["rate"] == USUAL_RATE], "training")
    lost, untuned = (fit.rsub(fit["no decay"], axis=0) for fit in (best, same))
    quantity = "points of training accuracy lost"
    return Claim(
        "decay-before-batch-norm-limits-learning",
        "Weight decay before a norm keeps the model simple, and so limits what it can learn",
        [
            *make_evidence_by_setting(
                stack_variants(lost, "decay", "decay × 10"), quantity, ">", GAP
            ),
            *make_evidence_by_setting(
                stack_variants(lost, "decay × 100"), quantity, ">", GAP, "caveat"
            ),  # absurd
            *make_evidence_by_setting(
                stack_variants(lost, "decay × 10, no norm"), quantity, ">", GAP, "control"
            ),
        ],
        correction="Before a norm, small weights can express all that large ones can. Decay acts "
        "as a rising learning rate, so tune the two together.",
        finding=f"Decay changes training accuracy by {-untuned['decay'].mean():+z.0f} points if "
        f"the rate is left as it was, and by {-lost['decay'].mean():+z.1f} once it is tuned again.",
        figure="decay",
        source=COMMON_ADVICE.with_paraphrase(
            "Decay keeps the weights small, and so the model simple. Van Laarhoven (2017) showed "
            "that before a norm it sets the effective rate instead."
        ),
        cause=Cause(
            "The same step turns smaller weights further, so decay makes a good rate too high.",
            f"{quantity} at an unchanged rate",
            untuned["decay"],
            removed={"The weights shrink, and the rate with them": untuned["decay, falling rate"]},
            rivals={"No shrinking, but the rate rises": untuned["no decay, rising rate"]},
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
