"""The dependencies install without a compiler, and the wheel works outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "platform", ["linux", "windows", "aarch64-apple-darwin", "x86_64-apple-darwin"]
)
def test_every_dependency_has_a_wheel(platform):
    command = ["uv", "pip", "compile", "--quiet", "--no-header", "pyproject.toml", "--group", "dev"]
    command += ["--python-platform", platform, "--python-version", "3.15"]
    requirements = subprocess.check_output(command, cwd=ROOT, text=True)
    wheels_only = subprocess.check_output([*command, "--only-binary=:all:"], cwd=ROOT, text=True)
    assert "jupyterlab==" in requirements
    assert requirements == wheels_only


def test_wheel_runs_an_experiment_outside_the_checkout(tmp_path):
    # Without --wheel, uv builds the wheel from the source distribution, which tests that too.
    subprocess.run(["uv", "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def run_python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    code = "from normlab._utils import resources; print(resources.get_bundled_directory('results'))"
    bundled = site / "normlab" / "_bundled"
    assert Path(run_python("-c", code).decode().strip()).samefile(bundled / "results")
    run_python("-m", "normlab", "run", "pca", "--set", "splits=2")
    assert (tmp_path / "results" / "pca" / "loadings.png").exists()
    assert list((bundled / "notebooks").glob("*.ipynb"))
    assert (bundled / "results" / "CLAIMS.md").exists()
