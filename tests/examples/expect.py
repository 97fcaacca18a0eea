#!/usr/bin/env python3
"""Runs an example. It must print the expected line or, where there is no device, say what is missing."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
NO_DEVICE = re.compile(r"no .*device", re.IGNORECASE)
ADVICE = re.compile(r"install|driver", re.IGNORECASE)


def build_as_a_user_would(source: Path, backend: str, folder: Path) -> Path:
    shutil.copy(ROOT / "gpucore.h", folder)
    shutil.copy(source, folder)
    environment = {name: value for name, value in os.environ.items() if name not in ("CPATH", "LIBRARY_PATH")}
    command = [ROOT / "tests/cached_cc", "cc", f"-DGPUCORE_BACKEND={backend}", source.name]
    subprocess.run(command, cwd=folder, env=environment, check=True)
    return folder / "a.out"


def judge(program: Path, line: str, ranks: int = 0) -> int:
    # Open MPI 4.1's launcher sometimes crashes when several ranks send it MPI_Abort's notice at once.
    quiet = ["--mca", "orte_execute_quiet", "1"]
    launcher = ["mpirun", *quiet, "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)] if ranks else []
    run = subprocess.run([*launcher, program.resolve()], capture_output=True, text=True, check=False)
    if run.returncode == 0 and run.stdout == line + "\n":
        print(run.stdout + run.stderr)
        return 0
    if run.returncode == 1 and not run.stdout and NO_DEVICE.search(run.stderr) and ADVICE.search(run.stderr):
        print(f"skipped: {run.stderr}")
        return SKIPPED
    print(f"expected {line!r}, and got exit status {run.returncode} with:\n{run.stdout}{run.stderr}")
    return 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("line")
    parser.add_argument("program", type=Path)
    parser.add_argument("--backend", help="the program is a source file: build it for this backend with plain cc")
    parser.add_argument("--ranks", type=int, default=0, help="start this many copies with mpirun")
    arguments = parser.parse_args()
    if not arguments.backend:
        return judge(arguments.program, arguments.line, arguments.ranks)
    with tempfile.TemporaryDirectory() as folder:
        return judge(build_as_a_user_would(arguments.program, arguments.backend, Path(folder)), arguments.line)


if __name__ == "__main__":
    sys.exit(main())
