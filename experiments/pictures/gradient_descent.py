"""Pictures for ../gradient_descent.py."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from normlab.figures import FAINT, GREY, INK, SERIES, color, label, label_line, panels
from normlab.figures.descent import StoredDescent, draw_loss_surface
from normlab.figures.plots import set_log_scale, shorten_name
from normlab.formatting import (
    format_large_number,
    format_list,
    format_number,
    format_percent,
    quote_name,
)
from normlab.harness.pictures import Picture

LESSON = "02_gradient_descent"
NOT_RUN = (
    "The prediction is exact for two weights, and an upper bound for more. An empty cell was not "
    "run: it would take too long."
)
CAPTIONS = {
    "columns": "Your columns. One that a line predicts from those before it is not used.",
    "real_tables": "The condition number of real tables, with an intercept: raw, standardized, "
    "after min-max, and after min-max with its columns centered, widened or both.",
    "steps": f"Simulated valleys of two weights. {NOT_RUN}",
    "zigzag": "Walks down a simulated valley of condition number 100. With no zigzag, the walls "
    "have a smaller rate of their own; with a quick floor, the floor has a larger one.",
    "mends": "The steps after min-max, and on the way from there to standardized columns.",
    "scalers": "From the columns' means and spreads to the steps. `condition_of_slopes` is the "
    f"condition number when the intercept is solved exactly. {NOT_RUN}",
    "changes": "The tests of the causes: three valleys, each changed in several ways. The last "
    "is that of all the table's columns, standardized.",
    "caps": "The cap on the rate, and the share of the loss left at 1% under it and 1% over it.",
    "best_fits": "The best fit's root mean squared error, and the most that a fitted value moved, "
    "in deviations of the target.",
    "sweep": "The share of the avoidable loss left at the end, cut off at 1e-12 and 100.",
    "curves": "The same share at every step, at the rate of the sweep that gave the lowest curve.",
    "theory": "The steps that each condition number predicts.",
    "views": "The valleys of two weights that are drawn: their columns, and the steps down them.",
    "bowls": "The bottom and the Hessian of each valley that is drawn.",
    "paths": "The steps that are drawn in those valleys.",
}


def count(run: pd.Series) -> str:
    """The steps of a run, or the prediction where there was no run."""
    ran = pd.notna(run["measured_steps"])
    return format_large_number(run["measured_steps" if ran else "predicted_steps"])


def takes(runs: pd.DataFrame) -> str:
    return "takes" if runs["measured_steps"].notna().all() else "is predicted to take"


def counts(runs: pd.DataFrame, name: str) -> str:
    """The same for each row, in words."""
    return ", ".join(f"{label(run[name])} {count(run)}" for _, run in runs.iterrows())


def step_bar(axes: Axes, name: str, run: pd.Series, shade: str) -> None:
    """A bar of steps, hollow if it is a prediction."""
    ran = pd.notna(run["measured_steps"])
    steps = run["measured_steps" if ran else "predicted_steps"]
    bar = axes.barh(name, steps, 0.7, fill=ran, color=shade, edgecolor=shade, linewidth=1.5)
    axes.bar_label(bar, [count(run)], padding=4, size=12)
    axes.tick_params(axis="y", length=0)


def valleys(
    views: pd.DataFrame,
    bowls: pd.DataFrame,
    paths: pd.DataFrame,
    columns: pd.DataFrame | None = None,
) -> Picture:
    runs = views[views["view"] == "slopes"].set_index("arm")
    slow, quick = (count(run) for _, run in runs.iterrows())
    narrow, wide = runs.loc["none", ["first", "second"]]
    finding = f"{takes(runs)} {slow} steps raw, and {quick} standardized"
    if columns is None:
        title, about = f"The same fit {finding}", "the prices of Ames houses"
        note = "Gradient descent on Ames house prices, each at its best rate"
        units = [("weight of age ($ per year)", "weight of area ($ per sq ft)")]
        units += [("age ($ per deviation)", "area ($ per deviation)")]
    else:
        title = f"On the narrowest and the widest column, descent {finding}"
        about = f"{columns['target'][0]}, fitted to {quote_name(narrow)} and {quote_name(wide)}"
        note = "Gradient descent, each at its best rate"
        units = [
            (f"weight of {shorten_name(narrow, 20)}", f"weight of {shorten_name(wide, 20)}")
        ] * 2
    figure, sides = panels(
        title, 2, height=4.3 if columns is None else 4.7, width_ratios=[1.75, 0.95]
    )
    for axes, arm, (across, up) in zip(sides, runs.index, units, strict=True):
        each, raw = StoredDescent(bowls, paths, "slopes", arm), arm == "none"
        shape, margin = (1.75, 0.1) if raw else (0.95, 0.25)
        if draw_loss_surface(axes, each, each.path, color(arm), shape, margin).is_too_thin():
            axes.axline(each.path[0], each.optimum, color=color(arm), lw=1.5, zorder=1)
            words = "the valley is thinner than this line"
            label_line(axes, words, tuple(each.optimum / 2), color(arm), (0, 22))
        axes.set_title(f"{label(arm)} columns", color=color(arm), size=14, weight="bold")
        label_line(axes, "start", each.path[0], INK, (0, -17))
        label_line(axes, "best fit", tuple(each.optimum), INK, (0, -24) if raw else (14, 6))
        axes.set(xlabel=across, ylabel=up)
        if not raw and columns is None:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    figure.supxlabel(f"{note}, intercept solved exactly", x=0.01, ha="left", size=11, color="0.35")
    lengths = [format_number(condition**0.5) for condition in runs["condition_number"]]
    return Picture(
        figure,
        caption=f"Contours of the squared error for {about}, on equal axes, and the steps from "
        "zero weights at each side's best rate. The intercept is solved exactly, so that two "
        "weights are left to draw. A path that stops short of the star was too long to draw in "
        "full.",
        alt=f"Two contour maps. Raw, the contours are {lengths[0]} times as long as wide, and "
        f"descent takes {slow} steps. Standardized, they are {lengths[1]} times as long, and it "
        f"takes {quick}.",
    )


def scalers(scalers: pd.DataFrame, columns: pd.DataFrame | None = None) -> Picture:
    tables = scalers.groupby("data", sort=False)
    first = tables.get_group(scalers["data"][0]).sort_values("condition_number")
    figure, (sides,) = panels(
        "The choice of scaler sets the number of steps",
        len(tables),
        height=1.8 + 0.42 * len(first),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    for axes, (name, runs) in zip(sides, tables, strict=True):
        for arm, run in runs.set_index("scaler").loc[first["scaler"]].iterrows():
            step_bar(axes, label(arm), run, color("minmax" if "min-max" in arm else arm))
        set_log_scale(
            axes.xaxis, 0.8, (3 * scalers["predicted_steps"].max()) ** (1 + 0.2 * len(tables))
        )
        axes.set(title=shorten_name(name, 50), xlabel="steps (hollow: predicted, not run)")
    repeats = [] if columns is None else columns["column"][~columns["used"]].tolist()
    return Picture(
        figure,
        caption="Steps to fit a slope for each column and the intercept, each scaler at its own "
        "best rate. A hollow bar is the theory's upper bound, for a run too long to make."
        + (f" Left out, as they repeat other columns: {format_list(repeats)}." if repeats else ""),
        alt=f"Bars of steps on a log scale. For {first['data'].iloc[0]}: "
        f"{counts(first, 'scaler')}.",
    )


def two_causes(mends: pd.DataFrame) -> Picture:
    runs = mends.set_index("change")
    shown = runs.loc[["minmax", "centered and widened", "standard"]]
    as_it_is, both, standard = (count(run) for _, run in shown.iterrows())
    title = (
        f"Min-max {takes(shown)} {as_it_is} steps; centered and widened, {both}; standardized, "
        f"{standard}"
    )
    figure, axes = panels(title, height=4.4)
    for change, run in runs.iterrows():
        step_bar(axes, label(change), run, color(change if change == "standard" else "minmax"))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.set_xlabel(
        "steps" if runs["measured_steps"].notna().all() else "steps (hollow: predicted)"
    )
    return Picture(
        figure,
        caption="The columns after min-max, with an intercept to learn. Centering subtracts each "
        "column's mean. Widening multiplies all columns by the one factor that helps most, which "
        "may be 1. Standardizing gives each column a factor of its own: min-max made their ranges "
        "equal, but not their spreads.",
        alt=f"Five bars of steps: {counts(runs.reset_index(), 'change')}.",
    )


def steps(
    scalers: pd.DataFrame, theory: pd.DataFrame, steps: pd.DataFrame | None = None
) -> Picture:
    figure, axes = panels("The condition number predicts the number of steps")
    axes.plot(theory["condition_number"], theory["predicted_steps"], c=GREY, label="theory")
    for name, runs, shade, marker in (
        ("simulated valleys", steps, INK, "o"),
        ("the data, under each scaler", scalers, SERIES[2], "D"),
    ):
        if runs is not None:
            ran, left = runs.dropna(), runs[runs["measured_steps"].isna()]
            style = {"ls": "", "marker": marker, "color": shade, "ms": 8}
            axes.plot(ran["condition_number"], ran["measured_steps"], label=name, **style)
            axes.plot(left["condition_number"], left["predicted_steps"], mfc="white", **style)
    axes.plot([], [], "o", color=GREY, mfc="white", ms=8, label="predicted, not run")
    first = scalers[scalers["data"] == scalers["data"][0]].set_index("scaler")
    for arm in ("none", "minmax", "standard"):
        at = first.loc[arm, ["condition_number", "predicted_steps"]]
        name = f"{shorten_name(first['data'][arm])}, {label(arm)}"
        axes.plot(*at, "o", ms=16, mfc="none", mec=color(arm), mew=2, label=name)
    set_log_scale(axes.xaxis, 0.7, theory["condition_number"].max())
    set_log_scale(axes.yaxis, 0.6, 10 * theory["condition_number"].max())
    axes.set(xlabel="condition number (steepest curvature / gentlest)", ylabel="steps to arrive")
    axes.legend(loc="upper left", labelspacing=0.7)
    return Picture(
        figure,
        caption="At the best rate each step leaves at most (κ − 1)/(κ + 1) of the error, where κ "
        "is the condition number. The line follows from that alone: nothing was fitted to the "
        "dots.",
        alt="Steps against condition number, on log scales. All measured runs lie on or under the "
        "rising line of the theory.",
    )


def roundness(
    views: pd.DataFrame,
    bowls: pd.DataFrame,
    paths: pd.DataFrame,
    columns: pd.DataFrame | None = None,
) -> Picture:
    runs, shapes = views[views["view"] != "slopes"], []
    minmax, _, twins, _ = (format_number(each**0.5) for each in runs["condition_number"])
    title = (
        f"One min-max column: contours {minmax} times as long as wide. Two standardized ones, "
        f"correlated {format_number(runs['correlation'].iloc[-1])}: {twins} times"
    )
    figure, grid = panels(title, 2, 2, height=6.6)
    for axes, (_, run) in zip(grid.flat, runs.iterrows(), strict=True):
        each, arm = StoredDescent(bowls, paths, run["view"], run["arm"]), run["arm"]
        draw_loss_surface(axes, each, each.path, color(arm), aspect_ratio=2)
        if run["view"] == "line":
            about, across, up = f"{shorten_name(run['first'])} alone", "slope", "intercept"
        else:
            about = f"two columns, correlation {format_number(run['correlation'])}"
            across, up = "first weight", "second weight"
        shapes.append(
            f"{label(arm)}: length ÷ width = {format_number(run['condition_number'] ** 0.5)}"
        )
        axes.set_title(f"{about}\n{shapes[-1]}", color=color(arm), size=12)
        axes.set(xlabel=across, ylabel=up, xticks=[], yticks=[])
    pair = f"{quote_name(run['first'])} and {quote_name(run['second'])}"
    return Picture(
        figure,
        caption="Above, a line through one column. After min-max the column is narrow and off "
        "center; standardizing mends both. Below, the slopes of "
        f"{'two simulated columns' if columns is None else pair}, which can stand in for each "
        "other as far as the columns are correlated. Whitening removes the correlation.",
        alt=f"Four contour maps with descent paths. For one column, {shapes[0]}, and {shapes[1]}. "
        f"For two, {shapes[2]}, and {shapes[3]}.",
    )


def sweep(sweep: pd.DataFrame, caps: pd.DataFrame, curves: pd.DataFrame) -> Picture:
    figure, axes = panels("Each scaler has its own cap on the learning rate")
    for arm, cap in zip(caps["scaler"], caps["cap"], strict=True):
        own, name = sweep[sweep["scaler"] == arm], f"{label(arm)}: cap {cap:.2g}"
        axes.plot(own["rate"], own["loss_left"], color=color(arm), label=name)
    floor, ceiling = sweep["loss_left"].agg(["min", "max"])
    axes.axhspan(1, ceiling, color=FAINT)
    axes.text(0.01, 0.98, "worse than the start", transform=axes.transAxes, va="top", size=12)
    set_log_scale(axes.xaxis, sweep["rate"].min(), 3 * sweep["rate"].max())
    set_log_scale(axes.yaxis, floor / 3, ceiling / 1.5)
    axes.set_xlabel("learning rate")
    axes.set_ylabel(f"share of the loss left after {curves['step'].max()} steps")
    axes.legend(loc="lower left", labelcolor="linecolor")
    return Picture(
        figure,
        caption="200 rates for each scaler. Each curve shoots up at its cap: 2 over the steepest "
        "curvature. The loss left is the share of the way from zero weights to the best fit that "
        "remains.",
        alt="A curve for each scaler, of the loss left against the learning rate. Each falls as "
        f"the rate grows, and then shoots up. {'; '.join(axes.get_legend_handles_labels()[1])}.",
    )


def loss_curves(curves: pd.DataFrame) -> Picture:
    floor, last = curves["loss_left"].min(), curves["step"].max()
    left = curves[curves["step"] == last].set_index("scaler")["loss_left"].map(format_percent)
    figure, axes = panels(
        f"After {last} steps, {left['none']} of the avoidable loss is left raw, and "
        f"{left['standard']} standardized"
    )
    for arm, curve in curves.set_index("step").groupby("scaler", sort=False)["loss_left"]:
        axes.plot(curve[curve.shift(fill_value=1) > floor], color=color(arm), label=label(arm))
    set_log_scale(axes.yaxis, floor, 2)
    axes.set(xlabel="step", ylabel="share of the loss left", xlim=(0, last))
    figure.legend(loc="outside right center", labelcolor="linecolor")
    return Picture(
        figure,
        caption="Each scaler runs at the rate of the sweep that gave its lowest curve. A curve "
        "that goes flat has settled the steep directions, and looks finished when it is only slow.",
        alt="Loss against steps, on a log scale. Left at the end: "
        f"{', '.join(f'{label(arm)} {share}' for arm, share in left.items())}.",
    )


def zigzag(zigzag: pd.DataFrame, bowls: pd.DataFrame, paths: pd.DataFrame) -> Picture:
    figure, sides = panels("The shorter path takes more steps", 2)
    widest = StoredDescent(bowls, paths, "zigzag", "best rate").path
    for axes, (name, steps, length) in zip(sides, zigzag.to_numpy()[:2], strict=True):
        each = StoredDescent(bowls, paths, "zigzag", name)
        draw_loss_surface(axes, each, each.path, SERIES[3]).set_view(widest, 1.1)
        axes.set_title(f"{name}: {steps:,.0f} steps\n{length:.1f} times the straight line")
        axes.set_xlabel("gentle weight")
    sides[0].set_ylabel("steep weight")
    return Picture(
        figure,
        caption="One simulated valley, at two rates. The steps along the floor are small in both, "
        "and halving the rate halves them. On the right, dots mark the first 40 steps.",
        alt="Two paths down the same valley. One zigzags widely. The other drops to the floor and "
        "follows it, and takes about twice as many steps.",
    )


PICTURES = [valleys, scalers, two_causes, steps, roundness, sweep, loss_curves, zigzag]
