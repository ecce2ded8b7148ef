"""Parsing and grading of submissions, and the gradebook, without a browser."""

import csv

import pytest

from normlab.course.lesson import remove_solutions

CORRECT = "def standardize(X):\n    return (X - X.mean(0)) / X.std(0)\n"
WRONG = "def standardize(X):\n    return (X - X.mean()) / X.std()\n"
STARTER = "def standardize(X):\n    raise NotImplementedError\n"
USES_HELPER = "def standardize(X):\n    return helper(X) / X.std(0)\n"
HELPER = "def helper(X):\n    return X - X.mean(0)\n"
CHECK = 'check("1.1", standardize)\n'
EXIT = "raise SystemExit('this statement must not run')\n"


def test_unmodified_notebook_is_not_attempted(get_statuses, lessons, make_notebook):
    for lesson in lessons:
        cells = [remove_solutions(cell.text) for cell in lesson.get_cells("code", "exercise")]
        expected = dict.fromkeys({*lesson.labels} - {"8.2"}, "not attempted")
        assert get_statuses(make_notebook(*cells)) == expected, lesson.name


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ([EXIT, CORRECT + EXIT + CHECK, EXIT], "correct"),
        ([CORRECT], "correct"),
        ([CORRECT.replace("\n", "\r\n") + CHECK], "correct"),
        (["%matplotlib inline\n!pip list", "%%time\n" + CORRECT + "np.std?\n" + CHECK], "correct"),
        ([HELPER, USES_HELPER + CHECK], "correct"),
        ([USES_HELPER + CHECK, HELPER], "correct"),
        ([HELPER, USES_HELPER + CHECK, "def helper(x): return 0"], "correct"),
        ([HELPER, "def helper(x): return 0", USES_HELPER + CHECK], "wrong"),
        (["X = f()", "axis = f()", "a = 1; axis = 0", CORRECT.replace("0", "axis")], "correct"),
        (["axes = []\naxes.append(0)", CORRECT.replace("0", "axes[0]") + CHECK], "correct"),
        (["from numpy import *", CORRECT.replace("X.std(", "std(X, ") + CHECK], "correct"),
        ([CORRECT.replace("standardize", "renamed") + "check('1.1', renamed)"], "correct"),
        ([WRONG + CHECK, CORRECT], "correct"),
        ([CORRECT + CHECK, WRONG + CHECK], "wrong"),
        ([CORRECT + CHECK, "standardize = 3"], "correct"),
        ([CORRECT + CHECK, STARTER + CHECK], "correct"),
        ([CORRECT, STARTER + CHECK], "not attempted"),  # a lesson may show the function first
        (["x = (", CORRECT + CHECK, "def standardize(X"], "correct"),
        ([CORRECT.replace(":", "") + CHECK], "error"),
        ([USES_HELPER + CHECK], "error"),
        (["import pandas as pd", CORRECT.replace("(X)", "(X: 'pd.DataFrame')") + CHECK], "correct"),
        (["from normlab.learning import removed_name", CORRECT + CHECK], "correct"),
        (["def standardize(X):\n    from uninstalled import z\n" + CHECK], "needs Jupyter"),
        (["def standardize(X):\n    from numpy import z\n" + CHECK], "error"),
        (["from scipy.stats import zscore", "standardize = zscore\n" + CHECK], "needs Jupyter"),
    ],
)
def test_answer_is_extracted_from_notebook(get_statuses, make_notebook, cells, status):
    assert get_statuses(make_notebook(*cells)) == {"1.1": status}


def test_answer_can_use_helper_from_failing_answer(get_statuses, make_answer_file):
    helper = "def helper(x):\n    return (x - np.median(x)) / np.ptp(np.percentile(x, [25, 75]))\n"
    answers = {"1.3": "def robust(x):\n    return helper(x)", "1.1": helper + EXIT, "1.2": "def ("}
    expected = {"1.1": "error", "1.2": "error", "1.3": "correct"}
    assert get_statuses(make_answer_file("Ada", answers)) == expected


def test_answer_can_use_starter_code_of_skipped_exercise(get_statuses, make_answer_file):
    answers = {"21.2": "def divide_by_six(x):\n    return halve(x / 3)"}
    assert get_statuses(make_answer_file("Ada", answers)) == {"21.2": "correct"}


def test_unknown_labels_are_listed_and_not_graded(grade_file, make_answer_file):
    submission = grade_file(make_answer_file("Ada", {"1.1": CORRECT, "77.1": "x"}))
    assert list(submission["grades"]) == ["1.1"]
    assert submission["unknown_labels"] == ["77.1"]


