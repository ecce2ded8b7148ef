"""Write what the pages need from packages/ into prepared/, with Python compiled to bytecode.

Compilation would dominate a page's startup time. Bytecode is specific to a Python version, so
prepare.mjs runs this script in Pyodide.
"""

import marshal
import sys
from collections.abc import Mapping
from importlib.util import MAGIC_NUMBER
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

PYODIDE = Path("packages/pyodide/package")
NUMPY = Path("packages/numpy")
PRISM = Path("packages/prismjs/package")
CODE_INPUT = Path("packages/code-input/package")
PYODIDE_FILES = "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"
UNUSED_DIRECTORIES = {"tests", "f2py", "_examples", "_pyinstaller"}


def compile_archive(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of `files`, with each .py file replaced by its .pyc."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            if name.endswith(".py"):
                code = compile(content, name, "exec", dont_inherit=True)
                content = MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
                name += "c"
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return buffer.getvalue()


def concatenate_files(*paths: Path) -> bytes:
    return b"\n".join(path.read_bytes() for path in paths)


def prepare_files() -> dict[str, bytes]:
    with ZipFile(PYODIDE / "python_stdlib.zip") as archive:
        stdlib_files = {name: archive.read(name) for name in archive.namelist()}
    numpy_files = {
        path.relative_to(NUMPY).as_posix(): path.read_bytes()
        for path in (NUMPY / "numpy").rglob("*")
        if path.suffix in (".py", ".so") and UNUSED_DIRECTORIES.isdisjoint(path.parts)
    }
    numpy_licenses = sorted(filter(Path.is_file, NUMPY.glob("*.dist-info/licenses/**/*")))
    return {f"python/{name}": (PYODIDE / name).read_bytes() for name in PYODIDE_FILES} | {
        "python/python_stdlib.zip": compile_archive(stdlib_files),
        "python/numpy.zip": compile_archive(numpy_files),
        "editor/editor.js": concatenate_files(
            PRISM / "components/prism-core.min.js",
            PRISM / "components/prism-python.min.js",
            CODE_INPUT / "code-input.min.js",
            CODE_INPUT / "plugins/indent.min.js",
        ),
        "editor/editor.css": (CODE_INPUT / "code-input.min.css").read_bytes(),
        "licenses/CPython": sys.copyright.encode(),
        "licenses/numpy": concatenate_files(*numpy_licenses),
        "licenses/Prism": (PRISM / "LICENSE").read_bytes(),
        "licenses/code-input": (CODE_INPUT / "LICENSE").read_bytes(),
    }


if __name__ == "__main__":
    for name, content in prepare_files().items():
        path = Path("prepared", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
