# %% [markdown]
# # Embeddings: the cities inside GPT-2
#
# A language model turns each word into a row of numbers, its **embedding**. Search engines compare
# such rows by their *cosine*, which is 1 when two rows point the same way. We ask GPT-2 how alike
# "dog" and "cat" are, and it says {{ cosine(raw.loc["dog"], raw.loc["cat"]):.3f }}. Good.
#
# **For "dog" and "sofa" it says {{ cosine(raw.loc["dog"], raw.loc["sofa"]):.3f }}.** The lowest for
# any two of our {{ len(raw) }} words is {{ compute_cosine_similarity(raw.to_numpy()).min():.3f }}.
# Does GPT-2 think that all words mean the same?

# %%
import numpy as np
import pandas as pd

import normlab
from normlab.course import Control, check, show, slider, verdicts
from normlab.datasets.embeddings import load_extract
from normlab.figures import color, panels, use_style
from normlab.learning.neighbors import (
    compute_cosine_similarity,
    compute_r_precision,
    rank_neighbors,
    shrink_features,
)

use_style()

# %% [markdown]
# ## A word is a row
#
# GPT-2 passes a text through 12 layers. After each, every word has {{ raw.shape[1] }} numbers, its
# **dimensions**. We gave it "She wrote down the word dog", and so on for ten words of each of
# twelve kinds: animals, colours, jobs and more. (The kinds are model-labelled: another language
# model chose them.) The numbers of each last word, from the last layer, make a table like lesson
# 3's, with words for cities.
#
# For rows $a$ and $b$, the **dot product** is $a \cdot b = \sum_j a_j b_j$, with a term for each
# column $j$. A row's **length** $|a|$ is the square root of $a \cdot a$. The **cosine** of the
# angle between two rows is 1 for the same direction, 0 for a right angle and −1 for opposites:
#
# $$
# \cos(a, b) = \frac{a \cdot b}{|a|\,|b|}
# $$

# %% name="puzzle"
gpt2 = load_extract("gpt2")
raw = pd.DataFrame(gpt2.vectors[12], index=gpt2.kinds.index)


def cosine(a, b):
    return a @ b / np.sqrt((a @ a) * (b @ b))


def like_dog(table):
    return {w: cosine(table.loc["dog"], table.loc[w]) for w in ["cat", "sofa", "purple", "seven"]}


pd.DataFrame({"cosine with dog": like_dog(raw)}).round(3)

# %% [markdown] tags=["slide"] name="puzzle"
# ## To GPT-2, a dog is nearly a sofa
# Show: puzzle
# Answer: All the words share one large mean, most of it in three columns.
# Notes: Each word is a row of 768 numbers from GPT-2's last layer. A cosine of 1 means the same
# direction. Ask whether the model is stupid, or the measure. What would they look at first?

# %% [markdown]
# Do as you would with any table, and look at each column's mean and spread.

# %% name="dimensions"
result = normlab.run("embeddings")
show(result.figures["dimensions"])

# %% [markdown]
# Dimension {{ raw.mean().idxmax() }} has a mean of {{ raw.mean().max():.0f }}, where half
# of the dimensions have a mean within {{ raw.mean().abs().median():.1f }} of zero. It is also
# {{ raw.std().max() / raw.std().median():.0f }} times as wide as the median one. All share a unit,
# and these rows come straight out of a layer norm (lesson 13). But that scales each *row*, and then
# gives each column a learned gain. It does nothing to make the columns alike.

# %% [markdown] tags=["slide"] name="three-dimensions"
# ## Look at the columns
# Show: dimensions
# Notes: One line for each dimension. Two things are wrong at once: a few means are huge, and a few
# spreads are wide. Have them keep the two apart, for each does its own harm.

# %% [markdown]
# ## Does a cosine hear large numbers?

# %% [markdown] tags=["predict"]
# In lesson 3, adding 10,000 to a column changed no distance. The rows (1, 0) and (0, 1) are at a
# right angle. Add 100 to every number. What is their cosine now?
#
# Answer: {{ shifted:.5f }}. A distance is made of gaps, but an angle is seen from 0. From far away,
# any two houses of a village lie in the same direction.

# %%
shifted = cosine(np.array([1, 0]) + 100, np.array([0, 1]) + 100)
print(f"{shifted:.5f}")

