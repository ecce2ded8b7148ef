"""The sources of claims. Most are five unsigned blog posts, read in machine translation."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Source:
    """A text that makes a claim.

    Parameters
    ----------
    title : str
        The title of the text.
    says : str, default=""
        A paraphrase of what it says.
    author : str, default=""
        The author, if known.
    """

    title: str
    says: str = ""
    author: str = ""

    def with_paraphrase(self, paraphrase: str) -> Self:
        """Return a copy whose `says` is `paraphrase`."""
        return replace(self, says=paraphrase)


COMMON_ADVICE = Source("Common advice")

SCENARIOS_POST = Source(
    "Advanced thinking on application scenarios of standardization, maximum normalization and "
    "mean normalization (a blog post)"
)
HEIGHTS_POST = Source("Data normalization: Preparation before machine learning (a blog post, 2022)")
REGULARIZATION_POST = Source("Conversion: normalization and Regularization (a blog post, 2012)")
THREE_METHODS_POST = Source("An untitled blog post on why and how to normalize data")
NETWORKS_POST = Source("Why the neural network should be normalized (a blog post)")
