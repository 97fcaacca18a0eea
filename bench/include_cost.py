#!/usr/bin/env python3
"""Measures the processor time of compiling a program that includes gpucore.h. Exits with 1 if a target is missed."""

import argparse
import resource
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# It runs a GEMM, a reduction and a kernel of its own, so it needs all the backends and the whole translator.
PROGRAM = ROOT / "examples/first_program.c"
TARGET_SECONDS = {"-O0": 2.0, "-O2": 6.0, "-O2 -DGPUCORE_EXTERN": 0.1}
FOR_COMPARISON = [
    "-O0 -DGPUCORE_BACKEND=CUDA",
    "-O2 -DGPUCORE_BACKEND=CUDA",
    "-O0 -DGPUCORE_IMPLEMENTATION",
    "-O2 -DGPUCORE_IMPLEMENTATION",
]


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_compile(compiler: str, options: str) -> float:
    before = seconds_of_children()
    subprocess.run([compiler, *options.split(), f"-I{ROOT}", "-c", PROGRAM, "-o", "/dev/null"], check=True)
    return seconds_of_children() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="*", metavar="COMPILER", help="by default gcc and clang")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts (3)")
    parser.add_argument("--all", action="store_true", help="also time the builds that have no target")
    arguments = parser.parse_args()
    compilers = arguments.compilers or [name for name in ("gcc", "clang") if shutil.which(name)]
    if not compilers or not all(map(shutil.which, compilers)):
        parser.error("name compilers that are installed")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    all_options = [*TARGET_SECONDS, *(FOR_COMPARISON if arguments.all else [])]
    builds = [(compiler, options) for compiler in compilers for options in all_options]
    # In rounds, so that a slow spell of the machine doesn't take all of one build's runs.
    rounds = [{build: seconds_to_compile(*build) for build in builds} for _ in range(arguments.runs)]

    any_missed = False
    for compiler, options in builds:
        seconds = min(times[compiler, options] for times in rounds)
        verdict = ""
        if target := TARGET_SECONDS.get(options):
            verdict = f"  {'within' if seconds <= target else 'OVER'} {target:g} s"
            any_missed |= seconds > target
        print(f"{compiler:8}{options:30}{seconds:6.2f} s{verdict}")
    return any_missed


if __name__ == "__main__":
    sys.exit(main())
