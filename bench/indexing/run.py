#!/usr/bin/env python3
"""Compares gpucore's scan, compaction, sorts and top-k with CUB's and PyTorch's, on an NVIDIA GPU.

It needs nvcc and PyTorch. A result counts only if its checksum is the peer's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]
BACKENDS = ("cuda", "hip", "opencl", "vulkan")


class Result(NamedTuple):
    microseconds: float
    checksum: str


def output_of(*command: str | Path, **variables: str) -> list[str]:
    done = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def results_of(lines: list[str]) -> dict[str, Result]:
    return {name: Result(float(time), checksum) for name, time, checksum in map(str.split, lines)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="Meson's build folder")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--scan", type=int, default=2**28, help="how many values to scan and to compact")
    parser.add_argument("--sort", type=int, default=2**26, help="how many keys to sort")
    options = parser.parse_args()
    sizes = (str(options.scan), str(options.sort))

    with tempfile.TemporaryDirectory() as folder:
        output_of("nvcc", "-O3", "-arch=native", "-o", Path(folder, "cub"), FOLDER / "cub.cu")
        peers = results_of(output_of(Path(folder, "cub"), *sizes))
    peers |= results_of(output_of(sys.executable, FOLDER / "torch_top_k.py"))

    all_agree = True
    for backend in options.backends:
        program = options.build / "bench/indexing" / f"gpucore-bench-indexing-{backend}"
        device, *lines = output_of(program, FOLDER, *sizes)
        print(f"\n{backend}: {device}\n{'work':14}{'ours, us':>10}{'peer, us':>10}{'speed':>8}")
        for name, ours in results_of(lines).items():
            peer = peers[name]
            agrees = ours.checksum == peer.checksum
            all_agree &= agrees
            verdict = f"{peer.microseconds / ours.microseconds:.2f}" if agrees else "WRONG"
            print(f"{name:14}{ours.microseconds:10.1f}{peer.microseconds:10.1f}{verdict:>8}")
    return 0 if all_agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{Path(__file__).name}: {error}")
