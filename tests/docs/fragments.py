"""Makes a source file of a few statements from the manual, by declaring the names that they take for granted."""

import re
from collections.abc import Iterator
from pathlib import Path

API_PARTS = sorted(Path(__file__).resolve().parents[2].glob("src/api/*.h"))
API = re.sub(r"(?s)/\*.*?\*/", "", "".join(part.read_text() for part in API_PARTS))
PREAMBLE = """\
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "gpucore.h"
extern gpucore_device *device;
extern gpucore_queue *queue;
void must(gpucore_status status);
"""
AT_FILE_SCOPE = re.compile(r"(?m)^(?:#.*|static .*\{\n(?s:.*?)^\}.*|static .*\}$)")
DECLARATION = r"(?P<type>\w[\w *]*[ *])(?P<name>\w+)"


def split_arguments(text: str) -> Iterator[str]:
    """`text` starts after a call's opening parenthesis."""
    depth = start = 0
    for at, character in enumerate(text):
        depth += (character in "({[") - (character in ")}]")
        if depth < 0 or (depth == 0 and character == ","):
            yield text[start:at].strip()
            start = at + 1
        if depth < 0:
            return


def typed_uses(code: str) -> Iterator[tuple[str, str]]:
    """Each argument of a gpucore call and each value of a designated field, with the type that the API wants there."""
    for call in re.finditer(r"\b(gpucore_\w+)\(", code):
        if prototype := re.search(rf"GPUCORE_API .*\b{call[1]}\(([^)]*)", API):
            types = (parameter["type"] for parameter in re.finditer(DECLARATION, prototype[1]))
            yield from zip(split_arguments(code[call.end() :]), types, strict=False)
    for field, value in re.findall(r"\.(\w+) = (&?\w+)\s*[,};]", code):
        if member := re.search(rf"(?m)^    (\w[\w *]*?[ *])(?:\w+, \*?)*{field}[;,]", API):
            yield value, member[1]


def type_of(name: str, code: str) -> str:
    for value, wanted in typed_uses(code):
        writable = re.sub(r"^const (?!char)", "", wanted)
        if value == name:
            return writable
        if value == f"&{name}" and writable != "void *":
            return writable.removesuffix("*")
    return "int "


def source_of(code: str, undeclared: set[str], line_directive: str) -> str:
    """A misspelt gpucore name stays undeclared."""
    names = sorted(name for name in undeclared if not name.lower().startswith("gpucore_"))
    declarations = "".join(f"extern {type_of(name, code)}{name};\n" for name in names)
    definitions = "\n".join(AT_FILE_SCOPE.findall(code))
    statements = AT_FILE_SCOPE.sub(lambda moved: "\n" * moved[0].count("\n"), code)
    return f"{PREAMBLE}{declarations}{definitions}\nvoid fragment(void) {{\n{line_directive}{statements}}}\n"
