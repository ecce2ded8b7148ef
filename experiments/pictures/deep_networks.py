"""Pictures for ../deep_networks.py."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from normlab.figures import FAINT, GREY, INK, SERIES, Chart, color, label_line, panels
from normlab.figures.plots import draw_strips, set_log_scale
from normlab.figures.scores import draw_gain_strips
from normlab.harness.pictures import Picture

LESSON = "13_deep_networks"
CAPTIONS = {
    "signals": "The size (root mean square) of each layer's input, and of the loss's derivative by "
    "its sums, before any training: the median of ten starts. Biases start at 0.",
    "ends": "For each of those starts, the size of the last layer's input over the first's.",
    "grids": "Made-up sums of five neurons for four examples, as they are and under each norm.",
    "streams": "Before training, for each block: the size of the stream that enters it, its "
    "branch's size over the stream's, and the size of the loss's derivative by the sum. Medians.",
    "training": "Each arm's best rate, judged on training rows, and its test accuracy (%) on the "
    "digits. 'Before' and 'after' say where the norm stands. Unless the name says otherwise, an "
    "arm has 24 blocks, layer norm, He's start and 150 steps of plain descent. With 'negatives', "
    "every other image has its signs flipped, which defeats a linear model.",
    "differences": "The root mean square gap between a table layer-normed and standardized.",
    "inputs": "The test accuracy (%) of a network with one hidden layer on each split of each real "
    "table. The last two arms start from layer norm: its columns are then standardized, or each "
    "row's mean and spread are given back as two more columns.",
}
STARTS = {"He": SERIES[3], "Glorot": SERIES[2], "PyTorch": SERIES[4]}
NONE, BEFORE, AFTER = color("none"), color("standard"), SERIES[1]
BLOCKS = (
    "24 residual blocks, from He's start unless another is named. A silent branch starts with "
    "zeros in its last layer, and PyTorch's start has a sixth of He's variance."
)
TRAINED = "A dot for each repeat, after 150 steps at its best rate. Guessing gets 10%."


def signals(signals: pd.DataFrame) -> Picture:
    title = "The starting weights decide whether a scaled signal survives 30 layers"
    figure, grid = panels(title, 2, 2, width=7, height=7, sharex=True, sharey="row")
    for (top, bottom), activation in zip(grid.T, ["ReLU", "tanh"], strict=True):
        for start, ink in STARTS.items():
            line = signals[signals["arm"] == f"{activation}, {start}"]
            top.plot(line["layer"], line["signal"], color=ink)
            bottom.plot(line["layer"], line["gradient"], color=ink)
            offset = {"He": (-1, 13), "Glorot": (-1, -14), "PyTorch": (-38, 0)}[start]
            label_line(top, start, (30, line["signal"].iloc[-1]), ink, offset)
        top.set_title(activation)
        bottom.set_xlabel("layer")
    set_log_scale(grid[0, 0].yaxis, 1e-13, 100, [1e-12, 1e-8, 1e-4, 1])
    set_log_scale(grid[1, 0].yaxis, 1e-16, 1, [1e-16, 1e-12, 1e-8, 1e-4, 1])
    grid[1, 0].set_ylabel("size of the gradient")
    grid[0, 0].set_ylabel("size of the signal")
    return Picture(
        figure,
        caption="Standardized digits in untrained networks, 64 neurons wide. The signal travels to "
        "the right, and the gradient back to the left. Each start is named for its variance, and "
        "its biases are 0. Size is the root mean square.",
        alt="Lines on a log scale. From He's start, signal and gradient stay nearly level. From "
        "Glorot's they fade under ReLU, and slowly under tanh. From PyTorch's they fade fastest.",
    )


def norms(signals: pd.DataFrame) -> Picture:
    lines = {
        "no norm": ("ReLU, Glorot", NONE, (14, -8)),
        "batch norm": ("batch", color("standard"), (10, 10)),
        "layer norm": ("layer", SERIES[3], (0, 14)),
        "RMSNorm": ("RMS", SERIES[2], (0, -15)),
    }
    title = "Any norm holds the signal level, even from a poor start"
    figure, (ahead, back) = panels(title, 2, width=7, sharex=True)
    for name, (arm, ink, offset) in lines.items():
        line = signals[signals["arm"] == arm].set_index("layer")
        for axes, column in ((ahead, "signal"), (back, "gradient")):
            axes.plot(line[column], color=ink, ls=":" if arm == "RMS" else "-")
            axes.set(xlabel="layer", ylabel=f"size of the {column}")
        label_line(back, name, (10, line["gradient"][10]), ink, offset)
    label_line(ahead, "all three norms", (20, 0.7), INK, (0, 16))
    label_line(ahead, "no norm", (16, 1e-3), NONE, (-10, -6))
    set_log_scale(ahead.yaxis, 1e-6, 10)
    set_log_scale(back.yaxis, 1e-9, 10)
    return Picture(
        figure,
        caption="The same ReLU network from Glorot's start, with a norm before each activation. "
        "Under batch norm, the gradient grows on its way back.",
        alt="With no norm, the signal falls by five powers of ten, and so does the gradient on its "
        "way back. With each norm the signal is level. The gradient is nearly level under layer "
        "norm and RMSNorm, and grows towards the first layer under batch norm.",
    )


def axes_of_the_norms(grids: pd.DataFrame) -> Picture:
    columns = [((n + 0.07, 0.07), 0.86, 3.86) for n in range(5)]  # corner, width, height
    rows = [((0.07, n + 0.07), 4.86, 0.86) for n in range(4)]
    panes = {
        "none": ("a layer's sums", []),
        "batch": ("batch norm: each column", columns),
        "layer": ("layer norm: each row", rows),
        "RMS": ("RMSNorm: each row", rows),
    }
    figure, grid = panels("One idea, along two axes: columns or rows", 2, 2, width=7, height=6.4)
    for axes, (norm, (name, bands)) in zip(grid.flat, panes.items(), strict=True):
        values = grids[grids["norm"] == norm].filter(like="neuron_").to_numpy()
        for (down, across), value in np.ndenumerate(values):
            text = f"{value:z.{1 if bands else 0}f}".replace("-", "−")
            axes.text(across + 0.5, down + 0.5, text, ha="center", va="center", size=14)
        for n, band in enumerate(bands):
            axes.add_patch(Rectangle(*band, fc=FAINT if n else (BEFORE, 0.3)))
        axes.set(title=name, xlim=(0, 5), ylim=(4, 0), xticks=[], yticks=[])
        axes.set(xlabel="neurons", ylabel="examples")
        axes.spines[:].set_visible(False)
    return Picture(
        figure,
        caption="The numbers in each band are averaged together. Under batch norm and layer norm, "
        "each band has mean 0 and deviation 1. Under RMSNorm, its root mean square is 1.",
        alt="Four grids of four examples by five neurons. Batch norm's bands run down the columns. "
        "Those of layer norm and RMSNorm run along the rows.",
    )


def streams(streams: pd.DataFrame) -> Picture:
    lines = {"no norm": NONE, "after": AFTER, "before": BEFORE}
    title = "A norm before the sum makes later branches quieter"
    figure, stack = panels(title, rows=3, width=7, height=7.6, sharex=True)
    names = {"stream": "size of\nthe stream", "loudness": "branch ÷\nstream"}
    for axes, (column, name) in zip(
        stack, (names | {"gradient": "size of\nthe gradient"}).items(), strict=True
    ):
        for arm, ink in lines.items():
            axes.plot("block", column, data=streams[streams["arm"] == arm], color=ink)
        axes.set_ylabel(name)
    for arm, last in streams.groupby("arm").last().iterrows():
        name = arm if arm == "no norm" else f"norm {arm}"
        offset = {"after": -5, "before": 5}.get(arm, 0)
        label_line(stack[0], name, (last["block"], last["stream"]), lines[arm], (6, offset))
    set_log_scale(stack[0].yaxis, 0.1, 1e6, [1, 1e3, 1e6])
    set_log_scale(stack[2].yaxis, 1e-5, 1e4, [1e-4, 1, 1e4])
    stack[1].axhline(1, color=GREY, lw=1, zorder=0)
    stack[1].set_ylim(0, 2)
    stack[2].set_xlabel("block")
    return Picture(
        figure,
        caption="Untrained residual networks, from He's start. Each block adds its branch's output "
        "to a running total, the stream. Above the grey line, the branch is the larger ('louder').",
        alt="With no norm the stream grows by five powers of ten, and with the norm after the sum "
        "it is level. In both, most branches are louder than their stream. With the norm before "
        "the sum, the stream grows slowly, and the branches fall to about a quarter of it.",
    )


def accuracy_strips(
    title: str, training: pd.DataFrame, rows: Mapping[str, str]
) -> tuple[Chart, str]:
    """A strip for each arm in `rows`, under the name given there. And the means, in words."""
    figure, axes = panels(title, width=7, height=2 + 0.62 * len(rows))
    scores = {name: training["accuracy"][training["arm"] == arm] for arm, name in rows.items()}
    inks = [NONE if "no norm" in arm else AFTER if "after" in arm else BEFORE for arm in rows]
    draw_strips(axes, list(zip(scores, inks, scores.values(), strict=True)), "{:.0f}%")
    axes.set(xlabel="digits right (%)", xlim=(0, 103))
    axes.tick_params(axis="y", labelsize=14)
    told = " ".join(f"{name}: {score.mean():.0f}%." for name, score in scores.items())
    return figure, f"Strips of test accuracy. {told}"


def halves(training: pd.DataFrame) -> Picture:
    rows = {
        "6 plain, layer norm": "6 layers, layer norm",
        "6 plain, RMSNorm": "6 layers, RMSNorm",
        "6 plain, no norm": "6 layers, no norm",
        "before": "24 blocks, layer norm",
        "before, RMSNorm": "24 blocks, RMSNorm",
        "before, centering alone": "24 blocks, centering alone",
    }
    title = "Layer norm can do without its centering"
    figure, alt = accuracy_strips(title, training, rows)
    return Picture(figure, f"From He's start, with the norm before each sum. {TRAINED}", alt)


def place(training: pd.DataFrame) -> Picture:
    rows = {
        "before": "norm before",
        "after": "norm after",
        "after, Adam and a warm-up": "after, Adam and warm-up",
        "after, ten times the steps": "after, 10 × the steps",
        "after, silent branches": "after, silent branches",
        "after, PyTorch's start": "after, PyTorch's start",
    }
    title = "With loud branches, a norm after the sum is slow"
    figure, alt = accuracy_strips(title, training, rows)
    return Picture(figure, f"{BLOCKS} {TRAINED} One row has 1,500 steps.", alt)


def no_norm(training: pd.DataFrame) -> Picture:
    rows = {
        "before": "layer norm",
        "no norm": "no norm",
        "no norm, Adam": "no norm, Adam",
        "no norm, silent branches": "no norm, silent branches",
        "no norm, PyTorch's start": "no norm, PyTorch's start",
    }
    title = "With quiet branches, 50 layers learn with no norm"
    figure, alt = accuracy_strips(title, training, rows)
    return Picture(figure, f"{BLOCKS} {TRAINED}", alt)


def inputs(inputs: pd.DataFrame) -> Picture:
    score = inputs.pivot_table("accuracy", ["units", "table"], "arm")
    gain = score.sub(score["standardized"], axis=0)
    mixed = gain.loc["mixed units"]
    rows = {
        "one unit: layer norm": gain.loc["one unit", "layer norm"],
        "mixed units: layer norm": mixed["layer norm"],
        "and each row's mean\nand spread given back": mixed["given back"],
        "and its columns\nthen standardized": mixed["then standardized"],
    }
    figure, axes = panels("Layer norm is no scaler for a table's columns", width=7)
    draw_gain_strips(axes, rows, [GREY, AFTER, AFTER, BEFORE])
    axes.tick_params(axis="y", labelsize=14)
    axes.set_xlabel("points of accuracy, against\nstandardizing (mean at the right)")
    return Picture(
        figure,
        caption="A dot for each real table, and a bar at the mean. The network has one hidden "
        "layer, and takes 150 steps at its best rate. The last two rows are for mixed units.",
        alt="Rows of dots, mostly below zero. Tables with mixed units lose most under layer norm, "
        "and win nearly all of it back when the columns are then standardized.",
    )


PICTURES = [signals, norms, axes_of_the_norms, streams, halves, place, no_norm, inputs]
