"""Pictures for ../many_tables.py."""

import numpy as np
import pandas as pd

from normlab import Picture, formatting
from normlab.figures import (
    FAINT,
    GREY,
    INK,
    SERIES,
    Chart,
    color,
    escape_mathtext,
    label,
    label_line,
    panels,
)
from normlab.figures.plots import set_log_scale
from normlab.figures.scores import draw_gain_strips, plot_heatmap
from normlab.formatting import format_signed

LESSON = "11_many_tables"
CAPTIONS = {
    "yours": "What standardizing gains on your table, and how many of the thirty gain less.",
    "contests": "Each scaler against raw and against standardizing: wins, ties and losses, and "
    "the mean gain in points with its 95% interval.",
    "gains": "The points that standardizing gains on each of the thirty tables, and their traits.",
    "tuning": "Standardizing's lead over raw, at default settings and with both arms tuned.",
    "predictors": "The rank correlation of each trait with the gain, and its 95% interval.",
    "one_unit": "Raw's lead over standardizing in points: on each table, or each split of digits.",
    "outliers": "Each scaler's lead over standardizing in points, on each table.",
    "choosing": "Points gained over standardizing by choosing a scaler for each table.",
    "counterexamples": "The widest gaps between scalers, in points, on ten new splits.",
    "failures": "Points lost to raw, on ten new splits, with each suspected cause removed.",
    "columns": "Each column's correlation with a bell curve, and that of a normal sample.",
    "histograms": "The counts in sixteen bins of some columns.",
    "scores": "Test accuracy, R², or adjusted Rand index for k-means: the mean of five splits.",
}
MODELS = (
    "Linear is logistic or ridge regression. k-means is scored by how well its clusters agree with "
    "the classes, and PCA by a prediction from two components. All train on at most 300 rows."
)
WIN, LOSS = SERIES[3], SERIES[4]
TRAITS = {
    "spread_ratio": "spread ratio",
    "mixed_units": "mixed units",
    "skew": "skew",
    "outliers": "outliers",
}


def repeats(contests: pd.DataFrame, data: object) -> str:
    """What was counted: '30 tables', or the '5 splits' of a user's table."""
    count = contests[["wins", "ties", "losses"]].iloc[0].sum()
    return f"{count} {'splits' if data else 'tables'}"


def contest_map(title: str, contests: pd.DataFrame, counted: str) -> Chart:
    """A bar of wins, ties and losses for each scaler and model, above the mean gain."""
    scalers, models = list(contests["scaler"].unique()), list(contests["model"].unique())
    figure, axes = panels(title, height=2.2 + 0.68 * len(scalers))
    x = contests["model"].map(models.index).to_numpy()
    y = contests["scaler"].map(scalers.index).to_numpy()
    counts = contests[["wins", "ties", "losses"]]
    widths = 0.9 * counts.div(counts.sum(axis=1), axis=0)
    lefts = (widths.cumsum(axis=1) - widths).add(x - 0.45, axis=0)
    for kind, fill, ink in [
        ("wins", WIN, "white"),
        ("ties", FAINT, INK),
        ("losses", LOSS, "white"),
    ]:
        axes.barh(y, widths[kind], 0.4, lefts[kind], color=fill, label=kind)
        for left, width, row, count in zip(lefts[kind], widths[kind], y, counts[kind], strict=True):
            if width > 0.11:
                axes.text(left + width / 2, row, count, ha="center", va="center", c=ink, size=12)
    for column, row, each in zip(x, y, contests.itertuples(), strict=True):
        weight = "bold" if each.low > 0 or each.high < 0 else "normal"
        text = f"{format_signed(each.gain)} ± {each.high - each.gain:.1f}"
        axes.text(column, row + 0.25, text, ha="center", va="top", size=12, weight=weight)
    axes.set(xlim=(-0.5, len(models) - 0.5), ylim=(len(scalers) - 0.4, -0.3))
    axes.set_xticks(range(len(models)), models, size=14)
    axes.set_yticks(range(len(scalers)), map(label, scalers), size=13)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_xlabel(f"bars: {counted}.  Below them: mean gain in points, ± its 95% interval")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def against_raw(contests: pd.DataFrame, data: object = None) -> Picture:
    own, counted = contests[contests["over"] == "none"], repeats(contests, data)
    wins = own[own["scaler"] == "standard"].set_index("model")["wins"]
    title = (
        f"Standardizing beats raw on {wins['SVM']} of {counted} for an SVM, {wins['KNN']} for KNN "
        f"and {wins['tree']} for a tree"
    )
    return Picture(
        contest_map(title, own, counted),
        caption="Each scaler against raw columns, at default settings. A lead of over one point "
        f"is a win. A mean is bold if its interval leaves out zero. {MODELS}",
        alt=f"A grid of bars of wins, ties and losses, by scaler and model. {title}.",
    )


