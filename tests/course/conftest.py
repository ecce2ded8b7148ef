from pathlib import Path

import pytest

from normlab import Evidence, Result
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.course import load_bundled_course
from normlab.course.build.notebook import execute_lesson, serialize_notebook
from normlab.course.build.runtime import get_runtime
from normlab.course.build.screenshots import PROJECTOR_VIEWPORT, launch_chromium
from normlab.course.lesson import list_lesson_sources, read_lesson
from normlab.errors import UserError
from normlab.figures import panels

SAMPLE_LESSON_PATH = Path(__file__).with_name("01_means.txt")  # pytest would import a .py file
TIMEOUT = 120_000  # milliseconds; only a failing test waits this long


@pytest.fixture(scope="session")
def lessons():
    return [
        read_lesson(source) for source in list_lesson_sources(get_bundled_directory("notebooks"))
    ]


@pytest.fixture(scope="session")
def sample_lesson():
    """A small lesson with a cell of every role. Each secret in it is the name of an animal."""
    return read_lesson(SAMPLE_LESSON_PATH)


@pytest.fixture(scope="session")
def sample_notebook(sample_lesson):
    return execute_lesson(sample_lesson)


@pytest.fixture(scope="session")
def sample_directories(sample_notebook, tmp_path_factory):
    """A notebook directory and a result directory, from which a pack can be built."""
    notebook_directory = tmp_path_factory.mktemp("notebooks")
    (notebook_directory / "src").mkdir()
    SAMPLE_LESSON_PATH.copy(notebook_directory / "src" / "01_means.py")
    (notebook_directory / "01_means.ipynb").write_text(serialize_notebook(sample_notebook), "utf-8")
    result = Result()
    result.experiment = "means"
    result.question = "Is a <b>mean</b> worth $5 or $6?"
    result.add_figure("dots", panels("Dots", width=2, height=1)[0], "Some dots.", "Dots")
    result.add_claim("big", "Means are <i>big</i>", [Evidence("here", "mean", 2, ">", 3)])
    result_directory = tmp_path_factory.mktemp("results")
    result.save(result_directory)
    return notebook_directory, result_directory


@pytest.fixture(scope="session")
def sample_course(sample_directories):
    return load_bundled_course(*sample_directories)


@pytest.fixture(scope="session")
def runtime():
    try:
        return get_runtime()
    except UserError as error:
        pytest.skip(str(error))


# With session scope, Playwright's event loop would keep running during other directories' tests.
@pytest.fixture(scope="module")
def browser():
    try:
        with launch_chromium() as browser:
            yield browser
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture
def expect(browser):
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=TIMEOUT)
    return expect


@pytest.fixture
def open_page(browser):
    """A function that opens a file. Any network request or console error fails the test."""
    contexts = []
    errors = []

    def block_request(route):
        errors.append(f"network request: {route.request.url}")
        route.abort()

    def open_page(file, size=PROJECTOR_VIEWPORT, **options):
        viewport = {"width": size[0], "height": size[1]}
        # Without reduced motion, each click waits for smooth scrolling to end.
        context = browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT)
        context.route(lambda url: not url.startswith("file:"), block_request)
        context.on("console", lambda line: line.type == "error" and errors.append(line.text))
        context.on("weberror", lambda error: errors.append(str(error.error)))
        page = context.new_page()
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
