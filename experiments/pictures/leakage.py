"""Pictures for ../leakage.py."""

import pandas as pd

from normlab import Picture
from normlab.figures import GREY, INK, SERIES, color, label, label_line, panels
from normlab.figures.scores import describe_setting_means, plot_setting_strips

LESSON = "09_leakage"
CAPTIONS = {
    "inflation": "Test accuracy with the scaler fitted on the training rows (honest) and on all "
    "rows (leaky), and the gap in percentage points with its deviation over the repeats.",
    "gains": "The same, in each repeat.",
    "futures": "The change in price of walks that looked low or high today, and their mean.",
    "causes": "Points of accuracy that the leak gains on the prices, with one thing changed.",
    "batches": "Points of accuracy that KNN loses when each batch is standardized by itself.",
    "refitting": "Accuracy on a batch of 100 new samples, 5 splits.",
}
ARRIVALS = ["All at once", "Ten at a time", "One class at a time", "One row at a time"]
THIRDS = " A numeric target is cut into three classes."
BLUE = color("standard")


def walks(futures: pd.DataFrame, inflation: pd.DataFrame, horizon: int) -> Picture:
    figure, sides = panels(
        "A scaler that has seen the future forecasts a random walk", 2, sharey=True
    )
    accuracy = inflation.set_index(["data", "scaler"]).loc["Simulated prices", "standard"]
    groups = futures.set_index("day").groupby(["fit", "looked"])
    for axes, fit, rows in zip(sides, ["honest", "leaky"], ["the past", "all days"], strict=True):
        for looked, shade, side in [("low", SERIES[3], 1), ("high", SERIES[4], -1)]:
            paths = groups.get_group((fit, looked))
            axes.plot(paths.filter(like="walk_"), color=shade, lw=0.9, alpha=0.4)
            axes.plot(paths["mean"], color=shade, lw=4.5, zorder=3)
            label_line(axes, f"looked {looked} today", (0, 23 * side), shade)
        axes.set_title(f"scaler fitted on {rows}\naccuracy {accuracy[fit]:.0%}")
        axes.set(xlabel="days from today", xlim=(0, 100), ylim=(-26, 26))
    sides[0].set_ylabel("change in price (simulated dollars)")
    return Picture(
        figure,
        caption="What became of simulated random walks that stood above or below 0 today, once "
        "standardized one by one. Thick lines are the means. Nothing can forecast them, but a "
        "price below the mean of its whole history is likely to have its higher days to come. "
        f"The accuracy is that of a model asked: up or down in {horizon} days?",
        alt="Two fans of price paths. With the scaler fitted on the past, high and low walks are "
        "mixed. With it fitted on all days, the low walks rise and the high walks fall.",
    )


def inflation(gains: pd.DataFrame, data: object) -> Picture:
    points = gains[gains["scaler"] == "standard"].set_index("data")["points_gained"]
    if data is None:
        title = (
            "The leak barely shows on shuffled tables, and is large with a scaler for each stock"
        )
        dots = "split of the wines, real table, or set of 500 walks. The tables are scored by KNN"
    else:
        title = f"Standardizing before the split changes accuracy by {points.mean():+z.1f} points"
        dots = "random split, scored by KNN. Any order of the rows is ignored"
    return Picture(
        plot_setting_strips(title, points, "accuracy gained by standardizing first (points)", BLUE),
        caption=f"A bar at the mean, and a dot for each {dots}.{THIRDS}",
        alt="Rows of dots, with the mean points of accuracy gained. "
        f"{describe_setting_means(points)}.",
    )


def causes(causes: pd.DataFrame, horizon: int) -> Picture:
    points = causes.melt("market").set_index("variable")["value"]
    title = "The leak needs a mean for each stock, and one model for all"
    return Picture(
        plot_setting_strips(title, points, "accuracy gained by standardizing first (points)", BLUE),
        caption="The top row has a scaler for each stock, one model for all of them, and a "
        f"forecast {horizon} days ahead. Each other row changes one thing. A dot for each set of "
        "500 walks, and a bar at the mean.",
        alt="Rows of dots, with the mean points of accuracy gained. "
        f"{describe_setting_means(points)}.",
    )


def batches(batches: pd.DataFrame, data: object) -> Picture:
    points = -batches[ARRIVALS].melt().set_index("variable")["value"]
    if data is None:
        title, dots = "Refitting looks harmless until a batch is small or unusual", "real table"
    else:
        worst = points.groupby(level=0).mean().min()
        title, dots = f"At worst, refitting changes accuracy by {worst:+z.1f} points", "fold"
    return Picture(
        plot_setting_strips(title, points, "change in accuracy from refitting (points)", BLUE),
        caption="The same test rows reach a trained KNN in batches, each standardized by its own "
        f"mean and deviation. A dot for each {dots}, and a bar at the mean.{THIRDS}",
        alt="Rows of dots, with the mean change in points of accuracy. "
        f"{describe_setting_means(points)}.",
    )


def refitting(refitting: pd.DataFrame) -> Picture:
    figure, sides = panels("A refitted scaler fails when the batch is unusual", 2, sharey=True)
    usual = 100 * refitting["training_share"].iloc[0]
    for axes, (fit, rows) in zip(sides, refitting.groupby("fit"), strict=True):
        for arm, line in rows.groupby("scaler"):
            share, mean, low, high = 100 * line[["malignant_share", "mean", "min", "max"]].T.values
            axes.plot(share, mean, "o-", color=color(arm), label=label(arm))
            axes.fill_between(share, low, high, color=color(arm), alpha=0.15, lw=0)
        axes.axvline(usual, color=GREY, ls=":", lw=1.5)
        label_line(axes, "mix in training", (usual, 8), INK)
        axes.set(title=f"scaler {fit}", xlabel="malignant in the batch (%)", ylim=(0, 103))
    sides[0].set_ylabel("accuracy (%)")
    sides[0].legend(loc="center right")
    return Picture(
        figure,
        caption="Logistic regression on batches of 100 new tumours; bands span 5 splits. "
        "A refitted scaler gives every batch the center and spread of the training rows. The harm "
        "stays hidden while the batch really has their mix.",
        alt="Accuracy against the share of malignant samples in the batch. With the scaler kept, "
        "it stays high. Refitted, it peaks at the training mix and falls steeply on both sides.",
    )


PICTURES = [inflation, walks, causes, batches, refitting]
