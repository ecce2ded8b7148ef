"""Pictures for ../precision.py."""

import pandas as pd

from normlab.figures import GREY, INK, SERIES, color, draw_labeled_bars, label, label_line, panels
from normlab.figures.plots import set_log_scale
from normlab.harness.pictures import Picture

LESSON = "07_training_a_network"
CAPTIONS = {
    "swallowed": "How often the small input leaves no trace in the result.",
    "products": "The relative error of a product, in machine epsilons, and its growth.",
    "damage": "The share of each calculation that goes wrong, at most 1.",
    "formats": "The largest number of each format, and the share of two things that go wrong.",
}


def swallowed(swallowed: pd.DataFrame) -> Picture:
    table = swallowed.set_index("ratio").drop(columns="raw distance, both inputs shrunk")
    figure, axes = panels("A distance swallows a small input; fitting weights do not")
    inks = [color("none"), SERIES[4], color("standard"), SERIES[2], INK]
    for (name, share), ink in zip(table.items(), inks, strict=True):
        axes.semilogx(100 * share, "--" if name == "sum, fitting weights" else "-", color=ink)
    for name, ink, at, offset in (
        ("raw distance\nin float32", inks[0], (10**3.7, 62), (-12, 0)),
        ("raw distance\nin float64", inks[1], (10**8.1, 50), (12, 0)),
        ("sum with\nequal weights", inks[3], (10**7.4, 50), (-12, 0)),
        ("standardized distance", inks[2], (1, 0), (1, -13)),
        ("sum with fitting weights", inks[4], (1e10, 0), (-1, -13)),
    ):
        label_line(axes, name, at, ink, offset)
    axes.set(xlabel="the large input's size over the small one's", ylim=(-10, 103))
    axes.set_ylabel("results with no trace of the small input (%)")
    axes.minorticks_off()
    return Picture(
        figure,
        caption="Simulated rows with a small and a large input, in float32 unless "
        "marked. A distance squares the ratio, so it loses the small input first. A weight that "
        "fits its input cancels the ratio, and nothing is lost.",
        alt="Curves that rise from 0 to 100% as the ratio grows: first the float32 distance, then "
        "the sum with equal weights and the float64 distance. The standardized distance and the "
        "sum with fitting weights stay at 0.",
    )


def products(products: pd.DataFrame) -> Picture:
    title = "Within range, large times small loses no accuracy"
    figure, sides = panels(title, 3, height=4.4, sharey=True)
    for axes, (kind, errors) in zip(sides, products.groupby("format", sort=False), strict=True):
        for column, name, ink in (("max", "largest", SERIES[1]), ("mean", "mean", INK)):
            axes.plot(errors["factor"], errors[column], "o-", color=ink)
            label_line(
                axes, name, (1, errors[column].iloc[0]), ink, (1, -20 if column == "max" else 12)
            )
        axes.axhline(1.5, color=GREY, lw=1, ls="--")
        label_line(axes, "the bound", (1, 1.5), GREY, (1, 10))
        last = errors["factor"].max()
        set_log_scale(axes.xaxis, last**-0.05, last**1.05, [1, 1e6 if last > 1e6 else 1e3, last])
        axes.set(title=kind, ylim=(-0.1, 1.1 * products["max"].max()))
    label_line(axes, "out of range", (last, errors["max"].iloc[-1]), SERIES[1], (-8, 0))
    sides[0].set_ylabel("relative error (epsilons)")
    figure.supxlabel("factor by which the input grows and the weight shrinks")
    return Picture(
        figure,
        caption="Simulated products such as 0.4217 × 2.431, against exact fractions, with the "
        "input made larger and the weight as much smaller. Three roundings (input, weight, "
        "product) can cost half an epsilon each. The bound breaks only at the far right, where "
        "weights under 0.00006 are too small for float16 to keep all its digits.",
        alt="The mean and the largest error against the factor, in three formats. The lines are "
        "level and under the bound of 1.5 epsilons, but for the last point of float16.",
    )


def damage(damage: pd.DataFrame) -> Picture:
    table = damage.set_index("scaler")
    title = "Overflow needs dividing, and an offset needs subtracting"
    figure, sides = panels(title, 3, height=4.2, sharex=True, sharey=True)
    names, colors = [label(arm) for arm in table.index], [color(arm) for arm in table.index]
    headings = ["float16 squares", "float32 timestamps", "one-pass variance"]
    for axes, heading, (harm, share) in zip(sides, headings, table.items(), strict=True):
        draw_labeled_bars(axes, names, 100 * share, colors, "{:.0f}%")
        axes.set(xlabel=f"{harm} (%)", xticks=[0, 50, 100], xlim=(0, 135))
        axes.set_title(heading, size=13)
    return Picture(
        figure,
        caption="Squaring the proline of 178 wines in float16, whose largest number is 65,504; "
        "storing 60 consecutive timestamps as float32; and their variance as mean(x²) − mean(x)² "
        "in float64 (shown up to 100%). Dividing cures overflow, but only subtracting the offset "
        "cures the other two, and only before the digits are rounded away. Max-abs happens to "
        "shrink the variance's error here, but does not remove it.",
        alt="Three bar charts. Raw values fail in all three. Max-abs scaling mends only the "
        "overflow, and centering only the other two. Min-max and standardizing mend all three.",
    )


def formats(formats: pd.DataFrame) -> Picture:
    table = formats.query("format in ['float16', 'bfloat16']").sort_values(
        "format", ascending=False
    )
    title = "float16 lacks range, and bfloat16 lacks digits"
    figure, sides = panels(title, 1, 2, width=7, height=5.5, sharex=True)
    names = table["format"] + ", " + table["scaler"].map(label)
    headings = {
        "squares that overflow": "Squares of proline that overflow",
        "years lost": "Calendar years lost to rounding",
    }
    for axes, (harm, heading) in zip(sides, headings.items(), strict=True):
        draw_labeled_bars(axes, names, 100 * table[harm], table["scaler"].map(color), "{:.0f}%")
        axes.set(title=heading, xticks=[0, 50, 100], xlim=(0, 115))
    axes.set_xlabel("share (%)")
    return Picture(
        figure,
        caption="Squaring the proline of 178 wines, and storing the years 1900 to 2024, in the two "
        "16-bit formats. A year is lost when it is rounded to the same number as another. "
        "Standardizing first, in 64 bits, prevents both.",
        alt="Two bar charts. Raw squares overflow only in float16, and raw years are lost only in "
        "bfloat16. Standardized, nothing goes wrong in either.",
    )


PICTURES = [products, swallowed, damage, formats]
