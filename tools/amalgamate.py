#!/usr/bin/env python3
"""Joins the sources into gpucore.h, as src/gpucore.h.in lists them.

`@join GLOB...` pastes files. Each `#include "path"` in them is pasted in turn, the first time it is met.
`@embed NAME GLOB...` defines `NAME()`, which returns the files as arrays of lines (see src/base/embedded.h).
`@digest NAME GLOB...` defines `NAME()`, which returns a string that changes whenever one of the files does.
`@line last` and `@line next` become `#line`, with the number of the header's last line or of the next.
The code is pasted as it is, but for words that src/build.h explains. A function's `static` is spelt GPUCORE_LOCAL. In a
.c file, a function that no hot_functions.txt lists is marked GPUCORE_COLD, and any other long one GPUCORE_LONG.
"""

import argparse
import functools
import hashlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'#include "([^"]+)"')
FUNCTION = re.compile(r"(?P<linkage>static(?! inline)|GPUCORE_API|GPUCORE_INTERNAL) [^=(\[]*?(?P<name>\w+)\(")
SHORT_FUNCTION_LINES = 8
# Under _FORTIFY_SOURCE, glibc's wrappers of these give false warnings and errors in a function that isn't optimised.
FORTIFIED_CALL = re.compile(
    r"(?<![\w.>])(fgets|fread|p?read|readlink|getcwd|realpath|open(at)?|p?poll|FD_SET|recv|gethostname|confstr)\("
)


def matching(patterns: list[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


@functools.cache
def hot_functions() -> set[str]:
    lists = matching(["src/**/hot_functions.txt"])
    return {line for path in lists for line in read_lines(path) if not line.startswith("#")}


def marks_for(lines: list[str]) -> dict[str, str]:
    """By function. Its text runs to the next one's start, and holds its prototype if it has one."""
    texts: dict[str, list[str]] = {}
    text: list[str] = []
    for line in lines:
        if function := FUNCTION.match(line):
            text = texts.setdefault(function["name"], [])
        text.append(line)
    marks = {}
    for name, text in texts.items():
        if name not in hot_functions() and not any(map(FORTIFIED_CALL.search, text)):
            marks[name] = "GPUCORE_COLD_API" if text[0].startswith("GPUCORE_API") else "GPUCORE_COLD"
        elif "}" in text and text.index("}") > SHORT_FUNCTION_LINES:
            marks[name] = "GPUCORE_LONG"
    return marks


def marked(line: str, marks: dict[str, str]) -> str:
    function = FUNCTION.match(line)
    if not function:
        return line
    linkage, name = function.groups()
    words = ["GPUCORE_LOCAL" if linkage == "static" else linkage, *([marks[name]] if name in marks else [])]
    return " ".join(words) + line.removeprefix(linkage)


def paste(path: Path, pasted: set[Path]) -> list[str]:
    if path in pasted:
        return []
    pasted.add(path)
    lines = ["", f"/* ======== {path.relative_to(ROOT).as_posix()} ======== */"]
    source = read_lines(path)
    marks = marks_for(source) if path.suffix == ".c" else {}
    for line in source:
        include = INCLUDE.match(line)
        lines += paste(ROOT / include[1], pasted) if include else [marked(line, marks)]
    return lines


def string_literal(line: str) -> str:
    escaped = line.replace("\\", "\\\\").replace('"', '\\"').replace("??", "?\\?")
    return f'"{escaped}"'


def embed(function: str, paths: list[Path]) -> list[str]:
    """One literal per line, because C99 promises only 4095 characters in one."""
    lines = ["", f"GPUCORE_INTERNAL const gpucore_embedded_file *{function}(void) {{"]
    for number, path in enumerate(paths):
        lines.append(f"    static const char *const file_{number}[] = {{")
        lines += [f"        {string_literal(line)}," for line in read_lines(path)]
        lines.append("        NULL};")
    lines.append("    static const gpucore_embedded_file files[] = {")
    for number, path in enumerate(paths):
        lines.append(f'        {{"{path.relative_to(ROOT).as_posix()}", file_{number}}},')
    return [*lines, "        {NULL, NULL}};", "    return files;", "}"]


def digest(function: str, paths: list[Path]) -> list[str]:
    text = "\n".join(line for path in paths for line in read_lines(path))
    value = hashlib.sha256(text.encode()).hexdigest()[:32]
    return ["", f'GPUCORE_INTERNAL const char *{function}(void) {{ return "{value}"; }}']


def numbered(lines: list[str]) -> list[str]:
    lines[lines.index("@line last")] = f"#line {len(lines)}"
    index = lines.index("@line next")
    lines[index] = f"#line {index + 2}"
    return lines


def generate() -> str:
    pasted: set[Path] = set()
    lines: list[str] = []
    for line in read_lines(ROOT / "src/gpucore.h.in"):
        match line.split():
            case ["@join", *patterns]:
                for path in matching(patterns):
                    lines += paste(path, pasted)
            case ["@embed", function, *patterns]:
                lines += embed(function, matching(patterns))
            case ["@digest", function, *patterns]:
                lines += digest(function, matching(patterns))
            case _:
                lines.append(line)
    return "\n".join(numbered(lines)) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description="Generate gpucore.h from its sources.")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if gpucore.h is stale")
    check_only = parser.parse_args().check

    header = ROOT / "gpucore.h"
    text = generate()
    if check_only and (gone := sorted(hot_functions() - set(re.findall(r"\w+", text)))):
        print(f"src/hot_functions.txt lists {gone[0]}, which is gone: run bench/call_cost.py --update", file=sys.stderr)
        return 1
    if header.exists() and header.read_text(encoding="utf-8") == text:
        return 0
    if check_only:
        print("gpucore.h is stale: run tools/amalgamate.py", file=sys.stderr)
        return 1
    header.write_text(text, encoding="utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
