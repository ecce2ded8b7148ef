"""`normlab lab` carries a student's work over to the current lessons."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from normlab.cli import main
from normlab.course.build.course import load_bundled_course
from normlab.course.grading.checker import CORRECT
from normlab.course.lab import copy_lessons, upgrade_pack_notebooks
from normlab.course.lesson import make_cell_id
from normlab.course.migration import CONFLICT_NOTE, RELEASED_CELLS_FILE, hash_cell, migrate_notebook

pytestmark = pytest.mark.usefixtures("isolated_jupyter")

RELEASED = Path(__file__).parents[1] / "released"
RELEASED_NOTEBOOKS = sorted(RELEASED.glob("*/notebooks/*.ipynb"))
each_released_notebook = pytest.mark.parametrize(
    "path", RELEASED_NOTEBOOKS, ids=lambda path: f"{path.parts[-3]}-{path.stem}"
)
EXERCISE = 'def double(x):\n    raise NotImplementedError\n\n\ncheck("21.1", double)'
ANSWER = EXERCISE.replace("raise NotImplementedError", "return 2 * x")


def make_notebook(*sources):
    return new_notebook(cells=[new_code_cell(code, id=make_cell_id(code)) for code in sources])


def get_sources(notebook):
    return [cell.source for cell in notebook.cells]


def copy_notebook(notebook, directory):
    return copy_lessons({"21_test.ipynb": nbformat.writes(notebook)}, directory)


@pytest.fixture(scope="module")
def bundled_files():
    return load_bundled_course().get_notebook_files()


def test_current_notebook_is_not_migrated():
    notebook = make_notebook("a = 1", "b = 2", EXERCISE)
    notebook.cells[2].source = ANSWER
    notebook.cells[1] = new_code_cell("scratch")
    assert migrate_notebook("21_test", notebook, make_notebook("a = 1", "b = 2", EXERCISE)) is None


def test_answer_and_added_cells_survive_a_complete_rewrite():
    old = make_notebook("import old", "old.run()", EXERCISE, "old.plot()")
    old.cells[2].source = ANSWER
    old.cells[3:3] = [new_markdown_cell("My note"), new_code_cell("double(4)")]
    old.cells[1:1] = [new_code_cell(ANSWER.replace("2 * x", "x"))]  # scratch work, not the answer
    old.cells.append(new_code_cell("print('end')"))
    current = make_notebook("import new", f"# Reworded\n{EXERCISE}", "new.plot()")

    migrated = migrate_notebook("21_test", old, current)

    assert get_sources(migrated) == [
        "import new",
        ANSWER.replace("2 * x", "x"),
        ANSWER,
        "My note",
        "double(4)",
        "new.plot()",
        "print('end')",
    ]
    nbformat.validate(migrated)
    assert migrate_notebook("21_test", migrated, current) is None


def test_edit_is_applied_if_cell_is_unchanged_and_quoted_otherwise():
    old = make_notebook("import old", "k = 3", "old.plot()")
    old.cells[0].source += "\nimport math"
    old.cells[1].source = "k = 5"
    migrated = migrate_notebook("21_test", old, make_notebook("import new", "k = 3", "new.plot()"))
    imports, quote, *others = migrated.cells
    assert [cell.source for cell in (imports, *others)] == ["import new", "k = 5", "new.plot()"]
    assert quote.cell_type == "markdown"
    assert "import old\nimport math" in quote.source


def test_migrated_notebook_is_trusted_and_has_no_student_script(tmp_path):
    old = make_notebook("import old")
    output = new_output("display_data", {"text/html": "<script></script>", "text/plain": "4"})
    old.cells.append(new_code_cell("2 + 2", outputs=[output]))
    nbformat.write(old, path := tmp_path / "21_test.ipynb")
    copy_notebook(make_notebook("import new"), tmp_path)
    migrated = nbformat.read(path, 4)
    assert migrated.cells[1].outputs[0].data == {"text/plain": "4"}
    notary = NotebookNotary()
    assert notary.check_signature(migrated)
    notary.store.close()


def test_each_migration_creates_a_new_backup(tmp_path):
    path = tmp_path / "21_test.ipynb"
    notebook = make_notebook("version = 1")
    notebook.cells.append(new_code_cell("my_work = 1"))
    nbformat.write(notebook, path)
    for version in 2, 3:
        before = path.read_bytes()
        summary = copy_notebook(make_notebook(f"version = {version}"), tmp_path)
        assert summary.migrated == {path: tmp_path / f"21_test.backup-{version - 1}.ipynb"}
        assert summary.migrated[path].read_bytes() == before
    assert get_sources(nbformat.read(path, 4)) == ["version = 3", "my_work = 1"]


@pytest.mark.parametrize(
    "content", ["{", "[]", "{}", nbformat.writes(new_notebook(cells=[new_code_cell("other")]))]
)
def test_corrupt_or_unrelated_file_is_retained(tmp_path, content):
    (path := tmp_path / "21_test.ipynb").write_text(content)
    assert copy_notebook(make_notebook("a = 1"), tmp_path) == ([], {}, [path])
    assert path.read_text() == content


@each_released_notebook
def test_released_notebook_keeps_all_work_and_no_obsolete_cell(path, bundled_files):
    old = nbformat.read(path, 4)
    current = nbformat.reads(bundled_files[path.name], 4)
    migrated = migrate_notebook(path.stem, old, current) or old
    markers = 'check("', "My note", "My remark", "my import", "print(2 + 2)"
    work = [text for text in get_sources(old) if any(marker in text for marker in markers)]
    assert len(work) >= 2
    for text in work:
        assert sum(text in source for source in get_sources(migrated)) == 1
    for source in set(get_sources(migrated)) - set(get_sources(current)):
        assert source in work or (CONFLICT_NOTE in source and any(text in source for text in work))


def test_lab_command_migrates_a_released_directory_once(tmp_path, contents, capsys):
    directory = shutil.copytree(RELEASED / "0.2" / "notebooks", tmp_path / "lessons")
    original = (directory / "12_batch_norm.ipynb").read_bytes()
    snapshots = []
    for _ in range(2):
        with pytest.raises(SystemExit, match="0"):
            main(["lab", str(directory), "--no-launch"])
        snapshots.append(contents(directory))
    assert snapshots[0] == snapshots[1]
    assert snapshots[0]["12_batch_norm.backup-1.ipynb"] == original
    assert capsys.readouterr().out.count("12_batch_norm.backup-1.ipynb") == 1


def test_pack_gets_current_lesson_unless_the_teacher_changed_it(monkeypatch):
    released = make_notebook("import old", "old.run()")
    releases = [set(map(hash_cell, released.cells))]
    monkeypatch.setattr("normlab.course.migration._read_releases", lambda _: releases)
    pack = {
        "01_a.ipynb": nbformat.writes(released),
        "02_b.ipynb": nbformat.writes(make_notebook("import old")),
    }
    current = dict.fromkeys(pack, "current")
    assert upgrade_pack_notebooks(pack, current) == pack | {"01_a.ipynb": "current"}


def test_cells_of_every_frozen_release_are_recorded():
    versions = {path.parts[-3] for path in RELEASED_NOTEBOOKS}
    assert json.loads(RELEASED_CELLS_FILE.read_bytes()).keys() == versions


@pytest.mark.slow
@each_released_notebook
def test_migrated_notebook_runs_and_its_answers_are_correct(
    path, bundled_files, tmp_path, monkeypatch, capsys
):
    import matplotlib

    monkeypatch.chdir(tmp_path)
    shutil.copy(path, tmp_path)
    copy_lessons({path.name: bundled_files[path.name]}, tmp_path)
    namespace = {}
    with matplotlib.rc_context():
        for cell in nbformat.read(tmp_path / path.name, 4).cells:
            if cell.cell_type == "code":
                exec(compile(cell.source, path.name, "exec"), namespace)
    answer_count = sum('\ncheck("' in source for source in get_sources(nbformat.read(path, 4)))
    assert capsys.readouterr().out.count(CORRECT) == answer_count > 1
