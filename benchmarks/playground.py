"""Measure the playground's startup time and drag latency in headless Chromium. Prints Markdown.

python benchmarks/playground.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np

from normlab._utils.files import write_directory
from normlab.course.build.interactive import PLAYGROUND_PAGE, get_playground_files
from normlab.course.build.runtime import get_runtime
from normlab.course.build.screenshots import launch_chromium
from normlab.course.playground.frames import compute_frame
from normlab.course.playground.pasted_data import MAX_ROWS
from normlab.course.playground.url_state import encode_pasted_text

COORDINATES = np.linspace(0.2, 0.95, 30).round(3).tolist()
START_DRAG = [{"start": [-value, value]} for value in COORDINATES]
OUTLIER_DRAG = [{"outlier": [0.5, value]} for value in COORDINATES]
UNIT_DRAG = [{"unit": index} for index in range(20, 50)]
DRAGS = {  # by URL fragment, the successive changes that a drag sends
    "scene=valley": START_DRAG,
    "scene=valley&optimizer=Adam": START_DRAG,
    "scene=neighbours": OUTLIER_DRAG,
    "scene=neighbours&model=k-means": OUTLIER_DRAG,
    "scene=components": UNIT_DRAG,
    "scene=penalty": UNIT_DRAG,
    "scene=network": UNIT_DRAG,
    "scene=network&norm=batch&layers=4": UNIT_DRAG,
}
STARTUP_SELECTORS = {"First plot": "#main-plots path", "Python ready": "[aria-busy=false]"}
IS_IDLE = "!isBusy && currentFrame.finished && location.hash === '#' + fragment"
# The time from each change until its first frame is painted. The network then continues training.
MEASURE_LATENCIES = """async (drag) => {
  const latencies = [];
  const waitForPaint = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  for (const changes of drag) {
    const previousFragment = fragment;
    const startTime = performance.now();
    requestFrame(changes);
    do await waitForPaint(); while (fragment === previousFragment && isBusy);
    latencies.push(performance.now() - startTime);
  }
  return latencies;
}"""


def measure_native_ms(fragment: str, drag: list[dict]) -> float:
    """Return the mean CPU time of native Python for a frame of `drag`, in milliseconds."""
    start_time = time.process_time()
    for changes in drag:
        compute_frame(fragment, changes)
    return 1000 * (time.process_time() - start_time) / len(drag)


def make_pasted_query() -> str:
    """Return the URL parameters for a pasted dataset of MAX_ROWS random samples."""
    X = np.random.default_rng(0).normal([50, 5], [20, 1], (MAX_ROWS, 2))
    return urlencode(encode_pasted_text("\n".join(f"{a:.2f}\t{b:.2f}" for a, b in X), ""))


def main() -> None:
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        files = get_runtime().get_scripts() | get_playground_files({})
        write_directory(Path(directory), "benchmark", files)
        url = Path(directory, PLAYGROUND_PAGE).as_uri()
        page = browser.new_page()

        def measure_latencies(fragment: str, drag: list[dict]) -> list[float]:
            page.goto(f"{url}#{fragment}")
            page.wait_for_function(IS_IDLE)
            return page.evaluate(MEASURE_LATENCIES, drag)

        page.goto(url, wait_until="commit")
        for event, selector in STARTUP_SELECTORS.items():
            page.wait_for_selector(selector, state="attached")
            print(f"{event}: {page.evaluate('performance.now()') / 1000:.1f} s")
        print(
            f"\n| drag (ms) | median | 90th percentile | {MAX_ROWS} pasted rows | native Python |"
        )
        print("|---|--:|--:|--:|--:|")
        for fragment, drag in DRAGS.items():
            quantiles = np.quantile(measure_latencies(fragment, drag), [0.5, 0.9])
            pasted = np.median(measure_latencies(f"{fragment}&{make_pasted_query()}", drag))
            times_ms = [*quantiles, pasted, measure_native_ms(fragment, drag)]
            cells = " | ".join(f"{time_ms:.0f}" for time_ms in times_ms)
            print(f"| {fragment.removeprefix('scene=')} | {cells} |")


if __name__ == "__main__":
    main()
