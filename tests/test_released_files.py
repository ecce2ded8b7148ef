"""Results and manifests from earlier releases still open. tests/released/README.md has the rest."""

import json
import shutil
from pathlib import Path

import pytest

from normlab import Result
from normlab._utils.files import write_directory
from normlab.harness.storage import read_record

RELEASED = Path(__file__).parent / "released"
each_release = pytest.mark.parametrize("version", ["0.1", "0.2"])


def copy_results(version, tmp_path):
    return shutil.copytree(RELEASED / version / "results", tmp_path / "results")


def save_empty_result(directory):
    result = Result()
    result.experiment = "coins"
    return result.save(directory)


def test_format_1_record_is_migrated_without_loss():
    directory = RELEASED / "0.1" / "results" / "coins"
    stored = json.loads((directory / "result.json").read_bytes())
    record = read_record(directory)
    (stored_claim,) = stored.pop("claims")
    (claim,) = record["claims"]
    assert stored.pop("format") == 1
    assert stored.items() <= record.items()
    assert stored_claim.pop("evidence")[0].items() <= claim["evidence"][0].items()
    assert stored_claim.items() <= claim.items()


def test_format_2_record_opens_unchanged():
    directory = RELEASED / "0.2" / "results" / "coins"
    assert read_record(directory) == json.loads((directory / "result.json").read_bytes())


@each_release
def test_released_result_stays_in_the_ledger(version, tmp_path, contents):
    results = copy_results(version, tmp_path)
    Result().save(results)
    assert contents(results / "coins") == contents(RELEASED / version / "results" / "coins")
    ledger = (results / "CLAIMS.md").read_text("utf-8")
    (claim,) = read_record(results / "coins")["claims"]
    assert "**1 hold**" in ledger
    assert f"Passed. {claim['evidence'][0]['setting']}: " in ledger


def test_rerun_over_format_1_moves_the_files_to_a_backup(tmp_path, contents):
    results = copy_results("0.1", tmp_path)
    with (results / "coins" / "README.md").open("a") as page:
        page.write("My notes")
    before = contents(results / "coins")
    for _ in range(2):
        save_empty_result(results)
    assert read_record(results / "coins")["claims"] == []
    assert contents(results / "coins" / "earlier-1") == before
    assert not (results / "coins" / "earlier-2").exists()


def test_rerun_over_format_2_retains_only_edited_files(tmp_path, contents):
    results = copy_results("0.2", tmp_path)
    (results / "coins" / "tosses.csv").write_text("edited")
    files = contents(save_empty_result(results))
    assert files.keys() == {".normlab-result.json", "README.md", "result.json", "tosses.csv"}
    assert files["tosses.csv"] == b"edited"
    assert "**0 hold**" in (results / "CLAIMS.md").read_text("utf-8")


@each_release
def test_pack_manifest_identifies_edited_files(version, tmp_path):
    student = shutil.copytree(RELEASED / version / "pack" / "student", tmp_path / "student")
    edited = student / "_static" / "site.css"
    edited.write_text("edited")
    files = {"_static/site.css": "new", "_static/site.js": "new"}
    assert write_directory(student, "pack", files) == [edited]
    assert edited.read_text() == "edited"
    assert (student / "_static" / "site.js").read_text() == "new"
