# %% [markdown]
# # Deep networks and layer norm
#
# You do everything by the book. You standardize some images of digits, build a network with 30
# hidden layers of ReLU neurons, and draw its weights by a famous recipe. The numbers that go in are
# about 1 in size. Those that reach the last layer are about **{{ arrived:.5f }}**.
#
# Not one step of training has been taken. Where did the signal go?

# %%
import numpy as np

import normlab
from normlab import datasets
from normlab.course import Control, check, shipped_result, show, slider, verdicts
from normlab.figures import FAINT, color, panels, use_style
from normlab.figures.plots import set_log_scale
from normlab.learning.layers import NORMS, Normalization

use_style()

# %% [markdown]
# The **signal** is the table of numbers that one layer hands to the next, with a row for each
# example and a column for each neuron. Its **size** is its root mean square: square every number,
# take the mean, and then the root. Standardized data has a size of about 1.

# %%
pixels, _ = datasets.digits()
digits = normlab.make_scaler("standard").fit_transform(pixels.to_numpy())[::10]


def size(signal):
    return np.sqrt(np.mean(signal**2))


def sizes_on_the_way(variance, norm=lambda sums: sums):
    """The signal's size before and after each of 30 layers, which have 64 neurons and no bias."""
    rng, signal, sizes = np.random.default_rng(0), digits, [size(digits)]
    for _ in range(30):
        weights = rng.normal(0, np.sqrt(variance), (64, 64))
        signal = np.maximum(norm(signal @ weights), 0)  # ReLU: what is negative becomes 0
        sizes.append(size(signal))
    return sizes


entered, *_, arrived = sizes_on_the_way(variance=1 / 64)
print(f"size {entered:.2f} goes in, and {arrived:.5f} arrives")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Size 1 goes in, and {{ arrived:.5f }} arrives
# ```python
# for layer in range(30):
#     signal = relu(signal @ random_weights)
# ```
# The inputs are standardized. **Where did the signal go?**
# Notes: Size is the root mean square. Nothing has been trained. The weights have variance 1/64,
# which is Glorot's famous recipe for layers of 64 neurons.

# %% [markdown] tags=["predict"]
# The weights had a variance of 1/64. By what factor must that variance grow for the signal to
# arrive at about full size: 2, 30 or 30,000?
#
# Answer: By 2. The signal then arrives with size {{ mended:.1f }}. Each layer loses only a little,
# but the losses multiply.

# %%
mended = sizes_on_the_way(variance=2 / 64)[-1]
print(f"{mended:.2f} arrives")

# %% [markdown] tags=["slide"] name="predict-variance"
# ## Predict: how much more variance do the weights need?
# 2 times, 30 times, or 30,000 times?
# Answer: Twice as much. Then the signal arrives with size {{ mended:.1f }}.
# Notes: Take a vote. Those who say 30,000 are mending the whole loss in every layer.

# %% [markdown]
# ## What one layer does to the size
#
# A neuron adds up $n$ inputs $x_1, \dots, x_n$, each times a random weight with mean 0 and variance
# $v$. Square that sum. The products of two different weights are as often negative as positive, and
# average to 0. What is left is $n$ terms, each $v$ times an input's square. So the sums have $n v$
# times the mean square of the inputs.
#
# Then ReLU turns the negative sums into 0. That is half of them, and so half of the mean square:
#
# $$
# \text{size after} = \sqrt{\frac{n v}{2}} \times \text{size before} .
# $$
#
# We had $v = 1/n$, which is **Glorot's start** for layers of equal width. It was made for curves
# like tanh, which pass small numbers unchanged. Under ReLU each layer multiplies the size by
# $\sqrt{1/2}$, and 30 layers divide it by about $2^{15} = 32{,}768$. That solves the puzzle.
# **He's start**, $v = 2/n$, makes the factor 1. (These are averages. With only 64 neurons, one draw
# of the weights may end a few times higher or lower.)
#
# **Change the variance**, and see how narrow the safe range is. Leave the norm off for now.

