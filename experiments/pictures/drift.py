"""Pictures for ../drift.py."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from normlab import Picture
from normlab.figures import GREY, INK, SERIES, color, draw_labeled_bars, label_line, panels
from normlab.figures.scores import describe_setting_means, plot_setting_strips

LESSON = "15_drift"
CAPTIONS = {
    "forecasts": "CO₂ in ppm, and a tanh network's forecasts of it, one month ahead.",
    "errors": "Mean absolute error on the last 40% of each series, as a multiple of the error of "
    "repeating the last value.",
    "longer": "The same errors on CO₂, for networks that were trained ten times as long.",
    "causes": "A tanh network's error on CO₂ in ppm, less its error on differences.",
    "leaks": "Error on CO₂ in ppm, as tested on the stored series and with the future hidden.",
    "levels": "Percent right in saying whether the next value is high, in runs of 12 dates.",
    "samples": "The pixels of one digit under each light.",
    "accuracy": "Percent of 1,024 test digits read rightly.",
    "batches": "The same for a network with batch norm, by the source of its statistics.",
}
MINMAX, OWN = "frozen min-max", "each window's own"
PURPLE, TEAL, RED = SERIES[1], SERIES[3], SERIES[4]


def numbered_grid(axes: Axes, values: pd.DataFrame, harm: pd.DataFrame, form: str) -> None:
    """A table of numbers, each as red as its `harm`, which runs from 0 to 1."""
    axes.imshow(harm, cmap="Reds", vmin=0, vmax=1.8, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, form.format(value), ha="center", va="center", size=15)
    axes.set_xticks(range(values.shape[1]), [fill(name, 8) for name in values.columns])
    axes.set_yticks(range(len(values)), [fill(name, 17) for name in values.index])
    axes.tick_params(length=0, labelsize=13)
    axes.spines[:].set_visible(False)


def forecasts(forecasts: pd.DataFrame) -> Picture:
    figure, axes = panels("A frozen scaler leaves a network behind", width=7)
    table = forecasts.set_index("year")
    first, last = table[OWN].dropna().index[[0, -1]]
    axes.axvline(first, color=GREY, ls=":", lw=1.5)
    axes.plot(table["measured"], color=GREY, lw=3.5)
    for name, shade in [(MINMAX, color("minmax")), (OWN, PURPLE)]:
        axes.plot(table[name], color=shade, lw=1.6)
        label_line(
            axes, fill(name, 13, break_on_hyphens=False), (last, table[name].iloc[-1]), shade
        )
    for years, side in [("training years", -8), ("test years", 8)]:
        label_line(axes, years, (first, table["measured"].max()), INK, (side, 0))
    label_line(axes, "measured", (1971, 339), GREY, (0, 0))
    axes.set(xlabel="year", ylabel="CO₂ at Mauna Loa (ppm)", xlim=(table.index[0], last))
    return Picture(
        figure,
        caption="A tanh network reads the last 12 true values and forecasts the next month. Of "
        "several random starts, the one with the median error is shown.",
        alt="A rising, wavy record. Forecasts under a frozen min-max scaler level off below it. "
        "Those with each window's own statistics lie on top of it.",
    )


def errors(errors: pd.DataFrame) -> Picture:
    title = "On a trend, frozen scalers suit only a line"
    figure, sides = panels(title, rows=2, width=7, height=6.4)
    names = ["climbing: CO₂, GDP, prices", "steady: unemployment, sunspots, sea"]
    for axes, name, (_, rows) in zip(sides, names, errors.groupby("kind"), strict=True):
        means = rows.pivot_table("error", "ruler", "model", sort=False)
        numbered_grid(axes, means, (np.log10(means) + 0.2).clip(0.05, 1), "{:.2f}")
        axes.set_title(name)
    figure.supxlabel("error (repeating the last value scores 1)", x=0.99, ha="right")
    return Picture(
        figure,
        caption="Mean absolute error one step ahead, on the last 40% of each series, averaged over "
        "three series and the networks' starts. Over 1 is worse than repeating the last value. "
        "Under a frozen scaler, the ReLU network's mean depends much on a few bad starts.",
        alt="Two tables of errors. The large ones are on climbing series, under the two frozen "
        "scalers, for KNN and the networks. A line has nearly the same error in every row.",
    )


def causes(causes: pd.DataFrame) -> Picture:
    extra = causes.melt("start").set_index("variable")["value"]
    title = "The network fails at levels that it never trained on"
    return Picture(
        plot_setting_strips(title, extra, "error beyond a good forecast's (ppm)", color("minmax")),
        caption="The top row is a tanh network on CO₂ under a frozen min-max scaler. Each other "
        "row changes one thing. The middle three use the future, and serve only to find the "
        "cause. A dot for each random start. The good forecast is the same network's, when it "
        "works on differences from today's value.",
        alt=f"Rows of dots, with the mean extra error in ppm. {describe_setting_means(extra)}.",
    )


def leaks(leaks: pd.DataFrame) -> Picture:
    figure, sides = panels("A leak scores well until the future is hidden", 2, width=7, sharey=True)
    for axes, (model, rows) in zip(sides, leaks.groupby("model"), strict=True):
        means = rows.groupby("ruler", sort=False)[["tested", "live"]].mean()
        for way, shift, shade in [("tested", -0.19, GREY), ("live", 0.19, RED)]:
            bars = axes.barh(np.arange(len(means)) + shift, means[way], 0.36, color=shade)
            axes.bar_label(bars, fmt="%.2f", padding=4)
        axes.set_yticks(range(len(means)), [fill(name, 11) for name in means.index])
        axes.set(title=model, xlabel="error on CO₂ (ppm)", ylim=(len(means) - 0.5, -0.5))
        axes.margins(x=0.35)
    names = ["as tested", "with the future hidden"]
    figure.legend(sides[0].containers, names, loc="outside lower center", ncols=2)
    return Picture(
        figure,
        caption="Each forecast is made twice: with the whole series at hand, and with every later "
        "value hidden from the scaler. The two panels have different scales.",
        alt="Pairs of bars. They are equal for the frozen scaler and each window's own statistics. "
        "For the test years' own, and the window with its answer, the live error is larger.",
    )


def levels(levels: pd.DataFrame) -> Picture:
    figure, axes = panels("Asked about the level, a model must see it", width=7, height=3.6)
    wrong = 100 - levels.drop(columns=["series", "run"]).mean()
    shades = [color("standard"), PURPLE, TEAL]
    draw_labeled_bars(axes, [fill(arm, 20) for arm in wrong.index], list(wrong), shades, "{:.0f}%")
    axes.set_xlabel("wrong answers to “will the next value be high?” (%)", loc="right")
    return Picture(
        figure,
        caption="Logistic regression on the three steady series. High means over the training "
        "years' median. In the last row, the window's mean and deviation are two more inputs.",
        alt="Three bars, with the share of wrong answers. "
        + " ".join(f"{arm.capitalize()}: {share:.0f}%." for arm, share in wrong.items()),
    )


def lights(accuracy: pd.DataFrame, samples: pd.DataFrame) -> Picture:
    title = "In a new light, frozen statistics mostly fail"
    figure, (top, axes) = panels(
        title, rows=2, width=7, height=6.4, height_ratios=[1, 4.5], sharex=True
    )
    means = accuracy.drop(columns="split").groupby("light", sort=False).mean().T
    for column, light in enumerate(means):
        place = (column - 0.35, column + 0.35, 0, 1)
        image = samples[light].to_numpy().reshape(8, 8)
        top.imshow(image, cmap="gray", vmin=0, vmax=255, extent=place, aspect="auto")
    top.set_axis_off()
    numbered_grid(axes, means, 1 - means / 100, "{:.0f}%")
    return Picture(
        figure,
        caption="The share of test digits that a small network reads rightly, averaged over the "
        "splits. All but one were trained in the first light alone. A guess scores 10%.",
        alt="A digit under five lights, above a table of accuracies. All ways do well in the same "
        "light. Each image's own statistics fail with a lamp at one side, and the batch's own lose "
        "ground when each image has its own light. Frozen ways fail in most changed lights.",
    )


def batches(batches: pd.DataFrame) -> Picture:
    title = "A batch's statistics need a large, mixed batch"
    figure, sides = panels(title, 2, sharey=True, width=7, height=4.8)
    means = batches.drop(columns="split").groupby("light").mean()
    for axes, light in zip(sides, ["same light", "haze"], strict=True):
        shades = [color("standard"), TEAL] + [PURPLE] * (means.shape[1] - 2)
        names = [fill(name, 14) for name in means.columns]
        draw_labeled_bars(axes, names, list(means.loc[light]), shades, "{:.0f}%")
        axes.set(title=light, xlabel="read rightly (%)", xlim=(0, 130), xticks=[0, 50, 100])
    return Picture(
        figure,
        caption="One trained network with batch norm, and the same test digits. Only the source of "
        "its means and variances changes. A batch of one class has about 100 images.",
        alt="Bars of accuracy. Stored statistics fail in haze. Those of a large batch, or of other "
        "images in the same light, do well in both lights. Those of one class fail in both.",
    )


PICTURES = [forecasts, errors, causes, leaks, levels, lights, batches]
