"""Display figures and verdicts in a lesson, from a new or a bundled result."""

from io import BytesIO
from typing import Any, NamedTuple

import pandas as pd
import PIL.Image
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from normlab._utils.resources import get_bundled_directory
from normlab.errors import UserError, make_choice_error, require
from normlab.figures import render_png
from normlab.figures.slider import compute_relative_text_size, quantize_image
from normlab.harness.discovery import find_experiment
from normlab.harness.pages import render_card_html
from normlab.harness.pictures import draw_pictures
from normlab.harness.result import Result
from normlab.harness.storage import read_record

DPI = 120  # sharp on a projector; the page scales it down
MAX_WIDTH = 720  # pixels


class StoredClaim(NamedTuple):
    id: str
    record: dict[str, Any]

    def to_record(self) -> dict[str, Any]:
        return self.record


class StoredResult(NamedTuple):
    """The attributes of a Result that `show` and `verdicts` need."""

    tables: dict[str, pd.DataFrame]
    figures: dict[str, Figure]
    claims: list[StoredClaim]


def show(figure: Figure, alt: str = "") -> None:
    """Display a figure with alt text.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure.
    alt : str, default=""
        The alt text. It is required unless `figure` comes from `Result.figures`.
    """
    alt = alt or getattr(figure, "alt", "")
    require(alt, "The figure needs alt text: show(figure, alt='...').")
    image = PIL.Image.open(BytesIO(render_png(figure, DPI)))
    quantize_image(image, 256).save(buffer := BytesIO(), "png")
    width = min(MAX_WIDTH, round(80 * figure.get_figwidth()))
    metadata = {"text_share": compute_relative_text_size(figure)}
    display(Image(buffer.getvalue(), alt=alt, width=width, metadata=metadata))


def verdicts(result: Result | StoredResult, *ids: str) -> None:
    """Display claims with their verdicts and evidence.

    Parameters
    ----------
    result : Result
        The return value of `normlab.run` or `shipped_result`.
    *ids : str
        The claims to display. The default is all.
    """
    records = {claim.id: claim.to_record() for claim in result.claims}
    for claim_id in ids:
        if claim_id not in records:
            raise make_choice_error("claim", claim_id, records)
    display(HTML("\n".join(render_card_html(records[claim_id]) for claim_id in ids or records)))


def shipped_result(name: str) -> StoredResult:
    """Load the bundled result of an experiment that is too slow to run in a lesson.

    Parameters
    ----------
    name : str
        The experiment's name.

    Returns
    -------
    StoredResult
        The stored tables and claims, and figures that are drawn from those tables.
    """
    experiment = find_experiment(name)
    directory = get_bundled_directory("results") / experiment.name
    if (record := read_record(directory)) is None:
        raise UserError(f"There is no result in {directory}. Run `normlab run {experiment.name}`.")
    table_names = [table["name"] for table in record["tables"]]
    result = Result({table: pd.read_csv(directory / f"{table}.csv") for table in table_names})
    draw_pictures(result, experiment.path, {"data": None, **record["parameters"]})
    claims = [StoredClaim(claim["id"], claim) for claim in record["claims"]]
    return StoredResult(result.tables, result.figures, claims)
