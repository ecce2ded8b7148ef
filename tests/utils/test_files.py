"""Only files that normlab wrote, and that nobody edited, are replaced."""

import errno
import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest

from normlab import UserError
from normlab._utils.files import check_writable, write_directory, write_file

MANIFEST = ".normlab-test.json"
requires_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


def write_files(directory, **files):
    return write_directory(directory, "test", files)


@pytest.mark.parametrize("seed", range(10))
def test_random_runs_and_edits_never_overwrite_user_files(tmp_path, contents, seed):
    rng = random.Random(seed)
    user_files = {}
    names = ["a", "b", "sub/c", "sub/deep/d"]
    for step in range(15):
        name = rng.choice(names)
        if rng.random() < 0.3:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            user_files[name] = f"user {step}".encode()
            (tmp_path / name).write_bytes(user_files[name])
        elif rng.random() < 0.2 and user_files.pop(name, None):
            (tmp_path / name).unlink()
        generated = {key: f"generated {rng.randrange(3)}".encode() for key in rng.sample(names, 2)}
        retained = write_files(tmp_path, **generated)
        assert retained == [tmp_path / key for key in sorted(user_files.keys() & generated.keys())]
        actual = contents(tmp_path)
        del actual[MANIFEST]
        assert actual == generated | user_files


def test_empty_directories_and_open_files_are_preserved(tmp_path):
    write_files(tmp_path, page="one")
    (tmp_path / ".git" / "refs").mkdir(parents=True)
    with (tmp_path / "log.txt").open("w") as log:
        write_files(tmp_path, page="two")
        log.write("done")
    assert (tmp_path / "log.txt").read_text() == "done"
    assert (tmp_path / ".git" / "refs").is_dir()


def test_output_kinds_share_a_directory(tmp_path):
    write_directory(tmp_path, "report", {"report.html": "report"})
    write_files(tmp_path, page="one")
    assert (tmp_path / "report.html").read_text() == "report"


@requires_posix
def test_permissions_are_preserved_and_new_files_follow_umask(tmp_path):
    directory = tmp_path / "teacher"
    write_files(directory, page="one")
    (tmp_path / "default").touch()
    assert (directory / "page").stat().st_mode == (tmp_path / "default").stat().st_mode
    directory.chmod(0o700)
    (directory / "page").chmod(0o640)
    write_files(directory, page="two")
    assert (directory.stat().st_mode & 0o777, (directory / "page").stat().st_mode & 0o777) == (
        0o700,
        0o640,
    )


def test_concurrent_writers_do_not_mix_files(tmp_path, contents):
    user_files = {f"user-{number}": b"user" for number in range(20)}
    for name, content in user_files.items():
        (tmp_path / name).write_bytes(content)
    with ThreadPoolExecutor(4) as writers:
        retained = writers.map(
            lambda n: write_files(tmp_path, **dict.fromkeys("abcde", f"{n}")), range(12)
        )
    assert list(retained) == [[]] * 12
    actual = contents(tmp_path)
    assert actual.items() >= user_files.items()
    assert actual.keys() - user_files.keys() == {*"abcde", MANIFEST}
    assert len({actual[name] for name in "abcde"}) == 1


def make_failing_function(count, function, error):
    calls = []

    def call_or_raise(*arguments):
        calls.append(arguments)
        if len(calls) == count:
            raise error
        return function(*arguments)

    return call_or_raise


@pytest.mark.parametrize("count", [1, 3])
def test_full_disk_leaves_old_files_intact(tmp_path, contents, monkeypatch, count):
    write_files(tmp_path, a="old", b="old", c="old")
    before = contents(tmp_path)
    disk_full = OSError(errno.ENOSPC, "No space left")
    monkeypatch.setattr(
        Path, "write_bytes", make_failing_function(count, Path.write_bytes, disk_full)
    )
    with pytest.raises(OSError, match="No space left") as caught:
        write_files(tmp_path, a="new", b="new", c="new")
    assert Path(caught.value.filename).name in "abc"
    assert contents(tmp_path) == before


def test_manifest_is_updated_after_keyboard_interrupt(tmp_path, contents, monkeypatch):
    write_files(tmp_path, a="old", b="old", c="old")
    monkeypatch.setattr(Path, "replace", make_failing_function(2, Path.replace, KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, a="new", b="new", c="new")
    assert write_files(tmp_path, a="last", b="last") == []
    assert contents(tmp_path).keys() == {"a", "b", MANIFEST}


def test_locked_file_is_retried(tmp_path, monkeypatch):
    locked = PermissionError(errno.EACCES, "Access is denied")
    monkeypatch.setattr(Path, "replace", make_failing_function(1, Path.replace, locked))
    write_file(tmp_path / "page", "one")
    assert (tmp_path / "page").read_text() == "one"


def test_check_writable_does_not_retry_denied_access(tmp_path, monkeypatch):
    denied = PermissionError(errno.EACCES, "Access is denied")
    monkeypatch.setattr(os, "open", make_failing_function(1, os.open, denied))
    with pytest.raises(UserError, match="Access is denied"):
        check_writable(tmp_path / "new")


@pytest.mark.parametrize("manifest", ["{", "[1]", json.dumps({"../x": sha256(b"x").hexdigest()})])
def test_corrupt_manifest_is_treated_as_empty(tmp_path, manifest):
    (tmp_path / "x").write_bytes(b"x")
    write_files(tmp_path / "out", page="one")
    (tmp_path / "out" / MANIFEST).write_text(manifest)
    assert write_files(tmp_path / "out", page="two") == [tmp_path / "out" / "page"]
    assert (tmp_path / "x").exists()


@requires_posix
def test_symlink_is_preserved_and_symlink_loop_is_rejected(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write_file(tmp_path / "link", "one")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "target").read_text() == "one"
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(UserError, match="Cannot write in"):
        write_files(tmp_path / "loop", page="one")
    with pytest.raises(UserError, match="not a file"):
        write_file(tmp_path / "loop", "one")