# %% [markdown] tags=["slide"] name="add-a-hundred"
# ## Predict: add 100 to every number
# $$ \cos(a, b) = \frac{a \cdot b}{|a|\,|b|} $$
#
# (1, 0) and (0, 1) have cosine 0.
#
# What about (101, 100) and (100, 101)?
# Answer: {{ shifted:.5f }}. An angle is seen from 0.
# Notes: In lesson 3 a shift changed no distance, so many will say 0. Draw both pairs on the board,
# with arrows from the origin.

# %% [markdown]
# We can say how high the cosines will be. Let column $j$ have mean $m_j$ and standard deviation
# $s_j$, and pick two words $a$ and $b$ at random. On average $a_j b_j$ is $m_j^2$, as the two are
# picked independently, while $a_j^2$ is $m_j^2 + s_j^2$. Add up the columns. If the rows are of
# about one length,
#
# $$
# \text{typical cosine} \approx \frac{\sum_j m_j^2}{\sum_j m_j^2 + \sum_j s_j^2}
# $$
#
# **When the means dwarf the spreads, every cosine is near 1**, whatever the words mean.

# %%
means, spreads = raw.mean(), raw.std(ddof=0)
print(f"the formula: {(means**2).sum() / (means**2 + spreads**2).sum():.4f}")
print(f"measured:    {compute_cosine_similarity(raw.to_numpy()).mean():.4f}")

# %% [markdown] tags=["slide"] name="typical-cosine"
# ## A shared mean makes every cosine high
# Column $j$ has mean $m_j$ and deviation $s_j$.
#
# $$ \text{typical cosine} \approx \frac{\sum_j m_j^2}{\sum_j m_j^2 + \sum_j s_j^2} $$
# Notes: For two random words, a product averages the squared mean, and a square averages that plus
# the variance. Ask what makes the fraction 0. Centering does.

# %% [markdown]
# The two would be equal if all the rows had one length. The formula shows a cure:
# center the columns, so that every $m_j$ is 0. Or standardize them.

# %%
centered = raw - means
standardized = centered / spreads
tables = {"raw": raw, "centered": centered, "standardized": standardized}
pd.DataFrame({name: like_dog(table) for name, table in tables.items()}).round(3)

# %% [markdown]
# That solves the puzzle: GPT-2 knew all along. Here are all the pairs of words. A pair is **like**
# if its words are of one kind, and **unlike** if not. Like pairs are outlined, the rest shaded.

# %% name="cosines"
show(result.figures["cosines"])

# %% [markdown] tags=["slide"] name="cosines"
# ## GPT-2 knew all along
# Show: cosines
# Notes: Raw, all the pairs are in one bin. Centering spreads them out, but like and unlike pairs
# still overlap widely. Standardizing parts them further.

# %% [markdown]
# ## What is really lost?
#
# Squeezed cosines would do no harm if their *order* were right, and a search uses only the order.
# Even raw, "cat" is the nearest word to "dog", and the nearest word is of the right kind
# {{ nearest_right:.0% }} of the time. So try a fuller test. Each word has nine others of its kind.
# Take its nine nearest words by cosine, and count the **right neighbours**: those of its kind.
# Guessing would get {{ 9 / (len(raw) - 1):.0% }}.

# %% [markdown] tags=["predict"]
# Raw, {{ right["raw"]:.0% }} of the neighbours are right. Centering brought the cosines down to
# about 0. Does it find more right neighbours too?
#
# Answer: No: it finds {{ right["centered"]:.0% }}. Standardizing finds
# {{ right["standardized"]:.0% }}. Centering leaves each column as wide as it was, and now lesson 3
# applies: the widest have most of the say.

# %%
kinds = gpt2.kinds.to_numpy(str)
nearest_right = np.mean(
    kinds[rank_neighbors(compute_cosine_similarity(raw.to_numpy()))[:, 0]] == kinds
)
right = {
    name: compute_r_precision(compute_cosine_similarity(t.to_numpy()), kinds).mean()
    for name, t in tables.items()
}
for name, share in right.items():
    print(f"{name:13}{share:.0%}")

