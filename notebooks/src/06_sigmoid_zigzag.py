# %% [markdown]
# # The sigmoid zigzag
#
# Two identical linear models learn the same rule, $y = x_1 - 0.8\,x_2$, by gradient descent. They
# see {{ N_ITER }} simulated examples, and take a step after each. For the second model, we add 3 to
# every input. That loses nothing: the intercept can take the 3 off again, and the best weights
# stay the same. Each model gets the learning rate that suits it best.
#
# In a typical run, the first arrives at those weights. **The second still has
# {{ left_behind:.0% }} of the way to go.** How can adding a constant make a problem harder?
#
# The answer leads us into neural networks. You need not have met one.

# %%
import numpy as np

import normlab
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import GREY, INK, SERIES, label_line, panels, use_style
from normlab.figures.descent import LossSurfacePlot, draw_weight_plane
from normlab.learning.activations import ACTIVATIONS
from normlab.learning.loss_surface import LossSurface
from normlab.learning.zigzag import (
    INITIAL_WEIGHTS,
    N_ITER,
    compute_remaining_distance,
    compute_same_sign_fraction,
    simulate_median_path,
)

use_style()

# %%
left_behind = compute_remaining_distance(simulate_median_path(input_mean=3))
print(f"After {N_ITER} examples:")
centered_left = compute_remaining_distance(simulate_median_path(input_mean=0))
print(f"inputs from -1 to 1: {centered_left:.0%} of the way left")
print(f"inputs from  2 to 4: {left_behind:.0%} of the way left")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Add 3 to every input, and learning stalls
# Two models learn the rule $y = x_1 - 0.8\,x_2$ from {{ N_ITER }} examples, each at its best rate.
#
# Inputs $x_1, x_2$ from −1 to 1: it arrives.
#
# Inputs from 2 to 4: **{{ left_behind:.0% }} of the way is left**.
# Notes: The examples are simulated. Stress that no information is lost, since the intercept can
# take the 3 off again. Ask for guesses at what has become harder.

# %% [markdown] tags=["predict"]
# A model has two weights. The first is too low and the second too high. It learns from one example,
# whose two inputs are both positive. Can that step raise the first weight and lower the second?
#
# Answer: No, whatever the learning rate. Both weights rise, or both fall. To mend one, the step
# must make the other worse.

# %% [markdown] tags=["slide"] name="predict-step"
# ## Predict: can one step mend both weights?
# Weight 1 is too low. Weight 2 is too high.
#
# The next example has two positive inputs.
# Answer: No. Both weights rise, or both fall.
# Notes: Take a show of hands. Most expect that descent moves each weight towards its best value.
# It only knows whether this one prediction was too high or too low.

# %% [markdown]
# ## One step of one neuron
#
# Our model is a single **neuron**, the part that networks are built from. It forms a weighted sum
# of its inputs, as linear regression does. Its intercept $b$ is called the **bias**.
#
# $$ z = w_1 x_1 + w_2 x_2 + b $$
#
# As in lesson 2, each weight steps against its gradient. For $w_1$ we write that as
# $\partial L / \partial w_1$: how fast the loss $L$ rises when only $w_1$ rises. It takes two
# links:
#
# 1. Raise $w_1$ a little, and $z$ rises $x_1$ times as much.
# 2. Raise $z$ a little, and the loss rises $\delta$ ("delta") times as much. For the loss
#    $L = \frac12 (z - y)^2$, this slope is just the error: $\delta = z - y$.
#
# Slopes along a chain multiply, which is the **chain rule**:
#
# $$
# \frac{\partial L}{\partial w_1} = \delta \, x_1, \qquad
# \frac{\partial L}{\partial w_2} = \delta \, x_2 .
# $$
#
# Both have **the same $\delta$**. So if $x_1$ and $x_2$ are positive, both gradients have the same
# sign. Another target can turn both weights around. It takes a negative input to part them:

# %%
w, b, rate = np.array([-1.0, 0.8]), 0.0, 0.1
for x, y in ([2.5, 3.5], 1), ([2.5, 3.5], -1), ([-2.5, 3.5], 1):
    delta = w @ x + b - y
    print(f"inputs {x}, target {y}: steps", -rate * delta * np.array(x))

