# %% [markdown]
# # Which models care?
#
# A lab tells a wine's grape from 13 standardized measurements, with four different models. One
# day a slip in a spreadsheet multiplies one of those columns, proline, by 1,000. It does so for
# every wine, old and new, and all four models are trained again.
#
# No information has been gained or lost. **Yet two of the models change their minds, and two do
# not.** Could you have told which?

# %%
import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import INK, color, label, panels, use_style
from normlab.figures.samples import draw_class_points, draw_decision_regions
from normlab.model_selection.models import make_model_catalog

use_style()

# %% [markdown] tags=["predict"]
# Which two will answer differently?
#
# - **KNN** lets the five nearest wines vote.
# - **Least squares** fits a linear regression for each grape (1 for yes, 0 for no), and picks the
#   highest.
# - A **decision tree** asks a chain of questions, such as "is proline above this threshold?"
# - An **SVM** (support vector machine) takes a weighted vote of the training wines. In the usual
#   kind, called RBF, a wine's vote fades with its distance.
#
# Answer: KNN changes {{ moved["KNN"]:.0% }} of its answers and the SVM {{ moved["RBF SVM"]:.0% }}.
# Least squares changes {{ moved["least squares"]:.0% }}, and the tree {{ moved["tree"]:.0% }}.

# %% name="moved"
wines, grape = datasets.wine()
train, test, train_grape, _ = train_test_split(wines, grape, test_size=0.5, random_state=0)
mean, deviation = train.mean(), train.std()
train, test = (train - mean) / deviation, (test - mean) / deviation


def change(table):
    return table.assign(proline=1000 * table["proline"])


models, moved = make_model_catalog(), {}
for name in ["KNN", "least squares", "tree", "RBF SVM"]:
    before = models[name].fit(train, train_grape).predict(test)
    after = models[name].fit(change(train), train_grape).predict(change(test))
    moved[name] = np.mean(before != after)
    print(f"{name:14} {moved[name]:4.0%} of answers moved")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Predict: one column × 1,000. Who cares?
# - **KNN**: the nearest wines vote
# - **Least squares**: a weighted sum
# - **Decision tree**: "above this threshold?"
# - **SVM**: votes fade with distance
# Answer: KNN changes {{ moved["KNN"]:.0% }} of its answers, the SVM {{ moved["RBF SVM"]:.0% }}.
# Notes: The task is to tell a wine's grape from standardized columns. Proline is multiplied in old
# and new rows alike, and each model is trained again. Take a vote on each. The other two stay put.

# %% [markdown]
# ## One question for every model
#
# A model whose predictions stay put is **invariant** to the change. You need not learn a list of
# them. Ask one question: *has the model a number of its own that can undo the change?*
#
# ### A weight can undo a unit
#
# A linear model predicts $w x + b$. Give the column a new unit and a new zero, $x' = a x + c$, as
# from Celsius to Fahrenheit. Then $x = (x' - c)/a$, and
#
# $$
# w x + b = \frac{w}{a}\, x' + \left(b - \frac{w c}{a}\right) .
# $$
#
# Every line on the old column is also a line on the new one, with the same errors. So the best
# line makes the same predictions, with a weight that is $a$ times smaller. Here is a line that
# predicts the first wine's alcohol from its proline, in two units:

# %%
for factor in (1, 1000):
    column = factor * wines[["proline"]]
    line = LinearRegression().fit(column, wines["alcohol"])
    print(f"weight {line.coef_[0]:.7f}, predicts {line.predict(column)[0]:.4f}")

# %% [markdown]
# This needs the weight to be free. A **penalty** (lesson 5) charges for large weights, so $w/a$
# has another price than $w$. And gradient descent (lessons 2 and 7) may run out of steps before
# it gets there. That is why penalized models and neural networks do care.
#
# ### A threshold can undo any rising curve
#
# A tree only asks whether a value $x$ is above a threshold $t$, which it picks to part the grapes
# as cleanly as it can. For any function $f$ that keeps rising,
#
# $$
# x > t \quad\text{exactly when}\quad f(x) > f(t) .
# $$
#
# The same training rows fall on each side, so the tree finds the same split under a new name. That
# holds for units, shifts, logarithms and ranks, and for each tree of a **random forest** or of
# **boosted trees**.
#
# One detail: the threshold is put halfway between two training values. A unit or a shift keeps
# that point, but a curve moves it, so a rare new row in that gap may change sides.

# %%
for name, column in {"raw": wines[["proline"]], "log": np.log(wines[["proline"]])}.items():
    split = DecisionTreeClassifier(max_depth=1).fit(column, grape).tree_  # one question only
    print(f"{name}: {split.n_node_samples[2]} wines above {split.threshold[0]:.2f}")

# %% [markdown]
# ### A distance has nothing to undo it with
#
# Multiply column 1 by $a$, and the squared distance between two wines $u$ and $v$ is
#
# $$
# a^2 (u_1 - v_1)^2 + (u_2 - v_2)^2 + \dots
# $$
#
# The model has no number of its own beside the $a^2$, so column 1 takes over (lesson 3). That
# solves the puzzle: KNN and the SVM both see only distances. The SVM's vote fades as
# $e^{-\gamma d^2}$ with the distance $d$. Its one setting $\gamma$ (gamma) can undo a change to
# *all* the columns, but not to one of them.

# %% [markdown] tags=["slide"] name="undo"
# ## Can the model undo the change?
# A column $x$ is multiplied by $a$.
#
# **A weight** $w$ can: $\; w x = (w / a) \cdot a x$
#
# **A threshold** $t$ can: $\; x > t \iff a x > a t$
#
# **A distance** between rows $u$ and $v$ cannot:
# $\; a^2 (u_1 - v_1)^2 + (u_2 - v_2)^2$
# Notes: Here a is the positive factor of the new unit. In the first two lines something that the
# model fits absorbs it. In the third nothing does. Ask what a penalty does to the first line.

# %% [markdown]
# ## Watch the maps
#
# Here are the wines on two columns. The tint is the model's answer at each place. The map is always
# drawn in the old unit, so it stands still for a model that is invariant. A ring marks each wine
# whose answer has changed.
#
# **Stretch and shrink proline**, then pick another model.

# %% name="stretch"
pair = wines[["proline", "flavanoids"]].to_numpy()
pair = (pair - pair.mean(axis=0)) / pair.std(axis=0)
figure, axes = panels("The grape that the model names, at each place", width=7, height=5.1)
axes.set(xlim=(-2.4, 4), ylim=(-2.1, 2.3), aspect="equal")
axes.set(xlabel="proline (deviations, before the change)", ylabel="flavanoids (deviations)")
draw_class_points(axes, pair, grape, "grape")
legend = axes.legend(loc="lower right", markerscale=1.6)
tint = draw_decision_regions(axes, clone(models["tree"]).fit(pair, grape).predict)
(rings,) = axes.plot([], [], "o", ms=12, mfc="none", mec=INK, mew=1.3)


def stretch(factor, name):
    unit = np.array([factor, 1])
    before = clone(models[name]).fit(pair, grape).predict(pair)
    model = clone(models[name]).fit(pair * unit, grape)
    new_tint = draw_decision_regions(axes, lambda places: model.predict(places * unit))
    tint.set_data(new_tint.get_array())
    new_tint.remove()
    changed = model.predict(pair * unit) != before
    rings.set_data(*pair[changed].T)
    return f"The answer has changed for {changed.sum()} of the {len(pair)} wines."


slider(
    figure,
    stretch,
    Control("Proline", [0.01, 0.1, 1, 10, 100], start=10, format="× {:g}"),
    Control("Model", ["KNN", "RBF SVM", "penalized logistic", "least squares", "tree"]),
    moving=[tint, *axes.collections, rings, legend],
    alt="Wines by proline and flavanoids, on a map of a model's answers. For KNN and the SVM the "
    "map turns into flat or upright stripes as proline shrinks or grows. For least squares and "
    "the tree it never changes.",
)

# %% [markdown]
# Logistic regression with a penalty (lesson 5) cares mostly in one direction. A shrunken column
# needs a huge weight, which the penalty forbids. A stretched one only needs a small weight, which
# is cheap.

# %% [markdown] tags=["slide"] name="stretch"
# ## Stretch a column: whose map moves?
# Show: stretch
# Notes: Sweep with KNN first: flat stripes at one end, upright at the other. Ask for a prediction
# before each new model. The penalized model loses proline only when it shrinks.

# %% [markdown]
# ## Every model against every change
#
# The experiment `invariance` repeats our opening test with more models and more changes. Three of
# the models are new. **LDA** (linear discriminant analysis) and **naive Bayes** fit a bell curve to
# each grape, and ask under which one a wine is likeliest. **Cosine KNN** takes each row as an arrow
# from zero, and calls two rows near if they point the same way.

