#!/usr/bin/env python3
"""Times the way from a template's source to a Vulkan module, beside an older header that went through shaderc.

Exits with 1 if any template takes more than a quarter of the older header's time.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
MOST_SHARE = 0.25
BUILDS = {"header alone": [], "compiled once": ["-DGPUCORE_OPTIMIZE_ALL=1"]}


def times_with(header: Path, flags: list[str]) -> tuple[str, dict[str, float]]:
    """The device's name, and the milliseconds of each operation."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(header, Path(folder, "gpucore.h"))
        program = Path(folder, "modules")
        compiler = [*os.environ.get("CC", "cc").split(), "-O2", "-DGPUCORE_BACKEND=VULKAN", f"-I{folder}", *flags]
        subprocess.run([*compiler, HERE / "modules.c", "-o", program, "-ldl", "-lm", "-pthread"], check=True)
        device, *lines = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return device, {name: float(ms) for name, ms in (line.split("\t") for line in lines)}


def compare(older: Path, build: str) -> bool:
    device, now = times_with(HERE.parents[1] / "gpucore.h", BUILDS[build])
    _, before = times_with(older, BUILDS[build])
    shares = {name: now[name] / before[name] for name in now}
    print(f"{build}, on {device}\n{'':20}{'ms':>8}{'shaderc':>9}{'share':>7}")
    for name, share in shares.items():
        print(f"{name:20}{now[name]:8.2f}{before[name]:9.2f}{share:7.2f}{'  MISSED' if share > MOST_SHARE else ''}")
    print(f"{'geometric mean':37}{geometric_mean(shares.values()):7.2f}\n", flush=True)
    return max(shares.values()) <= MOST_SHARE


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
