"""Pictures for ../shapes.py."""

import numpy as np
import pandas as pd

from normlab import Picture
from normlab.figures import GREY, INK, color, label, label_line, panels
from normlab.figures.samples import plot_histogram_gallery
from normlab.figures.scores import describe_setting_means, draw_score_strips, plot_setting_strips
from normlab.formatting import format_list, quote_name

LESSON = "01_what_scalers_do"
CAPTIONS = {
    "outlier": "How many times one outlier shrinks the other values.",
    "outlier_dots": "The ordinary values, scaled alone and beside the outlier.",
    "real_outliers": "How many times outliers shrink the other values of the worst-hit column.",
    "leads": "Min-max's lead over standardizing, in points (hundredths) of the test score.",
    "lead_causes": "The same lead on simulated tables, with one thing changed in each arm.",
    "heights": "Seven heights in cm (`none`), under four scalers.",
    "bends": "The largest gap between the scaled values and a straight line.",
    "proportions": "A ratio of differences and a ratio of heights, on each ruler.",
    "gallery": "Columns under every scaler: their ends, their skew, and a histogram's counts.",
    "skews": "Skew, raw and standardized. In the real tables, `column` is the table's name.",
    "cloud": "Area (100 sq ft) and price ($10,000) of the Ames houses, under four scalers.",
    "tilts": "The correlation of area and price, under each scaler.",
    "squashing": "The simulated towns and the seven heights, squashed: their range, that of their "
    "middle half, and the share within 0.01 of 1.",
    "new_rows": "The share of simulated values outside 0 to 1.",
    "mean_normalized": "The share of mean-normalized values outside −1 to 1.",
    "global_minmax": "Where one minimum and maximum put each column.",
    "unit_scores": "Test accuracy of KNN on wine, in each split.",
    "unit_length": "Test accuracy on wine, and the share of nearest neighbours changed when "
    "proline, or every column, is divided by 1,000.",
}
FAMILIES = {
    "affine": "Affine scalers change the numbers, never the shape",
    "value by value": "Fixed curves bend the shape, and may crush it",
    "by distribution": "These scalers learn a curve from the column",
    "across columns": "These scalers mix the columns of a row",
}


def family_picture(gallery: pd.DataFrame, data: object, *families: str) -> Picture | None:
    """The raw columns, and below them what the scalers of these families make of them."""
    members = gallery["family"].isin(families)
    if not members.any():
        return None
    title = FAMILIES.get(families[0], "Other scalers")
    return Picture(
        plot_histogram_gallery(title, gallery[members | (gallery["scaler"] == "none")]),
        caption="Each histogram is stretched to the same width, so compare the shapes, and read "
        "the range from the numbers at the ends. Very short bars are raised, so that a lone value "
        "shows. "
        + (
            "The columns are simulated: °C, people in a town, and kg."
            if data is None
            else "These are the table's most skewed columns, scaled without the others."
        ),
        alt=f"Histograms of the columns {format_list(gallery['column'].unique())}: raw, and "
        f"after {', '.join(gallery.loc[members, 'scaler'].unique())}.",
    )


def gallery_affine(gallery: pd.DataFrame, data: object) -> Picture | None:
    return family_picture(gallery, data, "affine")


def gallery_value_by_value(gallery: pd.DataFrame, data: object) -> Picture | None:
    return family_picture(gallery, data, "value by value")


def gallery_by_distribution(gallery: pd.DataFrame, data: object) -> Picture | None:
    return family_picture(gallery, data, "by distribution")


def gallery_across_columns(gallery: pd.DataFrame, data: object) -> Picture | None:
    return family_picture(gallery, data, "across columns")


def gallery_other(gallery: pd.DataFrame, data: object) -> Picture | None:
    return family_picture(gallery, data, *set(gallery["family"]) - {"raw", *FAMILIES})


