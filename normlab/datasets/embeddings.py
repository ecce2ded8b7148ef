"""Word embeddings and attention scores, as written by scripts/extract_embeddings.py."""

import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from normlab._utils.files import expand_user
from normlab.errors import UserError, require

BUNDLED_EXTRACTS = frozendict(
    (path.stem, path) for path in sorted(Path(__file__).with_name("extracts").glob("*.npz"))
)
MAX_WORDS = 1000  # every pair of words is compared


@dataclass(frozen=True)
class Extract:
    """A language model's embeddings of some words, and its attention scores on some sentences."""

    name: str
    kinds: pd.Series  # the category of each word: "animal" for "dog"
    vectors: dict[int, np.ndarray]  # by layer, (n_words, n_features); layer 0 is the input
    unrelated: dict[int, np.ndarray]  # by layer, (n_sentences, n_features)
    scores: np.ndarray  # (n_sentences, n_heads, n_keys): the last query's, minus their maximum
    head_size: int  # the number of dimensions in a query or a key


def load_extract(source: str | PathLike[str] = "gpt2") -> Extract:
    """Load an extract of a language model. The file is read without pickle.

    Parameters
    ----------
    source : {"gpt2", "minilm", "e5"} or path-like, default="gpt2"
        A bundled extract, or a file that scripts/extract_embeddings.py wrote.

    Returns
    -------
    Extract

    Examples
    --------
    >>> gpt2 = load_extract("gpt2")
    >>> list(gpt2.vectors), gpt2.vectors[12].shape, gpt2.kinds["dog"]
    ([0, 4, 8, 12], (120, 768), 'animal')
    """
    path = BUNDLED_EXTRACTS.get(str(source)) or expand_user(source)
    hint = f"Choose {', '.join(BUNDLED_EXTRACTS)}, or a file made by scripts/extract_embeddings.py."
    require(path.is_file(), f"There is no file {path}. {hint}")
    try:
        with path.open("rb") as file:
            extract = _parse_extract(np.lib.npyio.NpzFile(file, allow_pickle=False))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {hint}") from None
    except BadZipFile, zlib.error, KeyError, TypeError, ValueError:
        raise UserError(f"{path} is corrupt, or is not an extract. {hint}") from None
    counts = extract.kinds.value_counts()
    require(
        len(counts) > 1 and counts.min() > 1 and counts.sum() <= MAX_WORDS,
        f"{path} needs two kinds or more, each of two words or more, and at most "
        f"{MAX_WORDS:,} words in all.",
    )
    return extract


def _parse_extract(arrays: np.lib.npyio.NpzFile) -> Extract:
    vectors, unrelated, scores = (
        np.asarray_chkfinite(arrays[key], float) for key in ("vectors", "unrelated", "scores")
    )
    kinds = pd.Series(arrays["kinds"], arrays["words"])
    layers = arrays["layers"].tolist()
    is_3d = vectors.ndim == unrelated.ndim == scores.ndim == 3
    is_valid = is_3d and vectors.size and scores.size and arrays["head_size"] > 0
    if not (is_valid and vectors.shape[1] == len(kinds) and unrelated.shape[1] == len(scores) > 1):
        raise ValueError("The array shapes are inconsistent.")
    return Extract(
        str(arrays["name"]),
        kinds,
        dict(zip(layers, vectors, strict=True)),
        dict(zip(layers, unrelated, strict=True)),
        scores,
        int(arrays["head_size"]),
    )
