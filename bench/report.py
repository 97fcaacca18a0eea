#!/usr/bin/env python3
"""Merges the benchmarks' JSON files, from any machines, into a table and an HTML page."""

import argparse
import sys
from pathlib import Path

from reporting import records, tables


def write_page(results: list[records.Result], path: Path) -> None:
    from reporting import page  # only the page needs matplotlib

    path.write_text(page.render(results), encoding="utf-8")
    print(f"\nCharts: {path}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="written by gpucore-bench-* --json")
    parser.add_argument("--html", type=Path, metavar="PAGE", help="also write this self-contained page with charts")
    arguments = parser.parse_args()
    try:
        results = records.load(arguments.files)
        if arguments.html and arguments.html.resolve() in [file.resolve() for file in arguments.files]:
            raise records.ReportError(f"{arguments.html} is one of the inputs: name another file for the page")
        print(tables.as_text(results))
        if arguments.html:
            write_page(results, arguments.html)
    except (records.ReportError, OSError) as error:
        print(f"report: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"report: the page needs the Python package {error.name}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
