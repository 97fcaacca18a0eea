#!/usr/bin/env python3
"""Times this checkout's gpucore.h beside another, on the cases behind docs/performance.md.

Prints this header's speed over the other's, so above 1 is faster. Exits with 1 if a case fails, or a row's geometric
mean is slower than the tolerance allows. Results are not checked: the benchmarks and the tests do that.
"""

import argparse
import ctypes
import math
import os
import shutil
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent
BACKENDS = ("cuda", "hip", "opencl", "vulkan")
TIMER_SOURCES = [
    *("check", "contender", "inputs", "machine", "measure", "options", "ours", "problem", "reference", "selection"),
    *("suites", "support", "timer", "overhead/allocations", "overhead/ours", "overhead/overhead", "overhead/streamed"),
]
MOST_TURNS = 5
SHARE_FOR_COMPILING = 0.65

Item = TypeVar("Item")


@dataclass(frozen=True)
class Row:
    name: str
    options: tuple[str, ...]
    backends: tuple[str, ...] = BACKENDS
    by_default: bool = True


def row(name: str, options: str, *filters: str, backends: tuple[str, ...] = BACKENDS, by_default: bool = True) -> Row:
    return Row(name, (*options.split(), *(f"--filter={text}" for text in filters)), backends, by_default)


def rows_of_the_docs(shape_files: list[Path]) -> list[Row]:
    """The most important first, since a time limit cuts off the last."""
    cuda = ("cuda",)
    return [
        row("square", "--suite square", "4096x", "8192x"),
        row("llm", "--suite llm", " 1x", " 16x"),
        row("q4_0", "--suite llm --type q4_0", " 1x"),
        row("overhead", "--suite overhead --seconds 0.03", "launch", "gemm"),
        row("resnet", "--suite resnet"),
        row("reduce", "--suite reduce"),
        row("depthwise", "--suite depthwise"),
        row("epilogue", "--suite square --epilogue bias-gelu", "4096x"),
        row("mma", "--suite square --type f16 --config mma", "4096x", backends=cuda),
        row("f64,tf32,i8", "--suite llm --type f64 --type tf32 --type i8", "4096x4096x4096", backends=cuda),
        row("batches", "--suite batches", backends=cuda),
        *(
            Row(f"{path.stem}.{kind}", ("--shapes", str(path), "--type", kind))
            for path in shape_files
            for kind in (("f32",) if "conv" in path.stem else ("f16", "f32"))
        ),
        row("nchw", "--suite resnet --layout nchw", backends=cuda),
        row("gradients", "--suite gradients", backends=cuda),
        row("transfers", "--suite overhead", "1 GiB, pinned", by_default=False),
        row("streamed", "--suite overhead", "stream", by_default=False),
        row("quick", "--suite quick", by_default=False),
    ]


class Stopped(Exception):
    """A timer has no device, or has died."""


@dataclass
class Answer:
    outcome: str
    seconds: float
    name: str
    remark: str


class Timer:
    """A running bench/timer.c."""

    def __init__(self, program: Path) -> None:
        caches = {"GPUCORE_CACHE_DIR": str(program.parent / "kernel-cache"), "GPUCORE_TUNING_FILE": ""}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(program, stdin=pipe, stdout=pipe, bufsize=0, env=os.environ | caches)

    def ask(self, row: Row, index: int, *options: str) -> Answer | None:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(os.fsencode("\t".join([str(index), "--seconds=0", *row.options, *options]) + "\n"))
        except BrokenPipeError:
            self.process.wait()  # its last words are still to be read
        match self.process.stdout.readline().decode(errors="replace").rstrip("\n").split("\t"):
            case ["end"]:
                return None
            case [outcome, seconds, name, remark]:
                return Answer(outcome, float(seconds), name, remark)
            case ["stopped", *message]:
                raise Stopped(" ".join(message))
        raise Stopped(f"the timer ended with status {self.process.wait()}")


@dataclass
class Side:
    """One header's program for one backend."""

    folder: Path
    backend: str
    timers: list[Timer] = field(default_factory=list)
    ready: dict[Row, tuple[Timer, int]] = field(default_factory=dict)  # who has compiled how many of its cases
    whole: set[Row] = field(default_factory=set)
    errors: dict[Row, str] = field(default_factory=dict)


def in_parallel(work: Callable[[Item], object], items: Iterable[Item], at_once: int) -> None:
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(work, items))


