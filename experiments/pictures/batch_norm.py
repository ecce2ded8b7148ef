"""Pictures for ../batch_norm.py."""

from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes

from normlab import Picture
from normlab.figures import GREY, SERIES, Chart, color, panels
from normlab.figures.plots import draw_strips, set_log_scale

LESSON = "12_batch_norm"
CAPTIONS = {
    "rates": "The percentage right at each learning rate, of 640 training rows and 320 test rows.",
    "limits": "The highest of those rates at which over half of the test rows are right.",
    "starts": "Accuracy at the best rate, with the hidden starting weights halved or doubled.",
    "shift": "Accuracy at the best rate and, on digits, how far a step moves the mean of a layer's "
    "inputs, in their deviations. Every arm after the second changes one thing about batch norm.",
    "groups": "Accuracy at the best rate, when each step's 32 rows are normalized a few at a time.",
    "modes": "One trained network's accuracy in evaluation mode and in training mode, and the "
    "percentage of its predictions that differ from evaluation mode's.",
    "inputs": "Accuracy with batch norm at the best rate, by what was done to the inputs.",
    "biases": "The percentage of predictions that change when the hidden biases are replaced by "
    "random numbers.",
    "decay": "Accuracy at each rate, with decay or a changing rate on the hidden layers' weights.",
}
PLAIN, NORMED, OTHER = color("none"), color("standard"), SERIES[1]
DOTS = "A dot for each repeat, with its own split and start, and a bar at the mean."
TEST = "test rows right (%)"


def shade_of(arm: str) -> str:
    return PLAIN if "no norm" in arm or arm == "raw" else NORMED


def arm_strips(title: str, table: pd.DataFrame, measure: str = "test", unit: str = TEST) -> Chart:
    """A panel for each data set, and in it a strip for each arm."""
    arms, tables = table["arm"].unique(), table.groupby("data", sort=False)
    figure, sides = panels(title, len(tables), width=7, height=2.4 + 0.6 * len(arms), sharey=True)
    for axes, (data, rows) in zip(sides, tables, strict=True):
        values = rows.set_index("arm")[measure]
        draw_strips(axes, [(fill(arm, 20), shade_of(arm), values[arm]) for arm in arms], "{:.0f}")
        axes.set(title=data, xlabel=unit, xlim=(-5, 105))
    return figure


def in_words(table: pd.DataFrame, measure: str = "test") -> str:
    """The means of the strips, for alt text."""
    means = table.groupby(["data", "arm"], sort=False)[measure].mean()
    return "; ".join(f"{data}, {arm}: {mean:.0f}%" for (data, arm), mean in means.items())


def rate_axis(axes: Axes, ticks: list[float]) -> None:
    set_log_scale(axes.xaxis, ticks[0] / 1.3, ticks[-1] * 1.3)
    axes.set_xticks(ticks, [f"1/{1 / tick:g}" if tick < 1 else f"{tick:g}" for tick in ticks])
    axes.set(xlabel="learning rate", ylim=(0, 108))


def rates(rates: pd.DataFrame) -> Picture:
    figure, axes = panels("Batch norm bears higher learning rates", width=7, height=5)
    digits = rates[rates["data"] == "Digits"].groupby(["arm", "rate"])["test"]
    shades = {"no norm": PLAIN, "fitted once": OTHER, "batch norm": NORMED}
    shades["no gains or shifts"] = GREY
    for arm, shade in shades.items():
        mean = digits.mean()[arm]
        axes.plot(mean, "o-", color=shade, label=arm)
        axes.fill_between(mean.index, digits.min()[arm], digits.max()[arm], fc=shade, alpha=0.1)
    rate_axis(axes, [1 / 16, 1 / 4, 1, 4, 16])
    axes.set_ylabel("test digits right (%)")
    figure.legend(loc="outside lower center", ncols=2)
    return Picture(
        figure,
        caption="Eight hidden layers learn the digits; bands span the repeats, and guessing gets "
        "10%. Two lines change one thing about batch norm: its scalers are fitted once, at the "
        "start, or it learns no gains and shifts.",
        alt="Accuracy against the learning rate. With no norm, or with scalers fitted once, it "
        "collapses by a rate of 1. With batch norm it holds until about 4, and without gains and "
        "shifts it holds longer still.",
    )


def starts(starts: pd.DataFrame) -> Picture:
    return Picture(
        arm_strips("Batch norm forgives starting weights of the wrong size", starts),
        caption="The hidden layers start with the usual weights for ReLU, or with all of them "
        f"halved or doubled. Each row has its own best rate. {DOTS}",
        alt=f"Rows of dots, with the mean accuracy. {in_words(starts)}.",
    )