# %% [markdown] tags=["slide"] name="is-centering-enough"
# ## Predict: is centering enough?
# Raw, {{ right["raw"]:.0% }} of a word's nine nearest words are of its kind. And centered?
# Answer: {{ right["centered"]:.0% }}. Standardized, {{ right["standardized"]:.0% }}.
# Notes: Centering made the numbers look sensible, so most will expect a gain. But it changes no
# spread. Ask which lesson told them who decides then.

# %% [markdown]
# ## Narrow the widest
#
# Do the wide columns pick the neighbours? **Narrow the widest few** to the median spread, leaving
# the rest alone, and then center too. Each small square is the cosine of two words. They are sorted
# by kind, so a good measure shows twelve dark blocks down the diagonal. The shades always run from
# the lowest cosine to the highest: read the scale.

# %% name="narrow"
widest = np.argsort(-spreads.to_numpy())
figure, axes = panels("Ten wide dimensions hide the kinds", width=7, height=5.5)
picture = axes.imshow(np.eye(len(raw)), cmap="Blues", interpolation="nearest", aspect="auto")
axes.set_yticks(np.arange(4.5, len(raw), 10), gpt2.kinds.unique())
axes.set(xticks=[], xlabel="the same words, in the same order")
figure.colorbar(picture, label="cosine", format="{x:z.3f}")


def narrow(count, columns):
    similarity = compute_cosine_similarity(
        shrink_features(tables[columns].to_numpy(), widest[:count])
    )
    pairs = similarity[np.triu_indices(len(raw), 1)]
    picture.set(data=similarity, clim=(pairs.min(), pairs.max()))
    share = compute_r_precision(similarity, kinds).mean()
    return f"{share:.0%} of the neighbours are right. The mean cosine is {pairs.mean():z.3f}."


slider(
    figure,
    narrow,
    Control("Dimensions narrowed", [0, 1, 3, 5, 10, 50]),
    Control("Columns", ["raw", "centered"]),
    alt="A square of cosines between 120 words, sorted by kind. At first it is a tartan. "
    "Centered, with ten dimensions narrowed, twelve dark blocks stand out.",
)

# %% [markdown] tags=["slide"] name="narrow-the-widest"
# ## Narrow the widest, and the kinds appear
# Show: narrow
# Notes: Each small square is the cosine of two words. Sweep to ten: the other 758 dimensions have
# not been touched. Then center, and read the scale. It takes both mends.

# %% [markdown]
# ## And unit length?
#
# "Normalize your embeddings" usually means something else: divide each *row* by its length, as
# normlab's scaler `unit` does. That turns no row, so it changes no cosine. What is it for? Multiply
# out the squared distance between two rows of length 1:
#
# $$
# |a - b|^2 = |a|^2 + |b|^2 - 2\,a \cdot b = 2 - 2\cos(a, b)
# $$
#
# At length one the dot product *is* the cosine, and the distance falls as it rises. All three give
# one order, so a search can use whichever is quickest. Raw, the dot product favours long rows.

# %% name="mends"
show(result.figures["mends"])

# %% [markdown]
# So each step has its own job. **Centering** takes out what all words share. **Dividing by the
# spread** gives each dimension the same say. **Unit length** makes the three measures agree. If you
# want all three, take unit length last, for scaling the columns changes the lengths again.

# %% [markdown] tags=["slide"] name="three-mends"
# ## Unit length makes the measures agree
# Show: mends
# Notes: At length one the squared distance is 2 minus twice the cosine. Read along the second row:
# three equal bars, and none better than the raw cosine. Unit length works on rows, and cannot mend
# columns.

# %% [markdown]
# ## Is it always so bad?
#
# No: the last layer is the extreme. Here are three earlier ones (layer 0 is the input). MiniLM and
# E5 are the sort of model that search engines use, *trained* so that like texts have the highest
# cosines. Each word was given to them as a text of its own. Each dot is one kind of word.

# %% name="gains"
unlike = result.tables["pairs"].query("scaler == 'none'").set_index("embedding")["unlike"]
show(result.figures["gains"])

# %% [markdown]
# In the earlier layers the gain is smaller, and centering alone brings nearly all of it. In MiniLM
# and E5 it cannot be told from luck with twelve kinds of word. Yet E5 gives unlike words a cosine
# of {{ unlike["E5, layer 12"]:.2f }}: **high cosines alone do not show that scaling will help.**
#
# So measure on your own model and task: ours is a small test, of single words in small models. And
# as in lesson 9, fit the means and spreads once, on the rows that you search, and use those same
# numbers for every new row.