def compile_c(*arguments: str | Path, folder: Path) -> None:
    subprocess.run([os.environ.get("CC", "cc"), "-std=c99", "-O2", *arguments], cwd=folder, check=True)


def flags_for(backend: str) -> tuple[list[str], list[str]]:
    """To compile and to link. On an NVIDIA card HIP is a set of inline wrappers around CUDA."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return [], []
    if backend != "hip":
        return [], []
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return (
        ["-D__HIP_PLATFORM_NVIDIA__", "-isystem", f"{toolkit}/include"],
        [f"-L{toolkit}/lib64", f"-L{toolkit}/lib64/stubs", "-lcudart", "-lnvrtc", "-lcuda"],
    )


def make_folder(folder: Path, header: Path) -> Path:
    """Libraries that were built from the same header are kept, and so are its kernels."""
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / "gpucore.h"
    if not copy.exists() or copy.read_bytes() != header.read_bytes():
        for library in folder.glob("library-*.o"):
            library.unlink()
        shutil.copyfile(header, copy)
    return folder


def build(side: Side, reads_shapes: bool) -> Path:
    """The library is optimised as in a program that just includes it."""
    library, program = f"library-{side.backend}.o", side.folder / f"timer-{side.backend}"
    to_compile, to_link = flags_for(side.backend)
    if not (side.folder / library).exists():
        macros = ["-DGPUCORE_IMPLEMENTATION", "-DGPUCORE_OPTIMIZE_ALL=0", f"-DGPUCORE_BACKEND={side.backend.upper()}"]
        compile_c(*macros, *to_compile, "-x", "c", "-c", "gpucore.h", "-o", library, folder=side.folder)
    options = ["-O1", "-DGPUCORE_EXTERN", "-D_POSIX_C_SOURCE=200809L", "-I.", f"-I{ROOT}"]
    to_link += ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc", "-lm", "-ldl", "-pthread"]
    to_link += ["-lcsv"] if reads_shapes else []
    names = TIMER_SOURCES + (["shapes", "table"] if reads_shapes else ["shapes_without_csv"])
    sources = [ROOT / f"bench/{name}.c" for name in names]
    compile_c(*options, *sources, library, "-o", program, *to_link, folder=side.folder)
    return program


def compile_kernels(side: Side, rows: list[Row], workers: int, deadline: float) -> None:
    """Each row stays with the timer that compiled it, which then has its kernels loaded and its buffers made."""
    program = build(side, any("--shapes" in row.options for row in rows))
    waiting = deque(row for row in rows if side.backend in row.backends)

    def work(_: int) -> None:
        timer = None
        while time.monotonic() < deadline:
            try:
                row = waiting.popleft()
            except IndexError:
                return
            if timer is None:
                side.timers.append(timer := Timer(program))
            count = 0
            try:
                while time.monotonic() < deadline and row not in side.whole:
                    if timer.ask(row, count, "--check-only"):
                        count += 1
                    else:
                        side.whole.add(row)
                side.ready[row] = timer, count
            except Stopped as reason:
                side.errors[row] = f"case {count}: {reason}"
                timer = None

    in_parallel(work, range(workers), workers)


def time_case(row: Row, index: int, timers: list[Timer], tolerance: float) -> tuple[float, Answer, Answer]:
    """Takes more turns only while the two differ. The ratio is NaN unless both gave a time."""
    ratios: list[float] = []
    answers = {}
    while not ratios or (len(ratios) < MOST_TURNS and abs(median(ratios) - 1) > tolerance):
        for timer in timers[:: 1 if (index + len(ratios)) % 2 else -1]:
            answer = timer.ask(row, index)
            assert answer
            answers[timer] = answer
        ours, theirs = (answers[timer] for timer in timers)
        if not (ours.seconds > 0 and theirs.seconds > 0):
            return math.nan, ours, theirs
        ratios.append(theirs.seconds / ours.seconds)
        if ratios[0] > 1 and len(ratios) == 2:  # a gain needs less proof than a loss
            break
    return median(ratios), ours, theirs


def compare(row: Row, sides: list[Side], arguments: argparse.Namespace, deadline: float) -> bool:
    """Prints a row's result on one backend, and returns whether it passes."""
    title = f"{row.name:22}{sides[0].backend:8}"
    cases: list[tuple[float, Answer, Answer]] = []
    count = min(side.ready[row][1] if row in side.ready else 0 for side in sides)
    errors = [f"{side.folder.name} header, {side.errors[row]}" for side in sides if row in side.errors]
    try:
        while len(cases) < count and time.monotonic() < deadline:
            cases.append(time_case(row, len(cases), [side.ready[row][0] for side in sides], arguments.tolerance))
    except Stopped as reason:
        errors.append(f"case {len(cases)}: {reason}")
    timed = sorted((case for case in cases if not math.isnan(case[0])), key=lambda case: case[0])
    errors += [
        f"{ours.name}: {ours.outcome} here and {theirs.outcome} there: {ours.remark} | {theirs.remark}"
        for ratio, ours, theirs in cases
        if math.isnan(ratio) and (ours.outcome != theirs.outcome or ours.outcome not in ("skipped", "refused"))
    ]

    mean = geometric_mean(case[0] for case in timed) if timed else math.nan
    is_slower = mean < 1 - arguments.tolerance
    is_whole = len(cases) == count and all(row in side.whole for side in sides)
    verdict = f"{mean:.3f} over {len(timed):3}, worst {timed[0][0]:.3f}" if timed else "not timed"
    print(title + verdict + "  SLOWER" * is_slower + "  (out of time)" * (not is_whole and not errors))
    for ratio, ours, theirs in timed[: arguments.worst]:
        if ratio < 1 - arguments.tolerance:
            configs = ours.remark if ours.remark == theirs.remark else f"{ours.remark} | was {theirs.remark}"
            print(f"    {ratio:.3f} {ours.name}, {theirs.seconds * 1e6:.1f} us there: {configs}")
    for error in errors[: arguments.worst]:
        print(f"    FAILED {error}")
    sys.stdout.flush()
    return not is_slower and not errors


