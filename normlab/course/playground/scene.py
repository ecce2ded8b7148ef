"""The parts of a scene: its text, controls, challenges and callbacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from normlab.course.playground.controls import Params, SceneControl
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import SvgPlot


class ScenePanel(NamedTuple):
    """The output for one scaler: a short result, the main plot, and then the detail plots."""

    headline: str
    plots: Sequence[SvgPlot]
    finished: bool = True  # if False, the page requests the next frame at once


class Playback(NamedTuple):
    """The slider that the Play button animates. With an `exponent` above 1, it starts slowly."""

    slider: str
    seconds: float
    exponent: float = 1


@dataclass(frozen=True)
class Challenge[ResultT]:
    """A task for the student, with an explanation that is shown once it is solved."""

    task: str
    is_solved: Callable[[Params, ResultT, ResultT], object]  # takes params, raw and scaled
    explanation: str


@dataclass(frozen=True)
class Scene[ResultT]:
    """One tab of the playground. It computes a `ResultT` for raw and for scaled features."""

    title: str
    question: str
    guide: str  # how to read the plots, and what to try first
    lessons: Sequence[int]
    target_kind: str | None  # "regression" or "classification"; None if unsupervised
    controls: Sequence[SceneControl]
    playback: Playback
    compute_result: Callable[[SceneDataset, Params, str], ResultT]  # takes a scaler's name last
    draw_panel: Callable[[SceneDataset, Params, ResultT], ScenePanel]
    describe_results: Callable[[SceneDataset, Params, ResultT, ResultT], str]
    challenges: Sequence[Challenge[ResultT]]
    has_legend: bool = False
