"""Record the playground's gradient descent scene as the README's GIF.

Requires Playwright and the browser runtime. Run: python docs/animate_valley.py
"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from normlab._utils.files import write_directory
from normlab.course.build.interactive import PLAYGROUND_PAGE, get_playground_files
from normlab.course.build.runtime import get_runtime
from normlab.course.build.screenshots import launch_chromium
from normlab.course.playground.frames import compute_results, register_datasets
from normlab.course.playground.page_data import load_builtin_datasets
from normlab.course.playground.url_state import parse_fragment

GIF_PATH = Path(__file__).with_name("valley.gif")


def select_iterations() -> list[int]:
    """Return the first 16 iterations and then every third, until the raw run has converged."""
    register_datasets(load_builtin_datasets())
    _, raw, _ = compute_results(parse_fragment("scene=valley"))
    n_iter = int(raw.n_iter)
    # The last comes first, for viewers that show only the first image of a GIF.
    return [n_iter, *range(16), *range(16, n_iter, 3)]


def capture_screenshots() -> list[Image.Image]:
    """Return an image of the two main plots at each selected iteration."""
    images = []
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        files = get_runtime().get_scripts() | get_playground_files({})
        write_directory(Path(directory), "animation", files)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(Path(directory, PLAYGROUND_PAGE).as_uri())
        page.add_style_tag(content="#main-plots { padding: 12px }")
        for iteration in select_iterations():
            page.get_by_label("Step", exact=True).fill(str(iteration))
            page.wait_for_selector("[aria-busy=false]")
            png = page.locator("#main-plots").screenshot()
            images.append(Image.open(BytesIO(png)).convert("RGB"))
    return images


def main() -> None:
    images = capture_screenshots()
    palette = images[0].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    durations_ms = [2500, 700, *[400] * 4, *[110] * len(rest)][: len(images)]
    first.save(GIF_PATH, save_all=True, append_images=rest, duration=durations_ms, loop=0)


if __name__ == "__main__":
    main()