def outlier(outlier: pd.DataFrame, outlier_dots: pd.DataFrame) -> Picture:
    figure, stack = panels("One outlier can crush all the other values", rows=3, height=6)
    value, shrinkage = outlier["outlier"].iloc[0], outlier.iloc[0]
    for axes, (arm, dots) in zip(stack, outlier_dots.groupby("scaler", sort=False), strict=True):
        apart = np.linspace(-0.28, 0.28, len(dots))
        for row, company in enumerate(["alone", "beside"]):
            axes.scatter(dots[company], row + apart, s=24, color=color(arm), alpha=0.6, lw=0)
        axes.set_yticks([0, 1], ["alone", f"beside {value:g}"])
        axes.set_ylim(1.5, -0.5)
        width = f"1/{shrinkage[arm]:.0f}" if shrinkage[arm] > 2 else f"{1 / shrinkage[arm]:.0%}"
        axes.set_title(f"{label(arm)}: {width} of their width is left", color=color(arm))
    stack[-1].set_xlabel("the 99 ordinary values, scaled (no unit)")
    return Picture(
        figure,
        caption=f"99 simulated values near 0, scaled alone and with one value of {value:g} "
        "among them. The outlier inflates the standard deviation and the range, but hardly moves "
        "the median and the quartiles.",
        alt="Rows of dots for three scalers. Beside a far outlier, the standardized and min-max "
        "values bunch together, and the robust values stay spread out.",
    )


def real_outliers(real_outliers: pd.DataFrame, data: object) -> Picture:
    left = 100 / real_outliers.set_index(["table", "column"])
    means = ", ".join(f"{label(arm)} {width:.0f}%" for arm, width in left.mean().items())
    figure, axes = panels(f"The width that real outliers leave to the rest: {means}", height=4.6)
    draw_score_strips(axes, left.melt(var_name="scaler", value_name="score"), "{:.0f}%")
    axes.set_xlim(0, max(105, 1.05 * left.max(axis=None)))
    axes.set_xlabel("width of the other values (% of their width when scaled alone)")
    which = (
        "Each real table's column"
        if data is None
        else f"{quote_name(left.index[0][1])}, the column"
    )
    return Picture(
        figure,
        caption=f"{which} whose deviation outliers inflate most. An outlier here is a "
        "value over three interquartile ranges beyond the quartiles, which a long tail has too.",
        alt=f"A row of dots for each of three scalers. The mean widths are: {means}.",
    )


def leads(leads: pd.DataFrame, data: object) -> Picture:
    lead = leads.set_index("setting")["lead"]
    if data is None:
        title = "Without a bell curve, min-max may win, tie or lose"
        dots = "real table, fold of the digits, or fresh simulated table (KNN)"
    else:
        title, dots = f"Min-max changes the score by {lead.mean():+z.1f} points", "fold"
    return Picture(
        plot_setting_strips(
            title, lead, "min-max's lead over standardizing (points)", color("minmax")
        ),
        caption=f"A dot for each {dots}, and a bar at the mean. A point is a hundredth of the "
        "score: accuracy, R² for a numeric target, or the adjusted Rand index for clusters.",
        alt=f"Rows of dots, with the mean lead in points. {describe_setting_means(lead)}.",
    )


def heights(heights: pd.DataFrame) -> Picture:
    figure, axes = panels("The same seven heights on five rulers", height=4.8)
    for row, (arm, values) in enumerate(heights.sort_values("none").items()):
        places = np.interp(values, [values.min(), values.max()], [0, 1])
        axes.plot(places, [row] * len(places), "o-", color=color(arm), lw=1.2, ms=10)
        for rank, (place, value) in enumerate(zip(places, values, strict=True)):
            text = f"{value:.{0 if arm == 'none' else 2}f}".replace("-", "−")
            side = {0: "right", 1: "left"}.get(rank, "center")  # the first two are close
            axes.text(place + {0: 0.008, 1: -0.008}.get(rank, 0), row - 0.2, text, ha=side)
    axes.set_yticks(range(heights.shape[1]), ["raw (cm)", *map(label, heights.columns[1:])])
    axes.set(xticks=[], frame_on=False, xlim=(-0.1, 1.05), ylim=(heights.shape[1] - 0.7, -0.6))
    axes.tick_params(length=0, labelsize=13)
    return Picture(
        figure,
        caption="Each ruler is drawn so that its smallest and largest values line up with the "
        "others'. All the values between them then line up too.",
        alt="Five rulers with the same seven dots in the same places. Only the numbers differ.",
    )