# %% [markdown] tags=["slide"] name="gradient"
# ## A gradient is the input times one shared number
# A **neuron** weighs its inputs $x_i$ by $w_i$, and adds a bias $b$:
#
# $$ z = w_1 x_1 + w_2 x_2 + b $$
#
# $$
# \frac{\partial L}{\partial w_i} = \delta \, x_i, \qquad \delta = \frac{\partial L}{\partial z}
# $$
#
# $L$ is the loss. With every $x_i$ positive, every gradient has the sign of $\delta$.
# Notes: Derive it on the board with the chain rule. For squared error, delta is the prediction
# minus the target. The point is that it has no index i.

# %% [markdown]
# ## Sailing against the wind
#
# Draw the two weights as a point on a map. The step is a multiple of $(x_1, x_2)$, so **the neuron
# can only move along the direction of an input**, forwards or backwards. Inputs on all sides of
# zero offer every direction. Positive inputs offer only up-and-right or down-and-left.
#
# Here the goal lies down and to the right. **Shift the inputs**, and watch the grey fan of possible
# directions close. It is drawn at the start, but every step must lie in such a fan.

# %% name="shift"
figure, axes = panels("Shifted inputs close the fan", width=7, height=6)
path, fan = draw_weight_plane(axes, SERIES[4])


def shift_inputs(shift):
    steps = simulate_median_path(shift)
    path.set_data(*steps.T)
    if shift < 1:
        fan.set_xy([[-9, -9], [-9, 9], [9, 9], [9, -9]])
    else:  # the outermost directions belong to two corners of the square of inputs
        corners = 9 * np.array([[shift + 1, shift - 1], [shift - 1, shift + 1]])
        fan.set_xy(INITIAL_WEIGHTS + np.vstack([corners, -corners[::-1]]))
    same = compute_same_sign_fraction(np.diff(steps, axis=0).T)
    remaining = compute_remaining_distance(steps)
    return (
        f"{same:.0%} of the steps move both weights the same way, and {remaining:.0%} of the "
        "way is left."
    )


slider(
    figure,
    shift_inputs,
    Control(
        "Inputs",
        np.arange(0, 5.1, 0.25),
        start=3,
        format=lambda shift: f"{shift - 1:g} to {shift + 1:g}".replace("-", "−"),
    ),
    moving=[fan, *axes.lines, *axes.texts],
    alt="The path of two weights from a start to a goal. As the inputs are shifted away from zero, "
    "the fan of possible directions narrows and the path becomes a zigzag that falls short.",
)

# %% [markdown] tags=["slide"] name="fan"
# ## The neuron must tack like a boat
# Show: shift
# Notes: Start at the left end and go up slowly. From "0 to 2" no input is negative, and the fan is
# two quarters of the map. Then it keeps closing. Every step must lie in such a fan.

# %% [markdown]
# That is how the second model falls behind. Once no input is negative, half of all directions are
# gone, and the fan keeps closing. The neuron zigzags like a boat that tacks against the wind: only
# the small difference between one tack and the next brings it nearer.
#
# ## From a neuron to a network
#
# The cure looks easy: **center** the data, by subtracting each column's mean. But in a **neural
# network**, most neurons never see the data. They stand in **layers**, and the outputs of one layer
# are the inputs of the next. The layers before the last are called **hidden**.

# %% name="network"
figure, axes = panels("Circles are neurons, and lines are weights", width=7, height=4)
layers = {
    "data": ["$x_1$", "$x_2$"],
    "hidden layer": ["$h_1$", "$h_2$", "$h_3$"],
    "prediction": "z",
}
heights = [[0.6, -0.6], [1, 0, -1], [0]]
for across, (title, names) in enumerate(layers.items()):
    ink, shape = [GREY, SERIES[3], SERIES[4]][across], "o" if across else "s"
    axes.text(across, -1.75, title, color=ink, weight="bold", size=15, ha="center")
    for up, name in zip(heights[across], names, strict=True):
        for source in heights[across - 1] if across else []:
            axes.plot([across - 1, across], [source, up], color=ink, zorder=1)
        axes.plot(across, up, shape, ms=44, color="white", mec=ink, mew=2.5)
        axes.text(across, up, name, color=INK, size=19, style="italic", ha="center", va="center")
