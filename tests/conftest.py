import os

import pytest

# Tests run in parallel, so numerical threads would only oversubscribe the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def isolated_jupyter(tmp_path, monkeypatch):
    """Separate Jupyter's settings and signatures from those of the user who runs the tests."""
    for kind in "CONFIG", "DATA", "RUNTIME":
        (tmp_path / "jupyter" / kind).mkdir(parents=True)
        monkeypatch.setenv(f"JUPYTER_{kind}_DIR", str(tmp_path / "jupyter" / kind))


@pytest.fixture
def contents():
    """A function that returns the bytes of every file under a directory, by relative path."""
    return lambda directory: {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }
