import json
import sys

import numpy as np
import pandas as pd
import pytest

import normlab
from normlab import Claim, Evidence, Result, UserError

STEPS = """
import pandas as pd
from normlab import Result

def run(count=5):
    return Result({"walk": pd.DataFrame({"step": range(count)})})
"""
PICTURES = """
from normlab import Picture
from normlab.figures import panels

def path(walk, count):
    return Picture(panels(f"{count} steps, {len(walk)} rows")[0], "A caption.", "A line.")

def omitted(walk, run):
    raise AssertionError

CAPTIONS, PICTURES = {"walk": "A walk.", "run": "A run."}, [path, omitted]
"""


def test_parameter_changes_verdict(write_script):
    assert normlab.run(write_script()).claims[0].verdict == "holds"
    assert normlab.run(write_script(), bias=1).claims[0].verdict == "fails"


@pytest.mark.parametrize(
    ("value", "expected"),
    [(5, [5]), (np.array([2.5, 3]), [2.5, 3]), (range(2), [0, 1]), ([1e3], [1000])],
)
def test_sequence_parameter_accepts_iterables_and_scalars(write_script, value, expected):
    assert normlab.run(write_script(), sizes=value).to_record()["parameters"]["sizes"] == expected


def test_saved_record_contents(write_script, output_directory):
    directory = normlab.run(write_script(), seed=3, tosses=10, bias=1).save(output_directory)
    record = json.loads((directory / "result.json").read_bytes())
    assert directory == output_directory / "coins"
    assert (record["format"], record["experiment"], record["seed"]) == (2, "coins", 3)
    assert record["changed"] == ["tosses", "bias"]
    assert record["claims"][0]["evidence"][0].items() >= {
        ("setting", "coin"),
        ("test", "distance from a half < 0.2"),
        ("measured", 0.5),
        ("supports", False),
    }
    assert pd.read_csv(directory / "tosses.csv")["coin"].tolist() == [8, 9, 10]
    assert 'href="coins/heads.png"' in (output_directory / "CLAIMS.md").read_text("utf-8")


def test_repr_does_not_modify_result(write_script):
    result = normlab.run(write_script())
    before = result.to_record()
    assert 'alt="A rising line."' in result._repr_html_()
    assert "holds   The coin is fair" in repr(result)
    assert result.to_record() == before


def test_user_text_is_escaped(write_script, output_directory):
    result = normlab.run(write_script(), name="=<script>|$x$")
    directory = result.save(output_directory)
    assert "<script>" not in result._repr_html_()
    assert r"=\<script>\|\$x\$" in (directory / "README.md").read_text("utf-8")
    assert not (directory / "tosses.csv").read_text("utf-8-sig").lstrip('"').startswith("=")


@pytest.mark.parametrize("name", ["../up", "a/b", "", "a.b"])
def test_table_name_must_be_a_plain_file_name(name):
    with pytest.raises(UserError, match="file name"):
        Result().add_table(name, pd.DataFrame())


def test_save_removes_obsolete_files_and_retains_user_files(
    write_script, output_directory, contents
):
    directory = normlab.run(write_script()).save(output_directory)
    (directory / "notes").mkdir()
    (directory / "notes" / "monday.txt").write_bytes(b"user")
    (directory / "user.csv").write_bytes(b"user data")
    empty = Result()
    empty.experiment = "coins"
    empty.save(output_directory)
    generated = {"README.md", "result.json", ".normlab-result.json"}
    assert contents(directory).keys() == {"notes/monday.txt", "user.csv", *generated}
    assert contents(directory)["user.csv"] == b"user data"


def test_save_does_not_overwrite_user_file(write_script, output_directory):
    (output_directory / "coins").mkdir(parents=True)
    (output_directory / "coins" / "tosses.csv").write_bytes(b"user")
    with pytest.warns(UserWarning, match=r"Kept your .*tosses\.csv"):
        normlab.run(write_script()).save(output_directory)
    assert (output_directory / "coins" / "tosses.csv").read_bytes() == b"user"


def test_picture_is_skipped_for_omitted_table(write_script):
    path = write_script("steps", STEPS)
    (path.parent / "pictures").mkdir()
    (path.parent / "pictures" / "steps.py").write_text(PICTURES)
    result = normlab.run(path, count=3)
    assert [figure.get_suptitle() for figure in result.figures.values()] == ["3 steps, 3 rows"]
    assert result.to_record()["tables"] == [{"name": "walk", "caption": "A walk."}]


def test_picture_parameter_that_matches_no_table_is_an_error(write_script):
    path = write_script("steps", STEPS)
    (path.parent / "pictures").mkdir()
    (path.parent / "pictures" / "steps.py").write_text(PICTURES.replace("path(walk", "path(wlak"))
    with pytest.raises(UserError, match=r"'path'.*'wlak'.*'walk'"):
        normlab.run(path)


def test_script_imports_the_claims_package_beside_it(write_script, monkeypatch):
    source = "from claims.steps import COUNT\n" + STEPS.replace("count=5", "count=COUNT")
    path = write_script("steps", source)
    (path.parent / "claims").mkdir()
    (path.parent / "claims" / "__init__.py").touch()
    (path.parent / "claims" / "steps.py").write_text("COUNT = 7")
    monkeypatch.setitem(sys.modules, "claims", json)  # stands for a user's unrelated claims.py
    assert normlab.run(path).parameters == {"count": 7}
    assert sys.modules["claims"] is json


def test_ledger_links_to_existing_lesson(output_directory):
    result = Result(claims=[Claim("big", "It is big", [Evidence("here", "x", 2, ">", 1)])])
    result.lesson = "03_cities"
    result.save(output_directory)
    assert "Lesson 3" not in (output_directory / "CLAIMS.md").read_text("utf-8")
    (output_directory.parent / "notebooks").mkdir()
    (output_directory.parent / "notebooks" / "03_cities.ipynb").touch()
    result.save(output_directory)
    assert '"../notebooks/03_cities.ipynb">Lesson 3' in (output_directory / "CLAIMS.md").read_text(
        "utf-8"
    )


def test_newer_format_is_not_overwritten(write_script, output_directory, contents):
    (output_directory / "coins").mkdir(parents=True)
    (output_directory / "coins" / "result.json").write_text(
        '{"format": 3, "experiment": "", "claims": []}'
    )
    before = contents(output_directory)
    with pytest.raises(UserError, match="newer normlab"):
        normlab.run(write_script()).save(output_directory)
    assert contents(output_directory) == before
