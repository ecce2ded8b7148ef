import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from normlab.course.grading.checker import CORRECT, NOT_ATTEMPTED
from normlab.course.grading.exercises import load_exercises

pytestmark = pytest.mark.slow

LESSON_1 = "01_what_scalers_do.html"
LESSON_3 = "03_cities.html"
SOLUTION_3_1 = "def shares(a, b):\n    return (a - b) ** 2 / ((a - b) ** 2).sum()"


def get_exercise(page, label):
    return page.locator(f"#exercise-{label.replace('.', '-')}")


def get_editor(page, label):
    return get_exercise(page, label).get_by_role("textbox")


def check_answer(page, label, code=None):
    """Enter `code` if provided, click Check, and return the feedback."""
    if code is not None:
        get_editor(page, label).fill(code)
    exercise = get_exercise(page, label)
    exercise.get_by_role("button", name="Check").click()
    exercise.get_by_role("button", name="Stop").wait_for(state="hidden")
    return exercise.get_by_role("status").inner_text()


def load_answer_file(page, content):
    payload = {"name": "answers.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label("Load answers").set_input_files(payload)


def save_answer_file(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save all answers").click()
    return download.value.path().read_bytes()


def test_solutions_pass_and_feedback_matches_jupyter(open_page, site_directory, lessons, solutions):
    page = open_page(site_directory / "index.html")
    unsupported_labels = []
    for lesson in lessons:
        page.goto((site_directory / f"{lesson.name}.html").as_uri())
        for label, exercise in load_exercises(lesson).items():
            if exercise.needs:
                unsupported_labels.append(label)
                assert "needs scikit-learn" in get_exercise(page, label).inner_text()
                continue
            assert check_answer(page, label, solutions[label]) == CORRECT, label
            wrong_code = f"def {exercise.solution.__name__}(*_):\n    return 0.25"
            expected = exercise.make_checker().grade_function(lambda *_: 0.25).message
            assert check_answer(page, label, wrong_code) == expected, label
    assert unsupported_labels == ["8.2"]


def test_released_answer_file_loads_and_passes(
    open_page, expect, site_directory, released_directory
):
    content = (released_directory / "0.2/answers-Student-1.json").read_bytes()
    page = open_page(site_directory / LESSON_3)
    load_answer_file(page, content)
    expect(page.locator(".answers-form .feedback")).to_have_text("Loaded 37 answers.")
    assert [check_answer(page, label) for label in ("3.1", "3.2")] == [CORRECT, CORRECT]
    assert json.loads(save_answer_file(page)) == json.loads(content)


def test_check_shows_stdout_and_tracebacks_and_can_be_stopped(open_page, expect, site_directory):
    page = open_page(site_directory / LESSON_3)
    exercise = get_exercise(page, "3.1")
    starter_code = get_editor(page, "3.1").input_value()
    assert page.locator("script[src$='runtime.js']").count() == 0  # Python loads on demand
    assert check_answer(page, "3.1", starter_code) == NOT_ATTEMPTED
    failing_code = "def shares(a, b):\n    print('<b>hi</b>')\n    return 1 / 0"
    feedback = check_answer(page, "3.1", failing_code)
    assert "line 3, in shares\n    return 1 / 0" in feedback
    assert "ZeroDivisionError" in feedback
    expect(exercise.locator(".stdout")).to_have_text("<b>hi</b>")
    memory_leak = "arrays = []\nwhile True:\n    arrays.append(np.ones(10**6))"
    assert "MemoryError" in check_answer(page, "3.1", memory_leak)

    get_editor(page, "3.1").fill("while True:\n    pass")
    page.keyboard.press("Control+Enter")
    expect(exercise.get_by_role("status")).to_contain_text("Still running")
    exercise.get_by_role("button", name="Stop").click()
    expect(exercise.get_by_role("status")).to_have_text("Stopped.")

    helper_then_loop = "def norm(v):\n    return np.sqrt((v**2).sum(1))\nwhile True: pass"
    get_editor(page, "3.1").fill(helper_then_loop)
    uses_helper = "def fair_distances(new, known):\n    return norm((known - new) / known.std(0))"
    assert check_answer(page, "3.2", uses_helper) == CORRECT


def test_editor_indents_undoes_and_releases_focus(open_page, expect, site_directory):
    page = open_page(site_directory / LESSON_3)
    exercise = get_exercise(page, "3.1")
    editor = get_editor(page, "3.1")
    editor.fill("")
    page.keyboard.type("def f(x):\nreturn x")
    expect(editor).to_have_value("def f(x):\n    return x")
    expect(exercise.locator(".token.keyword")).to_have_text(["def", "return"])
    page.keyboard.press("Tab")
    page.keyboard.press("Control+z")
    assert not editor.input_value().endswith(" ")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(exercise.get_by_role("button", name="Check")).to_be_focused()


def test_answers_persist_and_are_saved_from_all_lessons(open_page, expect, site_directory):
    page = open_page(site_directory / LESSON_1)
    get_editor(page, "1.2").fill("# é </script>")
    page.keyboard.press("Enter")  # handled by the editor's script, not by the browser
    page.reload()
    expect(get_editor(page, "1.2")).to_have_value("# é </script>\n")
    page.goto((site_directory / LESSON_3).as_uri())
    get_editor(page, "3.1").fill(SOLUTION_3_1)
    page.get_by_label("Your name").fill("Zoë Li")
    assert json.loads(save_answer_file(page)) == {
        "normlab": "answers",
        "format": 1,
        "name": "Zoë Li",
        "answers": {"1.2": "# é </script>\n", "3.1": SOLUTION_3_1},
    }
    stored = page.wait_for_function("localStorage['normlab answers 3.1']")  # the key of 0.2
    assert stored.json_value() == SOLUTION_3_1


def test_load_rejects_invalid_files_and_confirms_conflicts(
    open_page, expect, site_directory, make_answer_file
):
    content = make_answer_file("Zoë Li", {"1.2": "# é </script>\n", "3.1": SOLUTION_3_1})
    page = open_page(site_directory / LESSON_3)
    get_editor(page, "3.1").fill("# typed here")
    feedback = page.locator(".answers-form .feedback")
    for invalid_content in content[:-9], b"null", content.replace(b'"1.2"', b'"x"'):
        load_answer_file(page, make_answer_file("Ada", {}, format=2))
        expect(feedback).to_contain_text("newer")
        load_answer_file(page, invalid_content)
        expect(feedback).to_contain_text("Nothing has changed")

    page.once("dialog", lambda dialog: dialog.dismiss())
    load_answer_file(page, content)
    expect(feedback).to_have_text("Loaded 1 answer. Kept your own for 3.1.")
    expect(get_editor(page, "3.1")).to_have_value("# typed here")
    page.once("dialog", lambda dialog: dialog.accept())
    load_answer_file(page, content)
    expect(get_editor(page, "3.1")).to_have_value(SOLUTION_3_1)
    page.goto((site_directory / LESSON_1).as_uri())
    expect(get_editor(page, "1.2")).to_have_value("# é </script>\n")
    expect(page.get_by_label("Your name")).to_have_value("Zoë Li")


def test_reset_restores_starter_code_and_clear_deletes_answers(open_page, expect, site_directory):
    page = open_page(site_directory / LESSON_3)
    page.on("dialog", lambda dialog: dialog.accept())
    starter_code = get_editor(page, "3.1").input_value()
    for button in "Start again", "Clear this browser":
        get_editor(page, "3.1").fill(SOLUTION_3_1)
        page.get_by_role("button", name=button).first.click()
        page.reload()
        expect(get_editor(page, "3.1")).to_have_value(starter_code)


def test_tabs_synchronize_answers(open_page, expect, site_directory):
    first_tab = open_page(site_directory / LESSON_3)
    second_tab = first_tab.context.new_page()
    second_tab.goto(first_tab.url)
    get_editor(second_tab, "3.2").fill("# second")
    get_editor(first_tab, "3.1").fill("# first")
    for tab in first_tab, second_tab:
        expect(get_editor(tab, "3.1")).to_have_value("# first")
        expect(get_editor(tab, "3.2")).to_have_value("# second")


def test_page_warns_and_still_saves_without_storage(open_page, expect, site_directory):
    page = open_page(site_directory / "index.html")
    page.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
             Object.defineProperty(window, name, { get() { throw new Error("disabled") } });
           onerror = () => true;  // the theme's script fails too"""
    )
    page.goto((site_directory / LESSON_3).as_uri())
    expect(page.locator(".answers-form")).to_contain_text("not storing your answers")
    get_editor(page, "3.1").fill(SOLUTION_3_1)
    assert json.loads(save_answer_file(page))["answers"] == {"3.1": SOLUTION_3_1}


@pytest.fixture
def server():
    """A local HTTP server's host and port, and the list of paths requested from it."""
    requested_paths = []

    class RecordingHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            self.send_response(204)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), RecordingHandler) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{http_server.server_port}", requested_paths
        http_server.shutdown()


