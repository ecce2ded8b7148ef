"""Run one experiment, or several in parallel so that one failure does not stop the others."""

import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from os import PathLike
from pathlib import Path
from typing import Any

lazy from joblib import Parallel, delayed, effective_n_jobs
lazy from threadpoolctl import threadpool_limits

from normlab._utils.files import Files
from normlab._utils.resources import get_bundled_directory
from normlab.errors import OUT_OF_MEMORY, UserError, require
from normlab.harness.discovery import Experiment, check_accepts_data, find_experiment
from normlab.harness.parameters import bind_arguments, check_parameters
from normlab.messages import format_for_cli
lazy from normlab.datasets import Dataset
lazy from normlab.figures import style_context
lazy from normlab.harness.pictures import draw_pictures
lazy from normlab.harness.result import Result
lazy from normlab.harness.storage import save_result
lazy from normlab.harness.user_data import prepare_dataset
lazy from normlab.model_selection.parallel import AVAILABLE_JOBS

CLAIMS_PACKAGE = "claims"  # the package beside the scripts that holds their ablations


@dataclass
class RunOutcome:
    """The record and files of one experiment, or its error message."""

    name: str
    record: dict[str, Any] = field(default_factory=dict)
    files: Files = field(default_factory=dict)
    retained_files: list[Path] = field(default_factory=list)  # the user's, not overwritten
    error: str = ""
    is_user_error: bool = False


def run(name: str | PathLike[str], /, seed: int = 0, **params: Any) -> Result:
    """Run an experiment and return its result. No file is written.

    Parameters
    ----------
    name : str or path-like
        An experiment's name, such as "pca", or the path of a script.
    seed : int, default=0
        The seed of all random number generation.
    **params
        The experiment's parameters. `data` (a DataFrame or a path) replaces its datasets with
        yours, and `target` names the column to predict.

    Returns
    -------
    Result
        The tables, figures and claims.
    """
    experiment = find_experiment(name)
    data = None
    if params.get("data") is not None and "data" not in experiment.parameters:
        check_accepts_data([experiment])
        data = prepare_dataset(params.pop("data"), params.pop("target", None), seed)
    return run_experiment(experiment, seed, params, data)


def run_experiment(
    experiment: Experiment,
    seed: int = 0,
    parameters: Mapping[str, Any] = frozendict(),
    data: Dataset | None = None,
    *,
    draw: bool = True,
) -> Result:
    """Run the script with `parameters` in place of its defaults, optionally on a user's `data`."""
    check_parameters([experiment], seed, parameters)
    check_accepts_data([experiment] if data else [])
    path = experiment.path
    with allow_imports_from(path.parent):
        function = runpy.run_path(str(path), run_name=f"experiment_{experiment.name}")["run"]
        arguments, changed = bind_arguments(function, int(seed), parameters)
        if data:
            arguments["data"] = data
        # Threads change the order of summation, so the last digits would depend on --jobs.
        with style_context(), threadpool_limits(1):
            result = function(**arguments)
            require(isinstance(result, Result), f"`run` in {path} must return a normlab.Result.")
            if draw:
                draw_pictures(result, path, arguments)
    result.experiment = experiment.name
    result.question = experiment.question
    result.introduction = data.description if data else experiment.introduction
    result.data = data.name if data else ""
    result.seed = int(seed)
    result.parameters = {name: arguments[name] for name in experiment.parameters}
    result.changed = changed
    return result


def run_experiments(
    experiments: Sequence[Experiment],
    output_directory: Path,
    seed: int,
    parameters: Mapping[str, Any],
    data: Dataset | None,
    n_jobs: int,
) -> Iterator[RunOutcome]:
    """Run the experiments in parallel, and save and yield each as it completes.

    Only this process writes, so a killed worker cannot leave a partial result.
    """
    core_count = effective_n_jobs(n_jobs) if len(experiments) == 1 else 1
    tasks = {
        experiment.name: delayed(_try_experiment)(experiment, seed, parameters, data, core_count)
        for experiment in experiments
    }
    for outcome in _execute_tasks(tasks, n_jobs):
        if not outcome.error:
            try:
                outcome.retained_files = save_result(output_directory, outcome.name, outcome.files)
            except (UserError, OSError) as error:
                outcome = RunOutcome(outcome.name, error=str(error), is_user_error=True)
        yield outcome


@contextmanager
def allow_imports_from(directory: Path) -> Iterator[None]:
    """Let a script import the modules in `directory`. Installed packages take precedence.

    The package `claims` is the exception: the script gets the one in `directory`, even if another
    module of that name is imported already or comes earlier on `sys.path`. A copy of a bundled
    script falls back to the bundled package.
    """
    with ExitStack() as stack:
        for path in str(directory), str(get_bundled_directory("experiments")):
            sys.path.append(path)
            stack.callback(sys.path.remove, path)
        if (directory / CLAIMS_PACKAGE / "__init__.py").is_file():
            stack.callback(sys.modules.update, _unload_claims_package())
            stack.callback(_unload_claims_package)
            spec: Any = PathFinder.find_spec(CLAIMS_PACKAGE, [str(directory)])
            sys.modules[CLAIMS_PACKAGE] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[CLAIMS_PACKAGE])
        yield


def _unload_claims_package() -> dict[str, Any]:
    names = [name for name in sys.modules if name.partition(".")[0] == CLAIMS_PACKAGE]
    return {name: sys.modules.pop(name) for name in names}


def _execute_tasks(pending: dict[str, Any], n_jobs: int) -> Iterator[RunOutcome]:
    worker_count = min(effective_n_jobs(n_jobs), len(pending) or 1)
    parallel = Parallel(worker_count, return_as="generator_unordered", batch_size=1)
    try:
        for outcome in parallel(list(pending.values())):
            del pending[outcome.name]
            yield outcome
    except BrokenExecutor:
        # A dead worker breaks the pool. Run each remaining task alone to identify the cause.
        for name, task in pending.items():
            try:
                yield from Parallel(2)([task])
            except BrokenExecutor:
                yield RunOutcome(name, error="The worker process died, possibly out of memory.")


def _try_experiment(
    experiment: Experiment,
    seed: int,
    parameters: Mapping[str, Any],
    data: Dataset | None,
    core_count: int,
) -> RunOutcome:
    applicable = {key: value for key, value in parameters.items() if key in experiment.parameters}
    try:
        with AVAILABLE_JOBS.set(core_count):
            result = run_experiment(experiment, seed, applicable, data)
        return RunOutcome(experiment.name, result.to_record(), result.render_files())
    except UserError as error:
        return RunOutcome(experiment.name, error=format_for_cli(error), is_user_error=True)
    except MemoryError:
        return RunOutcome(experiment.name, error=OUT_OF_MEMORY, is_user_error=True)
    except (Exception, SystemExit) as error:
        return RunOutcome(experiment.name, error=_format_crash(error, experiment.path))


def _format_crash(error: BaseException, script: Path) -> str:
    """Return the exception, and the innermost line of the script or its pictures."""
    filenames = (str(script), str(script.parent / "pictures" / script.name))
    location = ""
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        if (filename := frame.f_code.co_filename) in filenames:
            line = traceback.FrameSummary(filename, line_number, "").line
            location = f"\n{Path(filename).relative_to(script.parent)}, line {line_number}: {line}"
    return f"{type(error).__name__}: {error}{location}"
