"""Pictures for ../sigmoid_zigzag.py."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from normlab.figures import INK, SERIES, color, draw_labeled_bars, label, label_line, panels
from normlab.figures.descent import draw_weight_plane
from normlab.figures.plots import draw_strips, set_log_scale
from normlab.harness.pictures import Picture

LESSON = "06_sigmoid_zigzag"
CAPTIONS = {
    "paths": "The two weights of one neuron after each example, and the share of the way left.",
    "signs": "The share of neurons whose weights all move the same way, with its interval.",
    "cost": "The inputs' condition number, and the median steps.",
    "runs": "The same, start by start, and for other ways to train.",
    "curves": "The steps that each activation needs, start by start.",
    "cures": "The steps that a sigmoid network with one hidden layer needs, after two more cures.",
}
TURNED, SHORT = "inputs turned", "short steps across"


def zigzag(paths: pd.DataFrame) -> Picture:
    shift = paths["shift"].max()
    figure, sides = panels("Positive inputs make a neuron zigzag to its goal", 2, height=5.5)
    for axes, center, tint in zip(sides, [0, shift], SERIES[3:5], strict=True):
        path = paths[paths["shift"] == center]
        line, quadrants = draw_weight_plane(axes, tint)
        line.set_data(path["w1"], path["w2"])
        quadrants.set_visible(center >= 1)
        left = f"{path['left'].iloc[-1]:.0%} of the way left"
        span = f"{center - 1:g} to {center + 1:g}".replace("-", "−")
        axes.set_title(f"inputs from {span}\n{left}", color=tint)
    if shift >= 1:
        sides[1].text(1.9, 1.9, "both rise", ha="right", va="top", size=12)
        sides[1].text(-1.9, -1.9, "both\nfall", size=12)
    return Picture(
        figure,
        caption=f"One neuron learns from {len(path) - 1} simulated examples, one at a time and "
        "at its best rate. With positive inputs, every step points into one of the two grey "
        "quadrants, drawn here for the first step. The goal lies in neither, so the neuron tacks "
        "like a boat.",
        alt="Two paths across the plane of two weights. With centered inputs the path heads for "
        "the goal. With positive inputs it swings from side to side and gains little each time.",
    )


def batches(signs: pd.DataFrame) -> Picture:
    first = signs.query("activation == 'sigmoid' and layer == 1")
    title = "The shared sign is a law only for one example at a time"
    figure, sides = panels(title, 2, sharey=True)
    for axes, (state, shares) in zip(sides, first.groupby("state", sort=False), strict=True):
        for arm, own in shares.groupby("scaler", sort=False):
            percents = 100 * own["all_one_way"]
            axes.plot(own["batch"], percents, "o-", color=color(arm), label=label(arm))
        axes.set(xscale="log", xlabel="houses in a batch", ylim=(-3, 103), title=state)
        axes.set_xticks(own["batch"], map(str, own["batch"]))
        axes.minorticks_off()
    sides[0].set_ylabel("neurons moving all one way (%)")
    sides[0].legend(loc="center left", labelcolor="linecolor")
    return Picture(
        figure,
        caption="The first layer of random sigmoid networks, on six measures of a "
        "house. A batch's gradient is mean(error) × mean(input) plus their covariance. Only the "
        "first term has to share a sign, and it fades once the mean error is gone.",
        alt="Two line charts against batch size. For raw and min-max inputs the share starts at "
        "100% and levels off in untrained networks, but falls to almost 0 once the mean error is "
        "removed. For standardized inputs it is always low.",
    )


def layers(signs: pd.DataFrame) -> Picture:
    single = signs.query("state == 'untrained' and batch == 1")
    share = single.set_index(["scaler", "activation", "layer"])["all_one_way"].sort_index()
    title = "Centered data frees only the first layer"
    figure, (first, second) = panels(title, rows=2, width=7, height=5, sharex=True)
    arms = ["none", "minmax", "standard"]
    names, colors = [label(arm) for arm in arms], [color(arm) for arm in arms]
    draw_labeled_bars(first, names, 100 * share[:, "sigmoid", 1][arms], colors, "{:.0f}%")
    after = 100 * share["standard", :, 2][["sigmoid", "ReLU", "tanh"]]
    draw_labeled_bars(second, "after " + after.index, after, color("standard"), "{:.0f}%")
    first.set(title="first layer", xticks=[0, 50, 100])
    second.set(title="second layer, standardized")
    figure.supxlabel("neurons moving all one way (%)")
    return Picture(
        figure,
        caption="One house at a time. The first layer's inputs are the data, which a scaler can "
        "center. The second layer's inputs are the first layer's outputs, and those of the "
        "sigmoid and of ReLU are never negative.",
        alt="Two bar charts. In the first layer, standardizing takes the share from 100% to under "
        "a quarter. In the second it is 100% for sigmoid and ReLU, and near zero for tanh.",
    )


def step_dots(axes: Axes, arms: dict[str, pd.Series], tints: Sequence[str]) -> None:
    """A row for each arm: a dot for each start, and the median."""
    names = [arm.replace(", begun", ",\nbegun") for arm in arms]
    draw_strips(
        axes, list(zip(names, tints, arms.values(), strict=True)), "{:.0f}", pd.Series.median
    )
    set_log_scale(axes.xaxis, 1, 1300, [1, 10, 100, 1000])


def cost(runs: pd.DataFrame) -> Picture:
    title = "A large shift costs steps; centering min-max does not help"
    figure, (left, right) = panels(title, 2, height=4.6)
    steps = runs.pivot(index="start", columns=["training", "scaler", "shift"], values="steps")
    medians = steps.median().xs("standard", level="scaler")[["plain descent", "Adam"]]
    for name, tint, above in (("plain descent", INK, 14), ("Adam", SERIES[1], -24)):
        line = medians.xs(name)
        left.plot(line, "o-", color=tint)
        label_line(left, name, (line.index[-1], line.iloc[-1]), tint, (-1, above))
    left.set(title="standardized, then shifted", xlabel="shift (standard deviations)")
    left.set(xticks=line.index, ylabel="median steps", ylim=(0, 1.2 * medians.max()))
    scalers = ["standard", "mean", "minmax"]
    arms = {label(arm): steps["plain descent", arm, 0] for arm in scalers}
    step_dots(right, arms, [color(arm) for arm in scalers])
    right.set(title="plain descent, by scaler", xlabel="steps")
    return Picture(
        figure,
        caption="Steps until a tanh network fits 50 houses as well as linear regression does, at "
        "the best rate. All arms begin with the same predictions. Mean normalization is min-max, "
        "centered.",
        alt="Left, the steps rise with the shift, and less steeply for Adam. Right, standardized "
        "inputs need far fewer steps than mean-normalized and min-max ones, which need about the "
        "same.",
    )


def suspects(runs: pd.DataFrame) -> Picture:
    figure, axes = panels("Plain descent is as slow with no shared sign", width=7, height=4.4)
    steps = runs.pivot(index="start", columns=["training", "scaler", "shift"], values="steps")
    far = runs["shift"].max()
    arms = {
        "centered": steps["plain descent", "standard", 0],
        f"shifted by {far:g}": steps["plain descent", "standard", far],
        "the same, with no shared\nsign: inputs turned": steps[TURNED, "standard", far],
        "the same, with short steps\nacross the valley": steps[SHORT, "standard", far],
    }
    adam, adam_turned = (
        steps[how, "standard", far].median() for how in ("Adam", f"Adam, {TURNED}")
    )
    step_dots(axes, arms, [color("standard"), *[SERIES[4]] * 2, SERIES[3]])
    axes.set_xlabel("steps to fit as well as a line")
    return Picture(
        figure,
        caption="A dot for each start of a tanh network, and the median. Turned, only one input is "
        "off center, and plain descent walks the same valley at another angle. (Adam treats each "
        f"weight by itself, so the angle matters: {adam:.0f} steps, or {adam_turned:.0f} turned.) "
        "In the last row, each first-layer neuron takes shorter steps in one direction.",
        alt="Four rows of dots. Shifted inputs take several times the steps of centered ones, and "
        "as many when turned. With short steps across the valley, they take as few as centered "
        "ones.",
    )


def activations(curves: pd.DataFrame) -> Picture:
    title = "The sigmoid is slower than tanh, but ReLU keeps up"
    figure, sides = panels(title, 3, width=8, height=5.5, sharey=True)
    for axes, setting in zip(sides, curves.columns[2:], strict=True):
        arms = dict(list(curves.groupby("activation", sort=False)[setting]))
        step_dots(axes, arms, [SERIES[0]] * 3 + [SERIES[1]] * 2 + [SERIES[2]])
        axes.set_title(setting.replace(", ", ",\n"), size=13)
    figure.supxlabel("steps to fit as well as a line, at the best rate")
    return Picture(
        figure,
        caption="Small networks on standardized houses: a dot for each start, and the median. A "
        "run is stopped at 1,000 steps. All rows start from the same weights but the second, which "
        "starts with tanh's predictions. Sigmoid − ½ is centered, and tanh + 1 is never negative.",
        alt="Three panels with six rows each. The sigmoid needs far more steps than tanh in each. "
        "Centering it helps little with plain descent, and much with Adam. Tanh + 1 is slower than "
        "tanh in the first and last. ReLU and tanh are about level.",
    )


def wall(curves: pd.DataFrame, cures: pd.DataFrame) -> Picture:
    figure, axes = panels("The sigmoid makes a valley for the next neuron", width=7, height=5)
    steps = curves.pivot(index="start", columns="activation", values=curves.columns[2])
    arms = {
        "tanh": steps["tanh"],
        "sigmoid": steps["sigmoid"],
        "centered: sigmoid − ½": steps["sigmoid − ½"],
        "as steep as tanh:\n4 × sigmoid": cures["4 × sigmoid"],
        "sigmoid, with short steps\nacross the valley": cures[SHORT],
    }
    step_dots(axes, arms, [SERIES[1], *[SERIES[0]] * 3, SERIES[3]])
    axes.set_xlabel("steps to fit as well as a line")
    return Picture(
        figure,
        caption="One hidden layer, and plain descent at the best rate. In the last row the "
        "sigmoid is unchanged. Only the last neuron takes shorter steps, in the one direction that "
        "raises or lowers all predictions alike.",
        alt="Five rows of dots. The sigmoid takes over twice the steps of tanh, about as many when "
        "centered, and more when made steeper. With short steps across the valley it nearly "
        "matches tanh.",
    )


PICTURES = [activations, zigzag, batches, layers, cost, suspects, wall]
