"""The browser runtime's cache, the bundles, and packs that run Python."""

import ast
import json
import subprocess
import sys
from uuid import UUID
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

from normlab._utils.files import write_directory
from normlab.cli import app
from normlab.course.build import interactive
from normlab.course.build.pack import build_pack
from normlab.course.build.runtime import (
    collect_sources,
    find_imports,
    get_cache_path,
    get_runtime,
    make_bundle,
)
from normlab.course.grading import gradebook, runner
from normlab.course.playground import frames
from normlab.errors import UserError

ENTRY_MODULES = {"runner": runner, "grader": gradebook, "playground": frames}
BUILTINS_NEW_IN_3_15 = {"frozendict", "sentinel", "ImportCycleError", "__lazy_import__"}
parametrize_bundles = pytest.mark.parametrize("bundle_name", ENTRY_MODULES)


@pytest.fixture
def cache_path(tmp_path, monkeypatch):
    """The path of an empty cache, on a machine without Node.js."""
    monkeypatch.setenv("NORMLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("shutil.which", lambda _: None)
    return get_cache_path()


def write_fake_cache(path):
    path.parent.mkdir(exist_ok=True)
    with ZipFile(path, "w") as archive:
        archive.writestr("python/numpy.zip", "all of numpy")
        archive.writestr("licenses/CPython", "Copyright of Python")


def mock_programs(monkeypatch, exit_status=0, node_version="v26.0.0"):
    """Mock node, pip and npm, and return the list that records their downloading commands."""
    commands = []

    def run_program(command, cwd, **_):
        if command == ["node", "--version"]:
            return subprocess.CompletedProcess(command, 0, f"{node_version}\n".encode())
        commands.append(command)
        (cwd / "pyodide.tgz").write_text("a captive portal's login page")
        return subprocess.CompletedProcess(command, exit_status, b"")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", run_program)
    return commands


def test_copied_cache_needs_no_npm_or_network(cache_path):
    write_fake_cache(cache_path)
    assert get_runtime().get_directory("python") == {"numpy.zip": b"all of numpy"}


@pytest.mark.parametrize(
    "corrupt", [lambda _: b"", lambda data: data[:-30], lambda data: data.replace(b"all", b"any")]
)
def test_corrupt_cache_is_treated_as_missing(cache_path, corrupt):
    write_fake_cache(cache_path)
    cache_path.write_bytes(corrupt(cache_path.read_bytes()))
    with pytest.raises(UserError, match=r"Node\.js 26"):
        get_runtime()


@pytest.mark.parametrize("version", ["v25.9.0", "v8.17.0", "unknown"])
def test_old_node_is_rejected_before_downloading(cache_path, monkeypatch, version):
    commands = mock_programs(monkeypatch, node_version=version)
    with pytest.raises(UserError, match=rf"{version}.*Node\.js 26"):
        get_runtime()
    assert commands == []


def test_download_stops_at_first_network_failure(cache_path, monkeypatch):
    commands = mock_programs(monkeypatch, exit_status=1)
    with pytest.raises(UserError, match=cache_path.name) as error:
        get_runtime()
    assert len(commands) == 1
    assert "network" in str(error.value) and "\n" not in str(error.value)


def test_download_with_wrong_hash_is_not_run_or_cached(cache_path, monkeypatch):
    commands = mock_programs(monkeypatch)
    with pytest.raises(UserError, match=r"pyodide@\S+ .*SHA-256"):
        get_runtime()
    assert [command[0] for command in commands] == [sys.executable, "npm"]
    assert not cache_path.parent.exists()


@pytest.mark.slow
def test_empty_cache_is_populated_from_pinned_packages(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("NORMLAB_CACHE", str(tmp_path))
    try:
        files = get_runtime().files
    except UserError as error:
        if "could not download" not in str(error):
            raise
        pytest.skip("needs a network")
    assert files.keys() == runtime.files.keys()
    assert b"NumPy Developers" in files["licenses/numpy"]
    assert list(tmp_path.iterdir()) == [get_cache_path()]


def test_command_builds_pack_without_runtime_and_warns_once(
    cache_path, sample_course, tmp_path, monkeypatch
):
    monkeypatch.setattr("normlab.cli.course._load_course", lambda *_: sample_course)
    result = CliRunner().invoke(app, ["course", "--out", str(tmp_path / "pack")])
    assert result.exit_code == 0
    assert sum("Node.js" in line for line in result.output.splitlines()) == 1
    page = (tmp_path / "pack" / "student" / "01_means.html").read_text("utf-8")
    assert "NotImplementedError" in page and "_static/python" not in page


def build_interactive_pack(course, cache_directory, output_directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NORMLAB_CACHE", str(cache_directory))
        for module in "lesson_page", "slides":  # only a slider links to a scene
            patch.setattr(f"normlab.course.build.{module}.has_slider", lambda _: True)
        write_fake_cache(get_cache_path())
        build_pack(course, output_directory, get_runtime())
    return output_directory


@pytest.fixture(scope="module")
def cache_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def interactive_pack(sample_course, cache_directory, tmp_path_factory):
    return build_interactive_pack(sample_course, cache_directory, tmp_path_factory.mktemp("pack"))


def test_interactive_pack_has_editors_and_licenses_but_no_secrets(
    interactive_pack, cache_directory, contents
):
    seed = UUID((cache_directory / "marking-seed.txt").read_text())
    files = contents(interactive_pack / "student")
    assert b'id="exercise-1-1"' in files["01_means.html"]
    assert b"Copyright of Python" in files["NOTICES.txt"]
    assert b"PYTHON SOFTWARE FOUNDATION LICENSE" in files["NOTICES.txt"]
    for secret in "capybara", "fmean(values)", str(seed), str(seed.int):
        assert secret.encode() not in b" ".join(files.values())


def test_grading_page_lists_exercises_without_random_cases(interactive_pack):
    page = (interactive_pack / "teacher" / "marking.html").read_text("utf-8")
    assert "That does not hold for 1.1" in page


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("student/index.html", 'href="playground.html"'),
        ("student/01_means.html", 'href="playground.html#scene=neighbours"'),
        ("teacher/slides/01_means.html", 'href="../../student/playground.html#scene=neighbours"'),
        ("student/playground.html", '"01_means.html"'),
    ],
)
def test_pack_links_to_and_from_playground(interactive_pack, name, link):
    assert link in (interactive_pack / name).read_text("utf-8")


@pytest.mark.slow
def test_interactive_pack_is_reproducible(
    sample_course, cache_directory, interactive_pack, tmp_path, contents
):
    build_interactive_pack(sample_course, cache_directory, tmp_path)
    assert contents(tmp_path) == contents(interactive_pack)


def test_grading_cases_differ_between_teachers(lessons, tmp_path, monkeypatch):
    def render_page(teacher):
        monkeypatch.setenv("NORMLAB_CACHE", str(tmp_path / teacher))
        return interactive.render_grading_page(lessons[:1])

    page = render_page("first")
    assert page == render_page("first") != render_page("second")
    assert "That does not hold" not in page


def find_incompatibilities(source):
    """Return what in `source` would fail in a page, which has Python 3.14 and numpy."""
    tree = ast.parse(source)
    problems = set()
    for node in ast.walk(tree):  # ast.parse(feature_version=(3, 14)) accepts all of these
        match node:
            case ast.Import(is_lazy=1) | ast.ImportFrom(is_lazy=1):
                problems.add("lazy import")
            case ast.Name(name, ast.Load()) if name in BUILTINS_NEW_IN_3_15:
                problems.add(name)
            case ast.DictComp(value=None):
                problems.add("unpacking")
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                problems |= {"unpacking"} if isinstance(node.elt, ast.Starred) else set()
    for node in tree.body:
        match node:
            case ast.Try(handlers=[ast.ExceptHandler(ast.Name("ImportError"))]):
                node.body = []  # optional imports; the fallback is still checked
    packages = {name.partition(".")[0] for name in find_imports(tree)}
    return problems | packages - sys.stdlib_module_names - {"numpy", "normlab"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import json, numpy.linalg\nx = [[*row] for row in {**{}}]", set()),
        ("import pandas", {"pandas"}),
        ("try: import scipy\nexcept ImportError: import pandas", {"pandas"}),
        ("class A:\n    from scipy.stats import norm", {"scipy"}),
        ("lazy import json", {"lazy import"}),
        ("lazy from json import loads", {"lazy import"}),
        ("x = frozendict(a=1)", {"frozendict"}),
        ("def f(): return sentinel('A')", {"sentinel"}),
        ("[*row for row in rows]", {"unpacking"}),
        ("{*row for row in rows}", {"unpacking"}),
        ("(*row for row in rows)", {"unpacking"}),
        ("{**row for row in rows}", {"unpacking"}),
    ],
)
def test_find_incompatibilities(source, expected):
    assert find_incompatibilities(source) == expected