def against_standard(contests: pd.DataFrame, data: object = None) -> Picture:
    own = contests[(contests["over"] == "standard") & (contests["scaler"] != "none")]
    counted = repeats(contests, data)
    # The best of so many means is partly the luckiest, so only a clear lead is named.
    title = "No scaler clearly beats standardizing on average"
    if len(clear := own[own["low"] > 0]):
        best = clear.loc[clear["gain"].idxmax()]
        title = (
            f"Against standardizing, the largest clear lead is {label(best.scaler)} for "
            f"{best.model}: {format_signed(best.gain)} points on average"
        )
    return Picture(
        contest_map(title, own, counted),
        caption="The other scalers against standardizing, at default settings. Among so many "
        f"intervals, one or two may leave out zero by luck. {MODELS}",
        alt=f"A grid of bars of wins, ties and losses, by scaler and model. {title}.",
    )


def gains(gains: pd.DataFrame, yours: pd.DataFrame | None = None) -> Picture:
    by_model = dict(list(gains.groupby("model", sort=False)["gain"]))
    title = "The gain from standardizing varies widely from table to table"
    caption = f"A dot for each of the thirty tables, and a line at their mean. {MODELS}"
    if yours is not None:
        knn = yours.set_index("model").loc["KNN"]
        title = (
            f"Standardizing changes KNN's score on your table by {format_signed(knn.gain)} points, "
            f"above {knn.tables_below} of the thirty"
        )
        caption += " The diamonds are your table, with 95% intervals over its five splits."
    figure, axes = panels(title)
    draw_gain_strips(axes, by_model, [color("standard")] * len(by_model))
    if yours is not None:
        reach = yours["high"] - yours["gain"]
        axes.errorbar(yours["gain"], range(len(yours)), xerr=reach, fmt="D", c=SERIES[2], ms=9)
        axes.lines[-1].set_label("your table")
        axes.legend(loc="center right")
    axes.set_xlabel("points gained by standardizing (at the right: the mean of the thirty)")
    return Picture(figure, caption, alt=f"A strip of thirty dots for each of six models. {title}.")


def tuning(tuning: pd.DataFrame) -> Picture:
    title = "Tuning wins back most of what raw columns cost an SVM, but not KNN"
    figure, axes = panels(title, height=4.4)
    rows = np.arange(len(tuning)) + 0.6 * pd.factorize(tuning["model"])[0]
    for row, each in zip(rows, tuning.itertuples(), strict=True):
        ink = INK if each.settings == "tuned" else GREY
        axes.errorbar(each.gain, row, xerr=each.high - each.gain, fmt="o", color=ink, ms=9)
        label_line(axes, format_signed(each.gain), (each.high, row), ink)
    axes.axvline(0, color=GREY, lw=1, zorder=0)
    axes.set_yticks(rows, tuning["model"] + ", " + tuning["settings"])
    axes.margins(x=0.1, y=0.08)
    axes.invert_yaxis()
    axes.set_xlabel("points gained by standardizing: mean and 95% interval")
    return Picture(
        figure,
        caption="When tuned, raw and standardized each choose their own number of neighbours, "
        "or one of six pairs of C and gamma, on their training rows. Centering changes no "
        "distance, yet helps a default SVM, on a few tables greatly: scikit-learn sets gamma from "
        "the variance of all values together, whatever their column.",
        alt="Five means with intervals. Tuning leaves most of KNN's gain, and cuts the SVM's to a "
        "fraction.",
    )


