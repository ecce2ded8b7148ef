"""Write files without overwriting the user's.

normlab replaces or removes a file only if it is byte-identical to what normlab wrote. A manifest in
each output directory records the digests.
"""

import json
import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path, PureWindowsPath
from secrets import token_hex

lazy from filelock import SoftFileLock, Timeout

from normlab.errors import UserError, require

type Files = Mapping[str, str | bytes]  # contents by relative path, with forward slashes


def write_directory(
    directory: Path, kind: str, files: Files, *, prune: bool = True, untracked: Collection[str] = ()
) -> list[Path]:
    """Write `files` into `directory`, and return the conflicting user files that were retained.

    Each `kind` of output has its own manifest, so that commands can share a directory. With
    `prune`, files that only an earlier call wrote are removed. `untracked` names the files of a
    release that wrote no manifest; edits to them cannot be detected, so they move to a backup.
    """
    contents = {name: _to_bytes(content) for name, content in files.items()}
    new = {name: sha256(content).hexdigest() for name, content in contents.items()}
    manifest_path = get_manifest_path(directory, kind)
    check_writable(directory)
    directory.mkdir(parents=True, exist_ok=True)
    with _lock_directory(directory):
        recorded = _read_manifest(manifest_path)
        if not manifest_path.exists():
            changed = [name for name in untracked if _hash_file(directory / name) != new.get(name)]
            _move_to_backup(directory, changed)
        actual = {name: _hash_file(directory / name) for name in recorded | new}
        outdated = [name for name in new if actual[name] != new[name]]
        retained = [name for name in outdated if actual[name] not in (None, recorded.get(name))]
        obsolete = [name for name in recorded if name not in new and prune]
        try:
            _write_all({directory / n: contents[n] for n in outdated if n not in retained})
            for name in obsolete:
                if actual[name] == recorded.pop(name):
                    _remove_file(directory, name)
        finally:  # also after KeyboardInterrupt, so that the manifest lists what was written
            recorded |= {n: new[n] for n in new if _hash_file(directory / n) == new[n]}
            write_file(manifest_path, json.dumps(recorded, indent=1, sort_keys=True) + "\n")
    return [directory / name for name in sorted(retained)]


def get_manifest_path(directory: Path, kind: str) -> Path:
    """Return the file in which `write_directory` records the digests of this `kind` of output."""
    return directory / f".normlab-{kind}.json"


def write_file(path: Path, content: str | bytes) -> None:
    """Write one file atomically. The caller must have checked that `path` may be replaced."""
    with stage_file(path) as temporary_path:
        temporary_path.write_bytes(_to_bytes(content))


@contextmanager
def stage_file(path: Path) -> Iterator[Path]:
    """Yield a temporary file, which atomically replaces `path` unless an exception is raised."""
    target = Path(os.path.realpath(path))  # so that a symbolic link is preserved
    is_replaceable = target.is_file() or not os.path.lexists(target)
    require(is_replaceable, f"{path} is not a file. Use another name.")
    temporary_path = _make_temporary_path(target.parent)  # a rename is atomic on one file system
    try:
        temporary_path.touch(0o600 if target.exists() else 0o666)  # the target may be private
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        _replace_with_retries(temporary_path, target)
    except OSError as error:
        if str(error.filename or temporary_path) != str(temporary_path):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None  # name the user's path
    finally:
        temporary_path.unlink(missing_ok=True)


def check_writable(directory: Path) -> None:
    """Raise `UserError` if files cannot be created in `directory`, which need not exist yet."""
    try:
        ancestor = next(filter(os.path.lexists, (directory, *directory.absolute().parents)))
        probe = _make_temporary_path(ancestor)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UserError(
            f"Cannot write in {directory}: {error.strerror}. Choose another directory."
        ) from None


def expand_user(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ~, which the shell does not do in --out=~/a.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on ~draft.csv


def describe_retained_file(path: Path) -> str:
    """Return the note for a user file that `write_directory` retained."""
    return f"Kept your {path}. Rename it to get a fresh copy."


def _write_all(contents: Mapping[Path, bytes]) -> None:
    """Stage every file before replacing any, so that a full disk leaves the old files intact."""
    with ExitStack() as stack:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(stage_file(path)).write_bytes(content)


def _remove_file(directory: Path, name: str) -> None:
    """Remove a file, and its parent directories below `directory` that become empty."""
    (directory / name).unlink()
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (directory / parent).rmdir()


def _replace_with_retries(source: Path, target: Path) -> None:
    for delay in (0.05, 0.2, 0.75):
        try:
            source.replace(target)
            return
        except PermissionError:  # on Windows, a virus scanner briefly locks a new file
            time.sleep(delay)
    source.replace(target)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Serialize writers, so that a directory never mixes the files of two."""
    lock_path = directory / ".normlab.lock"
    try:
        with SoftFileLock(lock_path, timeout=30):  # a soft lock removes its file on release
            yield
    except Timeout:
        raise UserError(
            f"Another normlab process is writing in {directory}. If none is, delete {lock_path}."
        ) from None


def _read_manifest(path: Path) -> dict[str, str]:
    """Return the recorded digest of each file. A missing or corrupt manifest is empty."""
    try:
        digests = dict(json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}
    return {name: digest for name, digest in digests.items() if digest and _is_subpath(name)}


def _move_to_backup(directory: Path, names: Collection[str]) -> None:
    candidates = (directory / f"earlier-{number}" for number in count(1))
    backup_directory = next(path for path in candidates if not os.path.lexists(path))
    for name in names:
        if _is_subpath(name) and (directory / name).is_file():
            backup_directory.mkdir(exist_ok=True)
            (directory / name).rename(backup_directory / name)


def _is_subpath(name: str) -> bool:
    path = PureWindowsPath(name)  # splits at both kinds of slash
    return not path.anchor and ".." not in path.parts


def _hash_file(path: Path) -> str | None:
    """Return the SHA-256; None if `path` is missing, and "" for a directory or a broken link."""
    if not path.is_file():
        return "" if os.path.lexists(path) else None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _make_temporary_path(directory: Path) -> Path:
    # tempfile makes files owner-only, and on Windows it retries after "access denied".
    return directory / f".normlab-{token_hex(8)}.tmp"


def _to_bytes(content: str | bytes) -> bytes:
    # A file name that is not valid UTF-8 contains surrogates, which cannot be encoded.
    return content.encode("utf-8", "replace") if isinstance(content, str) else content
