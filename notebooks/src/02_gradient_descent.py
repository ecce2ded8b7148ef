# %% [markdown]
# # Gradient descent: the long valley
#
# Two students fit the same line to the prices of {{ len(houses):, }} houses in Ames, Iowa, from
# each house's age and living area. Both improve the line step by step, in the same way and
# with the best step size, and they reach the same predictions.
# **One takes {{ raw_steps:,.0f }} steps. The other takes {{ scaled_steps:.0f }}.**
#
# All that the second did was to divide each column by a number first. Why should that matter?
#
# This lesson takes two sittings. The first solves the puzzle, and ends with exercises 2.1 and 2.2.
# The second asks whether another scaler or a cleverer method would do, and ends with exercise 2.3.

# %%
import numpy as np

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import GREY, INK, SERIES, color, panels, use_style
from normlab.figures.descent import LossSurfacePlot
from normlab.learning.loss_surface import LossSurface

use_style()

# %% name="houses"
houses = datasets.ames()[["age", "living_area", "price"]]  # years, square feet, dollars
houses.head(3)

# %% [markdown] tags=["slide"] name="puzzle"
# ## The same fit: {{ raw_steps:,.0f }} steps, or {{ scaled_steps:.0f }}?
# Two students fit a line to house prices, step by step. One first divides each column by a number.
# Show: houses
# Notes: These are real sales from Ames, Iowa, in years, square feet and dollars. Both students use
# gradient descent, tuned as well as it can be, and get the same predictions. Leave the "why" open.

# %% [markdown]
# ## First sitting: walking downhill
#
# The model predicts a price as $w_1 \cdot \text{age} + w_2 \cdot \text{area}$, and the **weights**
# $w$ are what it learns. For now we **center** the columns and the price: we subtract their means,
# so that the line needs no intercept. (That solves for the intercept exactly.)
#
# A house's **error** is its prediction minus its price. The **loss** $L$ says how wrong the weights
# are on all $n$ houses:
#
# $$
# L = \frac{1}{2n} \sum_i \text{error}_i^2
# $$
#
# Which way is downhill? Raise the weight of column $j$ a little, and the error of house $i$ grows
# at the rate $x_{ij}$, its value in that column. The slope of $\frac12 \text{error}^2$ is the error
# itself, so by the chain rule
#
# $$
# \text{slope along } w_j = \frac1n \sum_i \text{error}_i \cdot x_{ij}
# $$
#
# The list of these slopes is the **gradient**, and it points uphill. **Gradient descent** takes a
# step the other way, again and again. The **learning rate** $\eta$ (eta) says how far.
#
# $$
# w \leftarrow w - \eta \cdot \text{gradient}
# $$

# %%
centered = (houses - houses.mean()).to_numpy()
X, y = centered[:, :2], centered[:, 2]


def first_steps(X, rate):
    w = np.zeros(2)
    for step in range(5):
        errors = X @ w - y  # X @ w is each row's values times the weights, added up
        print(f"step {step}: typical error ${np.sqrt(np.mean(errors**2)):,.0f}")
        gradient = errors @ X / len(X)  # for each column, the mean of error times value
        w = w - rate * gradient


# %% [markdown] tags=["predict"]
# A rate of 0.001 sounds careful. What will it do to the error?
#
# Answer: The error explodes, about {{ 0.001 * raw.max_curvature - 1:.0f }} times larger each step.
# A rate is never small or large by itself: that depends on the units of the columns.

# %%
first_steps(X, rate=0.001)

# %% [markdown] tags=["slide"] name="careful-step"
# ## Predict: a careful step downhill
# The **loss** says how wrong the weights $w$ are. Its **gradient** points uphill, so step back:
#
# $$ w \leftarrow w - \text{rate} \cdot \text{gradient} $$
#
# With a rate of 0.001, what happens to the error?
# Answer: It is multiplied by about {{ 0.001 * raw.max_curvature - 1:.0f }} at every step.
# Notes: w is the two weights, and the loss is half the mean squared error. Think of walking
# downhill in fog. Take a vote: does the error fall fast, fall slowly, or grow?

# %% [markdown]
# A far smaller rate is safe, but after one good step the error only creeps.

# %%
first_steps(X, rate=0.000004)