axes.set(xlim=(-0.3, 2.3), ylim=(-1.9, 1.45))
axes.axis("off")
show(figure, alt="Two inputs each feed three hidden neurons, which all feed one last neuron.")

# %% [markdown] tags=["slide"] name="network"
# ## In a network, the last neuron never sees the data
# Show: network
# Notes: Each hidden neuron forms its own weighted sum of the data, bends it, and hands it on. Ask
# what the inputs of the last neuron are, and whether a scaler can reach them. One that is fitted
# on the data cannot, but lesson 12 puts one inside the network.

# %% [markdown]
# A weighted sum of weighted sums would still be linear regression. So each hidden neuron bends its
# sum with a curve, the **activation**, before handing it on. That lets a network learn curved
# rules. Three activations are well known:
#
# - The **sigmoid**, $1 / (1 + e^{-z})$, is the S-curve of logistic regression (lesson 5).
# - **tanh** is an S-curve too, twice as tall.
# - **ReLU**, $\max(0, z)$, is a straight line with a kink.

# %% name="activations"
z = np.linspace(-4, 4, 200)
figure, axes = panels("Three ways to bend a sum", width=7, height=4.2)
axes.axhline(0, color=GREY, lw=1)
for (name, activation), ink, at in zip(ACTIVATIONS.items(), SERIES, [-2, -2, 1.6], strict=False):
    axes.plot(z, activation.function(z), color=ink)
    label_line(axes, name, (at, activation.function(at)), ink, (-6, 12))
axes.set(xlabel="weighted sum z", ylabel="output", ylim=(-1.2, 2))
show(
    figure,
    alt="The sigmoid is an S-curve from 0 to 1, and tanh an S-curve from minus 1 to 1. ReLU is 0 "
    "for negative sums and then rises as a straight line.",
)

# %% [markdown] tags=["slide"] name="predict-activations"
# ## Predict: which curves bring the zigzag back?
# Show: activations
# Answer: After the sigmoid, and after ReLU. Neither is ever negative.
# Notes: The data is perfectly centered, and each hidden neuron hands on the height of one of these
# curves. Take a vote on each. Whether the zigzag costs steps is a question for later.

# %% [markdown] tags=["predict"]
# The data is perfectly centered. After which of these activations must the last neuron still
# zigzag?
#
# Answer: After the sigmoid, and after ReLU too. Neither is ever negative, so no two of the last
# neuron's weights can move opposite ways. Only tanh hands on both signs.

# %%
x, y = np.array([-1.2, 0.7]), 3.0  # one example, with an input of each sign
W = np.array([[1.0, 0.5], [-1.0, 1.0], [0.5, 2.0]])  # a row of weights for each hidden neuron
v = np.array([0.5, -0.5, 1.0])  # the last neuron's weights; every bias is 0

for name, activation in ACTIVATIONS.items():
    h = activation.function(W @ x)
    delta = v @ h - y
    print(f"{name:7} v steps", (-rate * delta * h).round(2))

# %% [markdown]
# The same goes for a neuron deep inside a network. Its $\delta$ comes from a longer chain, worked
# back from the prediction layer by layer, which is called **backpropagation**. But it is still one
# number, shared by all of that neuron's weights.
#
# The experiment `sigmoid_zigzag` builds networks with two hidden layers to price real houses, and
# counts the neurons whose weights all move one way. Notice that min-max scaling does not even free
# the first layer: it leaves every input at 0 or above.

# %% name="layers"
result = normlab.run("sigmoid_zigzag")
show(result.figures["layers"])

# %% [markdown] tags=["slide"] name="layers"
# ## Centering reaches only the first layer
# Show: layers
# Notes: Real houses, one at a time. Min-max leaves the inputs positive. ReLU shares its sign just
# as the sigmoid does, yet most networks use it. Ask how much the shared sign can matter, then.