# %% [markdown] tags=["slide"] name="other-layers"
# ## It depends on the layer and the model
# Show: gains
# Notes: Each dot is one kind of word. The last layer is the extreme. Before it, centering is nearly
# all that is needed. MiniLM and E5 were trained for cosine, and their gains are within the noise.

# %% [markdown]
# ## Why attention divides by √d
#
# Inside each layer, GPT-2 compares rows too. In an **attention head**, a word makes a row $q$, its
# **query**, and each word so far offers a row $k$, its **key**. Both have $d$ numbers; in GPT-2,
# $d$ is {{ gpt2.head_size }}. Key $i$ gets a score $z_i$, and the **softmax** turns the scores into
# weights $p_i$ that add up to 1. They say how much the word listens to each of the others.
#
# $$
# z_i = \frac{q \cdot k_i}{\sqrt d} \qquad p_i = \frac{e^{z_i}}{e^{z_1} + e^{z_2} + \dots}
# $$
#
# Why the $\sqrt d$? Suppose that the numbers in $q$ and $k$ are independent, with mean 0 and
# variance 1, as the usual starting weights aim to make them. Each of the $d$ products in
# $q \cdot k$ then has variance 1 too. Variances of independent terms add, so $q \cdot k$ has
# variance $d$, and deviation $\sqrt d$. **Dividing by $\sqrt d$ is standardizing**, with a spread
# that is worked out in advance.

# %% [markdown] tags=["slide"] name="root-d"
# ## Dividing by √d is standardizing
# A query $q$ scores a key $k$.
#
# Each has $d$ independent numbers: mean 0, variance 1.
#
# $$ q \cdot k = q_1 k_1 + \dots + q_d k_d \quad \text{has variance } d $$
# Notes: Independent terms, so the variances add. The softmax then turns the scores into weights
# that add up to 1. Ask: a constant changes no key's rank, so why should it matter?

# %% [markdown]
# A constant changes no key's rank, so can it matter? Here are six random queries, with 16 keys
# each. **Make the head larger**, and then divide.

# %% name="head"
rng = np.random.default_rng(0)
products = rng.normal(size=(6, 1, 1024)) * rng.normal(size=(6, 16, 1024))
figure, grid = panels("Wide scores leave one key standing", 2, 3, width=7, sharex=True, sharey=True)
bars = [axes.bar(range(1, 17), np.zeros(16)) for axes in grid.flat]
grid[0, 0].set(ylim=(0, 1), xticks=[1, 8, 16])
figure.supxlabel("key")
figure.supylabel("attention weight")


def attend(d, division):
    scores = products[..., :d].sum(axis=-1) / (1 if division == "none" else np.sqrt(d))
    weights = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    for row, heights in zip(bars, weights, strict=True):
        for bar, height in zip(row, heights, strict=True):
            bar.set(height=height, color=color("none" if division == "none" else "standard"))
    top = weights.max(axis=1).mean()
    return f"The scores have a spread of {scores.std():.1f}. The top key gets {top:.0%} on average."


slider(
    figure,
    attend,
    Control("d", [1, 4, 16, 64, 256, 1024], start=4),
    Control("Division", ["none", "by √d"]),
    moving=[bar for row in bars for bar in row],
    alt="Six bar charts of attention weights. Undivided, as d grows, one bar in each takes nearly "
    "all the weight. Divided, the weights stay shared among many keys.",
)

# %% [markdown] tags=["slide"] name="grow-the-head"
# ## Grow the head, and one key takes all
# Show: head
# Notes: Six random queries. Sweep d up to 1024, then divide and sweep again. Nothing has been
# learned yet: the undivided head is certain for no reason.

# %% [markdown]
# Call a query **stuck** if one key has over 99% of its weight. The stars below are real queries and
# keys, from all {{ gpt2.scores.shape[1] }} heads of GPT-2 and from the other two models. They were
# trained with the division, and we take it out. Trained without it, they might have learned smaller
# scores. Most of their stuck queries are on the text's first token, which these heads have learned
# to favour. So the formula accounts for the lines, and not for how high the stars are.

# %% name="attention"
show(result.figures["attention"])

