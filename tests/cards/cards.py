#!/usr/bin/env python3
"""Has the vendors' compilers build each operation's default kernels for cards that are absent, and judges the code.

Nothing may spill, products must use the card's fast instructions, and on AMD a large GEMM's main loop must be mostly
multiplies. These are counts, not timings. docs/cards.md has the rules.
"""

import argparse
import dataclasses
import fnmatch
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import listings
from compilers import Card, Hiprtc, Honeykrisp, Nvrtc, Ocloc, Radv, SpirvCross, Verdict

SKIPPED = 77

CARDS = [
    Card("radv.vega", Radv(), "vega20", "gcn"),
    Card("radv.rdna2", Radv(), "navi21", "rdna2"),
    Card("radv.rdna3", Radv(), "navi31", "rdna3"),
    Card("radv.strix", Radv(), "strix1", "rdna3"),
    Card("radv.rdna4", Radv(), "gfx1201", "rdna4"),
    Card("hiprtc.vega", Hiprtc(), "gfx906", "gcn", 60, 64),
    Card("hiprtc.cdna1", Hiprtc(), "gfx908", "cdna1", 120, 64),
    Card("hiprtc.cdna2", Hiprtc(), "gfx90a", "cdna2", 104, 64),
    Card("hiprtc.cdna3", Hiprtc(), "gfx942", "cdna3", 304, 64),
    Card("hiprtc.rdna2", Hiprtc(), "gfx1030", "rdna2", 40, 64),
    Card("hiprtc.rdna3", Hiprtc(), "gfx1100", "rdna3", 48, 64),
    Card("hiprtc.strix", Hiprtc(), "gfx1150", "rdna3", 8, 64),
    Card("hiprtc.rdna4", Hiprtc(), "gfx1201", "rdna4", 32, 64),
    Card("ocloc.tiger-lake", Ocloc(), "tgllp", "xe-lp", 6, 64),
    Card("ocloc.arc-a", Ocloc(), "dg2", "xe-hpg", 32, 64),
    Card("ocloc.arc-b", Ocloc(), "bmg", "xe2", 20, 128),
    Card("ocloc.lunar-lake", Ocloc(), "lnl", "xe2", 8, 128),
    Card("honeykrisp.m1", Honeykrisp(), "g13g", "apple"),
    Card("spirv-cross.m1", SpirvCross(), "msl", "metal"),
    Card("nvrtc.sm_75", Nvrtc(), "sm_75", "turing", 68, 64),
    Card("nvrtc.sm_86", Nvrtc(), "sm_86", "ampere", 82, 99),
    Card("nvrtc.sm_89", Nvrtc(), "sm_89", "ampere", 128, 99),
    Card("nvrtc.sm_90a", Nvrtc(), "sm_90a", "hopper", 132, 227),
    Card("nvrtc.sm_120", Nvrtc(), "sm_120", "ampere", 170, 99),
]

# The types that a family has dot products for, where it has no matrix units.
DOTS = {"gcn": ("f16", "i8"), "rdna2": ("f16", "i8"), "xe-lp": ("i8",), "apple": ()}
LEAST_SHARES = {"f16": 0.85, "i8": 0.85, "f32": 0.75}
# Cards and operations that still spill, as docs/cards.md says, and the most bytes that pass.
KNOWN_SPILLS = [
    ("ocloc.tiger-lake", "attention *", 6144),
    ("honeykrisp.m1", "attention *", 1024),
    ("ocloc.arc-b", "attention * gradient", 1024),
    ("ocloc.lunar-lake", "attention * gradient", 1024),
    ("hiprtc.vega", "attention * gradient", 512),
    ("hiprtc.rdna2", "attention * gradient", 512),
    ("nvrtc.*", "depthwise weight gradient", 32),
]
NVIDIA_VULKAN_FILES = ("coopmat_layout",)
PRODUCT_FILES = ("gemm", "attention", "attention_gradient")


@dataclass
class Kernel:
    operation: str
    config: str
    file: str
    threads: int
    shared_bytes: int
    verdict: Verdict

    @property
    def is_product(self) -> bool:
        return multiplies_tiles(self.operation, self.file)