# %% [markdown]
# ## One weight: the rate has a cap
#
# To see what is going on, start with a single column $x$, and call the price $y$. The error is
# $w x_i - y_i$. Put that into the slope:
#
# $$
# \text{slope} = c\, w - \frac1n \sum_i x_i y_i, \quad c = \frac1n \sum_i x_i^2
# $$
#
# The loss is a parabola, and its **curvature** $c$ says how fast the slope grows. For a centered
# column, **$c$ is the variance**: a wide column makes a steep parabola.
#
# At the best weight $w^*$ the slope is zero, so the sum that we subtract must equal $c\, w^*$. That
# makes the slope $c\,d$, where $d = w - w^*$ is the distance left to go. One step does this:
#
# $$
# d \leftarrow d - \eta\, c\, d = (1 - \eta c)\, d
# $$
#
# Every step multiplies the distance by the same factor. **Raise the rate**, and find where the
# first step lands at the bottom, where the steps start to bounce, and where they escape.

# %% name="bounce"
figure, axes = panels("Steps creep, land, bounce or escape", width=7, height=4.6)
d = np.linspace(-2.2, 2.2, 200)
axes.plot(d, d**2 / 2, color=GREY)
axes.set(xlim=(-2.2, 2.2), ylim=(-0.1, 1.8), xlabel="distance from the best weight", ylabel="loss")
axes.locator_params(nbins=5)
axes.text(-1.1, 0.5, "start", ha="right", va="top", weight="bold")
(hops,) = axes.plot([], [], "o-", color=SERIES[1], lw=1.5, ms=8)
(first,) = axes.plot([-1], [0.5], "o", color=INK, ms=11)


def bounce(rate_times_curvature):
    factor = 1 - rate_times_curvature
    distances = -(factor ** np.arange(9))
    hops.set_data(distances, distances**2 / 2)
    if factor == 0:
        return "The first step lands at the bottom."
    fate = "shrinks" if abs(factor) < 1 else "never shrinks" if abs(factor) == 1 else "grows"
    return f"Each step multiplies the distance by {factor:.1f}, so it {fate}."


slider(
    figure,
    bounce,
    Control("Rate × curvature", [0.1, 0.3, 0.6, 1, 1.3, 1.6, 1.8, 1.9, 2, 2.1, 2.3], start=0.3),
    moving=[hops, first],
    alt="Eight steps on a parabola. With a small rate they creep down one side, with a larger one "
    "they bounce from side to side, and past 2 they climb out.",
)

# %% [markdown] tags=["slide"] name="one-weight"
# ## One weight: how large a rate is too large?
# **Curvature** is how fast the slope grows. It is the column's variance.
# Show: bounce
# Notes: The slope is curvature times distance, so a step multiplies the distance by 1 minus rate
# times curvature. Stop at 1 (one step), at 2 (for ever) and past 2. The variance depends on the
# unit, and so the largest safe rate does too: that is why 0.001 blew up.

# %% [markdown]
# The distance shrinks only while the factor $1 - \eta c$ stays above $-1$. That puts a **cap** on
# the rate: $\eta < 2/c$. Each column has its own.

# %%
for name, curvature in zip(["age", "area"], X.var(axis=0), strict=True):
    print(f"{name:5} curvature {curvature:7,.0f}  cap {2 / curvature:.7f}")

# %% [markdown]
# Our careful 0.001 suited age, and was {{ 0.001 * X[:, 1].var() / 2:.0f }} times too large for
# area.
#
# ## Two weights, and only one rate
#
# With two weights the loss is a landscape. We draw it as a map does, with **contours**: lines of
# equal loss. Two unrelated columns with the same spread make a round bowl. If one is wider, its
# weight has the larger curvature, and the bowl is squeezed into a valley with steep walls and a
# gentle floor. The **condition number** $\kappa$ (kappa) measures that stretch:
#
# $$
# \kappa = \frac{c_\text{steep}}{c_\text{gentle}}
# $$
#
# The contours are then $\kappa^{1/2}$ times as long as they are wide. In the picture below, descent
# starts at the large dot and heads for the star. We say that it has **arrived** when
# a millionth of the distance is left.

# %% [markdown] tags=["predict"]
# At a rate of 0.1, the path zigzags from wall to wall, which looks wasteful. At 0.05 it runs neatly
# along the floor. Which arrives sooner? Decide, and then move the rate.
#
# Answer: The zigzag, in about half the steps. With or without the bouncing, the floor must be
# crossed in small steps, and half the rate makes them half as long.

# %% name="valley"
figure, axes = panels("The longer the valley, the smaller the rate", width=7, height=4.9)
plot = LossSurfacePlot(axes, SERIES[3])
axes.set(xlim=(-0.7, 5.3), ylim=(-0.8, 2.8), xlabel="gentle weight", ylabel="steep weight")