def parse_arguments() -> tuple[argparse.Namespace, list[Row]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("header", type=Path, help="the other gpucore.h")
    add("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    add("--rows", nargs="+", metavar="ROW", help="only these: " + " ".join(row.name for row in rows_of_the_docs([])))
    add("--shapes", nargs="+", type=Path, default=[], metavar="FILE", help="in f32, and in f16 unless named *conv*")
    add("--seconds", type=float, default=math.inf, help="start nothing new after so long")
    add("--tolerance", type=float, default=0.02, help="a case that differs by more is timed again (0.02)")
    add("--worst", type=int, default=2, help="how many of a row's slower cases to print (2)")
    add("--folder", type=Path, default=ROOT / "build/against-release", help="keeps the programs and their kernels")
    arguments = parser.parse_args()
    for path in [arguments.header, *arguments.shapes]:
        if not path.is_file():
            parser.error(f"{path} is not a file")
    rows = {row.name: row for row in rows_of_the_docs([path.resolve() for path in arguments.shapes])}
    names = arguments.rows or [name for name, row in rows.items() if row.by_default]
    if unknown := [name for name in names if name not in rows]:
        parser.error(f"there is no row {unknown[0]}: choose from {' '.join(rows)}")
    return arguments, [rows[name] for name in names]


def main() -> int:
    start = time.monotonic()
    arguments, rows = parse_arguments()
    folders = [
        make_folder(arguments.folder.resolve() / name, header)
        for name, header in (("this", ROOT / "gpucore.h"), ("other", arguments.header))
    ]
    pairs = {backend: [Side(folder, backend) for folder in folders] for backend in arguments.backends}
    sides = [side for pair in pairs.values() for side in pair]
    workers = math.ceil((os.cpu_count() or 1) / len(sides))
    try:
        deadline = start + SHARE_FOR_COMPILING * arguments.seconds
        in_parallel(lambda side: compile_kernels(side, rows, workers, deadline), sides, len(sides))
        print(f"Compiled in {time.monotonic() - start:.0f} s. This header's speed over the other's:", flush=True)
        verdicts = [
            compare(row, pair, arguments, start + arguments.seconds)
            for row in rows
            for backend, pair in pairs.items()
            if backend in row.backends
        ]
    except subprocess.CalledProcessError:
        sys.exit("A timer could not be built; the compiler's messages are above.")
    finally:
        for side in sides:
            for timer in side.timers:
                timer.process.kill()
    print(f"Done in {time.monotonic() - start:.0f} s.")
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
