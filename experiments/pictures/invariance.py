"""Pictures for ../invariance.py."""

import numpy as np
import pandas as pd

from normlab import Picture
from normlab.figures import Chart, color, panels
from normlab.figures.scores import draw_gain_strips, plot_heatmap, plot_score_panels
from normlab.formatting import format_percent, quote_name

LESSON = "08_which_models_care"
SCORES = {
    "harm": "Test agreement with the true classes (adjusted Rand index)",
    "svm": "Test accuracy of an RBF SVM on wine",
    "said_to_be_safe": "Test accuracy on wine, with proline in another unit",
    "shapes": "Test accuracy of KNN on simulated columns",
}
CAPTIONS = {
    **{name: f"{score}." for name, score in SCORES.items()},
    **{f"{name}_splits": f"{score}, in each split." for name, score in SCORES.items()},
    "trees": "The share of test predictions that moved, over 3 splits.",
    "who_cares": "The share of test predictions that moved, over 3 splits.",
    "gains": "The points that standardizing gains on each real table, or each split of a lone one.",
    "pixels": "The points that standardizing costs k-means on changed digits.",
    "smoothing": "The points that proline in µg costs naive Bayes, in each split.",
    "cosine": "Test accuracy of cosine KNN, and the share of rows whose most similar row "
    "changes with the widest column in another unit.",
    "threshold": "The share of test predictions that moved, under each part of a tiny unit.",
}
THIRDS = " A numeric target is cut into three classes, and at most about 600 rows are used."


def draw_moved(title: str, moved: pd.DataFrame) -> Chart:
    shares = moved.set_index(["model", "change"])["mean"]
    texts = shares.map(lambda share: "<1" if 0 < share < 0.01 else f"{100 * share:.0f}")
    darkness = np.sqrt(shares / 0.6)  # a square root, so that a few percent can be told from none
    return plot_heatmap(title, texts, darkness, "test predictions that moved (%)", width=8.2)


def harm(harm_splits: pd.DataFrame, noise_columns: int) -> Picture:
    return Picture(
        plot_score_panels(
            "Standardizing helps on wine, and hurts where narrow columns tell little",
            harm_splits,
            "agreement with the true classes",
        ),
        caption="The adjusted Rand index on test rows: 1 is perfect and 0 is chance. A dot for "
        "each split. Pixels share one unit, and the middle ones vary most and tell most. The "
        f"simulated table has one column of signal and {noise_columns} of faint noise.",
        alt="Three strip plots by scaler. Standardizing beats raw for wine, and loses to it for "
        "digits and faint noise.",
    )


def svm(svm_splits: pd.DataFrame) -> Picture:
    return Picture(
        plot_score_panels(
            "Tuning wins back most of what raw units cost an SVM",
            svm_splits,
            "test accuracy on wine",
        ),
        caption="A dot for each split. On the right, raw and standardized each choose their own "
        "penalty (C) and kernel width (gamma) on their training rows.",
        alt="Two strip plots of accuracy. Raw is far behind by default, and close when tuned.",
    )


def said_to_be_safe(said_to_be_safe_splits: pd.DataFrame, factor: float) -> Picture:
    return Picture(
        plot_score_panels(
            "Beside one vastly wider column, only LDA keeps its accuracy",
            said_to_be_safe_splits,
            "test accuracy",
        ),
        caption=f"A dot for each split of the wines, with proline × {factor:,g}. LDA is linear "
        "discriminant analysis, and cosine KNN compares the directions of rows. In scikit-learn, "
        "naive Bayes adds a billionth of the largest variance to every variance (var_smoothing), "
        "which blurs the narrow columns once another is wide enough.",
        alt="Three strip plots of accuracy by scaler. LDA is the same under all. Naive Bayes "
        "and cosine KNN are far lower raw.",
    )


def shapes(shapes_splits: pd.DataFrame) -> Picture:
    return Picture(
        plot_score_panels(
            "Standardizing needs no bell curve", shapes_splits, "test accuracy of KNN"
        ),
        caption="Four simulated columns of one shape, in units up to 1,000 times apart, and a dot "
        "for each split. None of the shapes is a bell curve.",
        alt="Four strip plots of accuracy. In each, the scalers score alike, far above raw.",
    )


def trees(trees: pd.DataFrame, data: object = None) -> Picture:
    worst = trees.groupby("change", sort=False)["mean"].max()
    title = (
        f"A new unit moves {format_percent(worst.iloc[0])} of trees' predictions, and a tiny one "
    )
    title += format_percent(worst.iloc[2])
    return Picture(
        draw_moved(title, trees),
        caption=f"Raw {'rows' if data else 'wines'}, with every column changed in training and "
        "test rows alike. scikit-learn's trees never split between values under 1e-7 apart, as "
        "in a tiny unit. They also keep only about seven digits of each value, which a huge shift "
        "uses up.",
        alt=f"A grid of two models by four changes. {title}.",
    )


def who_cares(who_cares: pd.DataFrame, data: object = None) -> Picture:
    one = who_cares[who_cares["change"].str.startswith("one column")]
    movers = one.loc[one["mean"] > 0.01, "model"]
    title = "Distances and penalties care about units; trees do not"
    if data:
        title = f"A new unit for one column moves {len(movers)} of {len(one)} models by over 1%"
    return Picture(
        draw_moved(title, who_cares),
        caption=f"Each model is trained on standardized {'rows' if data else 'wines'}, and again "
        "with the same settings after a change to training and test rows alike. The one column is "
        f"{quote_name(one['column'].iloc[0])}. A moved prediction is a different one, not always a "
        f"worse one.{THIRDS if data else ''}",
        alt="A grid of twelve models by four changes. A change to one column's unit moves over 1% "
        f"of the predictions of: {', '.join(movers) or 'no model'}.",
    )


def gains(gains: pd.DataFrame, data: object = None) -> Picture:
    by_model = dict(list(gains.groupby("model", sort=False)["gain"]))
    means = {model: f"{gain.mean():+z.1f}" for model, gain in by_model.items()}
    title = f"Standardizing changes an SVM's score by {means['SVM']} points, and a tree's by "
    figure, axes = panels(title + means["tree"])
    draw_gain_strips(axes, by_model, [color("standard")] * len(by_model))
    axes.set_xlabel("points gained by standardizing (at the right: the mean)")
    return Picture(
        figure,
        caption=f"A dot for each {'split of your table' if data else 'of thirty real tables'}, and "
        "a line at the mean. Models train on at most 300 rows, at default settings unless tuned. "
        "The score is accuracy or R², and for k-means the agreement of its clusters with the "
        "classes. For k-means and the last three models, a numeric target is cut into thirds.",
        alt="A strip of dots for each model. The means are: "
        f"{', '.join(f'{model} {mean}' for model, mean in means.items())}.",
    )


PICTURES = [who_cares, gains, harm, svm, said_to_be_safe, shapes, trees]
