"""Record the cells of a release's lessons, so that `normlab lab` can tell them from students' work.

Usage: python scripts/record_released_cells.py VERSION COMMIT
"""

import json
import subprocess
import sys
from pathlib import Path

import nbformat

from normlab.course.migration import RELEASED_CELLS_FILE, hash_cell


def run_git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], encoding="utf-8")


def main(version: str, commit: str) -> None:
    lessons = {}
    for path in run_git("ls-tree", "--name-only", commit, "notebooks/").splitlines():
        if path.endswith(".ipynb"):
            notebook = nbformat.reads(run_git("show", f"{commit}:{path}"), as_version=4)
            lessons[Path(path).stem] = " ".join(map(hash_cell, notebook.cells))
    releases = json.loads(RELEASED_CELLS_FILE.read_bytes()) | {version: lessons}
    RELEASED_CELLS_FILE.write_text(json.dumps(releases, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