def multiplies_tiles(operation: str, file: str) -> bool:
    is_operation = re.search(r"\b(gemm|conv|attention) ", operation)
    return bool(is_operation) and Path(file).stem in PRODUCT_FILES


def fast_opcodes(card: Card, type_name: str) -> str | None:
    if card.family in DOTS:
        return listings.DOT if type_name in DOTS[card.family] else None
    if card.family == "metal":
        return listings.MATRIX if type_name == "f16" else None
    # RADV offers no bf16 matrices on RDNA 3, and Turing has none.
    lacks_bf16 = card.family == "turing" or (card.family == "rdna3" and isinstance(card.compiler, Radv))
    return listings.MATRIX if type_name in ("f16", "i8") or (type_name == "bf16" and not lacks_bf16) else None


def allowed_spill(card: Card, operation: str) -> int:
    for cards, operations, most_bytes in KNOWN_SPILLS:
        if fnmatch.fnmatch(card.name, cards) and fnmatch.fnmatch(operation, operations):
            return most_bytes
    return 0


def faults_of(card: Card, kernel: Kernel) -> list[str]:
    """A product's name has its type, and starts with "large" if its loop is to be mostly multiplies."""
    faults = ["it spills"] if kernel.verdict.spilled_bytes > allowed_spill(card, kernel.operation) else []
    if not kernel.is_product:
        return faults
    words, loop = kernel.operation.split(), kernel.verdict.loop
    type_name = next(word for word in words if re.fullmatch(r"(b?f|i)\d+", word))
    wanted = fast_opcodes(card, type_name)
    if wanted and (wanted == listings.MATRIX or words[0] != "attention") and not re.search(wanted, " ".join(loop)):
        faults.append(f"its main loop has no {wanted}")
    if words[0] == "large" and card.compiler.syntax is listings.AMD:
        share = listings.amd_multiply_share(loop, card.family)
        if share < LEAST_SHARES[type_name]:
            faults.append(f"multiplies have {share:.1%} of its main loop")
    return faults


def describe(card: Card, kernel: Kernel, most_opcodes: int) -> str:
    verdict = kernel.verdict
    config = "/".join(re.findall(r"^\w+|(?<==)\d+", kernel.config)[:9]) if kernel.file.endswith("/gemm.cu") else ""
    line = f"{kernel.operation:26} {config or Path(kernel.file).stem:34} {kernel.threads:4} threads"
    line += f" {kernel.shared_bytes:6} shared {verdict.registers:3} registers"
    if verdict.spilled_bytes:
        line += f" {verdict.spilled_bytes} bytes spilled"
    if not verdict.loop:
        return line
    line += f" {listings.multiplies(verdict.loop, card.compiler.syntax)} multiplies of {sum(verdict.loop.values())}"
    if card.compiler.syntax is listings.AMD:
        line += f", share {listings.amd_multiply_share(verdict.loop, card.family):.1%}"
        line += f", ceiling {listings.amd_ceiling(verdict.loop, card.family):.1%}"
    mix = ", ".join(f"{count} {opcode}" for opcode, count in Counter(verdict.loop).most_common(most_opcodes))
    return f"{line}\n      {mix}" if mix else line


def cache_folder(card: Card, root: Path) -> Path:
    """Verdicts hold for one build of the compiler, and for one way of reading its output."""
    files = "".join(f"{file.resolve()} {file.stat().st_size} " for file in card.compiler.files())
    readers = "".join(Path(__file__).with_name(name).read_text() for name in ("compilers.py", "listings.py"))
    folder = root / f"{card.name}-{hashlib.sha256((files + readers).encode()).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def verdict_on(card: Card, kernel: Path, options: str, wants_loop: bool, keeps: bool) -> Verdict:
    saved = kernel.with_suffix(".json")
    if saved.exists():
        return Verdict(**json.loads(saved.read_text()))
    verdict = card.compiler.read(card, kernel, options, wants_loop or keeps)
    if wants_loop and not verdict.loop:
        verdict.loop = dict(listings.main_loop(verdict.listing, card.compiler.syntax))
    if keeps:
        kernel.with_suffix(".asm").write_text(verdict.listing)
    else:
        kernel.with_suffix(".source").unlink()
        kernel.with_suffix(".output").unlink(missing_ok=True)
    verdict.listing = ""
    kernel.with_suffix(".part").write_text(json.dumps(dataclasses.asdict(verdict)))
    kernel.with_suffix(".part").replace(saved)
    return verdict