def cloud(cloud: pd.DataFrame, tilts: pd.DataFrame) -> Picture:
    figure, grid = panels("Center it, even it out, take away the tilt", 2, 2, height=8)
    for axes, (arm, correlation) in zip(grid.flat, tilts.to_numpy(), strict=True):
        points = cloud[f"{arm}_area"], cloud[f"{arm}_price"]
        axes.scatter(*points, s=8, color=color(arm), alpha=0.25, lw=0, rasterized=True)
        axes.axhline(0, color=GREY, lw=1)
        axes.axvline(0, color=GREY, lw=1)
        axes.set_title(f"{label(arm)}: correlation {correlation:z.2f}", color=color(arm))
        raw = arm in ("none", "center")
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_xlabel("area (100 sq ft)" if raw else "area (deviations)")
        axes.set_ylabel(r"price (\$10,000)" if raw else "price (deviations)")
        if arm == "whiten":  # which mixes the two, so neither axis is area or price any more
            axes.set(xlabel="first mix (deviations)", ylabel="second mix (deviations)")
    return Picture(
        figure,
        caption="Houses in Ames, on equal axes. Centering moves the cloud to zero, standardizing "
        "evens out the two spreads, and whitening also removes the tilt.",
        alt="Four scatter plots of price against area. The tilted cloud moves to the origin, is "
        "squeezed to the diagonal, and at last loses its tilt.",
    )


def new_rows(new_rows: pd.DataFrame) -> Picture:
    figure, axes = panels("New rows do not stay between 0 and 1", height=4.2)
    percent, green = 100 * new_rows.set_index("training_rows"), color("minmax")
    axes.plot(percent["new_by_formula"], color=INK, lw=1.2)
    axes.plot(percent["new"], "o", color=green, ms=10)
    axes.plot(percent["training"], "s-", color=GREY, lw=1.2)
    label_line(axes, "new rows, on the line 2 / (n + 1)", (5, percent["new"][5]), green, (12, 6))
    label_line(axes, "training rows", (2, 0), GREY, (4, 14))
    axes.set(xscale="log", xlabel="training rows, n", ylabel="outside 0 to 1 (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    return Picture(
        figure,
        caption="Min-max fitted on n simulated rows, then given new rows from the same source. "
        "Each dot is the mean of 1,000 repeats.",
        alt="The share of new rows outside 0 to 1 falls with the number of training rows, as "
        "2 over n plus 1. For the training rows it is always zero.",
    )


def shortcuts(global_minmax: pd.DataFrame, unit_scores: pd.DataFrame) -> Picture:
    figure, (left, right) = panels("Two shortcuts that leave the units in charge", 2, height=4.4)
    ranges = global_minmax[global_minmax["table"] == "Height, weight and sex"]
    for row, (low, high) in enumerate(ranges[["lowest", "highest"]].to_numpy()):
        left.barh(row, high - low, 0.3, low, color=color("minmax"), ec=color("minmax"))
        side, x = ("right", high) if high > 0.8 else ("left", low)
        left.text(x, row - 0.22, f"{low:.2g} to {high:.2g}", ha=side, size=12)
    left.set_yticks(range(len(ranges)), ranges["column"])
    left.set(title="one min-max for all columns", xlabel="scaled value (no unit)")
    left.set(xlim=(-0.03, 1.03), ylim=(len(ranges) - 0.5, -0.6))
    draw_score_strips(right, unit_scores)
    right.set(title="rows of unit length", xlabel="test accuracy on wine")
    return Picture(
        figure,
        caption="Left, seven invented people scaled with one minimum and maximum for the whole "
        "table. Right, wines classified by their five nearest neighbours, over 20 splits.",
        alt="Left, height lands near 1 and the 0/1 column shrinks to a sliver at 0. Right, rows of "
        "unit length score between raw rows and scaled columns.",
    )


PICTURES = [
    gallery_affine,
    heights,
    outlier,
    real_outliers,
    leads,
    gallery_value_by_value,
    gallery_by_distribution,
    gallery_across_columns,
    gallery_other,
    cloud,
    new_rows,
    shortcuts,
]
