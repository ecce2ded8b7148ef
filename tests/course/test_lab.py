import json
import re
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from normlab.course.lab import copy_lessons, read_pack_notebooks
from normlab.errors import UserError

pytestmark = pytest.mark.usefixtures("isolated_jupyter")


def is_trusted(path):
    notary = NotebookNotary()
    trusted = notary.check_signature(nbformat.read(path, as_version=4))
    notary.store.close()
    return trusted


def test_copied_lessons_are_trusted_and_edits_are_retained(sample_course, tmp_path):
    directory = tmp_path / "mes leçons"
    copy = directory / "01_means.ipynb"
    assert copy_lessons(sample_course.get_notebook_files(), directory) == ([copy], {}, [])
    assert is_trusted(copy)
    assert copy_lessons(sample_course.get_notebook_files(), directory) == ([], {}, [])

    edited = copy.read_bytes().replace(b"mean = 10", b"mean = 11")
    copy.write_bytes(edited)
    assert copy_lessons(sample_course.get_notebook_files(), directory) == ([], {}, [copy])
    assert copy.read_bytes() == edited
    assert not is_trusted(copy)
    assert "Means are" in (directory / "CLAIMS.md").read_text("utf-8")


def test_student_directory_is_not_a_pack(sample_course, tmp_path):
    copy_lessons(sample_course.get_notebook_files(), tmp_path / "work")
    with pytest.raises(UserError, match="student's work"):
        read_pack_notebooks(tmp_path / "work")


def test_lesson_directory_must_not_be_a_file(sample_course, tmp_path):
    (tmp_path / "notes").write_bytes(b"mine")
    with pytest.raises(UserError, match="is a file"):
        copy_lessons(sample_course.get_notebook_files(), tmp_path / "notes")


@pytest.fixture
def lab(tmp_path):
    """Run `normlab lab` on a free local port, and yield its process, url and directory."""
    server = {"open_browser": False, "ip": "127.0.0.1", "port": 0}
    settings = {"ServerApp": server, "LabApp": {"open_browser": False}}
    (tmp_path / "jupyter" / "CONFIG" / "jupyter_server_config.json").write_bytes(
        json.dumps(settings).encode()
    )
    log, directory = tmp_path / "log", tmp_path / "mes leçons"
    command = [sys.executable, "-m", "normlab", "lab", directory]
    with (
        log.open("wb") as file,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file) as process,
    ):
        try:
            deadline = time.monotonic() + 600
            while not (match := re.search(rb"http://127\S+token=\w+\s", log.read_bytes())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_bytes()
                time.sleep(0.2)
            yield SimpleNamespace(
                process=process, url=match[0].decode().strip(), directory=directory
            )
        finally:
            process.terminate()


@pytest.fixture
def page(browser, lab):
    """The first lesson, as the lab opens it. A request to any other url fails the test."""
    external_requests = []
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.set_default_timeout(120_000)
        page.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (external_requests.append(route.request.url), route.abort()),
        )
        page.goto(lab.url)
        page.locator(".jp-Notebook .jp-RenderedMarkdown h1").wait_for()
        yield page
    assert external_requests == []


@pytest.mark.slow
def test_slider_works_before_any_cell_runs(page, expect):
    slider = page.locator(".normlab-slider").first
    slider.wait_for(state="attached")
    slider.scroll_into_view_if_needed()
    control, image = slider.locator("input").first, slider.locator("img")
    expect(control).to_be_enabled()

    control.click(position={"x": 3, "y": 10})
    expect(control).to_have_value("0")
    first = image.get_attribute("src")
    for key, value in zip(["Right", "Up", "Right", "Down", "Left"], "12321", strict=True):
        page.keyboard.press(f"Arrow{key}")
        expect(control).to_have_value(value)
        expect(control).to_be_focused()
    assert image.get_attribute("src") != first
    window = page.locator(".jp-Notebook").bounding_box()
    assert slider.bounding_box()["height"] < window["height"]  # image and handle together


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="There, Ctrl-C would reach the tests too.")
def test_exercise_runs_first_and_is_saved_on_shutdown(page, lab, expect):
    expect(page.get_by_text("| Idle")).to_be_visible()
    exercise = page.locator(".jp-CodeCell", has_text='check("1.1"')
    exercise.scroll_into_view_if_needed()
    exercise.get_by_text("NotImplementedError").click()
    page.keyboard.press("End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text("return np.zeros(1)")
    page.keyboard.press("Control+Enter")
    expect(exercise.locator(".jp-OutputArea")).to_contain_text("✗")
    expect(exercise.locator(".jp-OutputArea")).not_to_contain_text("NameError")

    exercise.get_by_text("zeros").first.click()
    page.keyboard.press("End")
    page.keyboard.insert_text("  # last edit")
    for _ in range(2):
        lab.process.send_signal(signal.SIGINT)
    while lab.process.poll() is None:
        page.wait_for_timeout(100)  # not sleep: the page's requests pass through this thread
    assert lab.process.returncode == 0
    saved = min(lab.directory.glob("01_*.ipynb"))
    assert "last edit" in saved.read_text("utf-8")
    assert is_trusted(saved)  # so that its sliders work in the next session