# %% [markdown] tags=["predict"]
# Multiply *every* column by 1,000. Does KNN change its answers now?
#
# Answer: No. Every distance grows 1,000 times, so the nearest wines are still the nearest. What
# matters is the size of the columns *beside each other*.

# %% name="grid"
result = normlab.run("invariance")
show(result.figures["who_cares"])

# %% [markdown] tags=["slide"] name="grid"
# ## Every model against every change
# Show: grid
# Notes: Go down the first column: distances, then rates and penalties, then free weights, then
# trees. Ask why KNN ignores a change to all columns, and why only trees survive the curve.

# %% [markdown]
# Read each row with the one question in mind: what could this model use to undo the change?
#
# - A bell curve has a fitted mean and spread, which undo any shift and unit.
# - Cosine KNN ignores the length of a *row*. But stretching a *column* turns every arrow towards
#   that column's axis. Lesson 14 finds that inside a language model.
# - Only trees and forests survive a curve, except for those rare rows between two training values.

# %% [markdown]
# ## When scaling hurts
#
# If distances care, should you always scale for them? Here are scanned digits, whose 64 pixels
# all share one unit. Pixels at the edge are almost always blank, so their standard deviation is
# tiny, and standardizing divides by it.

# %% name="digits"
pixels = datasets.digits()[0].to_numpy()
standardized = normlab.make_scaler("standard").fit_transform(pixels)
worst = standardized.max(axis=1).argsort(kind="stable")[-5:]  # the five with the loudest pixel

figure, grid = panels("Standardized, one stray pixel outshines the digit", 5, 2, height=4.4)
for row, table, arm in zip(grid, [pixels, standardized], ["none", "standard"], strict=True):
    for axes, digit in zip(row, table[worst], strict=True):
        axes.imshow(digit.reshape(8, 8), cmap="Greys", vmin=0, vmax=table.max())
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    row[0].set_ylabel(label(arm), color=color(arm), weight="bold")
show(
    figure,
    alt="Five scanned digits. Raw, each is readable. Standardized, each fades to almost nothing "
    "beside one black pixel at its edge.",
)

# %% [markdown]
# These are the five worst cases: a stray mark becomes a value of up to
# {{ standardized.max():.0f }} deviations. Standardizing costs k-means {{ lost:.0f }} points of
# agreement with the true digits (100 is perfect, and 0 is chance).
#
# It is tempting to blame those edge pixels. But an explanation needs a test too: remove the
# suspect, and see whether the harm goes.

# %%
scores = result.tables["harm"].set_index(["model", "scaler"])["mean"]["Digits, k-means"]
lost = 100 * (scores["none"] - scores["standard"])
for arm, points in [("The digits as they are", lost), *result.tables["pixels"].to_numpy()]:
    print(f"{arm:56} standardizing gains {-points:+.0f}")

# %% [markdown]
# Without the blank edges, over half of the harm stays. The cause is more general: all over the
# picture, the pixels that vary most also tell most, and raw distances rightly listen to them. Deal
# the spreads out at random, and standardizing helps. **Equal say hurts when the spreads were
# telling you something.**

# %% [markdown] tags=["slide"] name="digits"
# ## Equal say, even for a column with nothing to say
# Show: digits
# Notes: These are the five worst cases among 1,797 digits. An edge pixel is nearly always blank,
# so its deviation is tiny, and we divide by it. Yet the edges explain under half of the harm: the
# pixels that vary most tell most, and all of them lose their lead.

# %% [markdown]
# Below are the wines, the digits, and a simulated table with one useful column among many of faint
# noise. The score is that agreement again, from 0 to 1. Standardizing helps only the wines, whose
# spreads are accidents of their units. Lesson 11 counts how often each case occurs in real tables.

# %% name="harm"
show(result.figures["harm"])

# %% [markdown] tags=["slide"] name="harm"
# ## Scale when the units are arbitrary, not by reflex
# Show: harm
# Notes: Wine has mixed units, and scaling helps. In the other two, a small spread really did mean
# a column of little use. Min-max barely changes the digits: most pixels already span 0 to 16.

# %% [markdown]
# ## The fine print
#
# The zeros of the trees and of naive Bayes hold in mathematics, but not always in a library.
# scikit-learn's trees keep each value as a float32, with about seven digits (lesson 7). Add a
# billion, as a clock does that counts seconds from 1970:

# %%
print(np.float32(np.array([1, 2, 3]) + 1e9).astype(int))

# %% [markdown]
# Three values have become one, and no threshold can part them. Add a billion to every column of the
# wines, and {{ rounded:.0% }} of a tree's predictions move. Subtract a starting time first.
#
# A tiny unit fails too, as with nanometres written in metres: {{ tiny:.0% }} of the predictions
# move. That is not rounding, for a float32 keeps its seven digits at any such size. These trees
# have a fixed rule never to split between values that are under 1e-7 apart.

# %%
for gap in (1e-6, 1e-8):
    two_values = np.float32([[0], [gap]])
    leaves = DecisionTreeClassifier().fit(two_values, ["a", "b"]).get_n_leaves()
    print(f"{gap} apart: float32 holds {len(np.unique(two_values))} values, the tree sees {leaves}")

# %% [markdown]
# Naive Bayes, to avoid dividing by zero, adds a billionth of the *largest* variance to every
# variance. In the grid that is harmless. But write raw proline in micrograms, not milligrams, and
# it comes to {{ 1e-9 * (1000 * wines["proline"]).var():.0f }}, which swamps alcohol's
# {{ wines["alcohol"].var():.2f }}. Here is what that costs, beside two other models that are often
# said to need no scaling.

# %% name="safe"
tree = result.tables["trees"].set_index(["model", "change"])["mean"]["tree"]
rounded, tiny = tree["huge shift: + 1e9"], tree["tiny unit: × 1e-9"]
show(result.figures["said_to_be_safe"])

# %% [markdown]
# ## The verdicts
#
# First, on which models need scaling:

# %% name="model_verdicts"
verdicts(
    result, "trees-ignore-scale", "probability-models-ignore-scale", "similarity-needs-no-scaling"
)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: model_verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown]
# Then, on what scaling brings. One common rule says to standardize only bell-shaped columns, but
# nothing in $(x - \text{mean}) / \text{deviation}$ asks for a shape.

# %% name="scaling_verdicts"
verdicts(
    result, "rbf-svm-needs-scaling", "scaling-improves-models", "standardizing-needs-gaussian-data"
)

# %% [markdown]
# ## Exercises
#
# ### 8.1 Is cosine safe?
#
# The **cosine similarity** of two rows is the cosine of the angle between their arrows: `u @ v`,
# divided by both of their lengths. Write it. Then print it for `np.array([1, 2])` and
# `np.array([2, 1])`. Multiply one *row* by 100, and then the first *column*. Which changes the
# answer?


# %%
def cosine(u, v):
    """1 for arrays that point the same way, 0 at a right angle, and -1 for opposite ways."""
    ### BEGIN SOLUTION
    return u @ v / np.sqrt((u @ u) * (v @ v))
    ### END SOLUTION


check("8.1", cosine)

# %% tags=["key"]
from normlab.course.cases import random_column

cases = [
    (np.array([1.0, 2, 4]), np.array([3.0, -1, 2])),
    (np.array([1.0, 2]), np.array([-3.0, -6])),
    (np.array([2.0, 1]), np.array([-2.0, 4])),
]


def random_case(rng):
    size = rng.integers(3, 8)
    return random_column(rng, size), random_column(rng, size)


hint = "The length of u is np.sqrt(u @ u). Divide u @ v by the product of the two lengths."
length = np.linalg.norm
mistakes = {
    "Divide by the lengths, or a longer row will seem more alike.": lambda u, v: u @ v,
    "You divided by the squared lengths. Take the root.": lambda u, v: u @ v / (u @ u) / (v @ v),
    "You divided by one length and multiplied by the other. Put brackets around the two.": (
        lambda u, v: u @ v / length(u) * length(v)
    ),
    "len(u) counts the entries. The arrow's length is np.sqrt(u @ u).": (
        lambda u, v: u @ v / len(u) / len(v)
    ),
    "Keep the sign: arrows that point opposite ways have a cosine of −1.": (
        lambda u, v: abs(cosine(u, v))
    ),
    "u * v multiplies entry by entry. Add those up, or write u @ v.": (
        lambda u, v: u * v / length(u) / length(v)
    ),
}

# %% [markdown]
# ### 8.2 Test any model yourself
#
# Write the test that this lesson rests on. `change` is a function from a table to a changed
# table, and `model` has `fit(X, y)` and `predict(X)`.