def stretch(condition, rate):
    valley = LossSurface.from_condition_number(condition, [4, 1])  # the gentle curvature is 1
    plot.path_line.set_color("firebrick" if rate > valley.max_learning_rate else INK)
    if rate > valley.max_learning_rate:
        plot.update(valley, valley.descend(rate, max_iter=6).history)
        return f"It blows up: this valley caps the rate at {valley.max_learning_rate:.2g}."
    run = valley.descend(rate, max_iter=2000)
    plot.update(valley, run.history)
    return f"Steps to arrive: {run.n_iter:,.0f}."


slider(
    figure,
    stretch,
    Control("Stretch κ", [1, 3, 9, 19], start=19),
    Control("Rate", [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1], start=0.1),
    moving=plot.artists,
    alt="Contours of a loss, with the path of descent. As the bowl is stretched into a valley, the "
    "same rate first zigzags and then blows up, and a safe rate crawls along the floor.",
)

# %% [markdown] tags=["slide"] name="valley"
# ## One rate must serve the walls and the floor
# Two weights. The **stretch** $\kappa$ is the walls' curvature ÷ the floor's.
# Show: valley
# Notes: Ask whether half the rate, with no zigzag, will arrive sooner. It takes twice as long. Then
# go to stretch 1 and rate 1: one step. Stretch one notch, and it blows up. Let the class lower the
# rate until it works, and stretch again. The fewest steps are about seven times the stretch.

# %% [markdown]
# Now **set the stretch to 1, and find the best rate**. Stretch one notch, and find it again. How do
# the fewest steps grow with the stretch?
#
# ## The stretch predicts the steps
#
# Along the floor and across the walls, the distance shrinks separately, each by its own factor
# $1 - \eta c$. A larger rate helps along the floor, but overshoots more across the walls, where the
# factor is negative. The best rate makes the two factors the same size:
#
# $$
# 1 - \eta c_\text{gentle} = -(1 - \eta c_\text{steep})
# $$
#
# Solve for $\eta$, and put it back in:
#
# $$
# \eta = \frac{2}{c_\text{steep} + c_\text{gentle}}
# $$
#
# $$
# \text{factor} = \frac{c_\text{steep} - c_\text{gentle}}{c_\text{steep} + c_\text{gentle}}
# = \frac{\kappa - 1}{\kappa + 1}
# $$
#
# We have arrived when $\text{factor}^\text{steps} = 10^{-6}$. Take logarithms, and use that
# $\ln(\text{factor})$ is close to $-2/\kappa$ in a long valley:
#
# $$
# \text{steps} = \frac{\ln 10^{-6}}{\ln(\text{factor})} \approx 6.9\, \kappa
# $$
#
# Curvature is variance, so **a column that is 10 times wider than another makes $\kappa = 100$**,
# and costs about 700 steps. At 1,000 times wider it costs 7 million.
#
# ## A slanted valley: eigenvalues
#
# One thing is missing before we can try that on the houses. Older houses tend to be a little
# smaller, and when columns are related, moving one weight changes the slope along the other. The
# valley then lies at a slant, and its curvatures are not those of the columns.
#
# With one weight the slope was $c\,d$, where $c$ was the mean square of the column. With two, $c$
# becomes a table, the **Hessian**, which holds the mean product of each pair of columns. Say that
# each column has variance 1, and that their mean product is 0.8. At the distances $d_1$ and $d_2$
# from the best weights,
#
# $$
# \text{gradient} = (1\, d_1 + 0.8\, d_2,\;\; 0.8\, d_1 + 1\, d_2)
# $$
#
# | At the distances | the gradient is | which is |
# |---|---|---|
# | (1, 0) | (1, 0.8) | turned aside |
# | (1, 1) | (1.8, 1.8) | **1.8** × the distances |
# | (1, −1) | (0.2, −0.2) | **0.2** × the distances |
#
# In the last two directions the table acts as a single number, just as $c$ did. Such a direction is
# an **eigenvector** of the table, and its number is an **eigenvalue**. The two directions run
# across the valley and along it, so **the Hessian's eigenvalues are the steep and the gentle
# curvature**. Here $\kappa = 1.8 / 0.2 = 9$.

# %% name="slant"
d1, d2 = np.meshgrid(np.linspace(-2.7, 2.7, 300), np.linspace(-1.7, 1.7, 200))
loss = (d1**2 + 2 * 0.8 * d1 * d2 + d2**2) / 2