# %% name="variance"
norms = {"none": lambda sums: sums, "layer norm": Normalization(NORMS["layer"]).forward}
figure, axes = panels("Every layer multiplies the signal", width=7, height=5.2)
axes.axhspan(0.1, 10, color=FAINT)
(line,) = axes.plot(range(31), np.ones(31), lw=3.5)
set_log_scale(axes.yaxis, 1e-10, 1e10, [1e-10, 1e-5, 1, 1e5, 1e10])
axes.set(xlabel="layer", ylabel="size of the signal")


def send_through(nv, norm):
    sizes = sizes_on_the_way(nv / 64, norms[norm])
    line.set(ydata=sizes, color=color("none" if norm == "none" else "standard"))
    arrives = np.format_float_positional(sizes[-1], precision=2, fractional=False, trim="-")
    return f"The signal arrives with size {arrives}."


slider(
    figure,
    send_through,
    Control("Variance", [0.5, 0.7, 1, 1.4, 1.7, 2, 2.4, 3, 4, 6, 8], start=1, format="{} / n"),
    Control("Norm", list(norms)),
    moving=[line],
    alt="The signal's size by layer, on a log scale. The line falls for a variance under 2 / n, "
    "and climbs above it. With layer norm it is level at every variance.",
)

# %% [markdown] tags=["slide"] name="one-layer"
# ## Each layer multiplies the size
# $$ \text{size after} = \sqrt{\frac{n v}{2}} \times \text{size before} $$
#
# $n$ inputs, and weights of variance $v$. ReLU drops half.
#
# **He's start:** $v = 2/n$.
# Notes: Squaring the sum leaves n terms, since products of different weights average to 0. With
# v = 1/n the factor is 0.71, and 0.71 to the power 30 is 1 in 32,768.

# %% [markdown] tags=["slide"] name="variance"
# ## Only a narrow range of starts gets through
# Show: variance
# Notes: Find the variance that keeps the line in the grey band. Then switch the norm on, and move
# the variance again: nothing happens. That leads to the next slide.

# %% [markdown]
# The gradient makes the same journey backwards, through the same weights, and fades in the same
# way: a **vanishing gradient**. The choice of a start is called **initialization**. The experiment
# `deep_networks` follows both. "PyTorch" is the variance that `nn.Linear` has by default, $1/(3n)$.
# (It also draws biases. They would level the signal off, but a bias says nothing about the image.)

# %% name="signals"
result = shipped_result("deep_networks")
show(result.figures["signals"])

# %% [markdown]
# ## Layer norm: standardize each row
#
# Lesson 12's batch norm works down each *column* of the signal. That ties an example to the rest of
# its batch, so it needs large batches and an evaluation mode.
#
# **Layer normalization**, or layer norm, has the same formula, but works along each *row*. Now $m$
# and $s^2$ are the mean and the variance of one example's sums $z$, across the neurons:
#
# $$
# \text{output} = \gamma \, \frac{z - m}{\sqrt{s^2 + \epsilon}} + \beta .
# $$
#
# Each neuron still learns a gain $\gamma$ and a shift $\beta$. But no other example takes part.
# There is nothing to store, no second mode, and a batch of one is fine. That suits
# **transformers**, the networks behind language models, where a row holds the numbers for one word.
#
# **RMSNorm** is simpler still. It subtracts no mean and adds no shift: it divides the row by its
# size, and applies the gain.

# %% name="axes"
show(result.figures["axes_of_the_norms"])

# %% [markdown] tags=["slide"] name="axes"
# ## Layer norm is a standard scaler, turned on its side
# Show: axes
# Notes: Ask which numbers change if the last example leaves the batch. Under batch norm, all of
# them. Under the other two, none. So these need no stored statistics and no evaluation mode.

# %% [markdown]
# Go back to the slider, and **switch the norm on**. Whatever a layer multiplies the signal by, the
# norm divides out again. In PyTorch, for 64 neurons:
#
# ```python
# nn.LayerNorm(64)  # eps=1e-5, a variance that divides by n, a gain and a shift
# nn.RMSNorm(64, eps=1e-5)  # a gain alone; by default, eps depends on the number type
# nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")  # He's start
# ```

# %%
show(result.figures["norms"])

