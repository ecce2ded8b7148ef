"""Pictures for ../optimizers.py."""

import numpy as np
import pandas as pd

from normlab.figures import color, label, panels
from normlab.figures.descent import StoredDescent, draw_loss_surface
from normlab.figures.plots import set_log_scale
from normlab.figures.scores import plot_heatmap
from normlab.harness.pictures import Picture

LESSON = "02_gradient_descent"
CAPTIONS = {
    "steps": "The fewest steps over all settings, and the setting that took them. A run that had "
    "not arrived after `max_steps` was stopped. A step taken back counts.",
    "variants": "The same for variants of the optimizers, which test the explanations.",
    "curves": "The share of the avoidable loss that is left along the tuned runs.",
    "bowls": "The valley of two weights that is drawn, and each optimizer's steps down it.",
    "walks": "The steps that are drawn in that valley.",
}


def count(steps: float, max_steps: int) -> str:
    return f"{steps:,.0f}" if np.isfinite(steps) else f"over {max_steps:,}"


def steps(steps: pd.DataFrame, max_steps: int) -> Picture:
    counts = steps.set_index(["optimizer", "scaler"])["steps"].astype(float)
    texts = counts.map(lambda value: count(value, max_steps))
    figure = plot_heatmap(
        f"Tuned Adam takes {texts['Adam', 'none']} steps raw, and {texts['Adam', 'standard']} "
        "standardized",
        texts.rename(lambda arm: label(arm).replace(", ", ",\n"), level="scaler"),
        0.15 + 0.75 * np.log(counts.fillna(max_steps)) / np.log(max_steps),
        "steps to arrive, each cell at its own best setting",
    )
    return Picture(
        figure,
        caption="Steps to fit two slopes and the intercept, with each cell tuned on its own. Raw "
        "area is in square metres. Adam's rate is held constant during a run. A run has arrived "
        "once it stays at the goal: momentum and Adam often touch it sooner, and swing out again. "
        "Where Adam does, its count can vary by a third or so with rounding.",
        alt="A grid of step counts, darker for more. The four optimizers that use only the "
        "gradient are dark for raw columns and light for standardized ones. Newton and "
        "Levenberg-Marquardt are light throughout.",
    )


def paths(bowls: pd.DataFrame, walks: pd.DataFrame, max_steps: int) -> Picture:
    figure, grid = panels("Six ways down the same unscaled valley", 2, 3, height=7.2)
    everywhere = walks[["across", "up"]].to_numpy()
    for axes, optimizer in zip(grid.flat, bowls["arm"], strict=True):
        each = StoredDescent(bowls, walks, "raw", optimizer)
        draw_loss_surface(axes, each, each.path, color("none")).set_view(everywhere, 2.2, 0.07)
        plural = "" if each.row["steps"] == 1 else "s"
        axes.set_title(f"{optimizer}: {count(each.row['steps'], max_steps)} step{plural}")
        axes.label_outer(remove_inner_ticks=True)
    figure.supxlabel("weight of age ($ per year)")
    figure.supylabel("weight of area ($ per sq ft)")
    return Picture(
        figure,
        caption="Raw Ames houses, with area in square feet and the intercept solved exactly, so "
        "that two weights are left to draw. Each optimizer is tuned, and runs from the big dot to "
        "the star, on equal axes. Small dots mark the first 40 steps, except where they would be a "
        "blot. With no intercept to learn, the problem is easier than in the grid of steps.",
        alt="Six paths down one long valley. Descent and the adaptive rate creep along it, "
        "momentum swings in wide strides, Adam glides, and the last two go straight.",
    )


def loss_curves(curves: pd.DataFrame, tolerance: float, max_steps: int) -> Picture:
    title = "Momentum and Adam narrow the gap, and curvature closes it"
    figure, grid = panels(title, 3, 2, height=5.8, sharex=True, sharey=True)
    for axes, (name, runs) in zip(grid.flat, curves.groupby("optimizer", sort=False), strict=True):
        for arm, width in (("none", 2.8), ("standard", 1.6)):
            own = runs[runs["scaler"] == arm]
            axes.plot(own["step"], own["loss_left"], color=color(arm), lw=width, label=label(arm))
        axes.set_title(name, size=13)
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)  # a log scale with room for step 0
    axes.set_xticks([0, 10, 1000], ["0", "10", "1,000"])
    axes.set_xlim(0, max_steps)
    set_log_scale(axes.yaxis, tolerance, 30, [1e-6, 1e-3, 1])
    axes.legend(loc="center right", labelcolor="linecolor", handlelength=1)
    figure.supxlabel("step")
    figure.supylabel("share of the loss left")
    return Picture(
        figure,
        caption="The tuned runs, step by step, on log scales. The gap between the two curves of a "
        "panel is what scaling is worth to that optimizer. Each curve ends where it reaches "
        "the goal to stay.",
        alt="Six panels of loss against steps, raw and standardized. The curves are far apart in "
        "the first four, and lie on each other for Newton and Levenberg-Marquardt.",
    )


PICTURES = [steps, paths, loss_curves]
