"""The scalers give the same numbers with numpy as the only dependency, as in a browser."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import normlab
from normlab import SCALERS, make_scaler, save_scaler

SCRIPT = """
import json, sys

class NumpyOnlyFinder:
    def find_spec(self, name, path=None, target=None):
        if name.split(".")[0] not in {"numpy", "normlab", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NumpyOnlyFinder())
import normlab.scalers
from normlab.errors import UserError
from normlab.scalers import load_scaler, make_scaler
assert "copied" in normlab.scalers.__file__

X, configs = json.load(sys.stdin)
outputs = []
for name, params in configs:
    scaler = make_scaler(name, **params)
    scaled = scaler.fit_transform(X)
    restored = scaler.inverse_transform(scaled) if hasattr(scaler, "inverse_transform") else scaled
    outputs.append([scaled.tolist(), restored.tolist()])
for X_invalid in [[1, "x"]], [[1]], [[1, float("inf")]]:
    try:
        make_scaler("standard").fit(X).transform(X_invalid)
    except UserError:
        continue
    sys.exit(f"accepted {X_invalid}")
assert load_scaler("scaler.json").transform([[1]]).tolist() == [[0.25]]
print(json.dumps(outputs))
"""


def test_scalers_run_without_other_modules(tmp_path):
    source_directory = Path(normlab.__file__).parent
    target_directory = tmp_path / "copied" / "normlab"
    shutil.copytree(source_directory / "scalers", target_directory / "scalers")
    shutil.copy(source_directory / "errors.py", target_directory)
    (target_directory / "__init__.py").touch()
    save_scaler(make_scaler("minmax").fit([[0], [4]]), target_directory.parent / "scaler.json")
    X = [[0.5, 3], [1.5, None], [4, 2], [0.7, 2.5]]
    configs = [(name, {}) for name in [*SCALERS, "none", "log+standard", "unit+mad"]]
    configs += [
        ("quantile", {"output_distribution": "normal"}),
        ("robust", {"unit_variance": True}),
    ]
    stdout = subprocess.check_output(
        [sys.executable, "-c", SCRIPT],
        input=json.dumps([X, configs]).encode(),
        cwd=target_directory.parent,
    )
    for (name, params), (X_scaled, restored) in zip(configs, json.loads(stdout), strict=True):
        scaler = make_scaler(name, **params)
        assert_allclose(X_scaled, scaler.fit_transform(X), atol=1e-12)
        assert_allclose(restored, np.array(X, float) if scaler._has_inverse() else X_scaled)
