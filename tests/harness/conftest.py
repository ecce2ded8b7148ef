import textwrap

import pytest

COINS = '''
"""Is the coin fair?

We toss it.
"""
import numpy as np
import pandas as pd

from normlab import Evidence, Result, run_script
from normlab.figures import panels


def run(seed=0, tosses=200, bias=0.5, sizes=(1, 10), name="coin"):
    heads = np.random.default_rng(seed).random(tosses) < bias
    result = Result()
    result.add_table("tosses", pd.DataFrame({name: heads.cumsum()}).tail(3), "Heads so far.")
    figure, axes = panels("Heads pile up", height=2)
    axes.plot(heads.cumsum())
    result.add_figure("heads", figure, "The count of heads.", "A rising line.")
    evidence = [Evidence(name, "distance from a half", abs(heads.mean() - 0.5), "<", 0.2)]
    result.add_claim("fair", "The coin is fair", evidence, "It is.", "heads")
    return result


if __name__ == "__main__":
    run_script(__file__)
'''


@pytest.fixture
def write_script(tmp_path):
    """A function that writes an experiment's script: by default, one that tosses a coin."""

    def write_script(name="coins", source=COINS):
        path = tmp_path / "mes expériences" / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        return path

    return write_script


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "résultats du cours"
