"""Results as tables of text: a row per case, and a column per backend and device."""

import math
import statistics
from collections.abc import Iterable

from .records import Result, Series, group

Table = list[list[str]]  # the first row is the header

KEY = "Each cell: speed, ratio to the fastest peer in the same run, and engine."


def three_digits(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def column_names(results: list[Result]) -> dict[Series, str]:
    all_series = list(group(results, lambda result: result.series))
    if len({series.backend for series in all_series}) == len(all_series):
        return {series: series.backend for series in all_series}
    return {series: f"{position} {series.backend}" for position, series in enumerate(all_series, 1)}


def legend(names: dict[Series, str]) -> Table:
    rows = [[name, series.title.removeprefix(f"{series.backend}: "), series.driver] for series, name in names.items()]
    return [["column", "device", "driver"], *rows]


def cell(result: Result) -> str:
    if not result.timing:
        return "right" if result.status == "ok" else result.status.upper()
    words = [three_digits(result.timing.figure), f"{result.ratio:.2f}x" if result.peer else "", result.engine]
    return " ".join(word for word in words if word)


def distinct(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))


def mean_cell(results: list[Result]) -> str:
    ratios = [result.ratio for result in results if result.ratio]
    return f"{statistics.geometric_mean(ratios):.2f}x over {len(ratios)}" if ratios else ""


def suite_table(results: list[Result], names: dict[Series, str]) -> Table:
    columns = [series for series in names if any(result.series == series for result in results)]
    table = [["case", "type", "unit", "peer", *(names[series] for series in columns)]]
    for type_name, of_type in group(results, lambda result: result.type).items():
        for case, of_case in group(of_type, lambda result: result.case).items():
            cells = {result.series: cell(result) for result in of_case}
            unit = distinct(result.timing.unit for result in of_case if result.timing)
            peer = distinct(result.peer.name for result in of_case if result.peer)
            table.append([case, type_name, unit, peer, *(cells.get(series, "") for series in columns)])
        by_series = group(of_type, lambda result: result.series)
        means = [mean_cell(by_series.get(series, [])) for series in columns]
        if any(means):
            table.append(["geometric mean", type_name, "", "", *means])
    return table


def aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)) for row in table]
    return "\n".join(line.rstrip() for line in lines)


def as_text(results: list[Result]) -> str:
    names = column_names(results)
    suites = group(results, lambda result: result.suite)
    sections = [f"{suite}\n{aligned(suite_table(of_suite, names))}" for suite, of_suite in suites.items()]
    return "\n\n".join([aligned(legend(names)), *sections, KEY])
