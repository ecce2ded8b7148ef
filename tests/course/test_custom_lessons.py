"""A teacher's directory of custom lessons, from its files to the pack and a student's `check`."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from typer.testing import CliRunner

from normlab.cli import app
from normlab.course import check
from normlab.course.build.course import load_bundled_course, parse_selection
from normlab.course.build.custom import (
    build_custom_course,
    collect_handouts,
    describe_custom_course,
    find_lessons,
)
from normlab.course.build.lint import find_errors
from normlab.course.build.pack import build_pack, find_extra_files
from normlab.course.grading.checker import CORRECT
from normlab.course.grading.exercises import load_exercises
from normlab.course.lab import copy_lessons, read_pack_notebooks
from normlab.errors import UserError

RELEASED = Path(__file__).parents[1] / "released" / "0.2"
TITLE_CELL = "# %% [markdown]\n# # Title\n\n"
LESSON = """\
# %% [markdown]
# # Ranges
#
# ### The heights span {{ span }} cm
#
# ![A red square](square.png)

# %% name="verdict"
%precision 3
import numpy as np
import normlab
from normlab.course import check, verdicts
from units import CM

span = np.ptp(np.loadtxt("heights.csv")) * CM
verdicts(normlab.run("coin"))

# %% [markdown] tags=["slide"] name="fair"
# ## Is it fair?
# Show: verdict
# Notes: {{ "oka" + "pi" }}

# %% [markdown] tags=["slide"]
# ## A square
# ![Red](square.png)

# %%
def get_range(values):
    ### BEGIN SOLUTION
    return max(values) - min(values)  # okapi
    ### END SOLUTION

check("21.1", get_range)