figure, axes = panels("A slanted valley has two curvatures too", width=7, height=5)
axes.contour(d1, d2, np.sqrt(loss), levels=np.arange(0.2, 3, 0.3), colors=SERIES[3], linewidths=1)
for tip, name in {(1, 1): "steep: 1.8", (1, -1): "gentle: 0.2"}.items():
    axes.arrow(0, 0, *tip, width=0.03, color=INK, length_includes_head=True, zorder=3)
    axes.text(tip[0] + 0.1, tip[1], name, size=15, weight="bold", backgroundcolor="white")
axes.set(xlabel="first weight, from its best", ylabel="second weight, from its best", aspect=1)
axes.locator_params(nbins=5, integer=True)
show(
    figure,
    alt="Contours of a valley that lies diagonally. One arrow from its bottom points across it, "
    "marked steep, 1.8. Another points along it, marked gentle, 0.2.",
)

# %% [markdown] tags=["slide"] name="eigenvalues"
# ## Related columns set the valley at a slant
# The curvatures across it and along it are called **eigenvalues**.
# Show: slant
# Notes: On the board, with the distances d: gradient = (d₁ + 0.8 d₂, 0.8 d₁ + d₂). That table of
# four numbers is the Hessian. Have the class try (1, 0), (1, 1) and (1, −1). In the last two
# directions, its eigenvectors, it only multiplies: by 1.8 and by 0.2. So the stretch is 9.
# Exercise 2.2 needs this.

# %% [markdown]
# NumPy finds a table's eigenvalues with `eigvalsh`. Now we can try the formula on the houses.

# %%
hessian = X.T @ X / len(X)
gentle, steep = np.linalg.eigvalsh(hessian)
kappa = steep / gentle
predicted = np.ceil(np.log(1e-6) / np.log((kappa - 1) / (kappa + 1)))

raw = LossSurface.from_centered_data(X, y)  # the loss of these houses; `descend` is our descent
raw_steps = raw.descend(learning_rate=2 / (steep + gentle), max_iter=10_000).n_iter
print(f"condition number {kappa:.0f}: predicted {predicted:,.0f} steps, took {raw_steps:,.0f}")

# %% [markdown] tags=["slide"] name="steps"
# ## The shape of the valley predicts the steps
# $$ \text{stretch } \kappa = \frac{\text{steepest curvature}}{\text{gentlest curvature}} $$
#
# $$ \text{steps} \approx 6.9\, \kappa $$
#
# The houses have $\kappa$ = {{ kappa:.0f }}. How many steps?
# Answer: Predicted {{ predicted:,.0f }}. Measured {{ raw_steps:,.0f }}.
# Notes: At the best rate each step leaves (κ − 1)/(κ + 1) of the distance. The 6.9 is half the
# logarithm of a million, because we stop at a millionth. Curvature is variance, so ten times the
# spread is a hundred times the steps.

# %% [markdown]
# Now the cure is plain. **Standardize**, as in lesson 1: divide each centered column by its
# deviation, so that every variance is 1.

# %% name="two"
scaled = LossSurface.from_centered_data(X / X.std(axis=0), y)
scaled_steps = scaled.descend(scaled.optimal_learning_rate, max_iter=10_000).n_iter

result = normlab.run("gradient_descent")  # the full experiment, which draws both walks
show(result.figures["valleys"])

# %% [markdown] tags=["slide"] name="bowl"
# ## Standardizing turns the valley into a bowl
# Show: two
# Notes: These are the real houses, each side at its own best rate. Both stars are the same line
# through the data, written in different units. That solves the opening puzzle.

# %% [markdown]
# That solves the puzzle: the second student's $\kappa$ was {{ scaled.condition_number:.1f }}.
# Both stars are the same fit, with the weights in different units.
#
# The experiment also tried what people say about descent, and you have seen the reasons for these
# three. (Its caps differ from ours, as it learns an intercept too. That comes next time.)

# %%
verdicts(result, "large-rate-diverges", "elongation-slows-descent", "long-path-is-the-cost")

# %% [markdown]
# ## Exercises for the first sitting

# %% [markdown]
# ### 2.1 One step downhill
#
# Take one step of gradient descent on half the mean squared error, with no intercept. `X` has a
# row for each house.


# %%
def one_step(w, X, y, rate):
    """The weights after one step from w."""
    ### BEGIN SOLUTION
    return w - rate * (X @ w - y) @ X / len(X)
    ### END SOLUTION


check("2.1", one_step)

# %% tags=["key"]
from normlab.course.cases import random_column, random_size, random_table

cases = [
    (np.array([0.5, -1.0]), np.array([[1.0, 2], [-3, 1], [2, 0]]), np.array([1.0, -2, 4]), 0.1),
    (np.array([-2.0]), np.array([[0.25], [-0.5]]), np.array([0.5, 3]), 2.5),
]


def random_case(rng):
    X = random_table(rng, rng.integers(4, 7))
    w = rng.normal(0, 2, X.shape[1]).round(1)
    return w, X, random_column(rng, len(X)), random_size(rng, 0.001, 2)


hint = "The errors are X @ w - y. The gradient is errors @ X, divided by the number of rows."
mistakes = {
    "You stepped uphill. Subtract the gradient, and take errors as prediction minus y.": (
        lambda w, X, y, rate: one_step(w, X, y, -rate)
    ),
    "You summed over the rows. The loss is a mean, so divide by len(X).": (
        lambda w, X, y, rate: one_step(w, X, y, rate * len(X))
    ),
    "Your step is twice too long: the half in the loss cancels the 2 of the square.": (
        lambda w, X, y, rate: one_step(w, X, y, 2 * rate)
    ),
    "You left out the rate.": lambda w, X, y, rate: one_step(w, X, y, 1),
    "That is the gradient. Return the weights after the step.": (
        lambda w, X, y, rate: w - one_step(w, X, y, 1)
    ),
}

# %% [markdown]
# ### 2.2 Find the cap without trying
#
# Above which rate does `one_step` blow up on the columns `X`? They may be correlated, and need not
# be centered, so take the curvatures from the Hessian, as we did for the houses.


# %%
def rate_cap(X):
    """The rate above which descent on X, with no intercept, blows up."""
    ### BEGIN SOLUTION
    return 2 / np.linalg.eigvalsh(X.T @ X / len(X)).max()
    ### END SOLUTION


check("2.2", rate_cap)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [
    (np.array([[1.0, 2], [3, -1], [2, 5]]),),
    (np.array([[-0.4, 0.1], [0.1, 0.05], [-0.2, 0.2]]),),
]


def random_case(rng):
    shape = rng.integers(5, 8), rng.integers(2, 5)
    return ((rng.normal(rng.normal(size=shape[1]), 1, shape) * random_size(rng, 1, 100)).round(2),)


hint = "The cap is 2 over the largest eigenvalue of X.T @ X / len(X)."


def bends(X):
    return np.linalg.eigvalsh(X.T @ X / len(X))


mistakes = {
    "You used the gentlest curvature. It is the steepest that sets the cap.": (
        lambda X: 2 / bends(X).min()
    ),
    "That rate lands on the floor at once. The cap is twice as large.": lambda X: rate_cap(X) / 2,
    "That is the best rate, which lies under the cap.": lambda X: 2 / bends(X).sum(),
    "That is the steepest curvature. The cap is 2 divided by it.": lambda X: bends(X).max(),
    "You did not divide X.T @ X by the number of rows.": lambda X: rate_cap(X) / len(X),
    "np.cov subtracts the means, but descent sees X as it is. Use X.T @ X / len(X).": (
        lambda X: 2 / np.linalg.eigvalsh(np.cov(X.T)).max()
    ),
    "You used each column's variance, which leaves out its mean and the correlation.": (
        lambda X: 2 / X.var(axis=0).max()
    ),
}

# %% [markdown]
# **This is the place to stop.** Remember that the steep direction caps the rate, that the gentle
# one then sets the pace, and that standardizing brings the two together.

# %% [markdown] tags=["slide"] name="halfway"
# ## End of the first sitting
# - The steep direction caps the rate.
# - The gentle one then sets the pace.
# - Standardizing brings the two together.
#
# **Exercises 2.1 and 2.2.** Next: would another scaler do, or a cleverer method?
# Notes: Stop here, or go on if you have a double period. Open the second sitting with this slide,
# and ask the class to explain each line. Exercise 2.3 goes with the second.

# %% [markdown]
# ## Second sitting: will any scaler do?
#
# Descent needs about $7\kappa$ steps, where $\kappa$ is the valley's steepest curvature over its
# gentlest. (In Jupyter, choose *Run All Cells* when you come back.)
#
# So far we centered the columns, and did without an intercept. Often descent must learn one too,
# as the weight of a **column of ones**. Its curvature is 1, against {{ X[:, 1].var():,.0f }} for
# raw area, so the raw valley is far longer than the one that we drew.
#
# Min-max puts every column between 0 and 1, which looks like the cure. But most houses fill a small
# part of that range: area is left with a deviation of only {{ area.std():.2f }}, around a mean of
# {{ area.mean():.2f }}. That is two faults:
#
# - It is **narrow** beside the column of ones, so its weight's direction is the gentle one.
# - It is **off center**: no value is negative. Raising its weight lifts every prediction, much as
#   raising the intercept does. **Two weights that can stand in for each other make a valley**:
#   raise one, lower the other, and the loss hardly changes.
#
# Here is a line through area alone, after min-max. Try to make its valley round by **centering**
# the column, then by **widening** it, and then by both.

