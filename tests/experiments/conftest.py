"""Fixtures for the tests of the bundled experiments.

A test that takes `result` or `tables` runs twice: on the committed result, and in the slow step
on one that the code computes. Its module names the experiment in `EXPERIMENT`.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from types import SimpleNamespace

import pandas as pd
import pytest
from filelock import FileLock

import normlab
from normlab import datasets
from normlab._utils.resources import get_bundled_directory
from normlab.harness.discovery import find_experiment
from normlab.harness.runner import run_experiment
from normlab.harness.storage import read_record


@dataclass(frozen=True)
class SavedResult:
    """The contents of a result's directory. It is shared between tests, so do not modify it."""

    record: dict
    tables: dict[str, pd.DataFrame]
    claims: list[SimpleNamespace]  # record["claims"], with attributes as in a Result

    @classmethod
    def load(cls, directory):
        record = read_record(directory)
        assert record, f"There is no result in {directory}. Run: uv run normlab run"
        names = [table["name"] for table in record["tables"]]
        tables = {name: pd.read_csv(directory / f"{name}.csv") for name in names}
        claims = json.loads(json.dumps(record["claims"]), object_hook=SimpleNamespace)
        return cls(record, tables, claims)

    def get_claim(self, claim_id):
        return next(claim for claim in self.claims if claim.id == claim_id)

    def get_figure_text(self, name):
        """Return the title, caption and alt text of a figure."""
        return next(figure for figure in self.record["figures"] if figure["name"] == name)


@pytest.fixture(scope="session")
def load_committed_result():
    """A function that returns an experiment's result in results/."""
    return cache(lambda name: SavedResult.load(get_bundled_directory("results") / name))


@pytest.fixture(scope="session")
def compute_default_result(request, tmp_path_factory):
    """A function that runs an experiment with its defaults, once for all xdist workers."""
    directory = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):
        directory = directory.parent  # the session's directory, which holds those of the workers

    @cache
    def compute_result(name):
        output_directory = directory / f"default-{name}"
        with FileLock(output_directory.with_suffix(".lock")):
            if read_record(output_directory / name) is None:
                normlab.run(name).save(output_directory)
        return SavedResult.load(output_directory / name)

    return compute_result


@pytest.fixture(params=["committed", pytest.param("computed", marks=pytest.mark.slow)])
def get_result(request, load_committed_result, compute_default_result):
    """Each of `load_committed_result` and `compute_default_result` in turn."""
    return load_committed_result if request.param == "committed" else compute_default_result


@pytest.fixture
def result(request, get_result):
    return get_result(request.module.EXPERIMENT)


@pytest.fixture
def tables(result):
    return result.tables


@pytest.fixture
def committed_tables(request, load_committed_result):
    """In place of `tables`, for a test that is too expensive to run twice."""
    return load_committed_result(request.module.EXPERIMENT).tables


@pytest.fixture(scope="session")
def get_verdicts():
    """A function that returns the verdicts of a Result or SavedResult, by claim id."""
    return lambda result: {claim.id: claim.verdict for claim in result.claims}


@pytest.fixture(scope="session")
def run_without_figures():
    """A function like `normlab.run` that draws no figures. Its `data` is a Dataset."""

    def run(name, seed=0, data=None, **parameters):
        return run_experiment(find_experiment(name), seed, parameters, data, draw=False)

    return run


@pytest.fixture(scope="session")
def load_script():
    """A function that imports an experiment's script as a new module, which a test may modify."""

    def load(name):
        spec = spec_from_file_location(f"experiment_{name}", find_experiment(name).path)
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def small_corpus(monkeypatch):
    """Replace the corpus of thirty datasets by four: two with a dominant feature, two without."""
    corpus = datasets.corpus()
    subset = {name: corpus[name] for name in ("mammographic", "fuel", "survival", "iris")}
    monkeypatch.setattr(datasets, "corpus", subset.copy)
