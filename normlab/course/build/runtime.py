"""Provide the Python that runs in pages: Pyodide, numpy, a code editor and normlab's modules.

The packages are downloaded once, into a cache that is a single zip file. It is written atomically,
its checksums detect corruption, and it can be copied to a machine with no network or Node.js.
"""

import ast
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from zipfile import BadZipFile, ZipFile

from platformdirs import user_cache_path

from normlab._utils.files import Files, check_writable, expand_user, stage_file
from normlab._utils.resources import PACKAGE_DIRECTORY
from normlab.course.build.resources import ASSET_DIRECTORY
from normlab.errors import UserError, require

SCRIPT_DIRECTORY = "_static/python"  # relative to the student or teacher directory
SOURCE_ROOT = PACKAGE_DIRECTORY.parent
PREPARE_SCRIPT = Path(__file__).with_name("prepare.mjs")

# Each package with the SHA-256 of its archive.
NPM_PACKAGES = {
    "pyodide@314.0.8": "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "prismjs@1.30.1": "021144c4c7360866cb3d2f36a94cd966f08f25917eceff3f29314af367ba06dd",
    "@webcoder49/code-input@2.8.1": (
        "e638c3a0c550183d1fd2474180d3ae73f242395c028d6d3e18fec08220909328"
    ),
}
PIP_PACKAGES = {"numpy==2.6.0": "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"}
WHEEL_OPTIONS = "--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"
MIN_NODE_VERSION = 26
PIP_TIMEOUT = 10  # seconds without receiving a byte
NPM_TIMEOUT = 30_000  # milliseconds


@dataclass(frozen=True)
class BrowserRuntime:
    """The output of prepare.py by path, in the directories python/, editor/ and licenses/."""

    files: dict[str, bytes]

    def get_directory(self, name: str) -> dict[str, bytes]:
        paths = (path for path in self.files if path.startswith(f"{name}/"))
        return {path.partition("/")[2]: self.files[path] for path in paths}

    def get_scripts(self) -> Files:
        """Return python.js, which a page includes, and runtime.js, which python.js loads."""
        files = self.get_directory("python")
        encoded = {name: b64encode(content).decode() for name, content in files.items()}
        loader = (ASSET_DIRECTORY / "python.js").read_bytes()
        return {f"{SCRIPT_DIRECTORY}/python.js": loader, **_make_data_script("runtime", encoded)}


def make_bundle(name: str, module: ModuleType) -> Files:
    """Return the script with which `new Python(name)` can call `module.ENTRY_POINTS` by key."""
    bundle = {"entryModule": module.__name__, "sources": collect_sources(module.__name__)}
    return _make_data_script(name, bundle)


def _make_data_script(name: str, data: object) -> Files:
    # A page on file:// cannot fetch a file, but it can run one as a script.
    return {f"{SCRIPT_DIRECTORY}/{name}.js": f"Python.loaded.{name} = {json.dumps(data)};\n"}


def collect_sources(module_name: str) -> dict[str, str]:
    """Return the source, by path, of a module and of the normlab modules that importing it loads.

    A package's __init__.py is included only if a name is imported from it, so that a module which
    needs only numpy can be in a package that needs more.

    >>> list(collect_sources("normlab.messages"))
    ['normlab/formatting.py', 'normlab/messages.py']
    """
    sources: dict[str, str] = {}
    pending = [module_name]
    while pending:
        path = _list_modules().get(pending.pop())
        if path and path not in sources:
            sources[path] = (SOURCE_ROOT / path).read_text(encoding="utf-8")
            tree = ast.parse(sources[path])
            if any(getattr(node, "is_lazy", False) for node in ast.walk(tree)):
                raise ValueError(f"Cannot bundle {module_name}: {path} has a lazy import.")
            pending += find_imports(tree)
    return dict(sorted(sources.items()))