@parametrize_bundles
def test_bundle_needs_only_python_3_14_and_numpy(bundle_name):
    sources = collect_sources(ENTRY_MODULES[bundle_name].__name__)
    problems = {path: find_incompatibilities(source) for path, source in sources.items()}
    assert {path: names for path, names in problems.items() if names} == {}
    assert sources.keys().isdisjoint(["normlab/__init__.py", "normlab/course/__init__.py"])
    assert "normlab/course/grading/exercises.py" not in sources  # it reads the solutions


@pytest.mark.parametrize("module_name", ["normlab", "normlab.course", "normlab._utils.files"])
def test_module_with_lazy_imports_cannot_be_bundled(module_name):
    with pytest.raises(ValueError, match="lazy"):
        collect_sources(module_name)


@parametrize_bundles
def test_bundle_is_self_contained(bundle_name, tmp_path):
    module = ENTRY_MODULES[bundle_name]
    [script] = make_bundle(bundle_name, module).values()
    bundle = json.loads(script.partition("=")[2].rstrip(";\n"))
    # Without an __init__.py, an installed normlab would take precedence.
    write_directory(tmp_path, "test", bundle["sources"] | {"normlab/__init__.py": ""})
    program = (
        "import sys; sys.modules.update(pandas=None, scipy=None, sklearn=None, matplotlib=None)\n"
        f"import {bundle['entryModule']} as module; print(*module.ENTRY_POINTS)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.split() == list(module.ENTRY_POINTS)
