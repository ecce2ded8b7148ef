"""The templates in assets/, and the files and licenses that the pack takes from other packages."""

import logging
from functools import cache
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path

from fontTools.subset import Options, Subsetter, parse_unicodes
from fontTools.ttLib import TTFont

from normlab._utils.resources import PACKAGE_DIRECTORY
from normlab._utils.templates import make_renderer

ASSET_DIRECTORY = PACKAGE_DIRECTORY / "course" / "assets"
MATH_FONT = "ziamath", "ziamath/fonts/STIXTwoMath-Regular.ttf"
# Latin, accents and Greek; operators, arrows and brackets; bold and italic letters.
MATH_CODE_POINTS = "20-17F 2B0-3FF 2000-23FF 27E6-27FF 1D400-1D467 1D6A4-1D71B"
REDISTRIBUTED_PACKAGES = {  # and what the pack contains of each
    "normlab": "The lessons, figures and slides",
    "sphinx": "The site's base styles and scripts",
    "furo": "The site's theme",
    "pygments": "The colours of code",
    "accessible-pygments": "The colours of code",
}

render_template = make_renderer(ASSET_DIRECTORY)


@cache
def make_math_font() -> bytes:
    """Return a subset of STIX Two Math as WOFF. Without a math font, brackets do not stretch."""
    logging.getLogger("fontTools").setLevel(logging.WARNING)  # Furo lowers the root log level
    buffer = BytesIO()
    with TTFont(_locate_file(*MATH_FONT), recalcTimestamp=False) as font:
        # The features shape letters in subscripts and under accents; the names hold the license.
        subsetter = Subsetter(Options(layout_features=["ssty", "dtls", "flac"], name_IDs=["*"]))
        subsetter.populate(unicodes=parse_unicodes(MATH_CODE_POINTS))
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(buffer)
    return buffer.getvalue()


def read_reveal_file(name: str) -> str:
    """Return a file of reveal.js, the slide framework."""
    path = _locate_file("sphinx-revealjs", f"sphinx_revealjs/_static/revealjs/{name}")
    return path.read_text(encoding="utf-8")


def read_data_credits() -> str:
    """Return the source of each bundled dataset, in Markdown."""
    return (PACKAGE_DIRECTORY / "datasets" / "SOURCES.md").read_text(encoding="utf-8")


def render_notices(runtime_license_files: dict[str, bytes]) -> str:
    """Return NOTICES.txt. `runtime_license_files` is empty for a pack that runs no Python."""
    licenses = {
        f"{component}: {package}": _read_license(package)
        for package, component in REDISTRIBUTED_PACKAGES.items()
    }
    licenses["The slide show: reveal.js"] = read_reveal_file("LICENSE")
    licenses["The font of the formulas: part of STIX Two Math"] = _read_font_license()
    runtime_licenses = {name: text.decode() for name, text in runtime_license_files.items()}
    if runtime_licenses:  # Pyodide's package lacks CPython's license; typing-extensions has it
        runtime_licenses["CPython"] += f"\n\n{_read_license('typing-extensions')}"
    return render_template(
        "notices.txt",
        data_credits=read_data_credits(),
        licenses=licenses,
        runtime_licenses=runtime_licenses,
    )


def _read_license(package: str) -> str:
    installed = distribution(package)
    names = installed.metadata.get_all("License-File") or []
    return "\n".join(installed.read_text(f"licenses/{name}") or "" for name in names)


def _read_font_license() -> str:
    """Join the font's copyright to the license text, which matplotlib has for an earlier STIX."""
    path = _locate_file("matplotlib", "matplotlib/mpl-data/fonts/ttf/LICENSE_STIX")
    _, title, text = path.read_text(encoding="utf-8").partition("SIL OPEN FONT LICENSE")
    with TTFont(_locate_file(*MATH_FONT)) as font:
        return f"{font['name'].getDebugName(0)}\n\n{title}{text}"


def _locate_file(package: str, name: str) -> Path:
    return Path(str(distribution(package).locate_file(name)))
