"""Lists what gpucore.h declares, a fact to a line.

interface.py > RELEASE/interface.txt    pins today's
interface.py RELEASE/interface.txt      fails if any of those facts no longer holds
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "gpucore.h"
PUBLIC_NUMBERS = "GPUCORE_MAX_RANK|GPUCORE_VERSION_MAJOR"
# Changes that a program follows by being compiled again.
GROWN = {"GPUCORE_MAX_RANK: 6": "GPUCORE_MAX_RANK: 8", "int64_t[6]": "int64_t[8]"}


def clang(*options):
    command = ["clang", "-x", "c", "-std=c99", "-DGPUCORE_EXTERN", *options, HEADER]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def given_value(node):
    return int(node["value"]) if "value" in node else given_value(node["inner"][0])


def facts_of(node):
    name = node["name"]
    if node["kind"] == "FunctionDecl":
        yield f"function {name}: {node['type']['qualType']}"
    if node["kind"] == "TypedefDecl":
        yield f"type {name}: {node['type']['qualType']}"
    for position, field in enumerate(children(node, "FieldDecl")):
        yield f"field {position} of {name}, {field['name']}: {field['type']['qualType']}"
    value = -1
    for constant in children(node, "EnumConstantDecl"):
        value = given_value(constant["inner"][0]) if "inner" in constant else value + 1
        yield f"constant {constant['name']} of {name}: {value}"


def todays_facts():
    tree = json.loads(clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))
    ours = [node for node in tree["inner"] if node.get("name", "").startswith("gpucore_")]
    macros = re.findall(rf"(?m)^#define ({PUBLIC_NUMBERS}) (.*)", clang("-E", "-dM"))
    return [f"macro {name}: {value}" for name, value in macros] + [fact for node in ours for fact in facts_of(node)]


def main():
    if not shutil.which("clang"):
        print("skipped: clang is not installed")
        return 77
    today = todays_facts()
    if len(sys.argv) < 2:
        print(*today, sep="\n")
        return 0
    text = Path(sys.argv[1]).read_text()
    for old, new in GROWN.items():
        text = text.replace(old, new)
    pinned = text.splitlines()
    broken = [fact for fact in pinned if fact not in today]
    print(f"{len(pinned) - len(broken)} of {len(pinned)} facts hold", *(f"broken: {fact}" for fact in broken), sep="\n")
    return 1 if broken or not pinned else 0


if __name__ == "__main__":
    sys.exit(main())