# %% [markdown]
# All three hold the signal level, though under batch norm the gradient grows on its way back.
#
# So can we now train any depth? Give plain chains of layers He's start, layer norm, and the 150
# steps of lesson 12. Six layers get {{ right["6 plain, layer norm"]:.0f }}% of the test digits
# right, but 30 layers get only {{ right["30 plain, layer norm"]:.0f }}%. A signal of the right size
# is not enough, and the deepest networks are built differently.

# %% [markdown]
# ## Before the sum, or after?
#
# A transformer does not hand its signal from layer to layer. It keeps a running total $x$, the
# **stream**. Each **residual block** reads the stream, passes it through a small **branch** $f$,
# and adds the result back. Our branches are a layer, a ReLU and another layer. The norm has two
# places to go:
#
# | Norm | The stream becomes | As in |
# |---|---|---|
# | after the sum | $\text{norm}(x + f(x))$ | the first transformer |
# | before the sum | $x + f(\text{norm}(x))$ | GPT-2 |
#
# Papers call them post-norm and pre-norm. "The sum" here is the block's $x + f$, not a neuron's.
# The second kind also has one last norm, at the end of the stream. In PyTorch,
# `nn.TransformerEncoderLayer` is of the first kind unless you pass `norm_first=True`.

# %% [markdown] tags=["predict"]
# We train 24 blocks on the digits from He's start, for 150 steps, each kind at its own best rate.
# Only the norm *after* the sum keeps the stream at size 1. Which kind learns faster?
#
# Answer: The norm before the sum, by far. It gets {{ right["before"]:.0f }}% of test digits right,
# against {{ right["after"]:.0f }}%.

# %%
right = result.tables["training"].groupby("arm")["accuracy"].mean()
print(f"before: {right['before']:.0f}%, after: {right['after']:.0f}%")

# %% [markdown] tags=["slide"] name="predict-place"
# ## Predict: which learns faster, with 24 blocks?
# Each block adds a **branch** $f$ of two layers to a running total, the **stream** $x$.
#
# Norm **after** the sum: $\text{norm}(x + f(x))$
#
# Norm **before** the sum: $x + f(\text{norm}(x))$
# Answer: Before: {{ right["before"]:.0f }}% of digits right. After: {{ right["after"]:.0f }}%.
# Notes: Point out that only the first keeps the stream at size 1. Both have He's start, 150 steps
# and their own best rate.

# %% [markdown]
# Ask how **loud** an untrained branch is: how large its output is beside the stream. From He's
# start, a branch puts out twice the mean square that it reads, as no ReLU halves its last layer.
# And the mean squares of unrelated things add up.
#
# - **No norm.** A stream with mean square 1 gets 2 added, then 6, then 18. Each block makes two
#   thirds of the stream anew.
# - **Norm after.** The stream gets 2 added, and the total is shrunk from 3 back to 1. Each block
#   still makes two thirds of it anew.
# - **Norm before.** Each branch reads a copy of size 1, and adds 2, however large the stream has
#   grown: 1, 3, 5, 7, and so on. The last of 24 blocks makes only $2/49$ of it anew.
#
# So the first two are much like a long plain chain, in which every layer remakes the signal. In the
# third, most blocks begin by changing little, as if the network were shallow. (In the picture
# the stream starts with a mean square near 2, so the first block makes only half of it anew.)

# %% name="streams"
show(result.figures["streams"])

# %% [markdown] tags=["slide"] name="shares"
# ## A loud branch makes most of the stream anew
# | Norm | Stream's mean square | New in each block |
# |---|---|---|
# | none | 1, 3, 9, 27 | 2/3, 2/3, 2/3 |
# | after | 1, 1, 1, 1 | 2/3, 2/3, 2/3 |
# | before | 1, 3, 5, 7 | 2/3, 2/5, 2/7 |
# Notes: This is for three untrained blocks. A branch adds twice the mean square that it reads. Ask
# for the 24th block: 2/3, 2/3 and 2/49. Loud branches make the network much like a long plain
# chain, and 30 plain layers learn slowly too.

