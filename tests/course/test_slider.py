from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from normlab.course import Control, slider
from normlab.errors import UserError
from normlab.figures import panels
from normlab.figures.slider import quantize_image

COLORS = {"red": (255, 0, 0), "blue": (0, 0, 255)}
READOUT = "</script><b>{} dot at {}</b>"


def make_dot_slider(partial_redraw=True):
    figure, axes = panels("A dot")
    axes.set(xlim=(-1, 3), ylim=(-1, 1))
    (dot,) = axes.plot([], [], "s", ms=40)

    def draw(x, color):
        dot.set(data=([x], [0]), color=color)
        return READOUT.format(color, x)

    controls = Control("<i>x</i>", range(3), start=1, format="{} m"), Control("Color", COLORS)
    moving = [dot] if partial_redraw else []
    return slider(figure, draw, *controls, alt='A "dot"', moving=moving)


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("slider") / "slider.html"
    file.write_text(
        f"<!doctype html><meta charset=utf-8>{make_dot_slider().html}", encoding="utf-8"
    )
    return file


def find_dot_position(page, color):
    """Return the index of the third of the image that contains the dot of this color."""
    image = b64decode(page.locator("img").get_attribute("src").partition(",")[2])
    pixels = np.asarray(Image.open(BytesIO(image)).convert("RGB"), dtype=int)
    columns = np.nonzero(np.abs(pixels - COLORS[color]).max(axis=2) < 20)[1]
    return int(3 * columns.mean() / pixels.shape[1])


def test_partial_redraw_matches_full_redraw():
    assert make_dot_slider(True) == make_dot_slider(False)


def test_control_start_must_be_among_values():
    assert Control("x", np.linspace(0, 1, 11), start=0.3).start == 3
    with pytest.raises(ValueError, match=r"start=0\.35"):
        Control("x", np.linspace(0, 1, 11), start=0.35)


def test_too_many_frames_are_rejected_before_drawing():
    with pytest.raises(UserError, match="10000"):
        slider(None, None, Control("x", range(100)), Control("y", range(100)), alt="")


@pytest.mark.slow
def test_each_combination_shows_its_frame_and_readout(open_page, page_file, expect):
    page = open_page(page_file)
    for x in range(3):
        for index, color in enumerate(COLORS):
            page.get_by_role("slider", name="<i>x</i>").fill(str(x))
            page.get_by_role("slider", name="Color").fill(str(index))
            assert find_dot_position(page, color) == x
            expect(page.locator(".readout")).to_have_text(READOUT.format(color, x))
            expect(page.locator("label b")).to_have_text([f"{x} m", color])


@pytest.mark.slow
def test_slider_responds_to_mouse_keyboard_and_touch(open_page, page_file):
    page = open_page(page_file, has_touch=True)
    control = page.locator("input").first
    control.hover()
    page.mouse.down()
    page.mouse.move(1000, control.bounding_box()["y"] + 10, steps=3)
    page.mouse.up()
    assert find_dot_position(page, "red") == 2
    page.keyboard.press("ArrowLeft")
    assert find_dot_position(page, "red") == 1
    control.tap(position={"x": 4, "y": 15})
    assert find_dot_position(page, "red") == 0


@pytest.mark.slow
def test_without_javascript_shows_initial_frame_and_hint(open_page, page_file, expect):
    page = open_page(page_file, java_script_enabled=False)
    assert find_dot_position(page, "red") == 1
    expect(page.get_by_alt_text('A "dot"')).to_be_visible()
    expect(page.locator("input").first).to_be_disabled()
    expect(page.locator(".hint")).to_be_visible()


def test_quantize_image_preserves_background():
    image = Image.new("RGB", (10, 10), "white")
    image.paste((255, 250, 240), (0, 2, 10, 10))  # close enough to be averaged with white
    assert quantize_image(image, 4).convert("RGB").getpixel((0, 0)) == (255, 255, 255)