@pytest.mark.parametrize(
    ("run_result", "status"),
    [
        (None, "error"),
        ([], "error"),
        ({"status": "correct", "message": ""}, "error"),
        ({"outputs": 1}, "error"),
        ({"outputs": "[["}, "wrong"),
    ],
)
def test_forged_run_result_is_not_graded_correct(grader, run_result, status):
    assert grader.grade_answer("1.1", run_result)["status"] == status


def test_invalid_file_returns_error(grade_file, make_answer_file, make_notebook):
    expected_errors = {
        b"": "corrupt",
        make_answer_file("Ada", {"1.1": CORRECT})[:-5]: "corrupt",
        b"[1]": "neither",
        b"[" * 10**5: "neither",
        b"PK\3\4": "zip",
        make_answer_file("Ada", {"1.1": 5}): "corrupt",
        make_answer_file("Ada", {}, format=2): "newer",
        make_answer_file("Ada", {"1.1": "#" * 10**6}): "1,000,000",
        make_notebook("print(1)"): "no exercise",
    }
    for content, expected_error in expected_errors.items():
        assert expected_error in grade_file(content)["error"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_encoding_is_detected(grade_file, make_answer_file, encoding):
    content = make_answer_file("Ada", {"1.1": CORRECT})
    assert grade_file(content.decode().encode(encoding)) == grade_file(content)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("libo_340934_208490284_{}-1.ipynb", "libo (340934)"),
        ("libo_LATE_340934_208490311_Untitled.ipynb", "libo (340934)"),
        ("Bo Li_5512_assignsubmission_file_/{} (2).ipynb", "Bo Li (5512)"),
        ("Week 2_bli7_attempt_2026-10-01-10-00-00_{}.ipynb", "bli7"),
        ("homework_2026_10_Bo.ipynb", "homework_2026_10_Bo"),
    ],
)
def test_student_name_is_inferred_from_platform_path(grade_file, make_notebook, path, name):
    path = "class/" + path.format("01_what_scalers_do")
    assert grade_file(make_notebook(CORRECT + CHECK), path)["name"] == f"class/{name}"


@pytest.fixture(scope="module")
def graded_class(grade_file, make_answer_file, make_notebook, solutions):
    lesson_8 = make_notebook(solutions["8.1"], solutions["8.2"])
    return [
        grade_file(make_notebook(CORRECT + CHECK), "week 2/Bo/01_what_scalers_do.ipynb"),
        grade_file(lesson_8, "week 2/Bo/08_which_models_care.ipynb"),
        grade_file(make_answer_file(" Li  Wei\0", {"1.1": WRONG}), "one.json"),
        grade_file(make_answer_file("Li Wei", {"1.2": solutions["1.2"]}), "two.json"),
        grade_file(make_answer_file('=SUM("x"),\n1', {"1.1": WRONG}), "=A1.json"),
        grade_file(make_answer_file("", {"1.1": STARTER}), "Zoë.json"),
    ]


def test_gradebook_selects_attempted_lessons_by_default(grader, graded_class):
    gradebook = grader.build_gradebook(graded_class, None)
    assert gradebook["labels"] == ["1.1", "1.2", "1.3", "8.1", "8.2"]
    assert gradebook["correct_counts"] == [1, 1, 0, 1, 0]
    assert gradebook["max_total"] == 4


def test_gradebook_flags_duplicate_names_and_counts_mistakes(grader, graded_class):
    gradebook = grader.build_gradebook(graded_class, None)
    assert [row["name"] for row in gradebook["rows"] if row["has_duplicate_name"]] == ["Li Wei"] * 2
    assert [(label, count) for label, _, count in gradebook["mistakes"]] == [("1.1", 2)]


def test_gradebook_csv_merges_notebooks_and_escapes_formulas(grader, graded_class):
    text = grader.build_gradebook(graded_class, ["1.1", "1.2", "8.2"])["csv"]
    header, *rows = csv.reader(text.encode().decode("utf-8-sig").splitlines())
    assert ",".join(header) == (
        "Student,Exercise 1.1,Exercise 1.2,Exercise 8.2,Total,Out of,Left to mark,Files"
    )
    assert [row[:7] for row in rows] == [
        ['\'=SUM("x"), 1', *"000020"],
        ["Bo", "1", "0", "", *"121"],
        ["Li Wei", *"000020"],
        ["Li Wei", *"010120"],
        ["Zoë", *"000020"],
    ]
    assert rows[0][-1] == "'=A1.json"
