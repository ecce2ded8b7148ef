"""The command, its report, the diagnosis, and progress output."""

import html
import os
import re
import sys
from hashlib import sha256
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

from normlab import compare, read_table
lazy from normlab.course.build.screenshots import launch_chromium

FAST_FLAGS = "--scalers", "standard", "--models", "knn"
FAST_OPTIONS = {"scalers": ["standard"], "models": ["knn"]}


def read_page(directory):
    return Path(directory, "report.html").read_text(encoding="utf-8")


def extract_code(page):
    return html.unescape(re.search(r"<pre><code>(.*)</code></pre>", page, re.DOTALL)[1])


@pytest.fixture
def run_on_wine(run_command, monkeypatch):
    """A function that runs the command on two features of wine, without rendering figures."""
    monkeypatch.setattr("normlab.advisor.report.render_png", lambda figure: b"")
    load_wine(as_frame=True).frame[["alcohol", "proline", "target"]].to_csv("t.csv", index=False)
    return lambda *flags, file="t.csv": run_command(file, "--target", "target", *FAST_FLAGS, *flags)


def test_report_escapes_names_and_its_code_reproduces_score(run_command, run_code, messy_table):
    file = "my table's.csv"
    messy_table.to_csv(file, index=False, sep=";", encoding="utf-8")
    status, output = run_command(file, "--target", "</TITLE>$price$", *FAST_FLAGS, "--sep", ";")
    assert status == 0 and "[bold]" in output
    page = read_page("my table's-report")
    assert "<script" not in page and "<b>" not in page and "&lt;script&gt;" in page
    assert all(url.startswith("data:") for url in re.findall(r'(?:src|href)="([^"]*)', page))

    expected = compare(read_table(file), messy_table.columns[-1], **FAST_OPTIONS).summary
    pd.testing.assert_frame_equal(pd.read_csv("my table's-report/summary.csv"), expected)
    assert run_code(extract_code(page))["scores"].mean() == pytest.approx(expected["mean"][1])


def test_report_without_target_covers_clustering(run_command, run_code, messy_table):
    messy_table.to_csv("t.csv", index=False, encoding="utf-8")
    status, output = run_command("t.csv", "--out", "a/b", "--scalers", "robust")
    assert status == 0 and "For clustering and PCA, use the standard scaler" in output
    assert "'=1+1" in pd.read_csv("a/b/summary.csv")["column"].tolist()
    page = read_page("a/b")
    assert "<script" not in page and len(run_code(extract_code(page))["clusters"]) == 90


def test_command_and_report_spell_options_as_flags(run_on_wine):
    table = pd.read_csv("t.csv").sample(frac=1, random_state=0).assign(id=range(178))
    table.iloc[:3, 1] = -999
    table.to_csv("t.csv", index=False)
    status, output = run_on_wine("--max-rows", 100)
    assert status == 0
    for text in output, read_page("t-report").split("<pre>")[0]:
        assert {"--task", "--use", "--keep-codes", "--max-rows"} <= set(
            re.findall(r"--[\w-]+", text)
        )
        assert "=..." not in text and "=True" not in text


@pytest.mark.parametrize(("edited", "other"), [*permutations(["report.html", "summary.csv"])])
def test_edited_file_is_retained_and_other_is_replaced(run_on_wine, edited, other):
    assert run_on_wine("--out", "out")[0] == 0
    original = Path("out", other).read_bytes()
    Path("out", edited).write_bytes(b"edited")
    status, output = run_on_wine("--out", "out", "--seed", 1)
    assert status == 0 and f"Kept your {Path('out', edited)}" in output
    assert Path("out", edited).read_bytes() == b"edited"
    assert Path("out", other).read_bytes() != original


def test_unrelated_files_with_report_names_are_retained(run_on_wine):
    for name in "report.html", "summary.csv":
        Path(name).write_bytes(b"user")
    status, output = run_on_wine("--out", ".")
    assert status == 0 and output.count("Kept your") == 2 and "Wrote" not in output
    assert Path("report.html").read_bytes() == Path("summary.csv").read_bytes() == b"user"


def test_input_file_is_never_replaced(run_on_wine, run_command):
    run_on_wine("--out", "out")
    original = Path("out/summary.csv").read_bytes()
    status, output = run_command("out/summary.csv", "--out", "out")
    assert status == 2 and "--out" in output
    assert Path("out/summary.csv").read_bytes() == original


@pytest.mark.parametrize("is_edited", [False, True])
def test_report_of_version_0_1_is_backed_up_and_replaced(run_on_wine, is_edited):
    page = f'<meta name="normlab-summary" content="{sha256(b"old").hexdigest()}">'.encode()
    Path("report.html").write_bytes(page)
    Path("summary.csv").write_bytes(b"edited" if is_edited else b"old")
    assert run_on_wine("--out", ".")[0] == 0
    assert "<h1>" in read_page(".")
    assert Path("earlier-1/report.html").read_bytes() == page
    assert Path("summary.csv").read_bytes().startswith(b"edited" if is_edited else b"model")