# %% [markdown]
# That is a story, so test it. If loud branches are the cause, **silent** ones must cure it: start
# the last layer of each branch at 0. They do. So does PyTorch's small start, which was the worst of
# all for plain layers. The usual remedy does not: Adam (lesson 2) with a **warm-up**, in which the
# rate climbs from nearly 0 over the first 50 steps.
#
# As in lesson 12, the prize is mostly speed. In ten times the steps, the norm after the sum reaches
# {{ right["after, ten times the steps"]:.0f }}%. And it takes depth: with only 2 blocks, the norm
# before the sum gets {{ right["2 blocks, before"]:.0f }}%, and the norm after it
# {{ right["2 blocks, after"]:.0f }}%.

# %% name="place"
show(result.figures["place"])

# %% [markdown] tags=["slide"] name="place"
# ## Silence the branches, and either place works
# A silent branch starts with zeros in its last layer.
# Show: place
# Notes: These have 24 blocks; with two, both learn. Point at the long run: the norm after the sum
# is slow, not stuck. In real transformers a warm-up does help it.

# %% [markdown]
# Our networks are small: 16 neurons wide, with no attention, on a task that needs no depth. They
# show whether depth gets in the way, not what it gains, and wider ones suffer less. In real
# transformers, Xiong and others found that a warm-up does rescue the norm after the sum. That did
# not appear here.
#
# ## How much of the norm do we need?
#
# Layer norm takes the two steps of lesson 1: it centers, and it divides.

# %% [markdown] tags=["predict"]
# Take the 24 blocks with the norm before the sum. Which of the two steps can they do without?
#
# Answer: The centering. With the division alone, which is RMSNorm, they get
# {{ right["before, RMSNorm"]:.0f }}%. With the centering alone they get
# {{ right["before, centering alone"]:.0f }}%. (Our RMSNorm keeps the learned shift, so that the
# centering is the only difference. It does as well without.)

# %% name="halves"
show(result.figures["halves"])

# %% [markdown] tags=["slide"] name="halves"
# ## RMSNorm keeps the half that matters
# Show: halves
# Notes: Ask first which step can go. Six plain layers from He's start need neither.

# %% [markdown]
# ## Do we need a norm at all?
#
# If the norm's work here is to quieten the branches, a quiet start should do instead of it.
# With **no norm at all**, the 24 blocks (50 layers in all) get {{ right["no norm"]:.0f }}% right
# from He's start. They get {{ right["no norm, silent branches"]:.0f }}% with silent branches, and
# {{ right["no norm, PyTorch's start"]:.0f }}% from PyTorch's start. What the norm before the sum
# bought us was freedom from getting the start right.
#
# Are quiet branches merely idle? Flip the signs of every other image, which defeats a linear model.
# From PyTorch's start, the blocks still get {{ right["no norm, PyTorch's start, negatives"]:.0f }}%
# with no norm, and {{ right["before, PyTorch's start, negatives"]:.0f }}% with layer norm.

# %% name="no_norm"
show(result.figures["no_norm"])

# %% [markdown] tags=["slide"] name="no-norm"
# ## The right start can do the norm's work
# Show: no_norm
# Notes: The silent network begins as a linear model, and grows its branches as it learns. One start
# that works is enough to refute "deep networks cannot be trained without a norm".

# %% [markdown]
# ## Not a scaler for your table
#
# If layer norm standardizes, can it be a network's first layer, and save us the scaler? Try it on
# three houses, each with its area in square feet, its rooms and its age in years:

# %% name="houses"
houses = np.array([[900.0, 4, 80], [1800, 7, 30], [3600, 12, 2]])
Normalization(NORMS["layer"]).forward(houses).round(2)

# %% [markdown]
# A cottage and a mansion have become nearly the same row. Each mainly says that its area is a
# larger number than its rooms. A mean along a row adds square feet to years. That makes sense for
# neurons, which all start alike, but not for columns with units of their own.
#
# On real tables it costs accuracy, in two ways. Each row's mean and spread are lost for good, and
# giving them back to the network mends a part. But mostly the rows still differ, in columns that
# are narrow and off center. That slows learning, as in lesson 2, and a scaler afterwards mends it.

# %%
show(result.figures["inputs"])

# %% [markdown] tags=["slide"] name="houses"
# ## Under layer norm, a cottage is nearly a mansion
# Area, rooms and age: (900, 4, 80), (1800, 7, 30) and (3600, 12, 2).
# Show: houses
# Notes: The row's mean adds square feet to years. A table still needs its scaler, by columns.