# %% [markdown]
# ## Does a batch cure it?
#
# In practice a step averages the gradients of a **batch** of examples. Split each input into its
# mean $m$ and the rest, $x = m + (x - m)$, and the gradient of its weight splits too:
#
# $$
# \text{mean}(\delta x) = m \; \text{mean}(\delta) + \text{mean}\big(\delta \, (x - m)\big)
# $$
#
# With positive inputs, the first term pushes all the weights the same way. The second asks whether
# the error is larger when *this* input is above its mean, and each weight gets its own answer. In a
# batch of one, $x$ is its own mean, and the second term is zero. In a larger one, it can send the
# weights opposite ways.
#
# **Enlarge the batch.** Does the path calm down? Does the neuron get any nearer?

# %% name="batch"
figure, axes = panels(f"{N_ITER} steps, each on a batch of examples", width=7, height=6)
path, quadrants = draw_weight_plane(axes, SERIES[4])
quadrants.set_visible(False)


def change_batch(batch, shift):
    steps = simulate_median_path(shift, batch)
    path.set_data(*steps.T)
    length = np.linalg.norm(np.diff(steps, axis=0), axis=1).sum()
    remaining = compute_remaining_distance(steps)
    return f"The path is {length:.1f} long, and {remaining:.0%} of the way is left."


slider(
    figure,
    change_batch,
    Control("Batch", [1, 2, 4, 8, 16, 32, 64, 128], start=4),
    Control("Inputs", [0, 3], start=3, format={0: "−1 to 1", 3: "2 to 4"}.get),
    moving=[*axes.lines, *axes.texts],
    alt="The path of two weights for several batch sizes. With larger batches the swings shrink, "
    "but with shifted inputs the path still stops well short of the goal.",
)

# %% [markdown] tags=["slide"] name="batch-terms"
# ## In a batch, weights can move opposite ways
# $$
# \text{mean}(\delta x) = \underbrace{m \; \text{mean}(\delta)}_{\text{one sign for all}} +
# \underbrace{\text{mean}\big(\delta \, (x - m)\big)}_{\text{each weight's own}}
# $$
#
# $\delta$ is an example's error, $x$ one of its inputs, and $m$ that input's mean in the batch.
# Notes: Write x as m plus (x − m), and multiply out. The second term is a covariance. Ask for two
# ways to make the first term zero: center the inputs, or get the mean error to zero.

# %% [markdown] tags=["slide"] name="batch"
# ## Larger batches swing less, and still fall short
# Show: batch
# Notes: Raise the batch. The swings shrink, but the end hardly moves. Then center the inputs. So
# the shared sign is a symptom, and we have yet to name the cause.

# %% [markdown]
# The swings shrink, yet the neuron gets no nearer. Now suppose that we turn the whole map, until
# the fan points along $w_1$. The weights can then move opposite ways, but it is the same path, and
# just as slow. So the shared sign is a symptom. What hurts is the *narrow* fan, wherever it points.
#
# ## The cause: an offset makes a valley
#
# One input is enough to see it. If $x$ is always near 3, then raising its weight by 1 does much
# the same as raising the bias by 3. Raise one and lower the other, and the loss changes little.
# That is the floor of a long valley, as in lesson 2.
#
# **Move the input's mean away from zero.** Its standard deviation stays 1.

# %% name="valley"
figure, axes = panels("An offset squeezes the bowl into a valley", width=7, height=5.5)
plot = LossSurfacePlot(axes, SERIES[3])
axes.set(xlim=(-1.4, 3.9), ylim=(-2.6, 1.2), xlabel="weight", ylabel="bias")


def move_mean(mean):
    column = mean + np.array([[-1.0], [1.0]])
    valley = LossSurface.from_data(column, 2 * column[:, 0] - 1.5)
    run = valley.descend(valley.optimal_learning_rate, max_iter=10_000)
    plot.update(valley, run.history)
    kappa = valley.condition_number
    return f"Condition number: {kappa:,.0f}. Steps, at the best rate: {run.n_iter:,.0f}."


slider(
    figure,
    move_mean,
    Control("Mean", [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5], start=2),
    moving=plot.artists,
    alt="Contours of the loss by weight and bias. At mean 0 they are circles, and descent takes "
    "one step. As the mean grows they close into a slanting valley, and the path zigzags along it.",
)

