"""Copy the lessons into a student's directory, and migrate the notebooks already there."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary

from normlab._utils.files import Files, get_manifest_path, write_directory, write_file
from normlab.course.build.course import LEDGER_FILE
from normlab.course.lesson import is_lesson_source
from normlab.course.migration import is_unmodified_release, migrate_notebook
from normlab.errors import UserError, require

MANIFEST_KIND = "lessons"


class CopySummary(NamedTuple):
    created: list[Path]  # notebooks that are new to the directory
    migrated: dict[Path, Path]  # the backup of each migrated notebook
    retained: list[Path]  # the other files that the student edited


def read_pack_notebooks(directory: Path) -> Files:
    """Return the notebooks and data files if `directory` is a class pack or a part of one."""
    for root in directory / "student" / "notebooks", directory / "notebooks", directory:
        if (root / LEDGER_FILE).is_file() and not any(map(is_lesson_source, directory.iterdir())):
            require(  # a manifest would record the student's work as replaceable
                not get_manifest_path(root, MANIFEST_KIND).exists(),
                f"{root} holds a student's work, not a class pack. Open it: normlab lab {root}",
            )
            paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
            visible = (path for path in paths if not any(p.startswith(".") for p in path.parts))
            return {path.as_posix(): (root / path).read_bytes() for path in visible}
    return {}


def upgrade_pack_notebooks(files: Files, bundled_files: Files) -> Files:
    """Replace a pack's copies of earlier bundled lessons, whose imports may no longer exist."""
    upgrades = {
        name: bundled_files[name]
        for name, notebook in _parse_notebooks(files).items()
        if name in bundled_files and is_unmodified_release(Path(name).stem, notebook)
    }
    return {**files, **upgrades}


def copy_lessons(files: Files, directory: Path) -> CopySummary:
    """Write `files` into `directory`. An edited notebook is migrated if its lesson has changed."""
    require(not directory.is_file(), f"{directory} is a file. Name a directory for the lessons.")
    notebooks = {directory / name: notebook for name, notebook in _parse_notebooks(files).items()}
    created = [path for path in notebooks if not path.exists()]
    retained = write_directory(directory, MANIFEST_KIND, files, prune=False)
    backups = {}
    for path in filter(notebooks.__contains__, retained):
        old = _parse_notebook(path.read_bytes()) if path.is_file() else None
        if old and (migrated := migrate_notebook(path.stem, old, notebooks[path])):
            backups[path] = _create_backup(path)
            write_file(path, nbformat.writes(migrated) + "\n")
            notebooks[path] = migrated
    # Jupyter runs a slider's script only in a signed notebook. Sign only what normlab wrote.
    notary = NotebookNotary()
    for notebook in notebooks.values():
        notary.sign(notebook)
    notary.store.close()
    return CopySummary(created, backups, [path for path in retained if path not in backups])


def _create_backup(path: Path) -> Path:
    candidates = (path.with_suffix(f".backup-{number}.ipynb") for number in count(1))
    backup = next(candidate for candidate in candidates if not os.path.lexists(candidate))
    return path.copy(backup, preserve_metadata=True)


def _parse_notebooks(files: Files) -> dict[str, NotebookNode]:
    notebooks = {}
    for name in sorted(name for name in files if name.endswith(".ipynb")):
        if (notebook := _parse_notebook(files[name])) is None:
            raise UserError(f"{name} is not a valid notebook. Get a fresh copy of the lessons.")
        notebooks[name] = notebook
    return notebooks


def _parse_notebook(content: str | bytes) -> NotebookNode | None:
    """Return None if `content` is not a notebook."""
    try:
        return nbformat.reads(content, as_version=4)
    except ValueError, AttributeError, TypeError, nbformat.ValidationError:
        return None
