"""Locate the bundled experiments, lessons and results."""

from pathlib import Path
from typing import Literal

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]


def get_bundled_directory(name: Literal["experiments", "notebooks", "results"]) -> Path:
    """Return the directory inside an installed wheel, or beside the package in a checkout."""
    wheel_directory = PACKAGE_DIRECTORY / "_bundled"
    return (wheel_directory if wheel_directory.is_dir() else PACKAGE_DIRECTORY.parent) / name
