"""Pictures for ../regularization.py."""

import numpy as np
import pandas as pd

from normlab.figures import GREY, INK, SERIES, color, draw_labeled_bars, label, label_line, panels
from normlab.harness.pictures import Picture

LESSON = "05_penalties"
CAPTIONS = {
    "errors": "Root mean squared errors (°C) over the simulated days. The expected test error is "
    "the closed form: the root of squared bias + variance + noise.",
    "tuning": "Test error (°C) at lambda 1, and tuned on validation rows.",
    "changes": "With time in days: the expected test error (°C) at lambda 1 and at the best "
    "lambda.",
    "curves": "The true temperature (°C), and the fits to ten days' readings.",
    "readings": "The first day's readings (°C).",
}
IN_HOURS, IN_DAYS, STANDARD = "raw, in hours", "raw, in days", "standard"


def shade(arm: str) -> str:
    return {IN_HOURS: color("none"), IN_DAYS: SERIES[2]}.get(arm, color(arm))


def by_strength(errors: pd.DataFrame, arm: str) -> pd.DataFrame:
    return errors[errors["columns"] == arm].set_index("strength")


def fits(
    curves: pd.DataFrame, readings: pd.DataFrame, errors: pd.DataFrame, degree: int
) -> Picture:
    title = "A penalty trades wild swings for stiffness"
    figure, sides = panels(title, 3, height=4.6, sharex=True, sharey=True)
    test, dots = by_strength(errors, STANDARD)["test_error"], readings["temperature"]
    for axes, (strength, own) in zip(sides, curves.groupby("strength"), strict=True):
        days = own.filter(like="day_").to_numpy()
        axes.plot(own["hour"], days[:, 1:], color=shade(STANDARD), lw=1, alpha=0.25)
        axes.plot(own["hour"], own["truth"], color=INK, ls="--", lw=1.6)
        axes.plot(own["hour"], days[:, 0], color=shade(STANDARD), lw=3)
        axes.plot(readings["hour"], dots, "o", color=INK, mec="w", ms=8)
        axes.set_title(f"λ = {strength}\ntest error {test[strength]:.1f} °C")
        axes.set(xlabel="time of day (h)", xticks=range(0, 25, 6))
    sides[0].set(ylim=(dots.min() - 5, dots.max() + 5), ylabel="temperature (°C)")
    return Picture(
        figure,
        caption=f"A polynomial of degree {degree} on standardized columns, fitted to "
        f"{len(readings)} simulated readings (dots). Faint lines are fits to other days of "
        "the same true curve (dashed).",
        alt="Three plots of temperature over a day. With no penalty the fits swing wildly. With "
        "lambda 1 they follow the true curve. With lambda 100 they are nearly flat.",
    )


def errors(errors: pd.DataFrame, readings: pd.DataFrame, days: int) -> Picture:
    errors, rows = by_strength(errors, STANDARD), len(readings)
    figure, axes = panels("Training error only rises; test error has a valley", height=4.8)
    shown, blue = errors.loc[1e-8:1e4], color("standard")
    axes.plot(shown["test_error"], color=blue)
    axes.plot(
        shown["expected_test_error"].drop([rows, 100 * rows]), "o", color=blue, mfc="none", ms=8
    )
    axes.plot(shown["training_error"], color=GREY)
    label_line(axes, "test", (1e-7, shown["test_error"].iloc[2]), blue, (10, 10))
    label_line(axes, "training", (1e-7, shown["training_error"].iloc[2]), GREY, (10, -10))
    for strength, loss, offset in ((1, "summed", (-45, 45)), (rows, "mean", (-25, 50))):
        point = strength, errors["test_error"][strength]
        axes.plot(*point, "o", color=INK, ms=9)
        pointer = {"textcoords": "offset points", "arrowprops": {"arrowstyle": "-"}, "ha": "right"}
        axes.annotate(f"λ = 1, {loss} loss", point, offset, **pointer)
    axes.set(xscale="log", xlabel="λ against the summed loss", ylabel="error (°C)", ylim=(0, None))
    return Picture(
        figure,
        caption=f"Standardized columns, over {days} simulated days; rings are the closed form. "
        f"Averaging the loss over the {rows} readings makes the same lambda press {rows} "
        "times as hard.",
        alt="Training error rises steadily with lambda. Test error falls to a valley and rises "
        "again. Lambda 1 is near the bottom with a summed loss, and up the slope with a mean loss.",
    )


def scales(errors: pd.DataFrame, tuning: pd.DataFrame) -> Picture:
    arms = tuning["columns"]
    title = "The right λ depends on the scale of the columns"
    figure, (curves, bars) = panels(title, rows=2, height=7.2)
    for name, side in ((IN_HOURS, 0), (IN_DAYS, -1), (STANDARD, 1)):
        curve = by_strength(errors, name)["test_error"].drop(0)
        curves.plot(curve, color=shade(name))
        label_line(curves, label(name), (curve.idxmin(), curve.min()), shade(name), (side, -14))
    curves.axvline(1, ymin=0.15, color=GREY, lw=1, ls=":")
    curves.margins(y=0.2)
    curves.set(xscale="log", xlabel="λ (dotted: 1)", ylabel="test error (°C)")
    for shift, column, alpha in ((-0.2, "error_at_1", 0.4), (0.2, "tuned_error", 1)):
        shades = [(shade(arm), alpha) for arm in arms]
        drawn = bars.bar(np.arange(len(arms)) + shift, tuning[column], 0.38, color=shades)
        bars.bar_label(drawn, fmt="{:.1f}", size=12)
    bars.set_xticks(range(len(arms)), arms.map(label))
    bars.set(title="λ = 1 (pale) and tuned (solid)", ylabel="test error (°C)")
    bars.margins(y=0.15)
    return Picture(
        figure,
        caption="Above, the same model with its columns written in three ways. Below, each arm "
        "at lambda 1, and with lambda chosen for each day on validation readings, which can beat "
        "any one lambda. Once tuned, a raw unit that happens to suit can match a scaler.",
        alt="Three curves of test error against lambda, with their valleys far apart, above bars "
        "of default and tuned error. Tuned, all arms but raw hours are about equal.",
    )


def two_jobs(errors: pd.DataFrame, curves: pd.DataFrame) -> Picture:
    title = "Scaling leaves the best fit alone; a penalty moves it"
    figure, (left, right) = panels(title, 2, height=3.8, sharex=True)
    free = errors[errors["strength"] == 0]
    arms, famous = free["columns"], curves["strength"].unique()
    draw_labeled_bars(
        left, arms.map(label), free["training_error"], list(arms.map(shade)), "{:.2f}"
    )
    penalized = by_strength(errors, STANDARD)["training_error"][famous]
    draw_labeled_bars(
        right, [f"λ = {each}" for each in famous], penalized, shade(STANDARD), "{:.2f}"
    )
    left.set(title="no penalty, any scaling", xlabel="training error (°C)")
    right.set(title="standardized and penalized", xlabel="training error (°C)")
    return Picture(
        figure,
        caption="The error on the training readings, at the minimum. Shifting and stretching the "
        "columns leaves the best curve where it was. A penalty moves it, on purpose.",
        alt="Two bar charts. With no penalty, all scalings have the same training error. With "
        "standardized columns, the training error grows with lambda.",
    )


PICTURES = [two_jobs, fits, errors, scales]
