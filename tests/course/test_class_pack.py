"""Building and rebuilding a pack of the sample lesson."""

import json
import shutil
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup

from normlab.course.build.course import load_bundled_course
from normlab.course.build.pack import build_pack, find_extra_files
from normlab.errors import UserError

RELEASED_PACK = Path(__file__).parents[1] / "released" / "0.2" / "pack"
TEACHER_FILES_BY_SECRET = {
    "aardvark": "slides/01_means.html",
    "badger": "slides/01_means.html",
    "capybara": "solutions/01_means.ipynb",
    "echidna": "01_means.html",
    "ferret": "01_means.html",
    "gecko": "misconceptions.html",
}


def parse_html(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def pack(sample_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pack")
    build_pack(sample_course, directory)
    return directory


@pytest.fixture
def pack_copy(pack, tmp_path):
    return shutil.copytree(pack, tmp_path / "clé USB")


def test_secrets_are_only_in_teacher_directory(pack, contents):
    student_bytes = b" ".join(contents(pack / "student").values())
    assert b"walrus" in (pack / "student" / "_static" / "passages.js").read_bytes()
    for secret, name in TEACHER_FILES_BY_SECRET.items():
        assert secret.encode() in (pack / "teacher" / name).read_bytes()
        assert secret.encode() not in student_bytes
    nbformat.validate(nbformat.read(pack / "teacher" / "solutions" / "01_means.ipynb", 4))


def test_html_and_dollar_signs_are_escaped(pack):
    ledger = parse_html(pack / "student" / "claims.html").article.text
    assert "Is a <b>mean</b> worth $5 or $6?" in ledger
    assert "Means are <i>big</i>" in ledger
    assert "Fails." in ledger
    assert "Failed. here: mean: 2; needs over 3." in ledger
    lesson = parse_html(pack / "student" / "01_means.html").article
    assert lesson.select_one(".output pre").text == "mean < 3"
    assert "costs $5" in lesson.text


@pytest.mark.slow
def test_output_after_prediction_is_hidden_until_answer_is_expanded(pack, open_page, expect):
    page = open_page(pack / "student" / "01_means.html")
    expect(page.get_by_text("above by a third", exact=True)).to_be_hidden()
    page.get_by_text("Show the answer").click()
    expect(page.get_by_text("above by a third", exact=True)).to_be_visible()


def test_rebuild_retains_user_files_and_is_otherwise_identical(
    sample_course, pack, pack_copy, contents
):
    edited = "teacher/slides/01_means.html"
    deleted = "teacher/index.html"
    user_files = dict.fromkeys(
        [edited, "register.txt", "student/notebooks/homework.ipynb"], b"mine"
    )
    for name, content in user_files.items():
        (pack_copy / name).write_bytes(content)
    (pack_copy / deleted).unlink()
    for _ in range(2):  # the first rebuild must not record the edit as normlab's
        assert build_pack(sample_course, pack_copy) == [pack_copy / edited]
        assert contents(pack_copy) == contents(pack) | user_files


@pytest.mark.slow
def test_rebuild_removes_obsolete_files(sample_course, pack_copy):
    results = {"averages": sample_course.results["means"]}
    build_pack(replace(sample_course, results=results), pack_copy)
    assert [path.name for path in (pack_copy / "student" / "figures").iterdir()] == ["averages"]


def test_rebuild_honors_manifest_of_release_0_2(sample_course, pack, tmp_path):
    student = shutil.copytree(RELEASED_PACK, tmp_path / "pack") / "student"
    edited = student / "_static" / "site.css"
    edited.write_text("mine")
    unedited = Path("_static", "site.js")
    assert (student / unedited).read_bytes() != (pack / "student" / unedited).read_bytes()

    assert build_pack(sample_course, student.parent) == [edited]
    assert edited.read_text() == "mine"
    assert (student / unedited).read_bytes() == (pack / "student" / unedited).read_bytes()
    assert "04_pca.html" not in json.loads((student / ".normlab-pack.json").read_bytes())
    assert find_extra_files(student) == []


def test_interrupted_build_leaves_previous_pack_intact(
    sample_course, pack_copy, monkeypatch, contents
):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    (pack_copy / "student" / "claims.html").unlink()  # so that writing student/ is detectable
    before = contents(pack_copy)
    monkeypatch.setattr("normlab.course.build.pack.render_deck", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        build_pack(sample_course, pack_copy)
    assert contents(pack_copy) == before
    assert sorted(path.name for path in pack_copy.iterdir()) == ["student", "teacher"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_rebuild_preserves_directory_permissions(sample_course, pack_copy):
    (pack_copy / "teacher").chmod(0o700)
    build_pack(sample_course, pack_copy)
    assert (pack_copy / "teacher").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("audience", ["student", "teacher"])
def test_notices_contain_credits_and_licenses(pack, audience):
    notices = (pack / audience / "NOTICES.txt").read_text("utf-8")
    expected = ["normlab authors", "De Cock", "Hakim El Hattab", "Sphinx team", "Pradyun Gedam"]
    expected += ["STIX Fonts Project Authors", "SIL OPEN FONT LICENSE"]
    assert [text for text in expected if text not in notices] == []


def test_links_to_handouts_are_rewritten(sample_course, tmp_path):
    course = replace(deepcopy(sample_course), handouts={"data/in cm.csv": b"160"})
    links = "[Heights](data/in%20cm.csv), [dotted](./data/in%20cm.csv) and [other](other.csv)"
    course.lessons[0].notebook.cells[0].source += f"\n\n{links}"
    build_pack(course, tmp_path)
    page = parse_html(tmp_path / "student" / "01_means.html")
    for text in "Heights", "dotted":
        url = page.find("a", string=text)["href"]
        assert (tmp_path / "student" / unquote(url)).read_bytes() == b"160"
    assert page.find("a", string="other")["href"] == "other.csv"


def test_outdated_notebook_is_rejected(sample_directories, tmp_path):
    notebook_directory = shutil.copytree(sample_directories[0], tmp_path / "notebooks")
    source = notebook_directory / "src" / "01_means.py"
    source.write_bytes(source.read_bytes().replace(b"mean = 10", b"mean = 11"))
    with pytest.raises(UserError, match=r"01_means\.ipynb"):
        load_bundled_course(notebook_directory, sample_directories[1])
