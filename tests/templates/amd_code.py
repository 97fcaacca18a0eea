#!/usr/bin/env python3
"""Runs `compile` for an AMD architecture, and reads the code that it made.

Each kernel of the matrix engine must hold the matrix instruction for its type, and must not spill.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each must be 0. An array that misses the registers shows only in the last.
SPILL_FIELDS = ("sgpr_spill_count", "vgpr_spill_count", "private_segment_fixed_size")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def spills(tools: Path, binary: Path) -> list[str]:
    fields = dict(re.findall(r"\.(\w+): +(\d+)$", output_of(tools / "llvm-readelf", "--notes", binary), re.MULTILINE))
    return [f"its {name} is {fields.get(name, 'missing')}" for name in SPILL_FIELDS if fields.get(name) != "0"]


def missing_instructions(tools: Path, binary: Path, engine: str) -> list[str]:
    words = binary.name.split()
    form = "i32_16x16x(16|32)_?iu?8" if "i8" in words else f"f32_16x16x16_?{'bf16' if 'bf16' in words else 'f16'}"
    code = output_of(tools / "llvm-objdump", "--disassemble", binary)
    # gfx90a's names lack the last underscore.
    wanted = [f"v_{engine}_{form}", r"ds_(read|load)_b128"]
    return [f"it has no {instruction}" for instruction in wanted if not re.search(instruction, code)]


def judge(tools: Path, binaries: list[Path], engine: str) -> int:
    """A binary's name is its number, its config, and the kind of problem."""
    products = [binary for binary in binaries if binary.name.split()[1] == engine]
    faults = [
        f"{binary.name}: {fault}"
        for binary in products
        for fault in spills(tools, binary) + missing_instructions(tools, binary, engine)
    ]
    if not products:
        faults.append(f"no kernel uses {engine}")
    print("\n".join(faults) or f"{len(products)} kernels hold {engine}, and none spills")
    return 1 if faults else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compile", type=Path)
    parser.add_argument("architecture")
    parser.add_argument("tools", type=Path, help="the folder of an llvm-readelf and llvm-objdump as new as hiprtc")
    arguments = parser.parse_args()
    engine = "mfma" if arguments.architecture.startswith("gfx9") else "wmma"
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run([arguments.compile.resolve(), arguments.architecture, folder], check=False)
        return run.returncode or judge(arguments.tools, sorted(Path(folder).iterdir()), engine)


if __name__ == "__main__":
    sys.exit(main())
