"""Pictures for ../l1_logistic.py."""

import numpy as np
import pandas as pd

from normlab.figures import FAINT, GREY, INK, SERIES, color, label, label_line, panels
from normlab.figures.plots import set_log_scale, shorten_name
from normlab.figures.scores import draw_score_strips
from normlab.formatting import quote_name
from normlab.harness.pictures import Picture

LESSON = "05_penalties"
CAPTIONS = {
    "columns": "Each column's weight times its deviation, at strength 1; 0 is dropped.",
    "order": "Each column's place in the order in which a growing penalty drops them. 1 goes "
    "first.",
    "pairs": "The share of the pairs of columns in which the narrower is dropped first. In a far "
    "pair, one spread is over ten times the other.",
    "paths": "Simulated patients: each weight times its column's deviation.",
    "survival": "The same share of far pairs, in each sample of simulated patients.",
    "units": "One column alone, in two units; penalties of strength 1.",
    "risks": "The probability of a yes along that column, fitted in the old unit and in the new.",
    "rows": "The values of that column, and the true answers.",
    "scores": "Test accuracy with L1, in each repeat.",
    "accuracy": "Test accuracy with L1, over all repeats.",
    "sizes": "The size of each standardized weight, in each fit to simulated rows.",
    "ranking": "The mean size of each standardized weight, and the share of fits in the true "
    "order.",
}


def paths(paths: pd.DataFrame, units: pd.DataFrame) -> Picture:
    title, unit = "Unscaled, L1 favours the widest columns, useful or not", units["new_unit"][0]
    figure, stack = panels(title, rows=2, height=6.4, sharex=True, sharey=True)
    for axes, arm in zip(stack, ["none", "standard"], strict=True):
        sizes = paths.set_index(["scaler", "strength"]).loc[arm].abs()
        axes.axvline(1, color=GREY, lw=1, ls=":")
        for name, size in sizes.items():
            alive = size[(size > 0).cummax().shift(-1, fill_value=True)]  # up to its first zero
            style = {"color": color(arm), "lw": 4} if name == "body mass" else {"color": GREY}
            axes.plot(alive, marker="X", markevery=[0], ms=11, mec="w", **{"lw": 1.8, **style})
        start = sizes.iloc[-1]
        label_line(axes, "body mass: the cause", (0.01, start["body mass"]), color(arm), (4, 13))
        place = 2 if arm == "none" else 0.01
        label_line(
            axes, "five useless columns", (place, start.drop("body mass").max()), GREY, (4, 13)
        )
        axes.set_title(f"raw, mass in {unit}" if arm == "none" else label(arm), color=color(arm))
        axes.set(xscale="log", xlim=(0.01, 1e5), ylabel="size of the effect\n(log odds per sd)")
        axes.margins(y=0.18)
    stack[1].set_ylim(bottom=-0.1)
    stack[1].set_xlabel("strength of the L1 penalty (dotted: the default; ×: dropped)")
    return Picture(
        figure,
        caption=f"Simulated patients, with body mass in {unit}. Read from "
        "left to right as the penalty tightens: a line that reaches zero is a feature dropped. "
        "Each weight is multiplied by its column's deviation, so that the panels compare.",
        alt="Two plots of six weights against the penalty. Raw, body mass is the first to reach "
        "zero and five useless columns last far longer. Standardized, body mass is the last.",
    )


def order(order: pd.DataFrame, pairs: pd.DataFrame, columns: pd.DataFrame) -> Picture:
    far = pairs["far_pairs"].notna().all()
    share = pairs.set_index("arm")["far_pairs" if far else "all_pairs"].map("{:.0%}".format)
    which = "Where spreads differ tenfold," if far else "No two spreads differ tenfold."
    title = (
        f"{which} L1 drops the narrower column first in {share['none']} of pairs raw, and "
        f"{share['standard']} standardized"
    )
    figure, sides = panels(title, 2, height=4.8, sharey=True)
    for axes, arm in zip(sides, ["none", "standard"], strict=True):
        axes.scatter(order["deviation"], order[arm], s=60, color=color(arm), alpha=0.8, lw=0)
        axes.set_title(label(arm), color=color(arm))
        set_log_scale(axes.xaxis, order["deviation"].min() / 4, order["deviation"].max() * 4)
    sides[0].set_yticks([1, len(order)], ["dropped\nfirst", "dropped\nlast"])
    sides[0].set_ylim(0.5 - len(order) / 30, 0.5 + len(order) * 31 / 30)
    figure.supxlabel("the column's standard deviation in its own unit")
    return Picture(
        figure,
        caption=f"A logistic regression predicts {columns['target'][0]}, while its L1 penalty "
        f"tightens. Each dot is one of the {len(order)} columns. Dots that climb from left to "
        "right mean that the wider columns last longer.",
        alt="Two scatter plots of the order in which columns are dropped against their spread. The "
        f"narrower goes first in {share['none']} of pairs raw, and in {share['standard']} "
        "standardized.",
    )


