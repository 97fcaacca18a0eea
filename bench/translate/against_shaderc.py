#!/usr/bin/env python3
"""Times the way from a template's source to a Vulkan module, beside an older header that went through shaderc.

shaderc prepares its tables during a process's first module, so that is timed apart from the later ones.
Exits with 1 if any template takes more than a quarter of the older header's time.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_SHARE = 0.25
PROCESSES = 3
BUILDS = {"header alone": [], "compiled once": ["-DGPUCORE_OPTIMIZE_ALL=1"]}


@dataclass(frozen=True)
class Timing:
    device: str
    operation: str
    first_ms: float
    later_ms: float


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def time_operation(program: Path, number: int) -> Timing:
    runs = [output_of(program, str(number)).split("\t") for _ in range(PROCESSES)]
    devices, names, firsts, laters = zip(*runs, strict=True)
    return Timing(devices[0], names[0], min(map(float, firsts)), min(map(float, laters)))


def time_header(header: Path, flags: list[str]) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(header, Path(folder, "gpucore.h"))
        program = Path(folder, "modules")
        compiler = [*os.environ.get("CC", "cc").split(), "-O2", "-DGPUCORE_BACKEND=VULKAN", f"-I{folder}", *flags]
        output_of(*compiler, HERE / "modules.c", "-o", program, "-ldl", "-lm", "-pthread")
        return [time_operation(program, number) for number in range(int(output_of(program)))]


def compare(older: Path, build: str) -> bool:
    """Prints a table, and returns whether the target is met."""
    now, before = time_header(HERE.parents[1] / "gpucore.h", BUILDS[build]), time_header(older, BUILDS[build])
    print(f"{build}, on {now[0].device}")
    print(f"{'':20}" + "".join(f"{title + ', ms':>12}{'shaderc':>9}{'share':>7}" for title in ("first", "later")))
    shares = []
    for new, old in zip(now, before, strict=True):
        pairs = [(new.first_ms, old.first_ms), (new.later_ms, old.later_ms)]
        shares += [ms / old_ms for ms, old_ms in pairs]
        print(f"{new.operation:20}" + "".join(f"{ms:12.1f}{old_ms:9.1f}{ms / old_ms:7.2f}" for ms, old_ms in pairs))
    print(flush=True)
    return max(shares) <= MOST_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("older", type=Path, help="the gpucore.h of release 1.0")
    parser.add_argument("--build", choices=BUILDS, help="only this way of building the library")
    options = parser.parse_args()
    if not options.older.is_file():
        parser.error(f"there is no file {options.older}")
    missed = [build for build in ([options.build] if options.build else BUILDS) if not compare(options.older, build)]
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