SANDBOX_PROBE = """
js = __import__("js")
JsException = __import__("pyodide.ffi").ffi.JsException

def send_request(url):
    request = js.XMLHttpRequest.new()
    request.open("GET", url, False)
    request.send()

def start_worker(code):
    js.Worker.new("data:text/javascript," + code, type="module")

probes = {
    "request": lambda: send_request("http://HOST/request"),
    "file": lambda: send_request("FILE"),
    "database": lambda: js.indexedDB.open("probe"),
    "fetch": lambda: js.Object.getPrototypeOf(js.Object.getPrototypeOf(js.self))
        .fetch.call(js.self, "http://HOST/fetch"),
    "socket": lambda: js.WebSocket.new("ws://HOST/socket"),
    "events": lambda: js.EventSource.new("http://HOST/events"),
    "font": lambda: js.FontFace.new("f", "url(http://HOST/font)").load(),
    "import": lambda: start_worker("import('http://HOST/import')"),
    "nested": lambda: start_worker("fetch('http://HOST/nested')"),
}
for name, probe in probes.items():
    try:
        probe()
    except JsException:
        print(name, "blocked")
"""


def test_worker_cannot_access_network_files_or_storage(browser, site_directory, server):
    host, requested_paths = server
    code = SANDBOX_PROBE.replace("HOST", host).replace("FILE", (site_directory / LESSON_1).as_uri())
    with browser.new_context() as context:  # not open_page, which blocks requests itself
        context.set_default_timeout(120_000)  # milliseconds, as in open_page
        page = context.new_page()
        page.goto((site_directory / LESSON_3).as_uri())
        assert check_answer(page, "3.1", code + SOLUTION_3_1) == CORRECT
        stdout = get_exercise(page, "3.1").locator(".stdout").inner_text()
        assert {"request blocked", "file blocked", "database blocked"} <= {*stdout.splitlines()}
        page.wait_for_timeout(3000)  # for requests in flight
        page.evaluate(f"fetch('http://{host}/page')")  # control: the server records requests
    assert requested_paths == ["/page"]