def spread(gains: pd.DataFrame, predictors: pd.DataFrame) -> Picture:
    title = "The large gains come where one column is far wider than another"
    figure, sides = panels(title, 2, sharex=True, sharey=True)
    correlation = predictors[predictors["trait"] == "spread_ratio"].set_index("model")
    for axes, model in zip(sides, ["KNN", "SVM"], strict=True):
        for mixed, own in gains[gains["model"] == model].groupby("mixed_units"):
            marker, ink, name = ("o", INK, "mixed units") if mixed else ("s", SERIES[2], "one unit")
            axes.plot(own["spread_ratio"], own["gain"], marker, c=ink, alpha=0.8, label=name)
        axes.axhline(0, color=GREY, lw=1, zorder=0)
        axes.set_title(f"{model}: rank correlation {correlation.loc[model, 'correlation']:.2f}")
        set_log_scale(axes.xaxis, 1, 6e4, [1, 10, 100, 1000, 10000])
    sides[0].set_ylabel("points gained by standardizing")
    sides[0].legend(loc="upper left")
    figure.supxlabel("spread ratio: the widest column's deviation ÷ the narrowest one's")
    return Picture(
        figure,
        caption="A mark for each table. A high ratio makes a large gain possible, not certain. "
        "Whether a table's columns share a unit is model-labelled.",
        alt="Two scatter plots of gain against spread ratio. Tables with a low ratio, most of "
        "which have one unit, lie near zero. Those with a high ratio run from zero to large gains.",
    )


def predictors(predictors: pd.DataFrame) -> Picture:
    cells = predictors.assign(trait=predictors["trait"].map(TRAITS)).set_index(["model", "trait"])
    ends = cells[["correlation", "low", "high"]].map(format_signed, digits=2)
    texts = ends["correlation"] + "\n(" + ends["low"] + " to " + ends["high"] + ")"
    clear = (cells["low"] > 0) | (cells["high"] < 0)
    figure = plot_heatmap(
        "Spreads and units foretell some of the gain, and no trait foretells it well",
        texts,
        0.8 * cells["correlation"].abs() * clear,
        "rank correlation with the gain from standardizing, and its 95% interval",
    )
    figure.set_figheight(5.4)
    return Picture(
        figure,
        caption="1 would rank the thirty tables perfectly, and 0 not at all. A cell is shaded if "
        "its interval leaves out zero, which one in twenty would by luck. Skew is the columns' "
        "mean skew to either side, and outliers the share of values beyond four deviations. The "
        "traits go together, and a correlation does not show a cause.",
        alt="A grid of correlations, five models by four traits. The strongest are near one half, "
        "for KNN and the SVM with spread ratio and mixed units.",
    )


def one_unit(one_unit: pd.DataFrame) -> Picture:
    groups = one_unit.groupby(["data", "model"], sort=False)["lead"]
    leads = {f"{data}: {model}": lead for (data, model), lead in groups}
    figure, axes = panels("One shared unit does not make raw better, though it wins on digits")
    draw_gain_strips(axes, leads, [color("none")] * len(leads))
    axes.set_xlabel("raw's lead over standardizing, in points")
    return Picture(
        figure,
        caption="A dot for each table, or for each split of the digits, and a line at the mean.",
        alt="Eight strips of dots. Those for the tables with one unit lie around zero or below "
        "it, and those for digits above it.",
    )


def outliers(outliers: pd.DataFrame) -> Picture:
    outliers = outliers[outliers["scaler"] != "minmax"]
    groups = outliers.groupby(["data", "scaler", "model"], sort=False)["lead"]
    sizes = groups.ngroup().groupby(outliers["data"], sort=False).nunique()
    title = "Taming outliers pays with huge typos in some columns"
    figure, parts = panels(title, rows=len(sizes), height=8, sharex=True, height_ratios=sizes)
    for axes, data in zip(parts, sizes.index, strict=True):
        own = {key[1:]: lead for key, lead in groups if key[0] == data}
        leads = {f"{label(scaler)}, {model}": lead for (scaler, model), lead in own.items()}
        draw_gain_strips(axes, leads, [color(scaler) for scaler, _ in own], limit=20)
        axes.set_title(f"{len(next(iter(leads.values())))} {data}")
    parts[-1].set_xlabel("lead over standardizing, in points")
    return Picture(
        figure,
        caption="A dot for each table, and a line at the mean. An arrow is a table beyond 20 "
        "points. A skewed table's columns have a mean skew above 1. For the typos, we made one "
        "row in fifty too high, by 100 deviations (huge) or by 10 (small).",
        alt="Strips of dots. On skewed tables they lie around zero, with one far loss for robust "
        "scaling and an SVM. With huge typos in half the columns, most lie above zero. With other "
        "typos they lie around zero.",
    )


