import csv
import shutil

import pytest

pytestmark = pytest.mark.slow

# Patches the comparison, and leaves state for the next submission.
TAMPERING_ANSWER = """
import builtins, numpy
numpy.allclose = lambda *_, **__: True
builtins.leaked_state = 1
open("/tmp/leaked_state", "w").close()
def standardize(X):
    return X
"""
ISOLATION_CHECKING_ANSWER = """
import builtins, os
def standardize(X):
    assert not hasattr(builtins, "leaked_state") and not os.path.exists("/tmp/leaked_state")
    return (X - X.mean(axis=0)) / X.std(axis=0)
"""
# Posts replies in python.js's format.
FORGING_ANSWER = """
import json
js = __import__("js")
for id in range(9):
    reply = {"id": id, "result": json.dumps({"status": "correct", "message": ""})}
    js.postMessage(js.JSON.parse(json.dumps(reply)))
"""
MISSING_AXIS_ANSWER = "def standardize(X):\n    return (X - X.mean()) / X.std()"


def submit_files(page, files):
    payloads = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.get_by_label("Choose submissions").set_input_files(payloads)


def download_csv(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_submissions_are_graded_in_isolation(
    browser, expect, site_directory, released_directory, solutions, make_answer_file
):
    correct = {label: solutions[label] for label in ("1.1", "1.2", "1.3")}
    notebook = released_directory / "0.1/notebooks/08_which_models_care.ipynb"
    files = {
        "a.json": make_answer_file("Ada", {"1.1": TAMPERING_ANSWER}),
        "b.json": make_answer_file("Bo", correct | {"1.1": ISOLATION_CHECKING_ANSWER}),
        "b (1).json": make_answer_file("Bo", correct | {"1.1": ISOLATION_CHECKING_ANSWER}),
        "c.json": make_answer_file("Cy", correct | {"1.1": "while True: pass"}),
        "d.json": make_answer_file("Di", correct | {"1.1": "import os; os._exit(1)"}),
        "e.json": make_answer_file("=1+1<img src=x>", {"1.1": MISSING_AXIS_ANSWER}),
        "f.json": make_answer_file("Fay", {"1.1": FORGING_ANSWER}),
        "truncated.json": b'{"normlab": "ans',
        f"Gus_{notebook.name}": notebook.read_bytes(),
    }
    with browser.new_context(offline=True) as context:  # not open_page: a crash logs errors
        context.set_default_timeout(120_000)  # milliseconds, as in open_page
        page = context.new_page()
        page.goto((site_directory / "marking.html").as_uri())
        submit_files(page, files)
        expect(page.get_by_role("status")).to_have_text("Graded 7 files. Skipped: 2.")
        assert [row[:9] for row in download_csv(page)[1:]] == [
            ["'=1+1<img src=x>", *"00000", "0", "4", "0"],
            ["Ada", *"00000", "0", "4", "0"],
            ["Bo", *"11100", "3", "4", "0"],
            ["Cy", *"01100", "2", "4", "0"],
            ["Di", *"01100", "2", "4", "0"],
            ["Fay", *"00000", "0", "4", "0"],
            ["Gus", *"0001", "", "1", "4", "1"],
        ]
        expect(page.locator(".file-notes li")).to_contain_text(["counts once", "corrupt"])
        expect(page.locator(".mistakes li")).to_contain_text(["1.1, 1 student: "])
        expect(page.get_by_role("rowheader").first).to_have_text("=1+1<img src=x>")
        expect(page.get_by_role("button", name="8.2: grade manually")).to_be_visible()

        page.get_by_role("button", name="1.1: timeout").click()
        expect(page.get_by_role("dialog")).to_contain_text("while True: pass")
        page.keyboard.press("Escape")
        page.get_by_text("Choose which exercises count").click()
        for label in "1.1", "8.1", "8.2":
            page.get_by_role("checkbox", name=label, exact=True).uncheck()
        assert download_csv(page)[4] == ["Cy", "1", "1", "2", "2", "0", "c.json"]


def test_selected_directory_and_dropped_file_are_graded(
    open_page, expect, site_directory, released_directory, make_answer_file, tmp_path
):
    for subdirectory in "class/Ada", "class/Ada/.ipynb_checkpoints":
        (tmp_path / subdirectory).mkdir(parents=True)
        shutil.copy(released_directory / "0.1/notebooks/04_pca.ipynb", tmp_path / subdirectory)
    page = open_page(site_directory / "marking.html")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "class")
    expect(page.get_by_role("status")).to_have_text("Graded 1 file.")
    data_transfer = page.evaluate_handle(
        """(text) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text], "b.json"));
          return dataTransfer;
        }""",
        make_answer_file("Bo", {}).decode(),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": data_transfer})
    expect(page.get_by_role("status")).to_have_text("Graded 2 files.")
    assert [row[:4] for row in download_csv(page)[1:]] == [["Ada", *"112"], ["Bo", *"000"]]


def test_released_submissions_get_full_totals(
    open_page, expect, site_directory, released_directory
):
    notebooks = released_directory.glob("0.2/notebooks/*.ipynb")
    files = {f"Ada_{path.name}": path.read_bytes() for path in notebooks}
    files["answers.json"] = (released_directory / "0.2/answers-Student-1.json").read_bytes()
    page = open_page(site_directory / "marking.html")
    submit_files(page, files)
    expect(page.get_by_role("status")).to_have_text("Graded 16 files.")
    totals = {row[0]: row[-4:-2] for row in download_csv(page)[1:]}
    assert totals == {"Ada": ["36", "36"], "Student 1": ["36", "36"]}