def shift(shift: pd.DataFrame) -> Picture:
    title = "How far the inputs move is a poor guide to learning"
    figure, (right, moved) = panels(title, 2, width=7, height=5.8, sharey=True)
    digits = shift[shift["data"] == "Digits"]
    arms = [
        (arm, shade_of(arm) if "norm" in arm else OTHER, rows)
        for arm, rows in digits.groupby("arm", sort=False)
    ]
    draw_strips(moved, [(name, shade, 100 * rows["shift"]) for name, shade, rows in arms], "{:.0f}")
    draw_strips(right, [(name, shade, rows["test"]) for name, shade, rows in arms], "{:.0f}")
    moved.set(title="how far inputs move", xlabel="% of a deviation a step")
    moved.set_xlim(left=-1)
    right.set(title="how well it learns", xlabel="test digits right (%)")
    return Picture(
        figure,
        caption="Each row after the second changes batch norm. Fitted once: it is never fitted "
        "again. Jolts, drift: it is followed by the movement recorded with no norm, one step's or "
        "all since the start. Wide but still: by that drift's mean widening alone. Blind gradient: "
        f"the gradient ignores the refitting. Each has its own best rate. {DOTS}",
        alt="Batch norm moves a layer's inputs far less than no norm does. With jolts they move "
        f"more than with no norm, and accuracy hardly falls. {in_words(digits)}.",
    )


def groups(groups: pd.DataFrame) -> Picture:
    return Picture(
        arm_strips("Batch norm suffers when it sees few rows at a time", groups),
        caption="Every step learns from the same 32 rows, which pass through the network so many "
        f"at a time. Without a norm, that would change nothing. Each has its own best rate. {DOTS}",
        alt=f"Rows of dots, with the mean accuracy. {in_words(groups)}.",
    )


def modes(modes: pd.DataFrame) -> Picture:
    return Picture(
        arm_strips("Training mode fails on small or unusual batches", modes),
        caption="The same trained network and the same 320 test rows. Below the top row, it was "
        f"left in training mode. {DOTS}",
        alt=f"Rows of dots, with the mean accuracy. {in_words(modes)}.",
    )


def inputs(inputs: pd.DataFrame) -> Picture:
    figure, axes = panels("Mixed units still need scaling", width=7, height=5.8)
    arms = inputs.sort_values("data", kind="stable").groupby(["data", "arm"], sort=False)["test"]
    draw_strips(axes, [(", ".join(key), shade_of(key[1]), right) for key, right in arms], "{:.0f}")
    axes.set_xlabel(TEST)
    return Picture(
        figure,
        caption="Every hidden layer has batch norm. The digits' pixels share a unit, and the other "
        f"tables mix units. Each row has its own best rate. {DOTS}",
        alt=f"Rows of dots, with the mean accuracy. {in_words(inputs)}.",
    )


def biases(biases: pd.DataFrame) -> Picture:
    title = "A bias before batch norm changes nothing"
    return Picture(
        arm_strips(title, biases, "changed", "predictions changed (%)"),
        caption="After training, the hidden biases are replaced by random numbers with deviation "
        f"1. The test rows are then one batch, in training mode. {DOTS}",
        alt=f"Rows of dots, with the predictions changed. {in_words(biases, 'changed')}.",
    )


def decay(decay: pd.DataFrame) -> Picture:
    figure, axes = panels("Before a norm, weight decay is a rising rate", width=7, height=5.6)
    fit = decay.groupby(["arm", "rate"])["training"].mean()
    lines = {"no decay": NORMED, "decay": OTHER, "decay × 10": GREY}
    for arm, shade in lines.items():
        axes.plot(fit[arm], ".-", color=shade, label=arm)
    for arm, shade, mark in [
        ("no decay, rising rate", OTHER, "o"),
        ("decay, falling rate", NORMED, "s"),
    ]:
        axes.plot(fit[arm], mark, ms=15, mfc="none", mec=shade, mew=2, label=arm)
    rate_axis(axes, [1 / 64, 1 / 16, 1 / 4, 1])
    axes.set_ylabel("training digits right (%)")
    figure.legend(loc="outside lower center", ncols=2)
    return Picture(
        figure,
        caption="Means over the repeats, all with batch norm. Decay moves the best rate, but the "
        "peak is as high. The rings have no decay, but a rate that rises to copy it. The squares "
        "have decay, and a rate that falls to cancel it.",
        alt="Training accuracy against the rate. The stronger the decay, the lower the best rate, "
        "and all three lines peak equally high. The rings lie on the line with decay, and the "
        "squares on the line without.",
    )


PICTURES = [rates, starts, shift, groups, modes, inputs, biases, decay]
