"""Take screenshots and check slide layout in headless Chromium. Needs the optional Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from playwright.sync_api import Browser, Page, sync_playwright

from normlab.errors import UserError, require

PROJECTOR_VIEWPORT = (1280, 720)
OLD_PROJECTOR_VIEWPORT = (1024, 768)
PHONE_VIEWPORT = (375, 667)
SCREENS_PER_SCREENSHOT = 2
MIN_FONT_SIZE = 14  # pixels, in a chart on a projector

# The smallest font size of each image on the current slide, in screen pixels.
GET_FONT_SIZES_SCRIPT = """() => [...Reveal.getCurrentSlide().querySelectorAll("img")]
  .filter((image) => image.dataset.textShare)
  .map((image) => image.dataset.textShare * getRenderedWidth(image) * Reveal.getScale())"""

# Tries every combination of slider values, because each has its own readout.
HAS_OVERFLOW_SCRIPT = """() => {
  const slide = Reveal.getCurrentSlide();
  const boxes = [...slide.querySelectorAll(".slide-body, .output, .text, .panel, .normlab-slider")];
  const hasOverflow = ([input, ...otherInputs]) => {
    if (!input) return boxes.some(
      (box) => box.scrollHeight > box.clientHeight + 8 || box.scrollWidth > box.clientWidth + 2);
    return [...Array(Number(input.max) + 1).keys(), input.value].map((value) => {
      input.value = value;
      input.dispatchEvent(new Event("input"));
      return hasOverflow(otherInputs);
    }).includes(true);
  };
  return hasOverflow(slide.querySelectorAll("input"));
}"""


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Yield the Chromium on the PATH, or else the one that Playwright installed."""
    try:
        manager = sync_playwright()
    except ImportError:
        raise UserError("This needs Playwright. Run it with `uv run --group slow`.") from None
    with manager as playwright:
        names = ("chromium", "chromium-browser", "google-chrome")
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        require(Path(path).exists(), "No Chromium found. Run `playwright install chromium`.")
        with playwright.chromium.launch(executable_path=path) as browser:
            yield browser


def iter_slides(page: Page) -> Iterator[int]:
    """Show each slide of the open deck with its answers revealed, and yield its number."""
    page.wait_for_function("Reveal.isReady()")
    for index in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate(f"Reveal.slide({index}, 0, 99); document.fonts.ready")
        yield index + 1


def find_slide_problems(page: Page) -> Iterator[str]:
    """Yield a message for each slide of the open deck that overflows or has too small a font."""
    for width, height in PROJECTOR_VIEWPORT, OLD_PROJECTOR_VIEWPORT:
        page.set_viewport_size({"width": width, "height": height})
        page.reload()
        for number in iter_slides(page):
            slide = f"At {width} by {height}, slide {number}"
            if page.evaluate(HAS_OVERFLOW_SCRIPT):
                yield f"{slide} overflows."
            font_size = round(min(page.evaluate(GET_FONT_SIZES_SCRIPT), default=MIN_FONT_SIZE))
            if font_size < MIN_FONT_SIZE:
                yield (
                    f"{slide} has chart text of {font_size} pixels, under {MIN_FONT_SIZE}. "
                    "Make the figure smaller or its font larger, or put less text beside it."
                )


def capture_slides(browser: Browser, path: Path) -> tuple[list[bytes], list[str]]:
    """Return a PNG of each slide of the deck at `path`, and the deck's layout problems."""
    width, height = PROJECTOR_VIEWPORT
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        page.goto(path.resolve().as_uri())
        screenshots = [page.screenshot(animations="disabled") for _ in iter_slides(page)]
        return screenshots, list(find_slide_problems(page))


def capture_page(browser: Browser, path: Path, viewport: tuple[int, int]) -> list[bytes]:
    """Return PNGs that cover the page at `path` from top to bottom."""
    height = SCREENS_PER_SCREENSHOT * viewport[1]
    screenshots = []
    with browser.new_page(viewport={"width": viewport[0], "height": height}) as page:
        page.goto(path.resolve().as_uri())
        page.add_style_tag(content="html { scroll-behavior: auto }")
        for top in range(0, page.evaluate("document.body.scrollHeight"), height):
            page.evaluate(f"scrollTo(0, {top}); document.fonts.ready")
            screenshots.append(page.screenshot())
    return screenshots