# %% [markdown] tags=["slide"] name="valley"
# ## The cause: an offset makes a valley
# Show: valley
# Notes: One input with deviation 1, and all the examples in every step. Start at mean 0. As the
# mean grows, the weight and the bias can stand in for each other, and that is the valley's floor.

# %% [markdown]
# We can work out how long the valley is. Lesson 2 read the curvatures from the Hessian, the table
# of the mean product of each pair of columns. Our columns are $x$, with mean $m$ and standard
# deviation $s = 1$, and the bias's column of ones. The mean of $x^2$ is $m^2 + s^2$, so
#
# $$ H = \begin{pmatrix} m^2 + 1 & m \\ m & 1 \end{pmatrix} . $$
#
# Its two **eigenvalues** are the curvatures that we want: the steep one across the valley, and the
# gentle one along its floor. They always add up to the table's diagonal, here $m^2 + 2$, and
# multiply to its determinant, here $(m^2 + 1) \cdot 1 - m \cdot m = 1$. So once $m$ is well above
# 1, the steep one is nearly $m^2 + 2$, and the gentle one is 1 over that. Their ratio, the
# condition number, is
#
# $$ \kappa \approx (m^2 + 2)^2 . $$
#
# That solves the puzzle. A neuron's steps grow with $\kappa$, and so with the **fourth power** of
# a large offset. More inputs make it worse: with $d$ of them, $m^2$ becomes $d m^2$.

# %%
m, d = 3, 8
X = np.random.default_rng(0).normal(m, 1, size=(20_000, d))
# The target makes no difference to the valley's shape.
kappa = LossSurface.from_data(X, X[:, 0]).condition_number
print(f"measured {kappa:,.0f}, formula {(d * m**2 + 2) ** 2:,.0f}")

# %% [markdown] tags=["slide"] name="kappa"
# ## Double a large offset: κ grows 16-fold
# The condition number $\kappa$ is the steep curvature over the gentle one. For $d$ inputs with
# mean $m$ and deviation 1:
#
# $$ \kappa \approx (d m^2 + 2)^2 $$
#
# Centered, it is 1. What is it for {{ d }} inputs with mean {{ m }}?
# Answer: The formula says {{ (d * m**2 + 2) ** 2:, }}. Measured: {{ kappa:,.0f }}.
# Notes: For one input, the Hessian has the rows (m² + 1, m) and (m, 1). Its eigenvalues, the two
# curvatures, add up to m² + 2 and multiply to 1. The formula is for unrelated inputs, well away
# from zero.

# %% [markdown]
# A whole network pays too, though far less than that. With its inputs shifted by 3, a tanh network
# needs {{ steps_taken[3]:.0f }} steps to fit houses as well as a line, where it needed
# {{ steps_taken[0]:.0f }}. To test our explanation, we remove one suspect at a time. Turn the
# inputs so that they share no sign, and plain descent is just as slow (Adam does speed up). Take
# short steps across the valley and full ones along it, and the delay is gone.

# %% name="cost"
cost = result.tables["cost"].set_index(["scaler", "shift"])["steps"]
steps_taken = cost["standard"]
show(result.figures["suspects"])

# %% [markdown] tags=["slide"] name="suspects"
# ## Remove one suspect at a time
# Show: cost
# Notes: Each dot is one start, at its own best rate. The third row has no shared sign, and is as
# slow. The fourth keeps the shift but steps gently across the valley, and is quick again.

# %% [markdown]
# Centering is not always the cure, though. Min-max inputs take {{ cost["minmax", 0]:.0f }} steps,
# and {{ cost["mean", 0]:.0f }} once centered. The gain comes from also dividing each by its
# standard deviation, as standardizing does.
#
# ## Is the sigmoid slow?
#
# The usual story is that the sigmoid's positive outputs make a network zigzag, and so make it
# slow. Another blames its slope, which at zero is a quarter of tanh's. We can mend either: "sigmoid
# − ½" takes both signs, and "4 × sigmoid" is as steep as tanh.