# %% [markdown] tags=["slide"] name="real-heads"
# ## Real heads get stuck too
# Show: attention
# Notes: Lines are random queries and keys, and stars are real ones. The models were trained with
# the division, and we took it out afterwards. Most real ones are stuck on the first token,
# which they have learned to favour. With four dimensions hardly any query is stuck.

# %% [markdown]
# The more stuck a query is, the less gradient it gets. The slope of a weight by its own score is
# $p_i (1 - p_i)$, just as for lesson 6's sigmoid, and that is nearly 0 when $p_i$ is near 0 or 1.
#
# It is often said that the gradients vanish. That is half of it. Undivided, at $d = 1024$, the
# median query gets {{ sizes["median_gradient"]:.1% }} of the gradient that it gets divided. But the
# *mean* is {{ sizes["mean_gradient"]:.0f }} times as large. The gradient is no longer divided by
# $\sqrt d$ either, so the few queries with two keys nearly tied get a great deal. At GPT-2's $d$
# the median has not yet fallen, though the queries already differ widely.

# %% name="gradients"
largest = result.tables["softmax"].query("d == 1024").set_index("arm")
sizes = largest.loc["undivided"] / largest.loc["divided"]
show(result.figures["gradients"])

# %% [markdown] tags=["slide"] name="gradients"
# ## Most gradients shrink, and a few grow
# Show: gradients
# Notes: The softmax is flat where one key has everything, like a saturated sigmoid. The median
# query gets almost nothing in a large head, yet the mean rises. Divided, d makes no difference.

# %% [markdown]
# We trained no transformer here, so this shows where training starts, and not how it ends. The
# division is also not the only cure. The model T5 has none, and starts its queries $\sqrt d$ times
# smaller instead.
#
# ## In PyTorch
#
# With `F` for `torch.nn.functional`, and a word in each row of `X`:
#
# ```python
# Z = (X - X.mean(0)) / X.std(0, correction=0)
# U = F.normalize(Z, dim=1)  # unit length
# F.scaled_dot_product_attention(q, k, v)
# ```
#
# `std` divides by $n - 1$ for $n$ rows, unless you say `correction=0`. Guard against a spread of 0:
# two of MiniLM's dimensions have one here. `normalize` divides by the length or by $10^{-12}$,
# whichever is larger. The last line divides by $\sqrt d$ for you, unless you pass `scale`, and uses
# the weights to average the rows of `v`.
#
# ## The verdicts

# %% name="verdicts"
verdicts(result)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim first. The first two depend on the model and the layer. The last
# passes clearly only in a head of four dimensions.

# %% [markdown]
# ## Exercises
#
# ### 14.1 A fair cosine
#
# `known` has a row for each word that you can search, and `new` is one more word. Standardize both
# with the means and deviations of `known` (dividing by $n$, as numpy does), and return the cosine
# of `new` with each known word. No column is constant.


# %%
def fair_cosines(new, known):
    """One cosine for each row of known."""
    ### BEGIN SOLUTION
    mean, spread = known.mean(axis=0), known.std(axis=0)
    new, known = (new - mean) / spread, (known - mean) / spread
    return known @ new / (np.linalg.norm(known, axis=1) * np.linalg.norm(new))
    ### END SOLUTION


check("14.1", fair_cosines)

# %% tags=["key"]
cases = [(np.array([190.0, 1.0]), np.array([[200.0, 2.0], [180.0, 1.0], [205.0, -3.0]]))]
hint = "Standardize the columns first. Then divide each dot product by both lengths."


def random_case(rng):
    rows, columns = rng.integers(3, 5), rng.integers(2, 4)
    table = rng.normal(rng.normal(0, 20, columns), rng.uniform(1, 9, columns), (rows + 1, columns))
    return table[0].round(2), table[1:].round(2)


def plain(new, known, mean=0, spread=1):
    new, known = (new - mean) / spread, (known - mean) / spread
    return known @ new / np.sqrt((known**2).sum(axis=1) * (new @ new))


mistakes = {
    "Those are the raw cosines. Standardize the columns first.": plain,
    "You centered the columns. Divide them by their deviations too.": (
        lambda new, known: plain(new, known, known.mean(axis=0))
    ),
    "You divided by the deviations, but left the means in. A cosine hears them.": (
        lambda new, known: plain(new, known, 0, known.std(axis=0))
    ),
    "You used one mean and deviation for the whole table. Take each column's, with axis=0.": (
        lambda new, known: plain(new, known, known.mean(), known.std())
    ),
    "Those are dot products. Divide each by the lengths of its two rows.": (
        lambda new, known: (known - known.mean(0)) @ ((new - known.mean(0)) / known.var(0))
    ),
}