# %% [markdown]
# ## The verdicts

# %% name="verdicts"
verdicts(
    result,
    "scaled-inputs-keep-deep-signals-scaled",
    "layer-norm-needs-centering",
    "layer-norm-standardizes-raw-columns",
)

# %% name="verdicts_on_blocks"
verdicts(result, "norm-before-or-after-the-sum", "deep-networks-need-a-norm")

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown] tags=["slide"] name="verdicts-on-blocks"
# ## And for residual blocks?
# Show: verdicts_on_blocks
# Notes: Both turn on the same thing: how loud the branches are at the start.

# %% [markdown]
# ## Exercises
#
# ### 13.1 Layer norm
#
# `X` has a row for each example. Return its layer norm, with no gain or shift. `epsilon` goes under
# the root. With `keepdims=True`, a mean of each row stays a column, ready to be subtracted.


# %%
def layer_norm(X, epsilon):
    """Each row, less its mean, over the root of (its variance + epsilon)."""
    ### BEGIN SOLUTION
    centered = X - X.mean(axis=1, keepdims=True)
    return centered / np.sqrt(X.var(axis=1, keepdims=True) + epsilon)
    ### END SOLUTION


check("13.1", layer_norm)

# %% tags=["key"]
cases = [
    (np.array([[1.0, 3], [10, 30]]), 0.01),
    (np.array([[0.0, 8]]), 9.0),
    (np.array([[5.0, 5, 5], [-2, 0, 8]]), 0.1),
    (np.array([[0.1, 0.2, 0.6]]), 0.01),
]
hint = "Take the mean and the variance with axis=1, keepdims=True. Add epsilon, then take the root."


def random_case(rng):
    shape = rng.integers(1, 4), rng.integers(2, 5)
    X = rng.normal(rng.normal(), 1, shape) * rng.choice([0.3, 3, 100])
    return X.round(2), float(rng.choice([0.001, 0.01, 0.5]))


def normed(axis=1, ddof=0, spread=lambda variance, epsilon: np.sqrt(variance + epsilon)):
    def attempt(X, epsilon):
        variance = X.var(axis, ddof=ddof, keepdims=True)
        return (X - X.mean(axis, keepdims=True)) / spread(variance, epsilon)

    return attempt


mistakes = {
    "You went down the columns, which is batch norm. Pass axis=1.": normed(axis=0),
    "You took one mean and variance for all the rows. Pass axis=1.": normed(axis=None),
    "Layer norm's variance divides by n. Leave out ddof=1.": normed(ddof=1),
    "You added epsilon after taking the root. Add it to the variance.": (
        normed(spread=lambda variance, epsilon: np.sqrt(variance) + epsilon)
    ),
    "You divided by the variance. Take its root.": normed(spread=np.add),
    "You left out epsilon. A row of equal numbers has a variance of 0.": (
        normed(spread=lambda variance, _: np.sqrt(variance))
    ),
}

# %% [markdown]
# ### 13.2 RMSNorm
#
# Divide each row of `X` by its root mean square, and multiply each column by its `gain`. No row is
# all zeros, so leave epsilon out.


# %%
def rms_norm(X, gain):
    """Each row brought to size 1, and then each neuron times its gain."""
    ### BEGIN SOLUTION
    return gain * X / np.sqrt(np.mean(X**2, axis=1, keepdims=True))
    ### END SOLUTION


check("13.2", rms_norm)

# %% tags=["key"]
cases = [(np.array([[1.0, 7], [-4, 2]]), np.array([1.0, 2]))]
hint = "Square X, take the mean with axis=1 and keepdims=True, and then the root. Divide by that."


def random_case(rng):
    rows, neurons = rng.integers(1, 4), rng.integers(2, 5)
    X = rng.normal(rng.normal(), 1, (rows, neurons)) * rng.choice([1, 10, 100])
    return X.round(2), rng.normal(1, 1, neurons).round(2)


