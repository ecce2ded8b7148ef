"""Stage 5: write report.html and summary.csv, without overwriting the user's files."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from normlab._utils.files import check_writable, write_directory
from normlab._utils.templates import make_renderer
from normlab.advisor.comparison import BaseComparison, Comparison
from normlab.advisor.report import plots
from normlab.errors import require
from normlab.figures import Chart, render_png, style_context
from normlab.formatting import sanitize_text
from normlab.tables.io.writer import encode_csv

REPORT_FILES = PAGE_NAME, SUMMARY_NAME = "report.html", "summary.csv"
LEGACY_DIGEST = re.compile(rb'<meta name="normlab-summary" content="(\w+)">')


def check_output_directory(directory: Path, input_path: Path) -> None:
    """Raise `UserError` if `directory` is not writable, or the report would replace its input."""
    check_writable(directory)
    for path in directory / PAGE_NAME, directory / SUMMARY_NAME:
        is_input = path.exists() and path.samefile(input_path)
        require(not is_input, f"The report would replace its input, {path}. Choose another --out.")


def write_report(
    directory: Path, comparison: BaseComparison, file_name: str, notes: list[str], code: str
) -> list[Path]:
    """Write the report, and return the user's conflicting files, which are retained."""
    render_template = make_renderer(Path(__file__).parent, png=_encode_png, sanitize=sanitize_text)
    with style_context():
        context = _make_figure_context(comparison) | {"comparison": comparison, "code": code}
        page = render_template(PAGE_NAME, file_name=file_name, notes=notes, **context)
    summary = comparison.summary if context["target"] else comparison.diagnosis.columns
    files: dict[str, str | bytes] = {PAGE_NAME: page, SUMMARY_NAME: encode_csv(summary)}
    return write_directory(directory, "report", files, untracked=_find_legacy_files(directory))


def _make_figure_context(comparison: BaseComparison) -> dict[str, Any]:
    diagnosis = comparison.diagnosis
    context: dict[str, Any] = {"target": None}
    colors = None
    if isinstance(comparison, Comparison):
        target = context["target"] = comparison.plan.target
        y = target.y[diagnosis.subsample.index]
        colors, context["legend"] = plots.assign_target_colors(y, target.is_classification)
        context["gain_figures"] = [
            plots.plot_gains(rows, comparison.metric)
            for _, rows in comparison.summary.groupby("model", sort=False)
            if len(rows) > 1
        ]
    context["iteration_figure"] = plots.plot_iterations(diagnosis.scalers)
    context["pca_figures"] = {
        scaler: plots.plot_projection(projection, scaler, colors)
        for scaler, projection in diagnosis.pca.items()
    }
    return context


def _find_legacy_files(directory: Path) -> list[str]:
    """Return the files of a report from version 0.1, whose page held its summary's digest."""
    paths = [directory / name for name in REPORT_FILES]
    page, summary = (path.read_bytes() if path.is_file() else b"" for path in paths)
    if not (match := LEGACY_DIGEST.search(page)):
        return []
    return [*REPORT_FILES] if sha256(summary).hexdigest() == match[1].decode() else [PAGE_NAME]


def _encode_png(figure: Chart) -> str:
    return "data:image/png;base64," + b64encode(render_png(figure)).decode("ascii")