# %% [markdown]
# ### 14.2 One query's attention
#
# `query` has $d$ numbers, and `keys` has a row of $d$ numbers for each key. Return the attention
# weights, with the division.


# %%
def attention_weights(query, keys):
    """One weight for each key. Together they add up to 1."""
    ### BEGIN SOLUTION
    powers = np.exp(keys @ query / np.sqrt(len(query)))
    return powers / powers.sum()
    ### END SOLUTION


check("14.2", attention_weights)

# %% tags=["key"]
cases = [(np.array([1.0, 2.0]), np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 1.0]]))]
hint = "Take each key's dot product with the query, divide by √d, and then take the softmax."


def random_case(rng):
    d, count = rng.integers(2, 5), rng.integers(2, 5)
    return rng.normal(size=d).round(2), rng.normal(size=(count, d)).round(2)


def shared(scores):
    return np.exp(scores) / np.exp(scores).sum()


mistakes = {
    "You left out the division by √d.": lambda query, keys: shared(keys @ query),
    "You divided by d, the variance. Divide by its square root.": (
        lambda query, keys: shared(keys @ query / len(query))
    ),
    "d is how many numbers the query has, not the number of keys.": (
        lambda query, keys: shared(keys @ query / np.sqrt(len(keys)))
    ),
    "Divide the scores before the softmax, not the weights after it.": (
        lambda query, keys: shared(keys @ query) / np.sqrt(len(query))
    ),
    "Those are the scores. Turn them into weights with the softmax.": (
        lambda query, keys: keys @ query / np.sqrt(len(query))
    ),
}

# %% [markdown]
# ### To discuss
#
# A shop calls two products duplicates if their embeddings have a cosine over 0.9. It works well.
# Then the shop changes to a newer model, and keeps the rule. What may happen, and what should it
# have measured first?

# %% [markdown] tags=["solution"]
# Everything may become a duplicate, or nothing. A cosine's level depends on the mean that the
# model's vectors share: unlike words score {{ unlike["MiniLM, layer 6"]:.2f }} in MiniLM and
# {{ unlike["GPT-2, layer 12"]:.2f }} in GPT-2's last layer. It should have measured the cosines of
# pairs known to be alike and of pairs known not to be, and set the threshold between them. If they
# overlap, try standardizing, fitted on the catalogue.

# %% [markdown]
# ## Summary
#
# - A shared mean makes every cosine high, and wide dimensions pick the neighbours. Standardizing
#   mends both, though a model trained for cosine may gain little.
# - Unit length changes no cosine. It makes dot product and distance agree with it.
# - Dividing by √d standardizes attention's scores, so that the softmax does not start out stuck.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Timkey and van Schijndel (2021), [All Bark and No Bite](https://arxiv.org/abs/2109.04404): a few
#   "rogue" dimensions rule the cosines of several models, and standardizing corrects for them.
# - Ethayarajh (2019),
#   [How Contextual are Contextualized Word Representations?](https://arxiv.org/abs/1909.00512):
#   the cosines of random words, layer by layer.
# - Vaswani and others (2017), [Attention Is All You Need](https://arxiv.org/abs/1706.03762).
#   Section 3.2.1 gives the reason for √d, as a suspicion.

# %% [markdown] tags=["misconceptions"]
# - **"A cosine of 0.99 means nearly the same."** Only if unlike words score far lower. Always ask
#   what two random rows get.
# - **"Cosine ignores scale, so it needs no scaling."** It ignores the length of a *row*. The means
#   and spreads of the *columns* all count.
# - **"The raw cosines are useless."** They are squeezed together, but about half of the neighbours
#   are still right, and most are in earlier layers.
# - **"Lesson 3 said that large numbers do not matter."** To a distance they do not. An angle is
#   seen from 0, so it hears the means too.
# - **"Standardize inside the model, then."** The model was trained on these numbers as they are.
#   Scale the copy that you compare.
# - **"Divide by d, as there are d terms."** That is the variance. The spread is √d, and dividing by
#   d would make the weights nearly equal.