mistakes = {
    "You divided by the deviation, which centers first. RMSNorm squares the numbers as they are.": (
        lambda X, gain: gain * X / X.std(axis=1, keepdims=True)
    ),
    "You subtracted the mean, which makes it layer norm.": (
        lambda X, gain: rms_norm(X - X.mean(axis=1, keepdims=True), gain)
    ),
    "You brought each row to length 1. Take the mean of the squares, not their sum.": (
        lambda X, gain: rms_norm(X, gain) / np.sqrt(X.shape[1])
    ),
    "You went down the columns. Pass axis=1.": lambda X, gain: gain * rms_norm(X.T, 1).T,
    "You applied the gain first, and the division partly undid it.": (
        lambda X, gain: rms_norm(X * gain, 1)
    ),
    "You left out the gain.": lambda X, gain: rms_norm(X, 1),
}

# %% [markdown]
# ### 13.3 Will the signal arrive?
#
# A signal of size 1 enters some ReLU `layers` with no norm. Each neuron has `n` inputs, and the
# weights have the *standard deviation* `deviation`. By our formula, what size comes out?


# %%
def size_after(layers, n, deviation):
    """The size of the signal after so many layers."""
    ### BEGIN SOLUTION
    return np.sqrt(n * deviation**2 / 2) ** layers
    ### END SOLUTION


check("13.3", size_after)

# %% tags=["key"]
cases = [(3, 2, 2.0), (10, 50, 0.2), (4, 64, 0.125)]
hint = (
    "One layer multiplies the size by the root of (n × variance / 2). The variance is deviation²."
)


def random_case(rng):
    return int(rng.integers(1, 6)), int(rng.integers(10, 100)), round(rng.uniform(0.1, 0.5), 2)


mistakes = {
    "That is the mean square. The size is its root.": lambda *case: size_after(*case) ** 2,
    "ReLU drops half of the mean square. Divide by 2.": (
        lambda layers, n, deviation: size_after(layers, 2 * n, deviation)
    ),
    "The formula takes the variance. Square the deviation.": (
        lambda layers, n, deviation: size_after(layers, n, np.sqrt(deviation))
    ),
    "That is one layer. Each of the layers multiplies the size again.": (
        lambda layers, n, deviation: size_after(1, n, deviation)
    ),
    "The layers' factors multiply. Raise the factor to a power.": (
        lambda layers, n, deviation: layers * size_after(1, n, deviation)
    ),
}

# %% [markdown]
# ### To discuss
#
# Lesson 9 warned against fitting a scaler on the data being predicted. Layer norm takes its mean
# and spread from just that data. Why is that no mistake?

# %% [markdown] tags=["solution"]
# It uses one example's own numbers, and does the same in training as in use. No other row takes
# part, so nothing leaks, and no answer depends on who else is in the batch. It is a fixed function
# of a row, as a logarithm is of a number. The price is that the row's own mean and spread are lost.

# %% [markdown]
# ## Summary
#
# - Each layer multiplies the signal's size, so scaled inputs stay scaled only from the right start,
#   or with a norm.
# - Batch norm standardizes columns, and layer norm rows. RMSNorm only divides, and did as well.
# - Deep residual networks learn faster with quiet branches: put the norm before the sum, or start
#   the branches small.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - De and Smith (2020), "Batch Normalization Biases Residual Blocks Towards the Identity Function
#   in Deep Networks", give the argument about loud branches, for batch norm.
# - Xiong and others (2020), "On Layer Normalization in the Transformer Architecture", compares the
#   two places for the norm in real transformers.
# - Zhang, Dauphin and Ma (2019), "Fixup Initialization: Residual Learning Without Normalization",
#   trains thousands of layers with no norm, by shrinking the branches to suit the depth.

# %% [markdown] tags=["misconceptions"]
# - **"Layer norm normalizes a layer's weights."** It normalizes one example's signal, across the
#   neurons of a layer.
# - **"Layer norm needs `model.eval()`, like batch norm."** It stores no statistics, and does the
#   same in both modes.
# - **"If every layer's signal has size 1, the network will train."** A norm after the sum sees to
#   that, and yet 24 blocks learn very slowly.
# - **"He's start is right for any ReLU network."** It was derived for a plain chain of layers. In a
#   residual block with no norm, it triples the mean square.
# - **"Weights that start at 0 never learn."** The last layer of a silent branch has inputs that are
#   not 0, and a gradient that reaches it along the stream.
# - **"With layer norm first, my table needs no scaler."** Show the three houses.
