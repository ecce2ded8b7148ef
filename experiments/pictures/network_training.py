"""Pictures for ../network_training.py."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from normlab.figures import GREY, INK, SERIES, color, draw_labeled_bars, label, label_line, panels
from normlab.figures.plots import set_log_scale
from normlab.figures.scores import plot_score_panels
from normlab.formatting import format_large_number
from normlab.harness.pictures import Picture

LESSON = "07_training_a_network"
CAPTIONS = {
    "houses": "The training R² of a price learned from the area, start by start.",
    "wine": "Test accuracy, split by split.",
    "inputs": "The training R² on the hill, with one input too wide.",
    "maps": "The true height of the hill, and what plain descent has learned.",
    "points": "Where the hill was measured.",
    "saturation": "The share of weighted sums on the flat part of tanh, in each untrained network.",
    "gradients": "The length of the wide input's gradient over a narrow one's, with its interval.",
    "updates": "The largest gap to the predictions of the run on scaled inputs.",
    "folding": "True and predicted heights.",
    "targets": "The training R² on the hill, with its height in too small a unit.",
    "pairs": "The training R² for a second target, beside a large one.",
    "levenberg": "The training R² under Levenberg-Marquardt.",
    "shocks": "The training R² along the way, after a huge first gradient and after a gentle one.",
}
TINTS = {"raw": color("none"), "raw, fitted start": SERIES[1], "scaled": color("standard")}
TINTS |= {"raw, ten times wider still": color("none"), "only the error raw": SERIES[4]}
CLASSIC, MODERN = "tanh, plain descent", "ReLU, Adam"


def score_bars(axes: Axes, table: pd.DataFrame, setting: str, title: str = "") -> None:
    """The mean score of each main arm, in one setting of a table."""
    means = table[table["setting"] == setting].groupby("arm")["score"].mean()
    arms = [arm for arm in TINTS if arm in means]
    names = [arm.replace("times wider", "times\nwider") for arm in arms]
    draw_labeled_bars(axes, names, means[arms], [TINTS[arm] for arm in arms], "{:.2f}")
    axes.set(xlim=(0, 1.2), xticks=[0, 0.5, 1])
    axes.set_title(title or setting, size=13)


def recipes(houses: pd.DataFrame, wine: pd.DataFrame, steps: int) -> Picture:
    title = "Raw inputs can stop tanh; ReLU copes better"
    figure, grid = panels(title, 2, 3, width=7, height=5.6, sharey=True)
    for axes, recipe in zip(grid[:2].flat, houses["setting"].unique(), strict=True):
        score_bars(axes, houses, recipe, f"houses: {recipe}")
    wines = wine.replace({"arm": {"none": "raw", "standard": "scaled"}})
    for axes, recipe in zip(grid[2], [CLASSIC, MODERN], strict=True):
        score_bars(axes, wines, recipe, f"wines: {recipe}")
        axes.set_xlabel("test accuracy")
    for axes in grid[0]:
        axes.tick_params(labelbottom=False)
    for axes in grid[1]:
        axes.set_xlabel("R² of the price")
    return Picture(
        figure,
        caption=f"A network with 8 hidden neurons on raw and on standardized inputs, after "
        f"{steps // 2} steps from the usual start, at its best rate. Above, it learns a house's "
        "price from its area. Below, it names a wine's cultivar from 13 measurements in different "
        "units: tanh by squared error, and ReLU by cross-entropy.",
        alt="Six pairs of bars. On raw areas tanh learns nothing, even with Adam, and ReLU does "
        "about as well as on scaled ones. On raw wines tanh is far behind, and ReLU less so.",
    )


def landscapes(maps: pd.DataFrame, points: pd.DataFrame, inputs: pd.DataFrame) -> Picture:
    title = "Plain descent needs scaled inputs for the hill"
    figure, grid = panels(title, 2, 2, width=7, height=5.5, sharex=True, sharey=True)
    errors = 1 - inputs[inputs["setting"] == CLASSIC].groupby("arm")["score"].median()
    for axes, arm in zip(grid.flat, maps.columns[2:], strict=True):
        heights = maps.pivot(index="wide", columns="narrow", values=arm)
        levels = np.linspace(-2, 2, 17)
        hill = axes.contourf(heights.columns, heights.index, heights, levels, extend="both")
        hill.set_rasterized(True)
        if arm == "truth":
            axes.set_title("the truth", size=13)
            axes.scatter(points["narrow"], points["wide"], s=22, color="w", ec=INK, lw=0.7)
        else:
            axes.set_title(f"{arm}: error {errors[arm]:.1%}", color=TINTS[arm], size=13)
    grid[0, 0].set(xticks=[-1, 0, 1])
    figure.colorbar(hill, ax=grid, label="height", ticks=range(-2, 3), shrink=0.44, anchor=(0, 1))
    figure.supxlabel("narrow input")
    figure.supylabel("wide input")
    return Picture(
        figure,
        caption=f"A simulated hill with its {len(points)} training points, and what a tanh network "
        "has learned at its best rate, from the middle one of several starts. The error is 1 − R². "
        "The fitted start has weights made for each input's range.",
        alt="Four contour maps. The map learned from scaled inputs is close to the true hill. The "
        "two learned from raw inputs miss it.",
    )


def rates(inputs: pd.DataFrame, stretch: float) -> Picture:
    title = "Adam forgives a wide input far more than plain descent"
    figure, sides = panels(title, 2, height=3.8)
    for axes, recipe in zip(sides, inputs["setting"].unique(), strict=True):
        score_bars(axes, inputs, recipe)
    figure.supxlabel("R² on the hill, at the best rate")
    return Picture(
        figure,
        caption=f"One of the hill's inputs is {stretch:g} times as wide as the other. Adam divides "
        "each weight's step by the usual size of its gradient.",
        alt="Two bar charts. With plain descent both raw arms fall far short of the scaled one. "
        "With Adam all three are near 1, until the input is ten times wider still.",
    )


def start(saturation: pd.DataFrame, gradients: pd.DataFrame) -> Picture:
    title = "Raw inputs silence neurons, or inflate gradients"
    figure, (left, right) = panels(title, 2, height=4.2, width_ratios=[2, 3])
    names = [label(arm).replace(", ", ",\n") for arm in saturation]
    tints = [TINTS.get(arm, color(arm)) for arm in saturation]
    draw_labeled_bars(left, names, 100 * saturation.mean(), tints, "{:.0f}%")
    left.set(xlabel="tanh sums saturated (%)", xticks=[0, 50, 100])
    for row, times in enumerate(gradients["growth"]):
        tint = TINTS["raw" if row < 2 else "raw, fitted start"]
        right.plot([1, times], [row, row], "o-", color=tint, lw=5, ms=12, markevery=[1])
        label_line(right, f"× {format_large_number(times)}", (max(1, times), row), tint, (12, 0))
    right.axvline(1, color=GREY, lw=1)
    right.set_yticks(gradients.index, gradients["setting"].str.replace(", ", ",\n"))
    right.set(xlabel="growth of the gradient", ylim=(3.5, -0.5))
    set_log_scale(right.xaxis, 0.5, 1e7 * gradients["growth"].max(), [1, 1e4, 1e8])
    return Picture(
        figure,
        caption=f"{len(saturation)} untrained networks, with one wide input. Beyond ±1.7 tanh is "
        "nearly flat, and passes little gradient back. From a start fitted to the range, the "
        "gradient grows with the input and with the square of the target.",
        alt="Two bar charts. Raw inputs saturate most sums, and every other arm few. The gradient "
        "hardly grows for tanh with the usual start, and is huge in the other three cases.",
    )


def updates(updates: pd.DataFrame, stretch: float) -> Picture:
    figure, axes = panels("Rescaled updates equal scaling, if nothing is forgotten", height=4.2)
    same = updates["gap"] < 1e-9
    tints = np.where(same, color("standard"), color("none"))
    draw_labeled_bars(axes, updates["arm"], updates["gap"], list(tints), "{:.2g}")
    axes.set_xlabel("largest gap in predicted height")
    return Picture(
        figure,
        caption=f"Training on a raw input with its updates divided by {stretch:g}, against "
        "training on the scaled one. A gap near 1e-15 is rounding: the runs are the same. Off "
        f"center, the input runs from {stretch:g} to {3 * stretch:g}.",
        alt="Six bars. Three are at rounding level: plain descent and Adam with gradient, rate and "
        "start all divided, and an off-center input with its shift corrected.",
    )


def folding(folding: pd.DataFrame) -> Picture:
    heights = folding.query("scaler == 'standard'")
    title = "A scaler can move into the weights, but not be left out"
    figure, sides = panels(title, 2, sharex=True, sharey=True)
    for axes, name, arm in zip(sides, heights.columns[-2:], ["standard", "none"], strict=True):
        axes.axline((0, 0), slope=1, color=GREY, lw=1)
        axes.scatter(heights["truth"], heights[name], color=color(arm), alpha=0.7)
        axes.set_title(name, color=color(arm))
        axes.set_xlabel("true height")
    sides[0].set_ylabel("predicted height")
    return Picture(
        figure,
        caption="The network was trained on standardized inputs and a scaled target. With both "
        "scalers folded into its weights it takes raw numbers and gives raw answers. Fed raw "
        "inputs without that, it raises no error and is simply wrong.",
        alt="Two scatter plots of prediction against truth. With the scalers folded in, the points "
        "lie on the diagonal. With the input scaler forgotten they lie far from it.",
    )


def targets(targets: pd.DataFrame, pairs: pd.DataFrame, target_scale: float) -> Picture:
    title = "Large targets can hurt, and drown small ones"
    figure, grid = panels(title, 2, 2, width=7, height=5.2, sharex=True, sharey=True)
    for (alone, beside), recipe in zip(grid, [CLASSIC, MODERN], strict=True):
        score_bars(alone, targets, recipe, f"{recipe}\none target, × {target_scale:,g}")
        score_bars(beside, pairs, recipe, "a small target beside it")
    figure.supxlabel("R² on the training points, at the best rate")
    return Picture(
        figure,
        caption="The inputs lie within ±1, and only the targets are raw or scaled. The fitted "
        "start has output weights as large as the target. On the right the network has two "
        "outputs, and the score is that of the small one.",
        alt="Four bar charts. A lone raw target sets tanh back, and ReLU with Adam less. A small "
        "target beside a large one is learned badly by both.",
    )


def levenberg(levenberg: pd.DataFrame, steps: int) -> Picture:
    title = "Levenberg-Marquardt forgives much, but not everything"
    figure, grid = panels(title, 2, 2, height=5.8, sharex=True)
    for axes, task in zip(grid.flat, levenberg["setting"].unique(), strict=True):
        score_bars(axes, levenberg, task)
    figure.supxlabel("mean R² of a tanh network on the hill")
    return Picture(
        figure,
        caption=f"After {steps // 4} steps. The method divides the gradient by the curvature, and "
        "a brake shortens steps that fail. Above, each weight has its own brake. Below, all share "
        "one, as in MATLAB. In the last bar the network is scaled, and only its error is not.",
        alt="Four bar charts. With own brakes, the usual start falls short and the fitted start "
        "matches the scaled run. With one brake both fall a little short, but a raw error does no "
        "harm.",
    )


def first_gradient(shocks: pd.DataFrame, target_scale: float) -> Picture:
    title = "A huge gradient is fatal if bad steps are kept"
    figure, grid = panels(title, 2, 2, width=7, height=5.2, sharex=True, sharey=True)
    for axes, (name, runs) in zip(grid.flat, shocks.groupby("setting", sort=False), strict=True):
        means = runs.pivot_table("score", "step", "arm")
        axes.plot(means["gentle"], color=color("standard"), lw=5, alpha=0.5, label="gentle")
        axes.plot(means["huge"], color=color("none"), label="huge gradient")
        axes.set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])
        axes.set_title(name.replace("; ", ";\n"), size=13)
    grid[0, 0].legend(loc="center right", labelcolor="linecolor")
    figure.supxlabel("step")
    figure.supylabel("R² on the hill")
    return Picture(
        figure,
        caption="Adaptive rates that begin at 0.01. In three panels only the error is in raw "
        f"units, so the gradient is {target_scale:g}² times too large. In the last the network "
        "must also output the large target. Each gentle run has its gradient divided by as much.",
        alt="Four charts of R² against the step. Where bad steps are kept, the huge gradient holds "
        "R² near 0. In the other three, both runs end alike; with a raw target both fall short.",
    )


def wine(wine: pd.DataFrame) -> Picture:
    scores = wine.rename(columns={"setting": "model", "arm": "scaler"})
    return Picture(
        plot_score_panels("A network does well on standardized wines", scores, "test accuracy"),
        caption="Naming the cultivar of a wine from 13 measurements: a dot for each split, and a "
        "bar at the mean. Every arm has the rate that does best on its training rows.",
        alt="Test accuracy by scaler. Raw is behind; min-max and standardized are both near 1.",
    )


PICTURES = [
    recipes,
    landscapes,
    rates,
    start,
    updates,
    folding,
    targets,
    levenberg,
    first_gradient,
    wine,
]