# %% [markdown] tags=["predict"]
# With one hidden layer and plain descent, tanh needs {{ race["tanh"]:.0f }} steps and the sigmoid
# {{ race["sigmoid"]:.0f }}. Which catches up with tanh: sigmoid − ½, or 4 × sigmoid?
#
# Answer: Neither. They need {{ race["sigmoid − ½"]:.0f }} and {{ cures["4 × sigmoid"]:.0f }} steps.

# %%
race = result.tables["curves"].groupby("activation")["one hidden layer, plain descent"].median()
cures = result.tables["cures"].median()
show(result.figures["wall"])

# %% [markdown]
# It is the valley again. To the last neuron, the sigmoid's outputs are inputs with a mean near ½
# and a small spread, narrow beside the bias's 1. Centering leaves them narrow, and multiplying by 4
# enlarges the offset too. Short steps across that valley win back nearly all of the delay.
#
# Are positive outputs harmless, then? No: lift tanh by 1, and it can take twice the steps. And
# under Adam (lesson 2), centering the sigmoid does help. But the sign alone does not tell you
# which is slow: ReLU is never negative either, and stays close to tanh in all three races.

# %% name="race"
show(result.figures["activations"])

# %% [markdown] tags=["slide"] name="race"
# ## The sigmoid is slow; ReLU zigzags, and keeps up
# Show: race
# Notes: Ask first which rows will match tanh. The sigmoid's outputs are narrow and off center, and
# with plain descent either fault alone costs steps: see sigmoid − ½ and tanh + 1 on the left.

# %% [markdown]
# So a layer's inputs can be badly scaled where scaling the data does not reach them. Could a
# scaler stand *inside* the network? It can: that is batch norm, in lesson 12.
#
# ## The verdicts

# %% name="verdicts"
verdicts(
    result,
    "uncentered-inputs-slow-training",
    "sigmoid-slower-than-tanh",
    "positive-outputs-slow-training",
)

# %%
verdicts(result, "positive-inputs-share-a-sign", "centering-fixes-first-layer-only")

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown]
# ## Exercises
#
# ### 6.1 A neuron's gradient
#
# `X` has a row for each example of a batch, and `y` their targets. The loss is the mean of
# $\frac12 (z - y)^2$, and `X @ w + b` gives each example's $z$. Find the gradient for the weights
# `w`.


# %%
def weight_gradient(w, b, X, y):
    """One number for each weight: the mean over the examples of delta times its input."""
    ### BEGIN SOLUTION
    delta = X @ w + b - y
    return delta @ X / len(X)
    ### END SOLUTION


check("6.1", weight_gradient)

# %% tags=["key"]
from normlab.course.cases import random_column, random_table

X = np.array([[1.0, 2], [-3, 1], [2, 4]])
cases = [(np.array([0.5, -1.0]), -0.3, X, np.array([1.0, -4, 2]))]


def random_case(rng):
    X = random_table(rng, rng.integers(4, 7))
    w, b = rng.normal(0, 2, X.shape[1]).round(1), round(rng.normal(0, 5), 2)
    return w, b, X, random_column(rng, len(X))


hint = "First find delta = z − y for each row. Then average delta times each column of X."
mistakes = {
    "The sign is reversed: delta is the prediction minus the target.": (
        lambda w, b, X, y: -weight_gradient(w, b, X, y)
    ),
    "You summed over the examples. Take the mean.": (
        lambda w, b, X, y: len(X) * weight_gradient(w, b, X, y)
    ),
    "Delta is the prediction minus the target. You left out y.": (
        lambda w, b, X, y: weight_gradient(w, b, X, 0)
    ),
    "You left the bias out of the prediction.": lambda w, b, X, y: weight_gradient(w, 0, X, y),
    "You multiplied the two means, which is only the first term. Multiply first, then average.": (
        lambda w, b, X, y: np.mean(X @ w + b - y) * X.mean(axis=0)
    ),
    "Those are the gradients of the single examples. Average them, with axis=0.": (
        lambda w, b, X, y: (X @ w + b - y)[:, None] * X
    ),
    "Twice too large: the ½ in the loss cancels the 2 from the square.": (
        lambda w, b, X, y: 2 * weight_gradient(w, b, X, y)
    ),
}

