"""The examples in the README and the docs run, and their links resolve."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from normlab.cli import app
from normlab.harness.pages import render_card
from normlab.harness.storage import read_records

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "notebooks" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def parametrize_pages(language):
    pages = [page for page in PAGES if find_code_blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@parametrize_pages("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in find_code_blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert names.keys() > {"__name__", "__builtins__"}


@parametrize_pages("sh")
def test_shell_examples_use_existing_commands_and_options(page):
    commands = typer.main.get_command(app).commands
    shell_code = "".join(find_code_blocks(page, "sh"))
    for line in re.findall(r"^(?:uv run (?:--\S+ )*|\.venv/bin/)?normlab (\w.*)", shell_code, re.M):
        name, *arguments = shlex.split(line, comments=True)
        flags = {argument.partition("=")[0] for argument in arguments if argument.startswith("-")}
        options = commands[name].params
        assert flags <= {flag for item in options for flag in item.opts + item.secondary_opts}, line
        commands[name].make_context(name, arguments)  # raises on a missing or invalid value


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_point_to_existing_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_matches_ledger():
    records = read_records(ROOT / "results")
    claims = {claim["id"]: claim for record in records.values() for claim in record["claims"]}
    readme = PAGES[0].read_text("utf-8")
    row = r"^\| \[(.+)\]\(results/CLAIMS.md#(\S+)\) \| \*\*(\w+)\*\* \| (.+) \|$"
    rows = re.findall(row, readme, re.M)
    assert len(rows) == 5
    for statement, claim_id, verdict, measured in rows:
        assert (statement, verdict) == (claims[claim_id]["statement"], claims[claim_id]["verdict"])
        assert claims[claim_id]["cause"]["confirmed"]
        assert extract_numbers(measured) <= extract_numbers(render_card(claims[claim_id]))
    assert f"{len(claims)} claims" in readme


def extract_numbers(text):
    return set(re.findall(r"-?\d+(?:[.,]\d+)*(?:e-?\d+)?", text))


def test_readme_matches_performance_page():
    speed = PAGES[0].read_text("utf-8").partition("## Speed")[2].partition("\n## ")[0]
    measured = extract_numbers((ROOT / "docs" / "performance.md").read_text("utf-8"))
    assert set() < extract_numbers(speed) <= measured
