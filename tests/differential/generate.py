#!/usr/bin/env python3
"""Writes random programs, with the results that the host's C++ compiler gives them, for run.c.

The file holds a line of inputs in hexadecimal, the prelude, and each program. A program's first line is
`//program SEED RESULT...`, with one result for each thread.
"""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

from program import INPUTS, SCRATCH_BYTES, THREADS, Program

HERE = Path(__file__).resolve().parent
PROGRAMS_PER_BUILD = 250
# The sanitiser proves that the programs are well defined. C++20 defines every left shift and narrowing conversion.
HOST_FLAGS = "-std=c++20 -w -fsigned-char -ffp-contract=off -fsanitize=undefined,float-cast-overflow"


def make_inputs() -> list[int]:
    """The values at which types end, small ones, and any."""
    source = random.Random(0)
    edges = [sign * (1 << bits) - less for bits in (0, 7, 15, 31, 63) for sign in (1, -1) for less in (0, 1)]
    rest = THREADS * INPUTS - len(edges)
    values = edges + [source.randint(-9, 9) if i % 3 == 0 else source.getrandbits(64) for i in range(rest)]
    source.shuffle(values)
    return [value % (1 << 64) for value in values]


def host_results(programs: dict[int, str], inputs: list[int]) -> list[str]:
    source = f"""
        #include "{HERE}/host.cuh"
        #include "{HERE}/prelude.cuh"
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
        compiler, program = os.environ.get("CXX", "c++").split(), Path(folder, "programs")
        flags = [*HOST_FLAGS.split(), "-fno-sanitize-recover=all", "-x", "c++", "-", "-o", str(program)]
        subprocess.run(compiler + flags, input=source, text=True, check=True)
        return subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--first", type=int, default=1, help="the first program's seed")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()

    inputs, seeds = make_inputs(), range(arguments.first, arguments.first + arguments.count)
    parts = ["//inputs" + "".join(f" {value:x}" for value in inputs) + "\n", (HERE / "prelude.cuh").read_text()]
    for start in range(0, len(seeds), PROGRAMS_PER_BUILD):
        programs = {seed: Program(seed).text(f"p{seed}") for seed in seeds[start : start + PROGRAMS_PER_BUILD]}
        for (seed, text), results in zip(programs.items(), host_results(programs, inputs), strict=True):
            parts.append(f"//program {seed}{results}\n{text}")
    arguments.output.write_text("".join(parts))


if __name__ == "__main__":
    main()