# %% tags=["key"]
cases = [(np.loadtxt("cases.csv"),), ([5, -1],)]
hint = "Subtract."
mistakes = {"That is the largest.": max}
"""
EXPERIMENT = '''\
"""Is the coin fair?"""
from normlab import Evidence, Result

def run(seed=0):
    result = Result()
    heads = float(open("data/heads.txt").read())
    result.add_claim("coin-is-fair", "It is fair", [Evidence("Ours", "heads", heads, "<", 0.6)])
    return result
'''
PLAN = """\
[plan-mine]
title = "My hour"
[[plan-mine.steps]]
minutes = 60
title = "Ranges"
lesson = 21
slides = ["fair"]
exercises = ["21.1"]
"""
FILES = {
    "21_ranges.py": LESSON,
    "experiments/coin.py": EXPERIMENT,
    "plans.toml": PLAN,
    "units.py": "CM = 100",
    "heights.csv": "1.5\n2",
    "data/heads.txt": "0.5",
    "cases.csv": "1\n4\n2",
    "exam.txt": "okapi",
}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, "utf-8")
    Image.new("RGB", (2, 2), "red").save(directory / "square.png")
    return directory


def parse_html(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def custom_course(sample_course, tmp_path_factory):
    directory = write_files(tmp_path_factory.mktemp("mes leçons"), FILES)
    return build_custom_course(directory, sample_course)


@pytest.fixture(scope="module")
def pack(sample_course, custom_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pack")
    build_pack(sample_course.merge(custom_course), directory)
    return directory


def test_lesson_and_experiment_appear_in_site_slides_and_ledger(pack):
    page = parse_html(pack / "student" / "21_ranges.html").article
    assert "The heights span 50.0 cm" in page.text
    url = page.find("img", alt="A red square")["src"]
    assert url.startswith("data:image/png") or (pack / "student" / url).is_file()
    assert parse_html(pack / "student" / "index.html").find(href="21_ranges.html")
    claim = parse_html(pack / "student" / "claims.html").find(id="coin-is-fair")
    assert claim.find(href="21_ranges.html#coin-is-fair")
    assert "It is fair" in parse_html(pack / "teacher" / "slides" / "21_ranges.html").text


def test_custom_plan_links_to_slides_and_solutions(pack):
    plan = parse_html(pack / "teacher" / "plan-mine.html").article
    assert "Slide 2. Is it fair?" in plan.text
    assert plan.find(href="slides/21_ranges.html#/fair")
    assert plan.find(href="21_ranges.html#exercise-21-1")
    assert parse_html(pack / "teacher" / "21_ranges.html").find(id="exercise-21-1")


def test_students_get_only_required_files(pack, contents):
    assert set(contents(pack / "student" / "notebooks")) == {
        *["01_means.ipynb", "21_ranges.ipynb", "CLAIMS.md", "checks/21.json"],
        *["experiments/coin.py", "units.py", "heights.csv", "data/heads.txt"],
    }
    assert b"okapi" not in b" ".join(contents(pack / "student").values())


@pytest.mark.slow
def test_removed_lesson_is_deleted_unless_edited(pack, sample_course, tmp_path):
    student = shutil.copytree(pack, tmp_path / "pack") / "student"
    assert find_extra_files(student) == []
    (student / "notebooks" / "21_ranges.ipynb").write_text("edited", "utf-8")
    build_pack(sample_course, student.parent)
    assert find_extra_files(student) == ["notebooks/21_ranges.ipynb"]
    assert [path.name for path in student.rglob("21*")] == ["21_ranges.ipynb"]


@pytest.mark.parametrize(("old", "new"), [("SOLUTION", "SOLUTION  "), ("    ", "\t")])
def test_solution_markers_allow_tabs_and_trailing_spaces(tmp_path, old, new):
    [lesson] = find_lessons(
        write_files(tmp_path, FILES | {"21_ranges.py": LESSON.replace(old, new)})
    )
    assert lesson.labels == ["21.1"]
    assert find_errors(lesson) == []


def test_check_works_in_copy_of_pack(pack, isolated_jupyter, tmp_path, monkeypatch, capsys):
    created = copy_lessons(read_pack_notebooks(pack / "student"), tmp_path / "work").created
    assert [path.name for path in created] == ["01_means.ipynb", "21_ranges.ipynb"]
    nbformat.validate(nbformat.read(created[1], 4))
    monkeypatch.chdir(tmp_path / "work")
    check("21.1", lambda values: sorted(values)[-1] - sorted(values)[0])
    check("21.1", max)
    assert capsys.readouterr().out == f"{CORRECT}\n✗ That is the largest.\n"


def test_description_points_to_style_hints(custom_course, sample_course):
    assert any("For hints" in line for line in describe_custom_course(custom_course, sample_course))


def test_description_lists_every_handout(custom_course, sample_course):
    handouts = {f"{letter}.csv": b"" for letter in "abcdefghijklm"}
    *_, line = describe_custom_course(replace(custom_course, handouts=handouts), sample_course)
    assert all(name in line for name in handouts)


def test_teacher_directory_has_sources(pack, contents):
    sources = pack / "teacher" / "sources"
    assert contents(sources).keys() == {"01_means.py", "21_ranges.py", "plans.toml"}
    assert (sources / "21_ranges.py").read_text("utf-8") == LESSON


def test_single_image_fills_its_slide(pack):
    deck = parse_html(pack / "teacher" / "slides" / "21_ranges.html")
    assert deck.select(".output > img[alt=Red]")


def test_key_needs_only_cases(tmp_path):
    source = LESSON.partition("hint =")[0]
    [lesson] = find_lessons(write_files(tmp_path, FILES | {"21_ranges.py": source}))
    assert find_errors(lesson) == []
    checker = load_exercises(lesson)["21.1"].make_checker()
    assert checker.grade_function(lambda values: max(values) - min(values)).message == CORRECT
    assert "get_range([5, -1])" in checker.grade_function(max).message


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('\nx = 1  # as in "exam.md" (exam.md)', []),
        ("\n'Do not open (exam.md)'", []),
        ('[markdown]\n# Unlike "exam.md" (exam.md),\n# import grades <!-- [it](exam.md) -->', []),
        ('[markdown] tags=["solution"]\n# [it](exam.md)', []),
        ("\nimport os, grades", ["grades.py"]),  # without the exam that it opens
        ("\nfrom tools import units", ["tools/__init__.py", "tools/units.py"]),
        ("\nopen('./rows (1).csv'), '\\0', 'long' * 2, '" + "long" * 99 + "'", ["rows (1).csv"]),
        ("[markdown]\n# Try [the exam](exam.md).", ["exam.md"]),
        ('[markdown]\n# Try <a href="./exam.md#first">the exam</a>.', ["exam.md"]),
    ],
)
def test_handouts_are_only_used_or_linked_files(tmp_path, cell, expected):
    names = "exam.md", "rows (1).csv", "tools/__init__.py", "tools/units.py", "tools/key.py"
    ignored_names = "data/.git/config", "data/~$grades.xlsx", "data/rows.csv~"
    files = dict.fromkeys(names + ignored_names, "")
    files["grades.py"] = "def read_key(): return open('exam.md')"
    write_files(tmp_path, files | {"21_a.py": f"{TITLE_CELL}# %% {cell}"})
    assert list(collect_handouts(tmp_path, find_lessons(tmp_path), [])) == expected


def test_excluded_lesson_adds_no_handouts(sample_course, tmp_path):
    course = build_custom_course(write_files(tmp_path, FILES), sample_course, selection="1")
    assert course.lessons == []
    assert set(course.handouts) == {"experiments/coin.py", "data/heads.txt"}


def test_custom_lesson_replaces_bundled_lesson_with_same_number(sample_course, tmp_path):
    course = build_custom_course(write_files(tmp_path, {"01_mine.py": TITLE_CELL}), sample_course)
    assert [lesson.name for lesson, _ in sample_course.merge(course).lessons] == ["01_mine"]
    assert "01_means" in next(describe_custom_course(course, sample_course))


@pytest.mark.parametrize("name", ["../secret.csv", "22_exam.py", "{absolute}"])
def test_handouts_exclude_lesson_sources_and_outside_files(tmp_path, name):
    name = name.format(absolute=(tmp_path / "secret.csv").as_posix())
    source = f"{TITLE_CELL}# %%\nopen('{name}')"
    write_files(tmp_path, {"secret.csv": "1", "mine/21_a.py": source, "mine/22_exam.py": source})
    assert collect_handouts(tmp_path / "mine", find_lessons(tmp_path / "mine"), []) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_windows_line_endings_and_bom_are_ignored(tmp_path, encoding):
    expected = find_lessons(write_files(tmp_path, {"21_ranges.py": LESSON}))
    (tmp_path / "21_ranges.py").write_text(LESSON, encoding, newline="\r\n")
    assert find_lessons(tmp_path) == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": ""}, "no lesson"),
        ({"lesson 1.py": LESSON}, "lesson 1.py"),
        ({"21_a.py": LESSON, "21_b.py": LESSON}, "21_a and 21_b"),
        ({"21_a.py": LESSON.replace("square.png", "cube.png")}, "21_a.py: .*cube.png"),
        ({"21_a.py": LESSON.replace('"key"', '"kee"')}, "21_a.py: .*'kee'"),
        (FILES | {"21_ranges.py": LESSON.replace('"21.1"', '"1.1"')}, r'check\("21.1"'),
        ({"21_a.py": f"{TITLE_CELL}# %%\n1 / 0"}, "(?s)21_a.*1 / 0.*ZeroDivision"),
        ({"coin.py": EXPERIMENT}, "(?s)coin.py: FileNotFoundError.* put it in data/"),
        ({"coin.py": EXPERIMENT, "experiments/Coin.py": EXPERIMENT}, "named coin"),
        ({"means.py": EXPERIMENT, "data/heads.txt": "1"}, "normlab has a means.py"),
        (
            {"a.py": EXPERIMENT.replace("coin-is-fair", "big"), "data/heads.txt": "1"},
            "a and means .*'big'",
        ),
        ({"plans.toml": "[plan-a]\ntitle = 'A'\nsteps = ['Vote']"}, "plan-a"),
        ({"plans.toml": "[plan-mine"}, "TOML"),
        ({"plans.toml": PLAN.replace("minutes", "minuets")}, "'minuets'.*'minutes'"),
        ({"plans.toml": PLAN.replace("60", "'an hour'")}, "minutes .*'an hour'"),
    ],
)
def test_invalid_directory_is_rejected(sample_course, tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        build_custom_course(write_files(tmp_path, files), sample_course)


@pytest.mark.parametrize(
    ("selection", "expected"), [("9", [9]), ("9,1-2", [1, 2, 9]), ("2–99", [2, 9])]
)
def test_parse_selection(selection, expected):
    assert parse_selection(selection, [1, 2, 9]) == expected


@pytest.mark.parametrize("selection", ["", "one", "1,,2", "3", "3-8"])
def test_invalid_selection_is_rejected(selection):
    with pytest.raises(UserError, match=repr(selection)):
        parse_selection(selection, [1, 2, 9])


def test_lessons_inside_pack_are_rejected(tmp_path, contents):
    directory = write_files(tmp_path / "teacher" / "sources", FILES)
    before = contents(tmp_path)
    result = CliRunner().invoke(
        app, ["course", "--out", str(tmp_path), "--lessons", str(directory)]
    )
    assert isinstance(result.exception, UserError)
    assert "inside the pack" in str(result.exception)
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_lesson_and_plan_of_release_0_2_still_build(tmp_path):
    directory = shutil.copytree(RELEASED / "teacher", tmp_path / "mine")
    (directory / "21_ranges.txt").rename(directory / "21_ranges.py")
    bundled = load_bundled_course()
    course = bundled.merge(build_custom_course(directory, bundled)).select("3,21")
    build_pack(course, tmp_path / "pack")

    checks = tmp_path / "pack" / "student" / "notebooks" / "checks" / "21.json"
    assert checks.read_bytes() == (RELEASED / "checks" / "21.json").read_bytes()
    plan = parse_html(tmp_path / "pack" / "teacher" / "plan-monday.html").article
    assert "25–60 min: Ranges" in plan.text
    assert {link["href"] for link in plan("a")} >= {
        *["slides/03_cities.html#/knn", "slides/21_ranges.html#/range"],
        *["03_cities.html#exercise-3-1", "21_ranges.html#exercise-21-1", "which-scaler.html"],
    }


@pytest.mark.slow
def test_commands_accept_lesson_path_and_directory(tmp_path):
    def run_module(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    write_files(tmp_path / "mine", FILES)
    process = run_module("normlab.course", "mine/21_ranges.py")
    assert "Hint: The lesson needs a slider." in process.stderr
    assert (tmp_path / "preview" / "21_ranges" / "slides.html").is_file()

    run_module("normlab", "course", "--lessons", "mine", "--only", "4,21")
    decks = (tmp_path / "class-pack" / "teacher" / "slides").iterdir()
    assert sorted(deck.stem for deck in decks) == ["04_pca", "21_ranges"]
