"""The playground in Chromium, opened from disk with the network blocked."""

import pytest

from normlab._utils.files import write_directory
from normlab.course.build.interactive import get_playground_files
from normlab.course.playground.frames import compute_final_frame
from normlab.course.playground.scenes import SCENES

pytestmark = pytest.mark.slow
PASTED_TEXT = "<b>tall</b>\tmass\n1,98\t95\n1,65\t58\n1,7\t80\n1,81\t70\n1,55\t61\n1,9\t99\n"
IS_IDLE = "!isBusy && currentFrame.finished && location.hash === '#' + currentFrame.fragment"


@pytest.fixture(scope="module")
def page_path(runtime, tmp_path_factory):
    directory = tmp_path_factory.mktemp("playground")
    files = runtime.get_scripts() | get_playground_files({2: ("02_a", "Descent")})
    write_directory(directory, "test", files)
    return directory / "playground.html"


@pytest.fixture
def verify_frame(expect):
    def verify_frame(page):
        """Wait until `page` is idle, check it against native Python, and return the frame."""
        page.wait_for_function(IS_IDLE)
        frame = compute_final_frame(page.url.partition("#")[2])
        expect(page.locator("#announcement")).to_contain_text(frame["summary"])
        expect(page.locator("#summary")).to_have_text(frame["summary"])
        headlines = [panel["headline"] for panel in frame["panels"]]
        expect(page.locator("#main-plots h2 span")).to_have_text(headlines)
        return frame

    return verify_frame


def drag_handle(page, name, x, y):
    handle = page.locator(f".handle[data-name={name}]").last
    handle.hover()
    box = handle.locator("../..").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"], steps=8)
    page.mouse.up()


def submit_pasted_text(page, text):
    page.get_by_label("Pasted columns").fill(text)
    page.get_by_role("button", name="Use these rows").click()


def test_every_scene_responds_and_matches_native_python(page_path, open_page, expect, verify_frame):
    page = open_page(page_path)
    expect(page.locator("#main-plots h2 b")).to_have_text(["Raw", "Standardized"])
    drag_handle(page, "start", 0.8, 0.7)
    [handle] = verify_frame(page)["panels"][1]["plots"][0]["handles"]
    assert handle["position"] == pytest.approx([0.8, 0.7], abs=0.01)
    page.get_by_label("Adam").check()
    page.get_by_role("button", name="Step").click()
    assert "optimizer=Adam&step=0" in verify_frame(page)["fragment"]
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("getPlaybackSlider().valueAsNumber > 2")
    page.get_by_label("Learning rate").press("ArrowRight")
    page.get_by_label("Step", exact=True).press("Home")
    expect(page.locator("#play")).to_have_text("Play")
    assert "rate=1.02&step=0" in verify_frame(page)["fragment"]
    expect(page.get_by_role("link", name="Descent")).to_have_attribute("href", "02_a.html")

    page.get_by_role("link", name="Neighbours").click()
    page.get_by_label("min-max").check()
    drag_handle(page, "outlier", 0.5, 1.1)
    assert verify_frame(page)["solved"][1]
    expect(page.locator("#challenges .solved", has_text="min-max")).to_be_visible()
    page.get_by_label("k-means", exact=True).check()
    verify_frame(page)

    page.get_by_role("link", name="Components").click()
    page.get_by_label("Unit of income").press("End")
    assert verify_frame(page)["solved"][0]

    page.get_by_role("link", name="Penalty").click()
    page.get_by_label("Unit of mass").fill("40")
    verify_frame(page)
    expect(page.locator("#main-plots .dropped").first).to_have_text("mass (tonnes): dropped")

    page.get_by_role("link", name="Network").click()
    page.get_by_label("batch", exact=True).check()
    assert verify_frame(page)["solved"][2]
    page.get_by_role("link", name="Reset").click()
    assert verify_frame(page)["fragment"] == "scene=network"
    page.go_back()
    assert verify_frame(page)["fragment"] == "scene=network&norm=batch"
    page.get_by_role("link", name="Components").click()
    page.reload()
    expect(page.locator("#challenges .solved")).to_contain_text("stand upright")


def test_phone_supports_touch_and_keyboard_without_overflow(page_path, open_page, verify_frame):
    page = open_page(page_path, (375, 667), has_touch=True, is_mobile=True, color_scheme="dark")
    session = page.context.new_cdp_session(page)
    handle = page.locator(".handle").last
    box = handle.bounding_box()
    for event, offset in ("touchStart", 22), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0):
        points = [{"x": box["x"] + offset, "y": box["y"] + offset}] if offset else []
        session.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})
    fragment_after_drag = verify_frame(page)["fragment"]
    assert handle.bounding_box()["x"] == pytest.approx(box["x"] + 58, abs=2)
    assert page.evaluate("scrollY") == 0
    handle.press("ArrowLeft")
    assert verify_frame(page)["fragment"] != fragment_after_drag
    for scene in SCENES.values():
        page.get_by_role("link", name=scene.title).tap()
        verify_frame(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("button", name="Enlarge the pictures").tap()
    widths = [area.bounding_box()["width"] for area in page.locator("#main-plots .area").all()]
    assert min(widths) > 340
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_pasted_data_persists_and_errors_are_reported(page_path, open_page, expect, verify_frame):
    page = open_page(page_path)
    page.get_by_role("button", name="Paste your own data").click()
    submit_pasted_text(page, "1\n2\n")
    expect(page.get_by_role("alert")).to_contain_text("2 numeric columns")
    submit_pasted_text(page, PASTED_TEXT)
    verify_frame(page)
    page.get_by_role("link", name="Components").click()
    expect(page.locator("#summary")).to_contain_text("<b>tall</b>")
    frame_before_reload = verify_frame(page)
    page.reload()
    assert verify_frame(page) == frame_before_reload
    page.goto(f"{page_path.as_uri()}#scene=penalty&strength=lots")
    expect(page.get_by_role("alert")).to_contain_text("'lots'")
    page.get_by_label("robust").check()
    assert verify_frame(page)["fragment"] == "scene=penalty&scaler=robust"


def test_initial_frames_render_without_python(open_page, expect, tmp_path):
    files = get_playground_files({})
    files["_static/python/python.js"] = "class Python { call = () => new Promise(() => {}) }"
    write_directory(tmp_path, "test", files)
    page = open_page(tmp_path / "playground.html")
    for name, scene in SCENES.items():
        page.get_by_role("link", name=scene.title).click()
        expected = compute_final_frame(f"scene={name}")["summary"]
        expect(page.locator("#summary")).to_have_text(expected)
    page.goto(f"{page.url}&rate=1&decimal=comma&data=e-N_o")
    link = page.get_by_role("link", name="Valley")
    expect(link).to_have_attribute("href", "#scene=valley&decimal=comma&data=e-N_o")
