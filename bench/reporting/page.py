"""One HTML file that needs nothing else: no script, font or network."""

import base64
from html import escape

from . import charts, tables
from .records import Result, Series, group

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
img { display: block; max-width: 100%; margin: 1.5rem 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { text-align: left; padding: 0.2rem 0.7rem; }
tr:nth-child(even) { background: #f3f5f7; }
"""


def html_table(table: tables.Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = [row(table[0], "th"), *(row(cells, "td") for cells in table[1:])]
    return '<div class="scroll"><table>' + "\n".join(rows) + "</table></div>"


def image(svg: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'


def suite_section(suite: str, results: list[Result], names: dict[Series, str], colours: dict[Series, str]) -> list[str]:
    groups = group(results, lambda result: (result.type, result.timing.unit if result.timing else ""))
    images = [
        image(charts.bars(alike, unit, colours), f"Bar chart of {suite} in {type_name}, in {unit}")
        for (type_name, unit), alike in groups.items()
        if unit
    ]
    return [f"<h2>{escape(suite)}</h2>", html_table(tables.suite_table(results, names)), *images]


def render(results: list[Result]) -> str:
    names = tables.column_names(results)
    colours = charts.colours_for(list(names))
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>gpucore benchmarks</title><style>{STYLE}</style><h1>gpucore benchmarks</h1>",
        html_table(tables.legend(names)),
        f"<p>{tables.KEY}</p>",
    ]
    for suite, of_suite in group(results, lambda result: result.suite).items():
        parts += suite_section(suite, of_suite, names, colours)
    for device, of_device in group(results, lambda result: result.series.device).items():
        if any(charts.has_intensity(result.timing) for result in of_device):
            title = f"Roofline of {device}"
            parts += [f"<h2>{escape(title)}</h2>", image(charts.roofline(of_device, colours), title)]
    return "\n".join([*parts, "</html>\n"])
