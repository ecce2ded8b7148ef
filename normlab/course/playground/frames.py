"""The page's entry points. A frame is the JSON-compatible data that the page renders."""

from typing import Any

import numpy as np

from normlab.course.playground import url_state
from normlab.course.playground.dataset import SceneDataset, SceneFeature, convert_unit
from normlab.course.playground.plot import MARKERS
from normlab.course.playground.scene import Params
from normlab.course.playground.scenes import SCENES
from normlab.course.playground.url_state import UrlState
from normlab.errors import UserError
from normlab.messages import Message

_builtin_datasets: dict[str, SceneDataset] = {}  # by scene name


def register_datasets(datasets: dict[str, dict[str, Any]]) -> None:
    """Store each scene's built-in dataset, as serialized by `page_data.load_builtin_datasets`."""
    for scene_name, fields in datasets.items():
        _builtin_datasets[scene_name] = SceneDataset(
            fields["description"],
            [SceneFeature(*feature) for feature in fields["features"]],
            np.array(fields["X"], float),
            SceneFeature(*fields["target"]),
            np.array(fields["y"]),
            fields["class_names"],
            np.array(fields["labels"]),
        )


def compute_frame(fragment: str, changes: dict[str, Any]) -> dict[str, Any]:
    """Apply `changes` to the state in a URL fragment, and return a frame or `{"error": message}`.

    `changes` has either inputs by control name, or "paste": the arguments of `encode_pasted_text`,
    or None to restore the built-in dataset.
    """
    try:
        return _build_frame(_apply_changes(url_state.parse_fragment(fragment), changes))
    except UserError as error:  # the page has no reader options, so any hint at one is omitted
        return {"error": Message(t"{error}").summary}


def compute_final_frame(fragment: str) -> dict[str, Any]:
    """Return the frame for a URL fragment once any incremental training has finished."""
    while not (frame := compute_frame(fragment, {})).get("finished", True):
        pass
    return frame


def compute_results(state: UrlState) -> tuple[SceneDataset, Any, Any]:
    """Return the dataset in the selected unit, and the scene's raw and scaled results."""
    scene = SCENES[state.scene_name]
    params = Params(**state.values)
    if state.pasted:
        dataset = url_state.decode_pasted_data(**state.pasted).dataset
    else:
        dataset = _builtin_datasets[state.scene_name]
    dataset = convert_unit(dataset, params.unit)
    raw = scene.compute_result(dataset, params, "none")
    return dataset, raw, scene.compute_result(dataset, params, params.scaler)


def _apply_changes(state: UrlState, changes: dict[str, Any]) -> UrlState:
    if "paste" in changes:
        pasted = url_state.encode_pasted_text(**changes["paste"]) if changes["paste"] else {}
        return url_state.make_default_state(state.scene_name, pasted)
    controls = url_state.get_controls(state.scene_name)
    values = {name: controls[name].convert_input(value) for name, value in changes.items()}
    return state._replace(values=state.values | values)


@np.errstate(all="ignore")  # divergence is a valid result
def _build_frame(state: UrlState) -> dict[str, Any]:
    scene = SCENES[state.scene_name]
    params = Params(**state.values)
    dataset, raw, scaled = compute_results(state)
    results = {"none": raw, params.scaler: scaled}
    panels = {name: scene.draw_panel(dataset, params, result) for name, result in results.items()}
    finished = all(panel.finished for panel in panels.values())
    notes = url_state.decode_pasted_data(**state.pasted).target_notes if state.pasted else {}
    return {
        "scene": state.scene_name,
        "fragment": url_state.format_fragment(state),
        "description": f"{dataset.description} {notes.get(scene.target_kind, '')}".strip(),
        "pasted": bool(state.pasted),
        "finished": finished,
        "summary": scene.describe_results(dataset, params, raw, scaled),
        "legend": [*zip(dataset.class_names, MARKERS, strict=False)] if scene.has_legend else [],
        "panels": [
            {"scaler": name, "headline": panel.headline, "plots": [p.data for p in panel.plots]}
            for name, panel in panels.items()
        ],
        "controls": [
            control.serialize(state.values[control.name], dataset.features[0])
            | {"enabled": control.is_enabled(params)}
            for control in scene.controls
        ],
        "solved": [  # the challenges apply only to the built-in datasets
            bool(finished and not state.pasted and challenge.is_solved(params, raw, scaled))
            for challenge in scene.challenges
        ],
    }


ENTRY_POINTS = {"register_datasets": register_datasets, "compute_frame": compute_frame}
