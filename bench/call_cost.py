#!/usr/bin/env python3
"""Counts the library's own instructions in each frequent call, with callgrind.

By default only the functions in src/hot_functions.txt are optimised. This compares that with a build that optimises
everything, or with another header. It names the functions behind a difference of over 20%, and then exits with 1.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAND_INS = {"cuda": ["cuda", "nvrtc_12"], "hip": ["rocm_7", "hiprtc_7"], "vulkan": ["vulkan"], "opencl": []}
TOLERANCE = 1.2
# Choosing a config reaches much code that runs only briefly, so the functions of this share of it are enough.
SHARE_OPTIMISED = {"GEMM of a new size": 0.8}


def instructions_by_function(profile: Path, program: Path) -> Counter[str]:
    """The line after `calls=` is the callee's cost, and not the function's own."""
    counts: Counter[str] = Counter()
    function, is_ours, previous = "", False, ""
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = line.endswith(str(program))
        elif line.startswith("fn="):
            function = line[3:]
        elif is_ours and re.match(r"[-+*\d]", line) and not previous.startswith("calls="):
            counts[function] += int(line.split()[1])
        previous = line
    return counts


def count(header: Path, option: str, backend: str, arguments: argparse.Namespace) -> dict[str, Counter[str]]:
    """For each call, its instructions by function."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        program = folder / "program"
        (folder / "gpucore.h").write_bytes(header.read_bytes())
        options = ["-O2", option, f"-DGPUCORE_BACKEND={backend.upper()}", f"-I{folder}"]
        subprocess.run([arguments.compiler, *options, ROOT / "bench/call_cost.c", "-o", program], check=True)
        stand_ins = " ".join(str(arguments.build / f"tests/drivers/libfake_{name}.so") for name in STAND_INS[backend])
        environment = os.environ | {"LD_PRELOAD": stand_ins, "GPUCORE_CACHE_DIR": name, "GPUCORE_TUNING_FILE": ""}
        environment["GPUCORE_TRUST_DRIVER"] = "1"  # a stand-in would fail every self-check
        subprocess.run(program, env=environment, stdout=subprocess.DEVNULL, check=True)  # compiles the kernels quickly
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--toggle-collect=counted", "--dump-after=counted"]
        callgrind += ["--compress-strings=no", f"--callgrind-out-file={folder}/profile"]
        lines = subprocess.check_output([*callgrind, str(program)], env=environment, text=True).splitlines()
        counts = {}
        for number, line in enumerate(lines, 1):
            calls, call = line.split(" ", 1)
            totals = instructions_by_function(folder / f"profile.{number}", program)
            counts[call] = Counter({function: total // int(calls) for function, total in totals.items()})
        return counts


def update(arguments: argparse.Namespace) -> None:
    """Without optimising, so that no function hides in its caller."""
    names = set()
    for backend in STAND_INS:
        for call, counts in count(ROOT / "gpucore.h", "-O0", backend, arguments).items():
            left = SHARE_OPTIMISED.get(call, 1) * counts.total()
            for function, instructions in counts.most_common():
                if left > 0 and function.startswith("gpucore_"):
                    names.add(function.split("'")[0])
                left -= instructions
    title = "# The functions that frequent calls run, and so stay optimised. Written by bench/call_cost.py --update."
    (ROOT / "src/hot_functions.txt").write_text("\n".join([title, *sorted(names), ""]))
    subprocess.run([sys.executable, ROOT / "tools/amalgamate.py"], check=True)


def compare(arguments: argparse.Namespace) -> bool:
    ours = count(ROOT / "gpucore.h", "-DGPUCORE_OPTIMIZE_ALL=0", arguments.backend, arguments)
    theirs = count(arguments.against, "-DGPUCORE_OPTIMIZE_ALL=1", arguments.backend, arguments)
    print(f"{'instructions a call':36}{'default':>8}{'other':>8}")
    any_slower = False
    for call, counts in ours.items():
        is_slower = call not in SHARE_OPTIMISED and counts.total() > TOLERANCE * theirs[call].total()
        any_slower |= is_slower
        causes = ", ".join(f"{name} {extra}" for name, extra in (counts - theirs[call]).most_common(4) if is_slower)
        print(f"{call:36}{counts.total():8}{theirs[call].total():8}  {causes}")
    return not any_slower


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--update", action="store_true", help="instead, rewrite that list from what the calls run on every backend")
    add("--backend", choices=STAND_INS, default="cuda", help="all but opencl run on stand-in drivers")
    add("--compiler", default="cc")
    add("--against", type=Path, default=ROOT / "gpucore.h", metavar="HEADER", help="another gpucore.h")
    add("--build", type=Path, default=ROOT / "build", help="where the stand-in drivers were built")
    arguments = parser.parse_args()
    try:
        if not arguments.update:
            return not compare(arguments)
        update(arguments)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nThis needs valgrind, PoCL, and the stand-in drivers that ./run test builds.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
