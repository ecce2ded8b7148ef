"""Find experiment scripts and read their metadata, without running them."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from normlab._utils.files import expand_user
from normlab._utils.resources import get_bundled_directory
from normlab.errors import UserError, make_choice_error, require


@dataclass(frozen=True)
class Experiment:
    """A script whose docstring asks a question, and whose `run(seed, ...)` returns a Result."""

    path: Path
    question: str
    introduction: str
    parameters: list[str]
    accepts_data: bool  # whether `run` has the parameter `data: Dataset | None`

    @property
    def name(self) -> str:
        return self.path.stem

    @classmethod
    def from_script(cls, path: Path) -> Self:
        """Parse the script. It is not imported, so that listing and validation are fast."""
        module = _parse_script(path)
        function = _find_run_function(module)
        if function is None:
            raise UserError(f"{path} needs a function `run(seed=0)` that returns a normlab.Result.")
        question, _, introduction = (ast.get_docstring(module) or "").partition("\n\n")
        arguments = [*function.args.args, *function.args.kwonlyargs]
        accepts_data = any(
            node.arg == "data" and node.annotation and "Dataset" in ast.unparse(node.annotation)
            for node in arguments
        )
        reserved = {"seed", "data"} if accepts_data else {"seed"}
        parameters = [node.arg for node in arguments if node.arg not in reserved]
        return cls(path, " ".join(question.split()), introduction, parameters, accepts_data)


def list_bundled_experiments() -> dict[str, Path]:
    """Return the path of each bundled script, by experiment name."""
    paths = sorted(get_bundled_directory("experiments").glob("[!_.]*.py"))
    return {path.stem: path for path in paths}


def list_data_experiments() -> list[str]:
    """Return the names of the bundled experiments that accept a user's dataset."""
    scripts = list_bundled_experiments()
    return [name for name, path in scripts.items() if Experiment.from_script(path).accepts_data]


def find_experiment(name: str | PathLike[str]) -> Experiment:
    """Resolve a path or a name. A bundled script takes precedence over a local one."""
    path = expand_user(name)
    if path.suffix.lower() == ".py":
        require(path.is_file(), f"There is no script {path}. `normlab list` names the experiments.")
        return Experiment.from_script(path.resolve())
    scripts = list_bundled_experiments()
    if bundled_path := scripts.get(str(name).lower().replace("-", "_")):
        return Experiment.from_script(bundled_path)
    for local_path in Path(f"{name}.py"), Path("experiments", f"{name}.py"):
        if local_path.is_file():
            return Experiment.from_script(local_path.resolve())
    raise make_choice_error("experiment", str(name), scripts)


def is_experiment_script(path: Path) -> bool:
    """Return whether the file defines `run`, as opposed to being a module that a script imports."""
    return _find_run_function(_parse_script(path)) is not None


def check_accepts_data(experiments: Iterable[Experiment]) -> None:
    """Raise `UserError` if any of the experiments cannot run on a user's dataset."""
    if names := [experiment.name for experiment in experiments if not experiment.accepts_data]:
        supported = ", ".join(list_data_experiments())
        raise UserError(f"{', '.join(names)} cannot run on your dataset. These can: {supported}.")


def _parse_script(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{path} is not valid Python: {error}.") from None


def _find_run_function(module: ast.Module) -> ast.FunctionDef | None:
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    return functions.get("run")
