"""What the class pack embeds in the playground's page: datasets, text and initial frames."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from normlab import datasets
from normlab._utils.templates import quote_url
from normlab.course.playground import frames, pasted_data
from normlab.course.playground.scenes import SCENES
from normlab.figures.style import CLASS_COLORS, SCALER_COLORS, label

ASSET_DIRECTORY = Path(__file__).parent / "assets"
PAGE_NAME = "playground.html"
STATIC_NAMES = "playground.css", "playground.js", "playground-plots.js"
KG_PER_POUND = 0.45359237


def make_template_context(lessons: Mapping[int, tuple[str, str]]) -> dict[str, Any]:
    """Return the variables of the page's template. `lessons` maps a number to a name and title."""
    builtin_datasets = load_builtin_datasets()
    frames.register_datasets(builtin_datasets)
    links = {n: (f"{quote_url(name)}.html", title) for n, (name, title) in lessons.items()}
    scenes = {
        name: {
            "title": scene.title,
            "question": scene.question,
            "guide": scene.guide,
            "playback": scene.playback._asdict(),
            "challenges": [(item.task, item.explanation) for item in scene.challenges],
            "lessons": [links[number] for number in scene.lessons if number in links],
            "initial_frame": frames.compute_final_frame(f"scene={name}"),
        }
        for name, scene in SCENES.items()
    }
    scaler_labels = {name: label(name) for name in SCALER_COLORS}
    return {
        "config": {"datasets": builtin_datasets, "scenes": scenes, "scaler_labels": scaler_labels},
        "scaler_colors": SCALER_COLORS,
        "class_colors": CLASS_COLORS,
        "limits": pasted_data,
    }


def load_builtin_datasets() -> dict[str, dict[str, Any]]:
    """Return the fields of each scene's `SceneDataset` as JSON-compatible values."""
    return {
        "valley": _load_houses(),
        "neighbours": _load_wines(),
        "components": _load_cities(),
        "penalty": _load_cars(),
        "network": _load_wines(),
    }


def _load_houses() -> dict[str, Any]:
    sales = datasets.ames()[::10]
    return _serialize_dataset(
        f"Every tenth of the house sales in Ames, Iowa: {len(sales)} prices, to be predicted "
        "from living area and age.",
        {("area", "ft²"): sales["living_area"], ("age", "year"): sales["age"]},
        target=("price", "$", 1000),
        y=sales["price"] / 1000,
    )


def _load_wines() -> dict[str, Any]:
    X, labels = datasets.wine()
    return _serialize_dataset(
        f"{len(X)} Italian wines from three grapes, with their alcohol and their proline, "
        "an amino acid.",
        {("proline", "mg/L"): X["proline"], ("alcohol", "%"): X["alcohol"]},
        class_names=["grape 1", "grape 2", "grape 3"],
        labels=labels,
    )


def _load_cities() -> dict[str, Any]:
    cities = datasets.us_cities()
    return _serialize_dataset(
        f"{len(cities)} US cities in 1990: the median household's income, and the share of workers "
        "out of work.",
        {("income", "$"): cities["income"], ("unemployment", "%"): cities["unemployment"]},
    )


def _load_cars() -> dict[str, Any]:
    cars = datasets.corpus()["fuel"]
    _, displacement, horsepower, pounds, acceleration, year = cars.X.to_numpy().T
    miles_per_gallon = np.asarray(cars.y)
    return _serialize_dataset(
        f"{len(cars.X)} cars of 1970 to 1982. A thirsty one does fewer miles to the gallon than "
        "the median car.",
        {
            ("mass", "kg"): (pounds * KG_PER_POUND).round(),
            ("engine", "in³"): displacement,
            ("power", "hp"): horsepower,
            ("acceleration", "s"): acceleration,
            ("model year", ""): 1900 + year,
        },
        class_names=["thirsty", "frugal"],
        labels=miles_per_gallon >= np.median(miles_per_gallon),
    )


def _serialize_dataset(
    description: str,
    features: dict[tuple[str, str], ArrayLike],  # values by name and unit
    target: Sequence[object] = ("",),
    y: ArrayLike = (),
    class_names: Sequence[str] = (),
    labels: ArrayLike = (),
) -> dict[str, Any]:
    return {
        "description": description,
        "features": list(features),
        "X": np.column_stack([*features.values()]).tolist(),
        "target": target,
        "y": np.asarray(y).tolist(),
        "class_names": class_names,
        "labels": np.asarray(labels, int).tolist(),
    }
