"""The vendors' compilers: how `kernels` reaches each, and how to read what it made of a kernel."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import listings

WITHIN = Path(__file__).resolve().parent.parent / "within"


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=folder)
    if run.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{run.stdout}{run.stderr}")
    return run.stdout


EXTRAS = Path(output_of(WITHIN, "--extras").strip())
ROOT = EXTRAS / "cards"  # see install.sh
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
# Those packages need their own C library.
LOADER: list[str | Path] = [LIBRARIES / "ld-linux-x86-64.so.2", "--library-path", LIBRARIES]


@dataclass(frozen=True)
class Card:
    name: str
    compiler: "Compiler"
    target: str  # as the compiler names it
    family: str
    units: int = 0  # these two where no driver says
    shared_kib: int = 0


@dataclass
class Verdict:
    registers: int
    spilled_bytes: int  # and those of arrays that missed the registers
    loop: dict[str, int] = field(default_factory=dict)  # how many of each opcode
    listing: str = ""


def number_after(name: str, text: str) -> int:
    found = re.search(rf"{name}:? +(\d+)", text)
    if not found:
        raise RuntimeError(f"the compiler doesn't give its {name}")
    return int(found[1])


class Compiler:
    syntax: listings.Syntax

    def files(self) -> list[Path]:
        """Those that make its version. Without one of them, it is not installed."""
        raise NotImplementedError

    def command(self, card: Card, program: Path, arguments: list[str]) -> list[str | Path]:
        raise NotImplementedError

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        """`kernel` is the path of its source and its output, but for their suffixes."""
        raise NotImplementedError


class Mesa(Compiler):
    driver: str
    shim: str
    backend = "vulkan"

    def settings(self, card: Card) -> list[str]:
        raise NotImplementedError

    def files(self) -> list[Path]:
        return [LIBRARIES / f"libvulkan_{self.driver}.so", LIBRARIES / f"lib{self.shim}_noop_drm_shim.so"]

    def command(self, card: Card, program: Path, arguments: list[str]) -> list[str | Path]:
        manifest = ROOT / f"usr/share/vulkan/icd.d/{self.driver}_icd.json"
        settings = [f"VK_DRIVER_FILES={manifest}", "VK_LOADER_LAYERS_DISABLE=~all~", "MESA_SHADER_CACHE_DISABLE=true"]
        loader = [*LOADER, "--preload", self.files()[1]]
        return ["env", *settings, *self.settings(card), *loader, program, *arguments, self.backend]


class Radv(Mesa):
    driver, shim, syntax = "radeon", "amdgpu", listings.AMD

    def settings(self, card: Card) -> list[str]:
        return [f"AMDGPU_GPU_ID={card.target}", "RADV_DEBUG=cs,asm,shaderstats,nocache"]

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        text = kernel.with_suffix(".output").read_text()
        spilled = number_after("Scratch size", text) + 4 * number_after("Spilled VGPRs", text)
        return Verdict(number_after("\nVGPRs", text), spilled, listing=text)


class Honeykrisp(Mesa):
    """Its SPIR-V must also become Metal's language."""

    driver, shim, syntax = "asahi", "asahi", listings.APPLE

    def files(self) -> list[Path]:
        return [*super().files(), ROOT / "usr/bin/spirv-cross"]

    def settings(self, card: Card) -> list[str]:
        return ["AGX_MESA_DEBUG=shaderdb,shaders"]

    def in_metal(self, kernel: Path) -> str:
        return output_of(*LOADER, self.files()[-1], "--msl", "--msl-version", "30100", kernel.with_suffix(".source"))

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        self.in_metal(kernel)
        text = kernel.with_suffix(".output").read_text()
        halves, scratch, spills = re.findall(r"(\d+) gprs,.* (\d+) scratch,.* (\d+):\d+ spills", text)[-1]
        return Verdict((int(halves) + 1) // 2, int(scratch) or 4 * int(spills), listing=listings.with_labels(text))


class SpirvCross(Honeykrisp):
    """As under MoltenVK, which has matrices of 8 by 8. Metal's own compiler can't run here, so nothing is counted."""

    backend = "metal"

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        text = self.in_metal(kernel)
        return Verdict(0, 0, dict(Counter(re.findall("simdgroup_multiply_accumulate", text))), text)


class Hiprtc(Compiler):
    syntax = listings.AMD
    tools = EXTRAS / "hip/bin"

    def files(self) -> list[Path]:
        return [EXTRAS / "hip/lib/libhiprtc.so", EXTRAS / "hip/lib/libamd_comgr.so", self.tools / "llvm-objdump"]

    def command(self, card: Card, program: Path, arguments: list[str]) -> list[str | Path]:
        return [WITHIN, "hiprtc", program, *arguments, "hip", card.target, str(card.units), str(card.shared_kib)]

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        code = kernel.with_suffix(".output")
        notes = output_of(self.tools / "llvm-readelf", "--notes", code)
        spilled = number_after("private_segment_fixed_size", notes) + 4 * number_after("vgpr_spill_count", notes)
        listing = output_of(self.tools / "llvm-objdump", "-d", "--symbolize-operands", code) if wants_listing else ""
        return Verdict(number_after(r"\.vgpr_count", notes), spilled, listing=listing)


class Ocloc(Compiler):
    syntax = listings.INTEL

    def files(self) -> list[Path]:
        return [LIBRARIES / "libigc.so.2", max(ROOT.glob("usr/bin/ocloc*"), default=ROOT / "usr/bin/ocloc")]

    def run(self, card: Card, folder: str, *arguments: str | Path) -> str:
        return output_of(*LOADER, self.files()[-1], *arguments, "-device", card.target, folder=Path(folder))

    def command(self, card: Card, program: Path, arguments: list[str]) -> list[str | Path]:
        with tempfile.TemporaryDirectory() as folder:
            extensions = self.run(card, folder, "query", "CL_DEVICE_EXTENSIONS")
        facts = [card.target, str(card.units), str(card.shared_kib), "16" if card.family == "xe2" else "8", extensions]
        return [program, *arguments, "opencl", *facts]

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        with tempfile.TemporaryDirectory() as folder:
            source = kernel.with_suffix(".source")
            self.run(card, folder, "compile", "-file", source, "-options", options, "-output", "k", "-output_no_suffix")
            self.run(card, folder, "disasm", "-file", "k.bin", "-dump", ".")
            facts = Path(folder, ".ze_info").read_text().split("_kernel\n")[1]
            listing = next(Path(folder).glob(".text.*_kernel.asm")).read_text()
        spilled = sum(int(size) for size in re.findall(r"(?:spill|private)_size: +(\d+)", facts))
        lanes_per_register = 16 if card.family == "xe2" else 8
        registers = number_after("grf_count", facts) * lanes_per_register // number_after("simd_size", facts)
        return Verdict(registers, spilled, listing=listing)


class Nvrtc(Compiler):
    """It runs ptxas itself."""

    syntax = listings.NVIDIA

    def files(self) -> list[Path]:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        compilers = [*EXTRAS.glob("nvrtc/lib/libnvrtc.so.*"), *toolkit.glob("lib64/libnvrtc.so.*")]
        disassembler = shutil.which("nvdisasm") or EXTRAS / "nvdisasm/bin/nvdisasm"
        return [min(compilers, default=toolkit / "lib64/libnvrtc.so"), Path(disassembler)]

    def command(self, card: Card, program: Path, arguments: list[str]) -> list[str | Path]:
        return [WITHIN, "nvrtc", program, *arguments, "cuda", card.target, str(card.units), str(card.shared_kib)]

    def read(self, card: Card, kernel: Path, options: str, wants_listing: bool) -> Verdict:
        cubin = kernel.with_suffix(".output")
        dump = output_of("readelf", "--hex-dump=.nv.info", cubin)
        words = bytes.fromhex("".join(line[13:48] for line in dump.splitlines() if line.startswith("  0x")))
        # Each attribute is its format, its number, its size, a function and a value.
        registers, frame_bytes = (
            max(struct.unpack("<I", value)[0] for value in re.findall(b"\x04%c\x08\x00....(....)" % n, words, re.S))
            for n in (0x2F, 0x11)
        )
        return Verdict(registers, frame_bytes, listing=output_of(self.files()[1], "-c", cubin) if wants_listing else "")
