"""Store the playground's state in the URL fragment, which a browser never sends to a server."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from normlab.course.playground.controls import SceneControl
from normlab.course.playground.pasted_data import MAX_CHARACTERS, PastedData, parse_pasted_text
from normlab.course.playground.scenes import SCENES
from normlab.errors import make_choice_error, require

DECIMAL_MARKS = {"point": ".", "comma": ","}


class UrlState(NamedTuple):
    """Everything that determines a frame."""

    scene_name: str
    values: dict[str, Any]  # of every control, by name
    pasted: dict[str, str]  # the URL parameters "data" and "decimal"; empty for built-in data


def get_controls(scene_name: str) -> dict[str, SceneControl]:
    """Return a scene's controls by name."""
    return {control.name: control for control in SCENES[scene_name].controls}


def make_default_state(scene_name: str, pasted: dict[str, str]) -> UrlState:
    """Return a scene's initial state. Pasted features start in their original unit."""
    values = {control.name: control.default for control in SCENES[scene_name].controls}
    return UrlState(scene_name, values | {"unit": 1.0} if pasted else values, pasted)


def parse_fragment(fragment: str) -> UrlState:
    """Return the state in a URL fragment. Omitted parameters have their defaults.

    >>> parse_fragment("scene=penalty&unit=1000").values
    {'unit': 1000.0, 'scaler': 'standard', 'strength': 10.0}
    """
    query = dict(parse_qsl(fragment, keep_blank_values=True))
    scene_name = query.pop("scene", next(iter(SCENES)))
    if scene_name not in SCENES:
        raise make_choice_error("scene", scene_name[:40], SCENES)
    pasted: dict[str, str] = {key: query.pop(key) for key in ("decimal", "data") if key in query}
    state = make_default_state(scene_name, pasted)
    controls = get_controls(scene_name)
    for name, text in query.items():
        if name not in controls:
            raise make_choice_error("URL parameter", name[:40], controls)
        state.values[name] = controls[name].parse_value(text)
    return state


def format_fragment(state: UrlState) -> str:
    """Return the URL fragment for `state`, without the values that equal their defaults."""
    defaults = make_default_state(state.scene_name, state.pasted).values
    query = {
        name: control.format_value(state.values[name])
        for name, control in get_controls(state.scene_name).items()
        if state.values[name] != defaults[name]
    }
    return urlencode({"scene": state.scene_name} | query | state.pasted, safe=",")


def encode_pasted_text(text: str, decimal: str) -> dict[str, str]:
    """Validate and compress `text`, and return it as `UrlState.pasted`."""
    parse_pasted_text(text, DECIMAL_MARKS.get(decimal))
    compressed = zlib.compress(text.encode(errors="replace"), 9)
    data = urlsafe_b64encode(compressed).decode().rstrip("=")
    return ({"decimal": decimal} if decimal else {}) | {"data": data}


@lru_cache(2)
def decode_pasted_data(data: str = "", decimal: str = "") -> PastedData:
    """Decompress and parse the URL parameters in `UrlState.pasted`."""
    if decimal and decimal not in DECIMAL_MARKS:
        raise make_choice_error("decimal mark", decimal[:40], DECIMAL_MARKS)
    decompressor = zlib.decompressobj()
    try:
        text = decompressor.decompress(urlsafe_b64decode(data + "=="), 4 * MAX_CHARACTERS).decode()
    except ValueError, zlib.error:
        text = ""
    is_complete = text and decompressor.eof
    require(is_complete, "URL parameter data is truncated or corrupt. Copy the link again.")
    return parse_pasted_text(text, DECIMAL_MARKS.get(decimal))
