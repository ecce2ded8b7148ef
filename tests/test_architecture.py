"""The rules in docs/architecture.md that concern imports and names."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
# A package may import itself and those that come after it.
LAYERS = [
    "cli", "course", "harness", "advisor", "tables", "figures", "model_selection", "learning",
    "datasets", "scalers", "_utils", "messages", "formatting", "errors",
]  # fmt: skip
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "normlab").rglob("*.py")
}


def find_imports(path):
    """Return the normlab modules that the file imports, lazily or not."""
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            submodules = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in submodules}
    return names & MODULES.keys()


def get_layer(module):
    return (
        LAYERS.index(module.split(".")[1]) if module not in ("normlab", "normlab.__main__") else -1
    )


def test_imports_point_to_lower_layers():
    violations = [
        (module, imported)
        for module, path in MODULES.items()
        for imported in find_imports(path)
        if get_layer(imported) < get_layer(module)
    ]
    assert violations == []


def test_imports_have_no_cycle():
    graph = {module: find_imports(path) for module, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()  # or raises CycleError


def test_experiments_and_lessons_import_no_private_module():
    paths = [*ROOT.glob("experiments/**/*.py"), *ROOT.glob("notebooks/src/*.py")]
    assert [
        (path.name, name) for path in paths for name in find_imports(path) if "._" in name
    ] == []


def test_class_names_are_unique():
    counts = Counter(
        node.name
        for path in MODULES.values()
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in counts.items() if count > 1] == []