def kernels_of(card: Card, arguments: argparse.Namespace, cache: Path) -> list[Kernel]:
    folder = cache_folder(card, cache)
    words = [str(folder), arguments.list, arguments.operations, arguments.config]
    command = card.compiler.command(card, arguments.kernels.resolve(), words)
    # The library's own cache would keep a driver from printing its code.
    environment = os.environ | {"GPUCORE_CACHE_DIR": ""}
    run = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if run.returncode != 0:
        raise RuntimeError(run.stderr[-2000:] or run.stdout[-2000:])
    kernels: list[Kernel] = []
    launches: dict[str, list[str]] = {}
    for kind, name, *fields in (line.split("\t") for line in run.stdout.splitlines() if "\t" in line):
        if kind == "missing":
            if arguments.operations == "*" and Path(name).stem not in NVIDIA_VULKAN_FILES:
                raise RuntimeError(f"{name} needs a call in operations.c, or a line that starts '// Example: '")
            continue
        if kind == "kernel":
            launches[name] = fields
            continue
        for key, (file, threads, shared_bytes, options) in launches.items():
            verdict = verdict_on(card, folder / key, options, Path(file).stem in PRODUCT_FILES, bool(arguments.keep))
            kernels.append(Kernel(name, fields[0], file, int(threads), int(shared_bytes), verdict))
            if arguments.keep:
                link = folder / f"{name.replace(' ', '_').replace('/', '_')}.{Path(file).stem}.asm"
                link.unlink(missing_ok=True)
                link.symlink_to(f"{key}.asm")
        launches = {}
    return kernels


def judge(card: Card, arguments: argparse.Namespace, cache: Path) -> int:
    """Gives the number of faults."""
    print(f"{card.name} ({card.target})", flush=True)
    try:
        kernels = kernels_of(card, arguments, cache)
    except RuntimeError as error:
        print(f"    FAULT: {error}")
        return 1
    count = 0 if kernels else 1
    for kernel in kernels:
        faults = faults_of(card, kernel)
        count += len(faults)
        if faults or kernel.verdict.spilled_bytes or not arguments.quiet:
            print(f"  {describe(card, kernel, arguments.mix)}", *faults, sep="\n    FAULT: ", flush=True)
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="the program that kernels.c makes")
    parser.add_argument("cards", nargs="+", help=f"patterns for these: {' '.join(card.name for card in CARDS)}")
    parser.add_argument("--operations", default="*", help="a pattern for the names in operations.c")
    parser.add_argument(
        "--list",
        choices=("products", "usual", "all"),
        default="usual",
        help="large GEMMs and attention; each operation; or also further shapes and types",
    )
    parser.add_argument("--config", default="", help="for GEMM, convolution and attention, in place of the default")
    parser.add_argument("--mix", type=int, default=0, metavar="N", help="show a main loop's N commonest opcodes")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave sources and disassemblies there")
    parser.add_argument("--quiet", action="store_true", help="show only kernels with faults or spills")
    arguments = parser.parse_args()
    arguments.list = os.environ.get("GPUCORE_TEST_CARDS") or arguments.list
    cards = [card for card in CARDS if any(fnmatch.fnmatch(card.name, pattern) for pattern in arguments.cards)]
    if not cards:
        parser.error("no card has such a name")
    if missing := [file for card in cards for file in card.compiler.files() if not file.exists()]:
        print(f"skipped: {missing[0]} is missing; ./run test installs it on Debian")
        return SKIPPED
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.keep or Path(os.environ.get("GPUCORE_TEST_CODE_CACHE") or scratch, "cards")
        faults = sum(judge(card, arguments, cache.resolve()) for card in cards)
    print(f"{faults} faults. The kernels were compiled, and were not run.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