# %%
def share_moved(model, change, X_train, y_train, X_test):
    """The share of test predictions that differ once all rows have been changed."""
    ### BEGIN SOLUTION
    before = model.fit(X_train, y_train).predict(X_test)
    after = model.fit(change(X_train), y_train).predict(change(X_test))
    return np.mean(before != after)
    ### END SOLUTION


check("8.2", share_moved)


# %% tags=["key"]
def stretching(rng, model, units):
    rows = rng.normal(size=(rng.integers(150, 300), len(units)))
    classes, n = np.digitize(rows.sum(axis=1), [-0.7, 0.7]), rng.integers(40, 100)
    return model, lambda X: X * units + 2, rows[:n], classes[:n], rows[n:]


cases = [
    stretching(np.random.default_rng(0), KNeighborsClassifier(), [30, 1]),
    stretching(np.random.default_rng(1), KNeighborsClassifier(), [4, 4]),  # nothing moves
]


def random_case(rng):
    units = 10 ** rng.uniform(-2, 2, rng.integers(2, 5))
    return stretching(rng, KNeighborsClassifier(rng.integers(1, 8)), units)


hint = "Fit and predict on the old rows. Then apply `change` to both tables, and do it again."


def changing(training, testing):
    def attempt(model, change, X, y, X_test):
        before = model.fit(X, y).predict(X_test)
        model.fit(change(X) if training else X, y)
        return np.mean(before != model.predict(change(X_test) if testing else X_test))

    return attempt


mistakes = {
    "You changed only the test rows. Train again on the changed rows.": changing(False, True),
    "You changed only the training rows. Change the test rows too.": changing(True, False),
    "That is the share that stayed the same.": lambda *case: 1 - share_moved(*case),
    "That is a count. Divide it by the number of test rows.": (
        lambda *case: share_moved(*case) * len(case[-1])
    ),
}

# %% [markdown]
# ### To discuss
#
# The SVM cares about units, so a colleague says: "I tune its settings anyway, and that will take
# care of it." Is she right? Here is its accuracy on the wines. `C` sets its penalty, and `gamma`
# how fast a vote fades.

# %%
svm = result.tables["svm"].pivot(index="scaler", columns="model", values="mean")
svm.loc[["none", "standard"]].rename(label).rename_axis(index=None, columns=None).round(2)

# %% [markdown] tags=["solution"]
# Mostly, at a price. Tuning lifts raw accuracy from {{ svm.loc["none", "default settings"]:.0% }}
# to {{ svm.loc["none", "C and gamma tuned"]:.0% }}, but only with a search that spans eight or nine
# powers of ten in each setting. With a tiny gamma and almost no penalty the SVM is close to a
# linear model, whose weights can undo units. Standardizing gives
# {{ svm.loc["standard", "default settings"]:.0% }} with no search at all. Lesson 11 finds much the
# same on thirty tables.

# %% [markdown]
# ## Summary
#
# - A model ignores what it can undo: a free weight undoes a unit, a threshold any rising curve.
# - Distances, penalties and learning rates cannot undo a unit, so scale the columns for them.
# - Scaling can hurt where the widest columns are also the most telling: test it.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - *Importance of Feature Scaling*, an example in scikit-learn's documentation: the same wines
#   under KNN and PCA, with code to change.
# - *Compare the effect of different scalers on data with outliers*, in the same place: pictures of
#   what each scaler hands to the model.
# - de Amorim, Cavalcanti and Cruz (2023), *The choice of scaling technique matters for
#   classification performance*: which of twenty classifiers care, on 82 tables.

# %% [markdown] tags=["misconceptions"]
# - **"Linear models need scaling."** Solved exactly and with no penalty, they do not. It is the
#   penalty or the gradient descent that does; `LogisticRegression` has a penalty by default.
# - **"Scaling will improve my random forest."** With the same seed it parts the training rows in
#   the same way. A rare new row may change sides: by rounding, or because a curve has moved the
#   halfway point. That is as likely to hurt as to help.
# - **"Trees fail in tiny units because of rounding."** The values stay distinct. It is a fixed
#   smallest gap in scikit-learn; rounding is what a huge shift causes.
# - **"A prediction that moved is a prediction that got worse."** The grid shows who listens to
#   units, not which unit is best.
# - **"Cosine similarity is already normalized."** By row. Units belong to columns.
# - **"Standardizing needs a normal distribution."** It needs a mean and a deviation, no more.