def find_imports(node: ast.AST) -> Iterator[str]:
    """Yield the modules that executing `node` imports, without calling its functions."""
    match node:
        case ast.Import(aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(str(module), aliases):
            for alias in aliases:
                submodule = f"{module}.{alias.name}"
                yield submodule if submodule in _list_modules() else module
        case ast.FunctionDef() | ast.If(ast.Name("TYPE_CHECKING")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from find_imports(child)


@cache
def _list_modules() -> dict[str, str]:
    """Return the relative path of each module of normlab."""
    paths = (path.relative_to(SOURCE_ROOT).as_posix() for path in PACKAGE_DIRECTORY.rglob("*.py"))
    return {re.sub(r"(/__init__)?\.py$", "", path).replace("/", "."): path for path in paths}


def get_runtime() -> BrowserRuntime:
    """Return the cached runtime, downloading it if necessary. Raise `UserError` on failure."""
    cache_path = get_cache_path()
    with suppress(OSError, EOFError, BadZipFile, zlib.error):  # missing or corrupt
        return _read_cache(cache_path)
    try:
        _populate_cache(cache_path)
    except (UserError, OSError) as error:
        raise UserError(
            f"Omitted the in-page exercises, the playground and grading. {error} Or copy "
            f"{cache_path.name} from another machine's normlab cache into {cache_path.parent}."
        ) from None
    return _read_cache(cache_path)


def get_cache_path() -> Path:
    """Return the cache file, whose name depends on the packages and the preparation scripts."""
    paths = PREPARE_SCRIPT, PREPARE_SCRIPT.with_suffix(".py")
    scripts = [path.read_text(encoding="utf-8") for path in paths]
    digest = sha256(json.dumps([NPM_PACKAGES, PIP_PACKAGES, scripts]).encode()).hexdigest()
    directory = os.environ.get("NORMLAB_CACHE") or user_cache_path("normlab", appauthor=False)
    return expand_user(directory) / f"python-{digest[:12]}.zip"


def _read_cache(cache_path: Path) -> BrowserRuntime:
    with ZipFile(cache_path) as archive:
        return BrowserRuntime({name: archive.read(name) for name in archive.namelist()})


def _populate_cache(cache_path: Path) -> None:
    npm, node = _find_node_programs()
    check_writable(cache_path.parent)
    with TemporaryDirectory() as temporary:
        directory = Path(temporary)
        _download_packages(npm, directory)
        _extract_packages(directory)
        message = "Node.js could not prepare the packages: update it, and build again."
        _run_command([node, str(PREPARE_SCRIPT)], directory, message)
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with stage_file(cache_path) as staged_path, ZipFile(staged_path, "w") as archive:
            for path in sorted(directory.glob("prepared/*/*")):
                content = path.read_bytes()
                if path.parent.name == "python":  # python.js decompresses these
                    content = gzip.compress(content, 6, mtime=0)
                archive.writestr(f"{path.parent.name}/{path.name}", content)


def _find_node_programs() -> tuple[str, str]:
    """Return the paths of npm and node. Raise `UserError` if they are missing or too old."""
    npm = shutil.which("npm")  # npm.cmd on Windows
    node = shutil.which("node")
    fix = f"install Node.js {MIN_NODE_VERSION} or later, and build again."
    if not (npm and node):
        raise UserError(f"npm or node was not found: {fix}")
    version = _run_command([node, "--version"], Path(), f"{node} does not run: {fix}").strip()
    match = re.match(r"v(\d+)", version)
    require(match and int(match[1]) >= MIN_NODE_VERSION, f"Found Node.js {version}: {fix}")
    return npm, node


def _download_packages(npm: str, directory: Path) -> None:
    """Run pip first: its timeout detects a missing network quickly, yet tolerates a slow one."""
    message = "{} could not download the packages: connect to a network, and build again."
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += [f"--timeout={PIP_TIMEOUT}", "--retries=0", "--no-input"]
    command += ["--disable-pip-version-check", *WHEEL_OPTIONS, *PIP_PACKAGES]
    _run_command(command, directory, message.format("pip"))
    command = [npm, "pack", "--ignore-scripts", f"--fetch-timeout={NPM_TIMEOUT}"]
    command += ["--fetch-retries=0", "--no-update-notifier", *NPM_PACKAGES]
    _run_command(command, directory, message.format("npm"))


def _extract_packages(directory: Path) -> None:
    """Extract each archive into packages/NAME, if it has its pinned hash."""
    archives = {sha256(path.read_bytes()).hexdigest(): path for path in directory.glob("*.*")}
    for package, digest in (NPM_PACKAGES | PIP_PACKAGES).items():
        message = f"The download of {package} has the wrong SHA-256: retry on another network."
        require(digest in archives, message)
        target = directory / "packages" / re.split("[@=/]+", package)[-2]
        shutil.unpack_archive(archives[digest], target, "zip" if package in PIP_PACKAGES else "tar")


def _run_command(command: list[str], directory: Path, error_message: str) -> str:
    process = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True)
    require(process.returncode == 0, error_message)
    return process.stdout.decode(errors="replace")
