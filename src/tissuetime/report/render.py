"""Plots as figures and files, and a page as one offline HTML file."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from tissuetime.report.drawing import COLOURS, named_points
from tissuetime.report.lookup import lookup_content
from tissuetime.report.page import Page
from tissuetime.report.plot import Plot
from tissuetime.report.tables import ShownTable

_MOST_IN_A_ROW = 3
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # finding room for each title by itself takes a sixth of the time
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "tissuetime",
    "text.parse_math": False,  # a $ in a sample's name is only a $
}


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        yield


def draw(plot: Plot) -> Figure:
    """Draw a plot on a new Matplotlib figure, in the reports' style."""
    with _styled():
        figure = Figure(plot.size, layout="constrained")
        plot.draw(figure)
    return figure


def save_plot(plot: Plot, target: Path | io.BytesIO, format: str) -> Figure:
    """Draw a plot, write it to a file or buffer in the given image format, and return the figure."""
    with _styled():
        figure = draw(plot)
        if format == "svg":
            figure.set_dpi(150)
            canvas: Any = FigureCanvasSVG(figure)
            canvas.print_svg(target, metadata={"Date": None})  # savefig would draw it all twice
        else:
            figure.savefig(target, format=format, dpi=200)
    return figure


def _embedded(plot: Plot) -> tuple[str, list[tuple[str, float, float]]]:
    """The image's address, and where its samples are."""
    figure = save_plot(plot, image := io.BytesIO(), "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode(), named_points(figure)


def _in_rows(plots: Sequence[Plot]) -> list[list[list[Plot]]]:
    """Rows of places, as equal in length as may be. A place holds one plot, or those that a menu picks among."""
    choices = [plot for plot in plots if plot.choice]
    places = [choices] * bool(choices) + [[plot] for plot in plots if not plot.choice]
    if not places:
        return []
    rows = -(-len(places) // _MOST_IN_A_ROW)
    return [[places[place] for place in row] for row in np.array_split(np.arange(len(places)), rows)]


def _lookup(page: Page, tables: list[ShownTable | None]) -> dict[str, Any] | None:
    """What the tables of features draw from, packed once."""
    places = [table.places for section, table in zip(page.sections, tables, strict=True) if table and section.draws]
    return lookup_content(page.measurements, np.concatenate(places)) if page.measurements and places else None


def write_page(page: Page, summary: dict[str, Any], synonyms: list[list[str]], path: Path) -> None:
    """Write a page as one self-contained HTML file, with its plots, tables and scripts embedded."""
    environment = Environment(loader=PackageLoader("tissuetime.report"), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(embedded=_embedded, in_rows=_in_rows)
    tables = [
        None if section.table is None or section.table.empty else ShownTable.of(section.table)
        for section in page.sections
    ]
    html = environment.get_template("page.html").render(
        page=page, summary=summary, tables=tables, lookup=_lookup(page, tables), synonyms=synonyms
    )
    path.write_text(html, "utf-8")