# %% name="mend"
area = normlab.make_scaler("minmax").fit_transform(houses[["living_area"]].to_numpy())

figure, axes = panels("Min-max leaves two faults to mend", width=7, height=5.2)
mended = LossSurfacePlot(axes, color("minmax"))
axes.set(xlim=(-0.8, 1.8), ylim=(-0.4, 1.5), xticks=[], yticks=[])
axes.set(xlabel="weight of area", ylabel="intercept")


def mend(centered, widened):
    column = (area - centered * area.mean()) * widened
    distance = np.linalg.norm(LossSurface.from_data(column, houses["price"]).optimum)
    # So that every walk fits the view:
    valley = LossSurface.from_data(column, houses["price"] / distance)
    run = valley.descend(valley.optimal_learning_rate, max_iter=10_000)
    mended.update(valley, run.history)
    return f"The column's deviation is {column.std():.2f}. Steps to arrive: {run.n_iter:,.0f}."


slider(
    figure,
    mend,
    Control("Centered", [0, 1], format=lambda centered: "yes" if centered else "no"),
    Control("Widened", [1, 3, 10, 30], format="× {}"),
    moving=mended.artists,
    alt="Contours for a slope and an intercept. Centering the column turns the valley but leaves "
    "it long, and widening it leaves a slanted valley. Both together make a round bowl.",
)

# %% [markdown] tags=["slide"] name="min-max"
# ## Second sitting: will min-max do as well?
# Now descent learns the intercept too.
# Show: mend
# Notes: The intercept is the weight of a column of ones. After min-max, area is narrow beside that
# column, and off center, so that its weight can stand in for the intercept. Center it, then only
# widen it, then do both. Only both make a round bowl, and that is what standardizing does.

# %%
real = result.tables["real_tables"]  # the condition numbers of thirty real tables
centering_wins = (real["only centered"] < real["only widened"]).sum()
mends = result.tables["mends"].set_index("change")["measured_steps"]

# %% [markdown]
# Widening alone helps up to a point, and then hurts, as the mean grows with the spread. A round
# bowl takes both, and centering and widening to a deviation of 1 is just what standardizing does.
#
# With age as well, min-max takes {{ mends["minmax"]:.0f }} steps: {{ mends["only centered"]:.0f }}
# if we only center, {{ mends["only widened"]:.0f }} if we only widen by the best factor, and
# {{ mends["centered and widened"]:.0f }} with both. A smaller fault is left: min-max made the
# ranges equal, but a few huge houses leave area's spread under half of age's. Standardizing widens
# each column by its own factor, and takes {{ mends["standard"]:.0f }} steps.
#
# Which fault is the worse depends on the table. Here it is the narrowness, but on
# {{ centering_wins }} of {{ len(real) }} real tables centering alone does more than widening alone.
#
# Here is the whole problem, with age, area and the intercept, under each scaler.

# %% name="scalers"
show(result.figures["scalers"])

# %% [markdown] tags=["slide"] name="scalers"
# ## With an intercept, the choice of scaler matters
# Show: scalers
# Notes: The scale is logarithmic, and hollow bars are predictions that were not run. Min-max leaves
# the columns narrow beside the intercept's column of ones, and off center. Mean-normalized only
# centers them. [0, 10] only widens them, and too far, as the means grow too. Standardizing mends
# both.

# %% [markdown]
# **Correlated columns**, which rise and fall together, can stand in for each other too (bottom left
# in the next picture). No scaling of single columns cures that, and it is the usual case:
# standardized, the median real table still has $\kappa$ = {{ real["standard"].median():.0f }}.
# **Whitening** does cure it, by mixing the columns into new ones that are uncorrelated.

# %% name="roundness"
show(result.figures["roundness"])

# %% [markdown] tags=["slide"] name="correlation"
# ## Standardizing does not mend correlation
# Show: roundness
# Notes: The top row is the min-max slider, before and after. Below are two columns that rise and
# fall together: raise one weight, lower the other, and the loss hardly changes. Whitening mixes the
# columns into new ones that are uncorrelated.

# %% [markdown]
# ## Can a cleverer optimizer do without scaling?
#
# An **optimizer** is a rule for turning gradients into steps. **Momentum** adds to each step a
# share of the one before, its *memory*. Across the valley, steps alternate and cancel. Along the
# floor, they add up.