def survivors(columns: pd.DataFrame) -> Picture:
    kept = columns.drop(columns=["feature", "deviation", "target"]) != 0
    narrow = kept.head(len(kept) // 2)
    raw, scaled = narrow[["none", "standard"]].sum()
    title = f"Of the narrower half of the columns, L1 keeps {raw} raw and {scaled} standardized"
    figure, axes = panels(title, height=2 + 0.65 * kept.shape[1])
    for row, (arm, survives) in enumerate(kept.items()):
        fill, edge = (np.where(survives, color(arm), other) for other in ("w", GREY))
        rows = row + np.resize([-0.2, 0, 0.2], len(kept))  # apart, so that neighbours stay visible
        axes.scatter(columns["deviation"], rows, s=80, c=fill, edgecolors=edge)
        axes.axhline(row + 0.5, color=FAINT, lw=1)
    names = [f"{label(arm)}\nkeeps {count}" for arm, count in kept.sum().items()]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    set_log_scale(axes.xaxis, columns["deviation"].min() / 4, columns["deviation"].max() * 4)
    axes.set_xlabel("the column's standard deviation in its own unit (filled: kept)")
    return Picture(
        figure,
        caption=f"The {len(kept)} columns that predict {columns['target'][0]}, placed by their "
        "standard deviation in their own units. Filled dots survive an L1 penalty of the default "
        "strength, 1.",
        alt=f"A row of {len(kept)} dots for each scaler. Of the {len(narrow)} on the left, {raw} "
        f"are filled in the raw row and {scaled} in the standardized one.",
    )


def units(units: pd.DataFrame, risks: pd.DataFrame, rows: pd.DataFrame) -> Picture:
    column, target, old, new = units.loc[0, ["column", "target", "old_unit", "new_unit"]]
    change = units.set_index(["scaler", "penalty"])["probability_change"].map("{:.2f}".format)
    views = [("none", "no penalty"), ("none", "L1 penalty"), ("standard", "L1 penalty")]
    free, raw, scaled = change[views]
    title = f"With L1, a new unit moves a probability by up to {raw}"
    figure, sides = panels(title, 3, height=4.8, sharex=True, sharey=True)
    curves = risks.groupby(["scaler", "penalty"])
    for axes, (arm, penalty) in zip(sides, views, strict=True):
        own = curves.get_group((arm, penalty))
        axes.plot(rows["value"], rows["answer"], "|", color=GREY)
        axes.plot(own["value"], own["old"], color=color(arm), lw=7, alpha=0.5, label=f"in {old}")
        axes.plot(own["value"], own["new"], color=INK, ls="--", lw=2, label=f"in {new}")
        axes.set_title(f"{label(arm)},\n{penalty}", color=color(arm))
        axes.locator_params(axis="x", nbins=3)
    sides[0].set_ylabel("probability of a yes")
    sides[1].set_xlabel(f"{shorten_name(column)} ({old})")
    figure.legend(*sides[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Picture(
        figure,
        caption=f"Predicting {target} from {quote_name(column)} alone, in {old} and in {new}. "
        "Ticks mark the true answers: yes at the top, and no at the bottom. Where the dashes lie "
        "on the broad line, the unit made no difference.",
        alt=f"Three plots of a probability against {quote_name(column)}, each with a curve for "
        f"either unit. They differ by up to {free} with no penalty, {raw} with an L1 penalty, and "
        f"{scaled} with that penalty after standardizing.",
    )


def accuracy(scores: pd.DataFrame, accuracy: pd.DataFrame) -> Picture:
    name, views = accuracy["data"][0], scores.groupby(["data", "model"], sort=False)
    tuned = accuracy[(accuracy["data"] == name) & (accuracy["model"] == "tuned")]
    raw, scaled = tuned.set_index("scaler")["accuracy"][["none", "standard"]]
    title = f"{shorten_name(name)}: tuned, L1 scores {raw:.0%} raw and {scaled:.0%} standardized"
    rows = len(views) // 2
    figure, grid = panels(title, 2, rows, height=1.2 + 2.9 * rows, sharex="row", sharey=True)
    for axes, ((task, tuning), part) in zip(grid.flat, views, strict=True):
        draw_score_strips(axes, part)
        axes.set(title=f"{shorten_name(task)}, {tuning}", xlabel="test accuracy")
    means = accuracy[accuracy["scaler"].isin(["none", "standard"])]
    return Picture(
        figure,
        caption="A dot for each repeat, and a bar at the mean. The default strength is 1; the "
        "tuned one is chosen for each arm on rows held out of its training set.",
        alt="Strip plots of test accuracy. "
        + " ".join(
            f"{each.data}, {each.model}, {label(each.scaler)}: {each.accuracy:.2f}."
            for each in means.itertuples()
        ),
    )


def ranking(sizes: pd.DataFrame) -> Picture:
    settings = sizes[sizes["arm"].isin(["unrelated", "twin"])].groupby("arm", sort=False)
    title = "A useless twin can outrank a real feature"
    figure, sides = panels(
        title, len(settings), height=4.2, sharex=True, sharey=True, squeeze=False
    )
    for axes, (_, fits) in zip(sides.flat, settings, strict=True):
        for row, (name, truth) in enumerate({"strong": 2, "weak": 0.5, "twin": 0}.items()):
            rows = row + np.linspace(-0.25, 0.25, len(fits))
            axes.scatter(fits[name], rows, s=22, color=SERIES[row + 1], alpha=0.6, lw=0)
            axes.plot([truth, truth], [row - 0.35, row + 0.35], color=INK)
        correlation, share = fits[["correlation", "in_order"]].mean()
        axes.set_title(f"correlation {correlation:g}:\n{share:.0%} of fits in the true order")
        axes.set_yticks(range(3), ["strong", "weak", "useless"])
        axes.set(xlabel="size of the weight (bar: the truth)", ylim=(2.5, -0.5))
    return Picture(
        figure,
        caption=f"{len(fits)} simulated samples in each panel, standardized and fitted with no "
        "penalty. The outcome depends on a strong and a weak feature, whose true weights are "
        "marked. The third feature is useless, but may be a near twin of the strong one.",
        alt="Two strip plots of three weights. With independent columns they fall in the true "
        "order. With a near twin, the useless weight is often larger than the weak one.",
    )


PICTURES = [paths, order, survivors, units, accuracy, ranking]
