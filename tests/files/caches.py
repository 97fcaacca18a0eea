"""The user's cache and a shipped one, from process to process.

Usage: caches.py ADD_ONE TOOL vulkan, or caches.py ADD_ONE TOOL cuda|hip STAND_IN_DRIVER STAND_IN_COMPILER
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ADD_ONE, TOOL, BACKEND, *STAND_INS = sys.argv[1:]
COMPILER_VARIABLE = {"cuda": "GPUCORE_NVRTC", "hip": "GPUCORE_HIPRTC", "vulkan": "GPUCORE_SHADERC"}[BACKEND]
BASICS = {"GPUCORE_DEVICE": BACKEND, "GPUCORE_CACHE_DIR": "", "GPUCORE_SHIPPED_CACHE_DIR": "", "VULKAN_SDK": ""}
if STAND_INS:
    DRIVER, COMPILER = (str(Path(library).resolve()) for library in STAND_INS)
    BASICS |= {"LD_PRELOAD": DRIVER, COMPILER_VARIABLE: COMPILER}
NO_COMPILER = {COMPILER_VARIABLE: "/nowhere/libnvrtc.so" if BACKEND == "cuda" else "", "PATH": "/nowhere"}
MISSING_COMPILER = {"cuda": "libnvrtc.so", "hip": "libhiprtc.so", "vulkan": "no GLSL compiler"}[BACKEND]
NEWER_COMPILER = {"FAKE_RTC_VERSION": "12050" if BACKEND == "cuda" else "9010"}
NEWER_DRIVER = {"FAKE_GPU_VERSION": "13000" if BACKEND == "cuda" else "990100000"}

needs_compiler = unittest.skipIf(BACKEND == "vulkan", "Vulkan needs no compiler")
on_stand_ins = unittest.skipUnless(STAND_INS, "only a stand-in's version can change")


def tuning_file_of(*fields: str) -> str:
    record = "".join(f"{field}\t" for field in fields)
    checksum = 2166136261
    for byte in record.encode():
        checksum = (checksum ^ byte) * 16777619 % 2**32
    return f"gpucore tuning 1\n{record}{checksum}\nend\n"


class Caches(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.cache = self.folder / "cache"
        self.shapes = self.folder / "shapes.csv"
        self.shapes.write_text("m,n,k\n256,256,256\n")
        self.own = {"GPUCORE_CACHE_DIR": str(self.cache)}
        self.shipped = {"GPUCORE_SHIPPED_CACHE_DIR": str(self.cache)}

    def run_program(self, settings: dict[str, str], *command: str | Path, status: int = 0) -> str:
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | BASICS | settings)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def run_application(self, settings: dict[str, str], *arguments: str) -> dict[str, str]:
        lines = self.run_program(settings, ADD_ONE, *arguments).splitlines()
        return {name: value for name, _, value in (line.partition(": ") for line in lines)}

    def compiles_to_add_one(self, settings: dict[str, str], *arguments: str) -> int:
        report = self.run_application(settings, *arguments)
        self.assertEqual(report["outcome"], "2 3")
        return int(report["compiles"])

    def precompile(self, *options: str | Path, status: int = 0) -> str:
        cases: list[str | Path] = ["--shapes", self.shapes, "--type", "f16"]
        return self.run_program({}, TOOL, "precompile", *cases, *options, status=status)

    def test_eight_processes_start_on_an_empty_cache(self) -> None:
        with ThreadPoolExecutor(8) as pool:
            self.assertGreater(sum(pool.map(self.compiles_to_add_one, [self.own] * 8)), 0)
        self.assertEqual(self.compiles_to_add_one(self.own), 0)
        self.assertEqual(list(self.cache.glob("compiled/*.tmp")), [])

    def test_damaged_entries_are_built_again(self) -> None:
        self.compiles_to_add_one(self.own)
        for damage in ("emptied", "halved", "changed"):
            for entry in self.cache.glob("compiled/*"):
                sound = entry.read_bytes()
                half, rest = sound[: len(sound) // 2], sound[len(sound) // 2 :]
                changed = half + bytes([rest[0] ^ 1]) + rest[1:]
                entry.write_bytes({"emptied": b"", "halved": half, "changed": changed}[damage])
            self.assertEqual(self.compiles_to_add_one(self.own), 1)
            self.assertEqual(self.compiles_to_add_one(self.own), 0)

    @unittest.skipIf(STAND_INS, "only GLSL is compiled by another program")
    def test_a_compiler_s_unfinished_output_is_not_kept(self) -> None:
        real = shutil.which("glslc") or shutil.which("glslangValidator")
        assert real
        wrapper = self.folder / Path(real).name
        wrapper.write_text(
            f'#!/bin/sh\n"{real}" "$@" >/dev/null\nfor source; do :; done\n'
            f'"{shutil.which("truncate")}" --size="$CUT" "${{source%.comp}}.spv"\n'
        )
        wrapper.chmod(0o755)
        settings = self.own | {"PATH": str(self.folder), "GPUCORE_SHADERC": ""}
        for size in ("0", "-64"):
            self.assertIn("is the disk", self.run_program(settings | {"CUT": size}, ADD_ONE, "glsl", status=1))
        self.assertEqual(self.compiles_to_add_one(settings | {"CUT": "-0"}, "glsl"), 1)

    @unittest.skipIf(STAND_INS, "only Vulkan does without a compiler")
    def test_only_a_native_glsl_kernel_needs_a_compiler(self) -> None:
        self.assertEqual(self.compiles_to_add_one(NO_COMPILER), 1)
        self.assertIn(MISSING_COMPILER, self.run_program(NO_COMPILER, ADD_ONE, "glsl", status=77))
        self.assertEqual(self.compiles_to_add_one(self.own, "glsl"), 1)
        self.assertEqual(self.compiles_to_add_one(self.shipped | NO_COMPILER, "glsl"), 0)

    @on_stand_ins
    def test_another_compiler_compiles_again(self) -> None:
        self.assertEqual(self.compiles_to_add_one(self.own), 1)
        self.assertEqual(self.compiles_to_add_one(self.shipped | NEWER_COMPILER), 1)
        self.assertEqual(self.compiles_to_add_one(self.own | NEWER_COMPILER), 1)
        self.assertEqual(self.compiles_to_add_one(self.own), 0)

    @needs_compiler
    def test_an_application_s_own_cache_can_be_shipped(self) -> None:
        self.compiles_to_add_one(self.own)
        self.assertIn(MISSING_COMPILER, self.run_program(self.own | NO_COMPILER, ADD_ONE, status=77))
        moved = shutil.move(self.cache, self.folder / "installed")
        settings = NO_COMPILER | {"GPUCORE_SHIPPED_CACHE_DIR": str(moved)}
        self.assertEqual(self.compiles_to_add_one(settings), 0)
        self.assertIn(f"{BACKEND}:#0", self.run_program(settings, TOOL, "devices", BACKEND))
        miss = self.run_program(settings, ADD_ONE, "gemm", status=77)
        self.assertIn(f"gemm: the shipped cache {moved} lacks this kernel", miss)
        self.assertIn(MISSING_COMPILER, miss)

    def test_the_tool_builds_a_cache_for_everyone(self) -> None:
        output = self.precompile("--to", self.cache)
        report = self.run_application(self.shipped | NO_COMPILER, "gemm")
        self.assertIn(report.pop("outcome"), output)
        self.assertEqual(report, {"translations": "0", "compiles": "0", "self-checks": "0"})
        for path in self.cache.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o777, 0o755 if path.is_dir() else 0o644)

    def test_the_tool_compiles_tuned_configs_and_the_defaults(self) -> None:
        tuning = self.folder / "tuning.txt"
        heading, _, driver_line, *_ = self.run_program({}, TOOL, "devices", BACKEND).splitlines()
        device, driver = f"{BACKEND}: {heading.split(maxsplit=1)[1]}", driver_line.split(maxsplit=1)[1]
        problem = "256x256x256 a=F16,deep,aligned,regular b=F16,aligned,regular c=F16,aligned"
        tuning.write_text(tuning_file_of(device, driver, "gemm", problem, "time", "fma splits=4", "front", "1", "0"))
        self.precompile("--to", self.cache, "--file", tuning)
        for file, is_tuned in ((str(tuning), True), ("", False)):
            report = self.run_application(self.shipped | NO_COMPILER | {"GPUCORE_TUNING_FILE": file}, "gemm")
            self.assertEqual(re.fullmatch("fma .* splits=4", report["outcome"]) is not None, is_tuned)

    @on_stand_ins
    def test_a_newer_driver_repeats_the_self_checks_and_needs_no_compiler(self) -> None:
        built = self.run_application(self.own, "gemm")
        self.assertNotEqual(built["self-checks"], "0")
        report = self.run_application(self.shipped | NO_COMPILER | NEWER_DRIVER, "gemm")
        self.assertEqual(report, built | {"translations": "0", "compiles": "0"})

    @on_stand_ins
    def test_a_cache_for_another_kind_of_device_is_named(self) -> None:
        second = {"GPUCORE_DEVICE": f"{BACKEND}:#1"}
        self.compiles_to_add_one(self.own | second)
        self.assertEqual(self.compiles_to_add_one(self.shipped | NO_COMPILER), 0)
        first = {"GPUCORE_DEVICE": f"{BACKEND}:#0"}
        refusal = self.run_program(self.shipped | NO_COMPILER | first, ADD_ONE, status=77)
        self.assertIn("was not built for Stand-in 0", refusal)

    @needs_compiler
    def test_a_folder_that_is_no_cache_is_named(self) -> None:
        self.assertIn("has no folder `compiled`", self.run_program(self.shipped | NO_COMPILER, ADD_ONE, status=77))

    def test_mistakes_are_named(self) -> None:
        self.assertIn("--to FOLDER", self.precompile(status=2))
        self.assertIn("missing.txt", self.precompile("--to", self.cache, "--file", "missing.txt", status=2))
        self.assertIn("can't write to /dev/null/cache", self.precompile("--to", "/dev/null/cache", status=1))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
