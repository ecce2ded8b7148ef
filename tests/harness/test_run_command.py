import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from normlab.cli import main
from normlab.errors import OUT_OF_MEMORY
from normlab.harness.discovery import list_bundled_experiments


@pytest.fixture
def run_command(capsys):
    """A function that runs the CLI in this process, and returns its exit status and output."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return exit_info.value.code, "".join(capsys.readouterr())

    return run_command


def run_python(*arguments, **environment):
    arguments = [sys.executable, *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, env=os.environ | environment)


def test_list_names_every_experiment(run_command):
    status, text = run_command("list")
    assert status == 0
    assert all(name in text for name in list_bundled_experiments())


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["run", "nothing"]])
def test_fast_commands_do_not_import_numpy(arguments):
    imports = run_python("-X", "importtime", "-m", "normlab", *arguments).stderr
    assert b"typer" in imports
    assert b"numpy" not in imports


def test_run_script_by_path(run_command, write_script, output_directory, contents):
    status, text = run_command(
        "run", write_script(), "--out", output_directory, "--set", "bias=1", "--set", "name=penny"
    )
    assert status == 0
    assert "fails The coin is fair" in " ".join(text.split())
    assert "penny" not in text
    files = ["README.md", "result.json", "tosses.csv", "heads.png", "heads.svg"]
    overview = {"README.md", "CLAIMS.md", ".normlab-overview.json", "coins/.normlab-result.json"}
    assert contents(output_directory).keys() == {*overview, *(f"coins/{name}" for name in files)}


def test_verbose_prints_evidence(run_command, write_script, output_directory):
    text = run_command(
        "run", write_script(), "--out", output_directory, "--set", "bias=1", "--verbose"
    )[1]
    assert "Failed. coin: distance from a half: 0.5; needs under 0.2." in text


def test_several_experiments_print_one_line_each(run_command, write_script, output_directory):
    text = run_command(
        "run", write_script("one"), write_script("two"), "--out", output_directory, "--jobs", "1"
    )[1]
    *findings, _, page = (" ".join(line.split()) for line in text.splitlines())
    assert findings == ["one Heads pile up", "two Heads pile up"]
    assert page.endswith(f"open {output_directory / 'README.md'}")


def test_open_log_file_in_results_directory_is_preserved(
    run_command, write_script, output_directory
):
    run_command("run", write_script(), "--out", output_directory)
    with (output_directory / "coins" / "log.txt").open("wb") as log:
        arguments = [sys.executable, write_script(), "--out", output_directory, "--seed", "1"]
        subprocess.run(arguments, stdout=log, check=True)
    assert b"The coin is fair" in (output_directory / "coins" / "log.txt").read_bytes()


def test_closed_pipe_does_not_lose_results(write_script, output_directory):
    scripts = [write_script("one"), write_script("two")]
    arguments = [
        sys.executable,
        "-m",
        "normlab",
        "run",
        *scripts,
        "--out",
        output_directory,
        "--jobs",
        "1",
    ]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert "two/README.md" in (output_directory / "README.md").read_text("utf-8")


def test_run_from_inside_output_directory(run_command, write_script, output_directory, monkeypatch):
    run_command("run", write_script(), "--out", output_directory)
    monkeypatch.chdir(output_directory / "coins")
    assert run_command("run", write_script(), "--out", "..", "--seed", "1")[0] == 0
    assert "seed 1" in Path("README.md").read_text("utf-8")


def test_tilde_expands_to_home_directory(run_command, write_script, tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    assert run_command("run", "~" / write_script().relative_to(tmp_path), "--out=~/results")[0] == 0
    assert (tmp_path / "results" / "coins" / "heads.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not UTF-8")
def test_latin1_path_works_and_symlink_loop_is_rejected(write_script, output_directory):
    name = os.fsdecode(b"pi\xe8ces")
    process = run_python(write_script(name), "--out", output_directory / name)
    assert (process.returncode, process.stderr) == (0, b"")
    assert "(pi%E8ces/README.md)" in (output_directory / name / "README.md").read_text("utf-8")
    (output_directory / "loop").symlink_to("loop")
    process = run_python("-m", "normlab", "run", "pca", "--out", output_directory / "loop")
    assert (process.returncode, b"symbolic links" in process.stderr) == (2, True)


def test_memory_error_prints_message(run_command, write_script, output_directory, monkeypatch):
    allocate = write_script("allocate", "import numpy\ndef run(): numpy.empty(2**57)")
    assert run_command("run", allocate, "--out", output_directory) == (
        2,
        f"allocate: {OUT_OF_MEMORY}\n",
    )
    monkeypatch.setattr("normlab.harness.storage.read_records", lambda _: bytearray(2**60))
    assert run_command("run", allocate, "--out", output_directory) == (
        2,
        f"Error: {OUT_OF_MEMORY}\n",
    )


def test_arguments_are_not_expanded_as_globs_on_windows(monkeypatch):
    options = {}
    monkeypatch.setattr("normlab.cli.app", lambda _, **kwargs: options.update(kwargs))
    main([])
    assert options["windows_expand_args"] is False


def test_script_runs_directly_with_ascii_stdout(write_script, output_directory):
    process = run_python(
        write_script(), "--out", output_directory, "--set", "name=κ", PYTHONIOENCODING="ascii"
    )
    assert process.returncode == 0, process.stderr
    assert "κ" in (output_directory / "coins" / "result.json").read_text("utf-8")


@pytest.mark.slow
def test_output_does_not_depend_on_jobs(run_command, write_script, tmp_path, contents):
    for jobs in "12":
        arguments = ["pca", write_script(), "--set", "splits=2", "--jobs", jobs]
        assert run_command("run", *arguments, "--out", tmp_path / jobs)[0] == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pcaa"], "Did you mean 'pca'? Choose from: "),
        (["pca", "--set", "split=3"], "Choose from: scalers, splits."),
        (["pca", "--set", "splits"], "KEY=VALUE"),
        (["pca", "--set", "splits=many"], "an integer"),
        (["pca", "--set", "splits=0"], "from 2 to"),
        (["pca", "--set", "scalers=[minmx]"], "minmax"),
        (["pca", "--set", "seed=1"], "--seed"),
        (["pca", "--seed", "-1"], "from 0 to"),
        (["pca", "--jobs", "0"], "--jobs must"),
        (["pca", "--target", "y"], "--target requires --data."),
        (["missing.py"], "no script missing.py"),
    ],
)
def test_invalid_argument_prints_short_error(
    run_command, output_directory, contents, arguments, message
):
    status, text = run_command("run", *arguments, "--out", output_directory)
    assert status == 2
    assert message in text
    assert len(text.splitlines()) <= 2
    assert contents(output_directory) == {}


@pytest.mark.parametrize(
    ("source", "message"),
    [("def run(:", "not valid Python"), ("x = 1", "needs a function"), ("def run(): 1", "Result")],
)
def test_malformed_script_is_rejected(run_command, write_script, output_directory, source, message):
    status, text = run_command("run", write_script("odd", source), "--out", output_directory)
    assert status == 2
    assert message in text


def test_unwritable_output_directory_is_rejected(run_command, write_script):
    status, text = run_command("run", "pca", "--out", write_script() / "results")
    assert status == 2
    assert "Cannot write in" in text


@pytest.mark.parametrize(
    ("failure", "message", "jobs"),
    [
        ("1 / 0", "line 1: def run(): 1 / 0", 1),
        ("raise SystemExit(3)", "SystemExit", 1),
        ("import os; os._exit(1)", "died", 2),
    ],
)
def test_failure_does_not_affect_other_results(
    run_command, write_script, output_directory, contents, failure, message, jobs
):
    run_command("run", write_script("broken"), "--out", output_directory)
    before = contents(output_directory / "broken")
    broken = write_script("broken", f"def run(): {failure}")
    status, text = run_command(
        "run", broken, write_script(), "--out", output_directory, "--jobs", jobs
    )
    assert status == 1
    assert message in text
    assert contents(output_directory / "broken") == before
    assert (output_directory / "coins" / "heads.png").exists()


@pytest.mark.parametrize("page", ["README.md", "CLAIMS.md", "coins/README.md"])
def test_edited_page_is_retained_and_reported(run_command, write_script, output_directory, page):
    run_command("run", write_script(), "--out", output_directory)
    edited = (output_directory / page).read_bytes() + b"My notes"
    (output_directory / page).write_bytes(edited)
    status, text = run_command("run", write_script(), "--out", output_directory, "--set", "bias=1")
    assert (status, (output_directory / page).read_bytes()) == (0, edited)
    assert f"Kept your {output_directory / page}." in text
    assert '"fails"' in (output_directory / "coins" / "result.json").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_interrupt_exits_quietly_and_preserves_results(
    run_command, write_script, output_directory, contents, tmp_path
):
    run_command("run", write_script("slow"), "--out", output_directory)
    before, started = contents(output_directory), tmp_path / "started"
    source = f"import time\ndef run(): open({str(started)!r}, 'w').close(); time.sleep(300)"
    scripts = [write_script("slow", source), write_script("slower", source)]
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "normlab",
            "run",
            *scripts,
            "--out",
            output_directory,
            "--jobs",
            "2",
        ],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not started.exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)  # a terminal signals the workers too
    assert b"Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert contents(output_directory) == before
