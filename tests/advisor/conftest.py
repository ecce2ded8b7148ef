import numpy as np
import pandas as pd
import pytest

from normlab.cli import main

SPECIAL_NAMES = [
    "<script>alert(1)</script>",
    "$\\frac{$ [bold]",
    "'''\"]); raise SystemExit #",
    "=1+1",
    "two\nlines 面积 {{ 7 }}",
    "</title>$price$",
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run_code():
    """A function that executes generated code, and returns its namespace."""

    def execute_code(code, **namespace):
        exec(code, namespace)
        return namespace

    return execute_code


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    """A function that runs `normlab compare` in `tmp_path`, and returns its status and output."""
    monkeypatch.chdir(tmp_path)

    def run_compare(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(["compare", *map(str, arguments)])
        return exit_info.value.code, "".join(capsys.readouterr())

    return run_compare


@pytest.fixture
def messy_table(rng):
    """Names that need escaping, missing values and codes. The last column is the target."""
    table = pd.DataFrame(rng.normal(9, 1, (90, 4)) * [1, 10, 100, 1000])
    table[4] = rng.choice(["<b>", "y", None], 90)
    table[5] = (table[0] * 50 + rng.normal(size=90)).round(1)
    table.iloc[:4, 1] = table.iloc[4:7, 5] = -999
    table.iloc[7, 2] = table.iloc[8, 5] = None
    return table.set_axis(SPECIAL_NAMES, axis=1)