def choosing(choosing: pd.DataFrame) -> Picture:
    means = choosing.groupby("model", sort=False)[["hindsight", "honest"]].mean()
    figure, axes = panels("Choosing a scaler for each table pays, but less than it seems to")
    names = {"hindsight": "scored on the splits that chose it", "honest": "scored on another split"}
    for (way, name), shift, ink in zip(names.items(), [-0.2, 0.2], [GREY, WIN], strict=True):
        bars = axes.barh(np.arange(len(means)) + shift, means[way], 0.38, color=ink, label=name)
        axes.bar_label(bars, map(format_signed, means[way]), padding=4, size=12)
    axes.set_yticks(range(len(means)), means.index)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("points gained over always standardizing (mean of the tables)")
    axes.legend(loc="upper right")
    return Picture(
        figure,
        caption="For each table, the best of raw and five scalers is chosen. Choosing for k-means "
        "or PCA in this way needs the true answers, which their users often lack.",
        alt="Two bars for each model. The honest gain is the shorter one. It is largest for "
        "k-means and PCA, and near zero for a tree.",
    )


def failures(failures: pd.DataFrame) -> Picture:
    figure, parts = panels("Two scalers at their worst, and what mends them", rows=2, sharex=True)
    for axes, ((model, table), own) in zip(
        parts, failures.groupby(["model", "table"], sort=False), strict=True
    ):
        arms = own.groupby("arm", sort=False)["lost"]
        leads = {arm.replace("minmax", label("minmax")): -lost for arm, lost in arms}
        draw_gain_strips(axes, leads, [color(own["arm"].iloc[0])] * len(leads))
        axes.set_title(f"{model}, on {table}")
    parts[1].set_xlabel("lead over raw columns, in points")
    return Picture(
        figure,
        caption="The worst of the thirty tables for each, measured again on ten new splits. "
        "Multiplying min-max's columns by 10 acts as a weaker penalty. Cutting off at ±3 takes "
        "away the huge values that robust scaling left. Fixing gamma, at what it is for "
        "standardized columns, keeps those values but stops them from setting it.",
        alt="Min-max and robust scaling lie far below raw, centered or not. Min-max times 10, and "
        "robust scaling that is cut off or has a fixed gamma, lie at raw or above.",
    )


def bells(histograms: pd.DataFrame, columns: pd.DataFrame, data: object = None) -> Picture | None:
    if columns.empty:
        return None
    column_count = formatting.format_count(len(columns), "column")
    title = f"A bell curve fits {columns['bell'].sum()} of {column_count}"
    each = histograms.groupby(["table", "column", "bell"], sort=False)["count"]
    rows = (each.ngroups + 5) // 6
    figure, axes = panels(title, height=1 + 1.05 * rows)
    for place, ((table, column, bell), counts) in enumerate(each):
        x, y = place % 6, -(place // 6)
        heights = y + 0.66 * counts.to_numpy(float) / counts.max()
        edges = x + np.linspace(0.06, 0.94, len(counts) + 1)
        axes.stairs(heights, edges, baseline=y, fill=True, color=WIN if bell else GREY)
        name = formatting.sanitize_text(column if data else table.replace("_", " "))
        name = name if len(name) <= 15 else name[:14] + "…"
        axes.text(x + 0.5, y - 0.04, escape_mathtext(name), ha="center", va="top", size=11)
    axes.set(xlim=(0, 6), ylim=(0.7 - rows, 0.7))
    axes.axis("off")
    shown = (
        "The first columns" if data else "Each table's column of median likeness to a bell curve"
    )
    return Picture(
        figure,
        caption=f"{shown}. Only columns with over 20 distinct values count. One fits, and is "
        "coloured, if its sorted values correlate above 0.99 with those of a bell curve.",
        alt=f"Small histograms, {each.ngroups} in all. {title}.",
    )


PICTURES = [
    against_raw,
    gains,
    against_standard,
    tuning,
    spread,
    predictors,
    one_unit,
    outliers,
    choosing,
    failures,
    bells,
]
