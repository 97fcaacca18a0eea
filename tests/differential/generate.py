#!/usr/bin/env python3
"""Writes random programs, with the results that the host's C++ compiler gives them, for run.c.

The file holds a line of inputs in hexadecimal, the prelude, and each program. A program's first line is
`//program SEED RESULT...`, with one result for each thread.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

from meanings import Meanings
from program import INPUTS, SCRATCH_BYTES, THREADS, Program

HERE = Path(__file__).resolve().parent
PROGRAMS_PER_BUILD = 250
FIRST_OF_MEANINGS = 1_000_001  # the seeds from here on give meanings.py's programs, and those below program.py's
SUITE = [range(1, 181), range(FIRST_OF_MEANINGS, FIRST_OF_MEANINGS + 40)]
COMPILER = os.environ.get("CXX", "c++").split()
INCLUDES = f'#include "{HERE}/host.cuh"\n#include "{HERE}/prelude.cuh"\n'
# The sanitiser proves that the programs are well defined.
HOST_FLAGS = "-w -fsigned-char -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"


def make_inputs() -> list[int]:
    """The values at which types end, small ones, and any."""
    source = random.Random(0)
    edges = [sign * (1 << bits) - less for bits in (0, 7, 15, 31, 63) for sign in (1, -1) for less in (0, 1)]
    rest = THREADS * INPUTS - len(edges)
    values = edges + [source.randint(-9, 9) if i % 3 == 0 else source.getrandbits(64) for i in range(rest)]
    source.shuffle(values)
    return [value % (1 << 64) for value in values]


def without_refused_lines(programs: dict[int, str]) -> dict[int, str]:
    """Drops each line that the host's compiler refuses, and then those that needed it."""
    lines = {seed: text.splitlines(keepends=True) for seed, text in programs.items()}
    while True:
        source = INCLUDES + "".join(f'#line 1 "{seed}"\n' + "".join(lines[seed]) for seed in lines)
        command = [*COMPILER, "-std=c++17", "-pedantic-errors", "-fsyntax-only", "-x", "c++", "-"]
        in_english = os.environ | {"LC_ALL": "C"}
        result = subprocess.run(command, input=source, env=in_english, text=True, capture_output=True, check=False)
        blamed = r"^(\d+):(\d+):\d+: (?:error|note: in expansion of macro .NOTE)"
        refused = {(int(seed), int(line)) for seed, line in re.findall(blamed, result.stderr, re.MULTILINE)}
        if not result.returncode:
            return {seed: "".join(kept) for seed, kept in lines.items()}
        if not refused:
            raise RuntimeError(result.stderr)
        for seed, line in sorted(refused, reverse=True):
            del lines[seed][line - 1]


def host_results(programs: dict[int, str], inputs: list[int], standard: str) -> list[str]:
    source = f"""{INCLUDES}
        {"".join(programs.values())}
        const unsigned long long inputs[] = {{{", ".join(map(hex, inputs))}}};
        alignas(16) char scratch[{SCRATCH_BYTES}];
        decltype(p{min(programs)}::run) *const runs[] = {{{", ".join(f"p{seed}::run" for seed in programs)}}};
        int main() {{
            for (auto run : runs) {{
                for (int t = 0; t < {THREADS}; t++) printf(" %x", run(inputs + t * {INPUTS}, scratch, t));
                printf("\\n");
            }}
        }}"""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "programs")
        program.with_suffix(".cpp").write_text(source)
        flags = [f"-std={standard}", *HOST_FLAGS.split(), "programs.cpp", "-o", "programs"]
        subprocess.run([HERE.parent / "cached_cc", *COMPILER, *flags], cwd=folder, check=True)
        return subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def with_results(seeds: range, inputs: list[int]) -> str:
    if seeds.start >= FIRST_OF_MEANINGS:
        programs = without_refused_lines({seed: Meanings(seed).text(f"p{seed}") for seed in seeds})
        results = host_results(programs, inputs, "c++17")
    else:
        programs = {seed: Program(seed).text(f"p{seed}") for seed in seeds}
        results = host_results(programs, inputs, "c++20")  # which defines every left shift and narrowing conversion
    return "".join(f"//program {seed}{line}\n{programs[seed]}" for seed, line in zip(seeds, results, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--first", type=int, help="the first program's seed; without it, the suite's programs")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()

    inputs = make_inputs()
    runs = SUITE if arguments.first is None else [range(arguments.first, arguments.first + arguments.count)]
    parts = ["//inputs" + "".join(f" {value:x}" for value in inputs) + "\n", (HERE / "prelude.cuh").read_text()]
    for seeds in runs:
        for start in range(0, len(seeds), PROGRAMS_PER_BUILD):
            parts.append(with_results(seeds[start : start + PROGRAMS_PER_BUILD], inputs))
    arguments.output.write_text("".join(parts))


if __name__ == "__main__":
    main()
