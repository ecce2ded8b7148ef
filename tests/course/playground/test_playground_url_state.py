"""URL fragments: round trips, invalid values, and links stored by released versions."""

import json
import re
from itertools import product
from pathlib import Path

import pytest

from normlab.course.playground.controls import ChoiceControl, SliderControl
from normlab.course.playground.frames import compute_final_frame, compute_frame
from normlab.course.playground.scenes import SCENES
from normlab.course.playground.url_state import parse_fragment

RELEASED_PATH = Path(__file__).parents[2] / "released/0.2/playground_addresses.json"
RELEASED_LINKS = json.loads(RELEASED_PATH.read_bytes())
# In percentage points of accuracy. Training amplifies rounding differences between processors.
NETWORK_TOLERANCE = 3


def extract_numbers(headlines):
    return [int(number) for number in re.findall(r"\d+", " ".join(headlines))]


@pytest.mark.parametrize("link", RELEASED_LINKS, ids=lambda link: link["address"][:40])
def test_released_link_gives_its_stored_values_and_results(link):
    values = parse_fragment(link["address"]).values
    assert json.loads(json.dumps(values)) == link["values"]
    frame = compute_final_frame(link["address"])
    actual = extract_numbers(panel["headline"] for panel in frame["panels"])
    tolerance = NETWORK_TOLERANCE if frame["scene"] == "network" else 0
    assert actual == pytest.approx(extract_numbers(link["headlines"]), abs=tolerance)


@pytest.mark.parametrize("scene_name", SCENES)
@pytest.mark.slow
def test_every_option_and_extreme_value_round_trips_and_gives_a_finite_frame(scene_name):
    initial_fragment = f"scene={scene_name}" + "&step=20" * (scene_name == "network")
    for control, unit_index in product(SCENES[scene_name].controls, (0, -1)):
        if isinstance(control, ChoiceControl):
            inputs = control.options
        elif isinstance(control, SliderControl):
            inputs = [0] if (scene_name, control.name) == ("network", "step") else [0, -1]
        else:
            inputs = [(-1e9, 1e9)]
        for page_input in inputs:
            changes = {"unit": unit_index, control.name: page_input}
            fragment = compute_frame(initial_fragment, changes)["fragment"]
            frame = compute_final_frame(fragment)
            assert frame["fragment"] == fragment
            assert not re.search(r"(?<![a-z])(nan|inf)\b", json.dumps(frame, allow_nan=False))


@pytest.mark.parametrize(
    ("fragment", "pattern"),
    [
        ("scene=valey", "'valey'.*'valley'"),
        ("rte=1", "'rte'.*'rate'"),
        ("rate=9", "rate .* 0.02 to 2; got '9'"),
        ("rate=nan", "rate .* got 'nan'"),
        ("start=1", "start .* got '1'"),
        ("scaler=", "scaler .* standard, minmax"),
        ("decimal=dot&data=eNoz5", "'dot'.*point, comma"),
        ("data=eNoz5", "data is truncated or corrupt"),
        ("data=é", "data is truncated or corrupt"),
    ],
)
def test_invalid_fragment_error_names_the_parameter(fragment, pattern):
    assert re.search(pattern, compute_frame(fragment, {})["error"])