# %%
def forty_steps(memory):
    w, step = np.zeros(2), np.zeros(2)
    path = [w]
    for _ in range(40):
        step = memory * step - raw.optimal_learning_rate * raw.compute_gradient(w)
        w = w + step
        path.append(w)
    return np.array(path)


# %% [markdown]
# These are the raw houses again. With no memory, this is plain descent. **Add memory**, and see how
# near forty steps can get. Can there be too much?

# %% name="momentum"
figure, axes = panels("Forty steps with momentum", width=7, height=3.7)
rolling = LossSurfacePlot(axes, color("none"))
axes.set(xlim=(-1570, 80), ylim=(-230, 430), xlabel="weight of age", ylabel="weight of area")


def remember(memory):
    path = forty_steps(memory)
    rolling.update(raw, path)
    covered = path[-1, 0] / raw.optimum[0]
    too_far = " It has rolled past the star." if covered > 1 else ""
    return f"Forty steps cover {covered:.0%} of the way.{too_far}"


slider(
    figure,
    remember,
    Control("Memory", [0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95]),
    moving=rolling.artists,
    alt="Forty steps in a long valley. With no memory they bounce between the walls, and cover a "
    "quarter of the way. With more, they bounce less, reach the bottom, and then pass it.",
)

# %% [markdown] tags=["slide"] name="momentum"
# ## Momentum keeps part of the last step
# The **memory** is the share that it keeps.
# Show: momentum
# Notes: These are the raw houses, at the same rate throughout. Add memory slowly: steps across the
# valley cancel, and steps along it add up. With too much, it rolls past the bottom like a ball.

# %% [markdown]
# Well tuned, momentum needs steps in proportion to $\kappa^{1/2}$, the root of $\kappa$: a great
# help, but no cure. The experiment `optimizers` races it against four more rules:
#
# - An **adaptive rate** grows after each step that lowers the loss, and halves after any other.
#   It finds the cap by itself, but cannot lift it.
# - **Adam** adds to momentum a rate for each weight: it divides each step by the usual size of
#   that weight's gradient.
# - **Newton's method** divides by the curvature. With one weight that is $\eta = 1/c$, the rate
#   that landed at once. With many it solves a system of equations in the Hessian at every step,
#   which is too costly for millions of weights.
# - **Levenberg-Marquardt** is Newton's step with a brake, for losses that are not exact bowls.

# %% [markdown] tags=["predict"]
# Adam gives each weight its own rate. Tuned, will it be as quick on raw columns as on
# standardized ones?
#
# Answer: No: {{ adam["none"]:, }} steps against {{ adam["standard"] }}. That is far better than
# plain descent does raw, but scaling still pays.

# %% name="race"
race = normlab.run("optimizers")
adam = race.tables["steps"].set_index(["optimizer", "scaler"])["steps"]["Adam"]
variants = race.tables["variants"].set_index(["optimizer", "scaler"])["steps"]
by_size = variants["Adam, with rates in proportion to the weights", "raw, tiny unit"]
decaying = variants["Adam, with a decaying rate"]
show(race.figures["steps"])

# %% [markdown] tags=["slide"] name="adam"
# ## Adam helps, and scaling helps Adam
# **Adam** gives each weight its own rate. The last two rows divide by the curvature.
# Show: race
# Notes: A run has arrived once it stays at the goal. The adaptive rate grows on success and halves
# on failure. Dividing by the curvature is too costly for large networks. Read along Adam's row:
# centering helps, standardizing helps more, and a tiny unit of area stalls it. Then read down the
# standardized column: plain descent needs no help there.

# %% [markdown]
# Read down the last column: on standardized houses, plain descent needs no help. (The counts differ
# from those before. Here a run has arrived once a millionth of the *loss* that can be removed is
# left, and it stays there. Raw area is in square metres, and the "tiny unit" is square
# millimetres.)
#
# Now read along Adam's row. Centering the columns takes it from {{ adam["none"]:, }} steps to
# {{ adam["center"] }}. But the tiny unit stalls it, centered or not. Dividing by the usual gradient
# makes every weight move about equally far in a step, and area's weight is now millions of times
# smaller than the intercept. To test that explanation, we cheat, and give each weight a rate in
# proportion to its final size. Adam then arrives in {{ by_size }} steps, even in the tiny unit.
#
# In practice Adam's rate often **decays**: it shrinks as the run goes on. Raw columns then take
# {{ decaying["none"]:, }} steps, centered ones {{ decaying["center"] }}, and standardized ones
# {{ decaying["standard"] }}. So is centering enough? Only by luck: in square metres, the two
# columns and their weights happen to be alike in size. Centered in square feet, they take
# {{ decaying["centered, square feet"] }} steps.
#
# ## The verdicts