def test_tilde_expands_to_home_directory(run_on_wine, run_code, monkeypatch, tmp_path):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    assert run_on_wine("--out", "~/out", file="~/t.csv")[0] == 0
    assert "pipeline" in run_code(extract_code(read_page("out")))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems require Unicode file names")
def test_latin_1_file_name(run_on_wine, run_code):
    name = os.fsdecode(b"caf\xe9")
    Path("t.csv").rename(f"{name}.csv")
    assert run_on_wine(file=f"{name}.csv")[0] == 0
    assert len(run_code(extract_code(read_page(f"{name}-report")))["X"]) == 178


def test_global_missing_code_applies_to_pipeline_but_not_target(run_on_wine, run_code):
    table = pd.read_csv("t.csv")
    table.loc[::5, "proline"] = 0
    table.to_csv("t.csv", index=False)
    status, output = run_on_wine("--missing", 0)
    assert status == 0 and "36 missing values" in output and output.count("Kept 0") == 1
    pipeline = run_code(extract_code(read_page("t-report")))["pipeline"]
    assert list(pipeline.classes_) == [0, 1, 2]
    assert pipeline[0].transform(table)["proline"].isna().sum() == 36


def test_names_are_sanitized_and_keep_text_direction(run_on_wine):
    persian = "\u0645\u06cc\u200c\u0631\u0648\u062f"
    table = pd.read_csv("t.csv").set_axis([persian, "Density\r\n(P/Km2)", "target"], axis=1)
    table.to_csv("t.csv", index=False, encoding="utf-8")
    _, output = run_on_wine()
    prose = read_page("t-report").split("<pre>")[0]
    assert "Density (P/Km2)" in output and "\\" not in prose
    assert prose.count(persian) == prose.count(f"\u2068{persian}\u2069") > 0


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--target", "target", "--scalers", "standard"]])
def test_printed_report_fits_a4_width(run_command, flags):
    table = load_wine(as_frame=True).frame
    long_name = "Gross_tertiary_education_enrollment_of_those_who_live_in_towns"
    table[long_name] = -123456.7 * table["hue"]
    table.to_csv("t.csv", index=False)
    run_command("t.csv", *flags)
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 680, "height": 1000})  # 180 mm
        page.emulate_media(media="print")
        page.goto(Path("t-report/report.html").resolve().as_uri())
        script = "elements => elements.map(element => element.scrollWidth - element.clientWidth)"
        assert set(page.eval_on_selector_all("html, .scroll, pre", script)) == {0}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--target", "alcohl"], "'alcohol'"),
        (["--models", "knn"], "--target"),
        (["--target", "ash", "--target", "hue"], "one --target"),
        (["--target", "target", "--group", "Target"], "cannot be the group"),
        (["--out", "wine.csv/report"], "Cannot write in"),
        (["--target", "target", "--jobs", "0"], "--jobs 0"),
        (["--target", "target", "--time", "nothing"], "'nothing'"),
        (["--target", "alcohol", "--scoring", "f1", *FAST_FLAGS], "No model could be scored"),
    ],
)
def test_invalid_arguments_exit_without_report(run_command, flags, expected):
    load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    status, output = run_command("wine.csv", *flags)
    assert status == 2 and expected in output
    assert [path.name for path in Path().iterdir()] == ["wine.csv"]


def test_diagnosis_matches_direct_calculation():
    X = load_wine(as_frame=True).data.assign(constant=0.1)
    X.loc[0, "hue"] = 50
    diagnosis = compare(X, scalers="standard").diagnosis
    columns = diagnosis.columns.set_index("column")
    share = pdist(X[["proline"]], "sqeuclidean").sum() / pdist(X, "sqeuclidean").sum()
    assert columns.loc["proline", "distance_share"] == pytest.approx(share)
    assert columns.loc["hue", "skew"] == pytest.approx(stats.skew(X["hue"], bias=False))
    assert columns.loc["hue", "outliers"] == 1
    assert columns.index[columns["constant"]].tolist() == ["constant"]
    kappa = np.linalg.cond(X.drop(columns="constant").corr())
    standard = diagnosis.scalers.set_index("scaler").loc["standard"]
    assert standard["condition_number"] == pytest.approx(kappa)
    assert standard["descent_steps"] == pytest.approx(kappa * np.log(1e6) / 2, rel=0.01)
    expected_ratios = PCA(2).fit(X).explained_variance_ratio_
    assert diagnosis.pca["none"].explained_variance_ratio == pytest.approx(expected_ratios)


@pytest.mark.parametrize("is_interactive", [True, False])
def test_progress_is_displayed_only_in_interactive_notebook(monkeypatch, capsys, is_interactive):
    shell = SimpleNamespace(parent_header={"content": {"allow_stdin": is_interactive}})
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    compare(*load_wine(return_X_y=True), **FAST_OPTIONS, cv=3)
    assert ("Scoring folds 2/3" in capsys.readouterr().out) == is_interactive


def test_progress_is_displayed_in_terminal(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    compare(*load_wine(return_X_y=True), **FAST_OPTIONS, cv=3)
    assert "Scoring folds" in capsys.readouterr().err
