"""Requirements on every bundled experiment."""

import ast
import inspect
import re
import runpy

import pytest

import normlab
from normlab.harness.discovery import list_bundled_experiments

SCRIPTS = list_bundled_experiments()

for_each_experiment = pytest.mark.parametrize("name", SCRIPTS)


def get_pictures_path(name):
    return SCRIPTS[name].parent / "pictures" / SCRIPTS[name].name


def list_imports(path):
    """Return the full name of everything that a file imports."""
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def find_imports(paths, pattern):
    return [name for path in paths for name in list_imports(path) if re.match(pattern, name)]


def list_unconfirmed_causes(result):
    return [claim.id for claim in result.claims if claim.cause and not claim.cause.confirmed]


@for_each_experiment
def test_result_is_documented(name, get_result):
    record = get_result(name).record
    assert record["question"].endswith("?")
    assert record["tables"]
    assert all(table["caption"] for table in record["tables"])
    assert all(all(figure.values()) for figure in record["figures"])
    assert all(claim["correction"] and claim["figure"] for claim in record["claims"])


@for_each_experiment
def test_claims_have_evidence_and_confirmed_causes(name, get_result):
    result = get_result(name)
    assert list_unconfirmed_causes(result) == []
    for claim in result.claims:
        evidence = [item for item in claim.evidence if item.role == "setting"]
        settings = [item.setting for item in evidence]
        assert len(settings) == len(set(settings)), f"{claim.id} has a duplicate setting"
        assert any(item.clear for item in evidence), f"{claim.id} has no conclusive evidence"
        assert claim.source.title and claim.source.says
        assert re.search(r"\d", claim.finding), f"{claim.id} has no number in its finding"
        assert not re.search(r"\b(because|since)\b", claim.correction), (
            f"{claim.id} states a cause in its correction, where it is not tested"
        )
        if claim.cause:
            # The first test is of the effect itself. Ablations of the cause have the relation "<".
            relations = [item.relation for item in claim.cause.evidence[1:]]
            assert ">" in relations, f"{claim.id} tests no alternative cause"


def test_experiments_import_no_plotting_code():
    paths = [*SCRIPTS.values(), *SCRIPTS["pca"].parent.glob("claims/*.py")]
    assert find_imports(paths, r"matplotlib|normlab\.figures\.(?!label$)") == []


def test_pictures_import_no_numerical_code():
    pattern = (
        r"sklearn|scipy|claims|normlab\.(learning|model_selection|scalers|make_scaler|datasets$)"
    )
    assert find_imports(map(get_pictures_path, SCRIPTS), pattern) == []


def test_experiments_import_no_private_names():
    paths = SCRIPTS["pca"].parent.rglob("*.py")
    assert find_imports(paths, r"(normlab|claims)\.(.+\.)?_") == []


@for_each_experiment
def test_picture_parameters_name_a_table_or_an_argument(name, load_script):
    pictures = runpy.run_path(str(get_pictures_path(name)))
    available = {*pictures["CAPTIONS"], *inspect.signature(load_script(name).run).parameters}
    for function in pictures["PICTURES"]:
        assert set(inspect.signature(function).parameters) <= available, function.__name__


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("batch_norm", "repeats", 1),
        ("batch_norm", "repeats", 101),
        ("cities", "jitter", 1),
        ("cities", "clusters", 1),
        ("cities", "clusters", 47),
        ("cities", "splits", 1e6),
        ("deep_networks", "repeats", 1),
        ("deep_networks", "splits", 1),
        ("drift", "starts", 1),
        ("drift", "splits", 1),
        ("embeddings", "high", 1),
        ("embeddings", "head_sizes", [2.5]),
        ("embeddings", "head_sizes", [10**6]),
        ("gradient_descent", "condition_numbers", [0.5]),
        ("gradient_descent", "condition_numbers", [float("nan")]),
        ("gradient_descent", "condition_numbers", [1e300]),
        ("gradient_descent", "condition_numbers", [2] * 51),
        ("gradient_descent", "correlation", 1),
        ("invariance", "factor", 0),
        ("invariance", "noise_columns", 1e9),
        ("invariance", "splits", 1),
        ("l1_logistic", "unit_kg", 0),
        ("l1_logistic", "twin_correlation", 2),
        ("l1_logistic", "repeats", 10**6),
        ("leakage", "horizon", 100),
        ("leakage", "malignant_shares", 37),
        ("leakage", "splits", 1e6),
        ("network_training", "stretch", 0),
        ("network_training", "target_scale", 1e30),
        ("network_training", "steps", 10**9),
        ("network_training", "scalers", "log"),
        ("optimizers", "unit_ratio", 0),
        ("optimizers", "tolerance", 0),
        ("optimizers", "max_steps", 10**9),
        ("pca", "splits", 1),
        ("precision", "offset", -1),
        ("precision", "ratio", 0),
        ("precision", "ratio", 1e300),
        ("regularization", "degree", 15),
        ("regularization", "noise", 0),
        ("regularization", "days", 10**9),
        ("shapes", "outlier", 1e300),
        ("shapes", "skewness", 0),
        ("shapes", "training_rows", 1),
        ("sigmoid_zigzag", "shifts", -1),
        ("sigmoid_zigzag", "shifts", 1e9),
        ("sigmoid_zigzag", "shifts", float("nan")),
        ("sigmoid_zigzag", "shifts", list(range(10))),
    ],
)
def test_invalid_parameter_raises(name, parameter, value):
    with pytest.raises(normlab.UserError, match=parameter):
        normlab.run(name, **{parameter: value})


@pytest.mark.slow
@for_each_experiment
@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_verdicts_do_not_depend_on_seed(
    name, seed, run_without_figures, load_committed_result, get_verdicts
):
    result = run_without_figures(name, seed)
    assert get_verdicts(result) == get_verdicts(load_committed_result(name))
    assert list_unconfirmed_causes(result) == []