# %% name="verdicts"
verdicts(
    result, "minmax-rounds-contours", "standardizing-rounds-contours", "scaling-changes-best-fit"
)

# %%
verdicts(result, "standardizing-speeds-descent", "minmax-speeds-descent")
verdicts(race)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict. End on the last: scaling changes
# how long the fit takes, and not which fit is best.

# %% [markdown]
# ## Exercise for the second sitting

# %% [markdown]
# ### 2.3 Back to dollars per square foot
#
# A model was trained on standardized columns, `(X - mean) / deviation`, and learned the weights
# `w` and the intercept `b`. Which weights and intercept make the same predictions from the raw
# `X`? Start with one column: multiply out $w\,(x - m)/s + b$, and see what stands before $x$. In
# the function, `w`, `mean` and `deviation` are arrays with a value for each column.


# %%
def in_raw_units(w, b, mean, deviation):
    """The pair (weights, intercept) for the raw columns."""
    ### BEGIN SOLUTION
    return w / deviation, b - mean @ (w / deviation)
    ### END SOLUTION


check("2.3", in_raw_units)

# %% tags=["key"]
from normlab.course.cases import random_column, random_size

cases = [(np.array([-33.0, 48.0]), 180.0, np.array([36.0, 1500.0]), np.array([30.0, 500.0]))]


def random_case(rng):
    columns = rng.integers(2, 6)
    deviation = np.array([random_size(rng, 0.1, 500) for _ in range(columns)])
    b = round(rng.normal(0, 50), 3)
    return random_column(rng, columns), b, random_column(rng, columns), deviation


hint = "Multiply out w @ ((x - mean) / deviation) + b. What multiplies x, and what is left over?"
mistakes = {
    "The weights are right, but subtracting the means moved the intercept too.": (
        lambda w, b, mean, deviation: (w / deviation, b)
    ),
    "You multiplied by the deviation. A wider column needs a smaller weight.": (
        lambda w, b, mean, deviation: (w * deviation, b - mean @ (w * deviation))
    ),
    "The means were subtracted, so their term is subtracted from the intercept.": (
        lambda w, b, mean, deviation: (w / deviation, b + mean @ (w / deviation))
    ),
    "The weights are right. Return the intercept too: return weights, intercept.": (
        lambda w, b, mean, deviation: w / deviation
    ),
    "The intercept is one number. Add up the terms of all the columns.": (
        lambda w, b, mean, deviation: (w / deviation, b - mean * w / deviation)
    ),
    "The means are in raw units: multiply them by the raw weights.": (
        lambda w, b, mean, deviation: (w / deviation, b - mean @ w)
    ),
}

# %% [markdown]
# ## Summary
#
# - The steepest direction caps the learning rate, and the gentlest then sets the pace.
# - Standardizing removes the stretch that comes from units and means, but not from correlation.
#   The best fit stays the same.
# - Momentum and Adam soften a long valley. Only methods that use the curvature can ignore it.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Gabriel Goh, [Why Momentum Really Works](https://distill.pub/2017/momentum/) (Distill, 2017).
#   The same valley with any number of weights, and why momentum needs only the root of $\kappa$.
# - LeCun, Bottou, Orr and Müller, *Efficient BackProp* (1998). The classic advice to center,
#   rescale and decorrelate a network's inputs, argued from the Hessian.

# %% [markdown] tags=["misconceptions"]
# - **"The wide column gets the long axis of the valley."** The reverse: a small change in its
#   weight moves the predictions a lot, so its direction is the steep, narrow one.
# - **"Large values slow descent down."** Divide all columns by the same number, and the valley of
#   the slopes keeps its shape. It is unequal spreads that stretch it. Size matters only beside an
#   intercept's column of ones.
# - **"Min-max is as good as standardizing."** Not with an intercept to learn. Show on the min-max
#   slider that a round bowl takes both centering and widening.
# - **"Just use a smaller rate."** That stops the explosion, and slows the floor further. Show it
#   on the slider at stretch 19.
# - **"The loss has stopped falling, so the model has converged."** In a long valley the loss goes
#   flat as soon as the steep direction is settled, far from the bottom.
# - **"Scaling gives linear regression a better fit."** It gives the same fit sooner. With a
#   penalty on the weights the fit does change: that is lesson 5.
# - **"Adam makes scaling unnecessary."** Read along its row of the table. With a decaying rate it
#   can keep up on centered columns, but only in a lucky unit.
