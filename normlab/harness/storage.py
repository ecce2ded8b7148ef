"""The results directory: one subdirectory for each experiment, a gallery and the ledger."""

import json
from pathlib import Path
from typing import Any

from normlab._utils.files import Files, write_directory
from normlab.errors import require
lazy from normlab.harness.pages import render_gallery, render_ledger

FORMAT_VERSION = 2
RECORD_FILE = "result.json"
FORMAT_1_MARKER = b"<!-- Written by `normlab run`, which replaces this file. -->"


def read_record(directory: Path) -> dict[str, Any] | None:
    """Return the result.json in `directory` in the current format, or None if there is none."""
    record = _read_stored_record(directory)
    return _migrate_format_1(record) if record and record["format"] == 1 else record


def read_records(directory: Path) -> dict[str, dict[str, Any]]:
    """Return the record of each result in `directory`, by the name of its subdirectory."""
    paths = sorted(directory.glob("*"))
    return {path.name: record for path in paths if (record := read_record(path))}


def save_result(output_directory: Path, name: str, files: Files) -> list[Path]:
    """Replace the result `name` with `files`, and return the user files that were retained."""
    directory = output_directory / name
    return write_directory(directory, "result", files, untracked=_list_format_1_files(directory))


def write_overview(directory: Path) -> list[Path]:
    """Write the gallery and the ledger, and return the user files that were retained."""
    records = read_records(directory)
    lessons = {path.stem for path in directory.glob("../notebooks/*.ipynb")}
    files = {"README.md": render_gallery(records), "CLAIMS.md": render_ledger(records, lessons)}
    untracked = [
        name
        for name in files
        if (path := directory / name).is_file() and path.read_bytes().startswith(FORMAT_1_MARKER)
    ]
    return write_directory(directory, "overview", files, untracked=untracked)


def _read_stored_record(directory: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((directory / RECORD_FILE).read_bytes())
    except OSError, ValueError:
        return None
    if not (isinstance(record, dict) and {"format", "experiment", "claims"} <= record.keys()):
        return None
    require(
        record["format"] in (1, FORMAT_VERSION),
        f"{directory} is in format {record['format']!r}, from a newer normlab. Upgrade to open it.",
    )
    return record


def _migrate_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that format 1 lacks. All its evidence counts towards the verdict."""
    for claim in record["claims"]:
        claim |= {"finding": "", "source": None, "cause": None}
        for evidence in claim["evidence"]:
            evidence |= {"interval": None, "clear": True, "role": "setting"}
    return record | {"format": FORMAT_VERSION, "lesson": "", "data": ""}


def _list_format_1_files(directory: Path) -> list[str]:
    """Return the files of a result in format 1, which has no manifest."""
    record = _read_stored_record(directory)
    if record is None or record["format"] != 1:
        return []
    tables = [f"{table['name']}.csv" for table in record["tables"]]
    figures = [f"{item['name']}.{kind}" for item in record["figures"] for kind in ("png", "svg")]
    return ["README.md", *tables, *figures, RECORD_FILE]
