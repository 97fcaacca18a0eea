#!/usr/bin/env python3
"""Compares src/lang/scan/predefined.cuh with the macros of the C++ compiler that the first argument names."""

import platform
import re
import subprocess
import sys
import unittest
from pathlib import Path

COMPILER = sys.argv.pop(1)
DEFINITIONS = (Path(__file__).parents[2] / "src/lang/scan/predefined.cuh").read_text()
OURS = dict(re.findall(r"^#define (\w+)(.*)$", DEFINITIONS, re.MULTILINE))
LIMITS = "#include <float.h>\n#include <limits.h>\n#include <stdint.h>\n"
HEADERS = LIMITS + "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
# These tell a version, are no numbers, or have no constant's value.
UNCOMPARED = re.compile(r"__GNU[CG]_|__GLIBC|__cpp_|NULL|NAN|INFINITY|HUGE_VAL|.*_TYPE__")


def compiler_output(source: str, *options: str) -> str:
    command = [COMPILER, "-std=gnu++17", "-x", "c++", "-", *options]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if result.returncode:
        raise AssertionError(result.stderr)
    return result.stdout


def macros_after(source: str) -> set[str]:
    return set(re.findall(r"^#define (\w+)", compiler_output(source, "-E", "-dM"), re.MULTILINE))


class Predefined(unittest.TestCase):
    def test_values_and_types_agree(self) -> None:
        names = sorted(name for name in OURS.keys() & macros_after(HEADERS) if not UNCOMPARED.match(name))
        self.assertGreater(len(names), 250)
        source = HEADERS + "template <class T> constexpr bool same(T a, T b) { return a == b; }\n"
        for name in names:
            call = "(1)" if OURS[name].startswith("(") else ""
            source += f"#define OUR_{name}{OURS[name]}\nstatic_assert(same({name}{call}, OUR_{name}{call}));\n"
        compiler_output(source, "-fsyntax-only")

    def test_no_limit_of_a_supported_type_is_left_out(self) -> None:
        limit = re.compile(r"(U?INT|[US]?CHAR|U?SHRT|U?L?LONG|SIZE|PTRDIFF|FLT|DBL)(\d|_|PTR|MAX)")
        self.assertEqual({name for name in macros_after(LIMITS) if limit.match(name)} - OURS.keys(), set())


if __name__ == "__main__":
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        print("skipped: the macros are those of Linux on x86-64")
        sys.exit(77)
    unittest.main()