# %% [markdown]
# ### 6.2 How long is the valley?
#
# A neuron has one input, with this `mean` and standard `deviation`, and a bias. Write down its
# Hessian, and find the exact condition number. `np.linalg.eigvalsh` gives its eigenvalues, the two
# curvatures. Then print it for the year in which a house was built: mean 1970, deviation 30.


# %%
def condition(mean, deviation):
    """The steep curvature over the gentle one."""
    ### BEGIN SOLUTION
    gentle, steep = np.linalg.eigvalsh([[mean**2 + deviation**2, mean], [mean, 1]])
    return steep / gentle
    ### END SOLUTION


check("6.2", condition)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [(1.5, 2.0), (-2.0, 3.0), (0.0, 0.5), (0.25, 0.5)]


def random_case(rng):
    # A much longer valley loses digits in the formula for a quadratic's roots, which is right too.
    return round(rng.uniform(-8, 8), 3), random_size(rng, 0.2, 30)


hint = "Divide the eigenvalues of [[mean**2 + deviation**2, mean], [mean, 1]], large by small."


def ratio(corner, side):
    gentle, steep = np.linalg.eigvalsh([[corner, side], [side, 1]])
    return steep / gentle


mistakes = {
    "Upside down: eigvalsh gives the gentle curvature first.": lambda m, s: 1 / condition(m, s),
    "You took the deviation to be 1. The mean of x² is mean² + deviation².": (
        lambda m, s: condition(m, 1)
    ),
    "Square the deviation too.": lambda m, s: ratio(m**2 + s, m),
    "The mean of x² is more than the variance: add mean².": lambda m, s: ratio(s**2, m),
    "You left out the mean product of x and the ones, which slants the valley.": (
        lambda m, s: ratio(m**2 + s**2, 0)
    ),
    "That is the rough formula, for deviation 1. Use the eigenvalues.": (
        lambda m, s: (m**2 + 2) ** 2
    ),
}

# %% [markdown]
# ### To discuss
#
# Since $\tanh(z) = 2 \, \text{sigmoid}(2z) - 1$, any tanh network can be rewritten as a sigmoid
# network that makes exactly the same predictions. How can one of them be easier to train?

# %% [markdown] tags=["solution"]
# They can express the same functions, but descent does not step through functions. It steps through
# weights, and the two networks lay their weights out differently. The sigmoid's outputs vary half
# as much as tanh's, and hover around ½: to the next layer they are narrow, shifted inputs. It is
# the opening puzzle again: nothing is lost, and the way is longer.

# %% [markdown]
# ## Summary
#
# - A weight's gradient is its input times one shared number, so with positive inputs one example
#   moves all of a neuron's weights the same way.
# - For plain descent, that shared sign is a symptom. What costs steps is the valley that a large
#   offset makes: center the inputs.
# - The sigmoid's narrow, off-center outputs make such a valley inside the network, and it learns
#   more slowly than tanh. ReLU is never negative either, and keeps up.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - LeCun, Bottou, Orr and Müller (1998), "Efficient BackProp", makes the classic case for centered
#   inputs and for tanh.
# - Stanford's CS231n notes, "Neural Networks Part 1", compare the activations, and rank the zigzag
#   as the sigmoid's lesser fault.
# - Glorot and Bengio (2010), "Understanding the difficulty of training deep feedforward neural
#   networks", find that the sigmoid's offset does hurt networks deeper than ours.

# %% [markdown] tags=["misconceptions"]
# - **"The gradients are all positive."** They all have the *same* sign, which is that of delta. It
#   changes from step to step, and that is the zigzag.
# - **"All the weights of the network move together."** Only those into one neuron. Each neuron has
#   its own delta.
# - **"ReLU has no zigzag."** Its outputs are never negative either. See the second layer's bars.
# - **"Then ReLU must be slow."** It keeps up with tanh in our races, shared sign and all.
# - **"A smaller learning rate would stop the zigzag."** It shortens the steps and leaves their
#   directions in the fan. Every frame of the slider is already at its best rate.
