"""Builds programs with MinGW and runs them under Wine, which hands OpenCL and Vulkan on to the host's drivers.

Usage: xvfb-run under_wine.py    (Wine's Vulkan needs a display)
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
CONSUMER = ROOT / "tests/install/consumer"
FOLDER = tempfile.TemporaryDirectory(prefix="gpucore-wine-", ignore_cleanup_errors=True)
PREFIX = Path(FOLDER.name) / "prefix"
PRODUCT = "58 64 139 154 -> 830"


def build(options: str, *sources: Path, text: str = "") -> None:
    command = ["x86_64-w64-mingw32-gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT}"]
    words = shlex.split(options)
    launcher = ["ccache"] if shutil.which("ccache") else []
    for source in sources:
        subprocess.run([*launcher, *command, *(word for word in words if word[:2] == "-D"), "-c", source], check=True)
    objects = [f"{source.stem}.o" for source in sources]
    # Microsoft's linker gives the main thread a stack of 1 MiB.
    subprocess.run([*command, "-Wl,--stack,1048576", *objects, *words], input=text, text=True, check=True)


def run_once(line: str, variables: dict[str, str]) -> tuple[int, str]:
    # Not a pipe, which Wine's services would hold open.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        command = ["wine", *shlex.split(line)]
        status = subprocess.run(
            command, stdout=output, stderr=output, env=os.environ | variables, timeout=200
        ).returncode
        output.seek(0)
        return status, output.read()


def wine(line: str, **variables: str) -> str:
    # On a busy machine, Wine now and then fails to start a process. A program that fails by itself says why.
    for _ in range(3):
        status, output = run_once(line, variables)
        if status != 1 or (output.strip() and "could not be started" not in output):
            break
    if status:
        raise AssertionError(f"{line} exited with {status}:\n{output}")
    return output


def twice_at_once(line: str, **variables: str) -> list[str]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda _: wine(line, **variables), range(2)))


def windows_path(path: str) -> str:
    return "Z:" + str(Path(path).resolve()).replace("/", "\\")


def in_profile(pattern: str) -> list[Path]:
    return list(PREFIX.glob(f"drive_c/users/*/AppData/{pattern}"))


def setUpModule() -> None:
    unittest.addModuleCleanup(FOLDER.cleanup)
    os.chdir(FOLDER.name)
    for variable in [name for name in os.environ if name.startswith("GPUCORE_")]:
        del os.environ[variable]
    # These would open a dialogue, or add to the user's menus.
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe="
    os.environ.update(WINEPREFIX=str(PREFIX), WINEDEBUG="-all")
    os.environ["VULKAN_SDK"] = windows_path("an SDK")
    PREFIX.mkdir()
    subprocess.run(["wineserver", "--persistent"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    unittest.addModuleCleanup(subprocess.run, "wineserver --kill; wineserver --wait", shell=True)
    wine("wineboot --init")

    Path("an SDK/bin").mkdir(parents=True)
    build("-o 'an SDK/bin/glslc.exe'", HERE / "glslc.c")
    build("-o system.exe", HERE / "system.c")
    library = ROOT / "tools/library.c"
    build("-shared -static-libgcc -DGPUCORE_EXPORT=__declspec(dllexport) -o gpucore.dll", library)
    for example in "first_program", "tuned_filter":
        build(f"-DGPUCORE_EXTERN -o {example}.exe gpucore.dll", ROOT / f"examples/{example}.c")


class Windows(unittest.TestCase):
    def test_missing_drivers_are_named(self) -> None:
        self.assertRegex(wine("system.exe list cuda"), "^0: nvcuda.dll")
        self.assertRegex(wine("system.exe list hip"), "^0: amdhip64")

    def test_the_host_s_devices_are_listed(self) -> None:
        for backend in "opencl", "vulkan":
            self.assertRegex(wine(f"system.exe list {backend}"), r"(?m)^[1-9]\d*: \w")

    def test_threads_share_a_lock_but_not_an_error(self) -> None:
        total, _, milliseconds, _ = wine("system.exe lock").split()
        self.assertEqual(total, "400")
        self.assertGreaterEqual(int(milliseconds), 300, "the clock missed the sleeps")

    def test_processes_take_turns_at_a_file(self) -> None:
        Path("shared.txt").write_bytes(b"")
        twice_at_once("system.exe append")
        self.assertEqual(Path("shared.txt").read_bytes(), b"\n" * 800)

    def test_a_file_is_replaced_once_its_reader_is_done(self) -> None:
        Path("shared.txt").write_text("old")
        self.assertEqual((wine("system.exe replace"), Path("shared.txt").read_text()), ("1\n", "new"))

    def test_a_library_finds_the_ones_beside_it(self) -> None:
        build("-shared -o 'an SDK/bin/inner.dll' -x c -", text="int inner(void) { return 41; }")
        outer = "int inner(void); int outer(void) { return inner() + 1; }"
        build("-shared -o 'an SDK/bin/outer.dll' -x c - -x none 'an SDK/bin/inner.dll'", text=outer)
        for path in windows_path("an SDK") + "/bin/outer.dll", "an SDK/bin/outer.dll":
            self.assertEqual(wine(f"system.exe call '{path}'").split(), ["42"])

    def test_hip_finds_the_sdk_s_compiler_whatever_the_display_driver_s_version(self) -> None:
        names = set(re.findall(r'"(hip[A-Za-z]\w+)"', (ROOT / "backends/hip/amd.c").read_text()))
        stubs = "".join(
            f"int {name}(void) {{ return 0; }}" for name in names if f"{name}(" not in (HERE / "rocm.c").read_text()
        )

        def install(path: str, version: str) -> None:
            major, minor = version.split(".")
            hidden = "" if "hiprtc" in path else "-Wl,--exclude-symbols,hiprtcVersion"
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            build(f"-shared -DMAJOR={major} -DMINOR={minor} {hidden} -o {path} -x c -", HERE / "rocm.c", text=stubs)

        def opened() -> str:
            paths = {"HIP_PATH": windows_path("rocm") + "\\", "WINEPATH": windows_path("driver")}
            return wine("system.exe open", GPUCORE_DEVICE="hip", GPUCORE_LOG="info", **paths)

        install("rocm/bin/hiprtc0601.dll", "6.1")
        install("rocm/bin/hiprtc-builtins0609.dll", "6.9")
        install("driver/amdhip64_7.dll", "7.1")
        self.assertRegex(opened(), r"runtime 7\.1 .*hiprtc 6\.1")
        install("driver/amdhip64_6.dll", "6.4")
        self.assertRegex(opened(), r"runtime 6\.4 .*hiprtc 6\.1")

    def test_two_source_files_share_handles_and_errors(self) -> None:
        build("-DGPUCORE_BACKEND=OPENCL -o consumer.exe", CONSUMER / "main.c", CONSUMER / "other_file.c")
        self.assertIn("gives 42", wine("consumer.exe"))

    def test_a_wrong_kernel_gets_a_message(self) -> None:
        Path("wrong.cu").write_text("__global__ void k(int *x) {\n    *x = y;\n}\n")
        self.assertRegex(wine("system.exe compile wrong.cu", GPUCORE_DEVICE="opencl"), r"^5 .*:2:10: ")

    def test_the_deepest_nesting_fits_the_stack(self) -> None:
        for before, after in ("(", ")"), ("abs(", ")"), ("- ", ""), ("*x + ", ""), ("{", ";}"), ("if (*x) ", ""):
            Path("deep.cu").write_text(f"__global__ void k(int *x) {{ {before * 5000} *x {after * 5000}; }}")
            self.assertRegex(wine("system.exe compile deep.cu", GPUCORE_DEVICE="opencl"), r"^5 .*deep")

    def test_opencl_runs_operations_and_kernels(self) -> None:
        self.assertIn(PRODUCT, wine("first_program.exe", GPUCORE_DEVICE="opencl"))

    def test_vulkan_needs_no_compiler_and_caches_in_the_profile(self) -> None:
        settings = {"GPUCORE_DEVICE": "vulkan", "GPUCORE_LOG": "info"}
        cold = wine("first_program.exe", **settings)
        self.assertRegex(cold, f"(?s)compiled multiply.*{PRODUCT}")
        self.assertTrue(in_profile("Local/gpucore/compiled/*.gpucore"))
        warm = wine("first_program.exe", **settings)
        self.assertIn(PRODUCT, warm)
        self.assertNotRegex(warm, "gpucore (warning|info: compiled)")

    def test_a_glsl_compiler_s_complaint_comes_back_and_its_folder_goes(self) -> None:
        Path("right.comp").write_text("#version 460\nlayout(local_size_x = 1) in;\nvoid main() {}\n")
        Path("tempo räry").mkdir()
        line = f"cmd /c 'set TEMP={windows_path('tempo räry')}&& system.exe compile right.comp'"
        self.assertRegex(wine(line, GPUCORE_DEVICE="vulkan"), r"(?m)^5 main:1: the stand-in refuses")
        self.assertRegex(wine(line, GPUCORE_DEVICE="vulkan", HOST_GLSLC=str(shutil.which("glslc"))), r"(?m)^0 ")
        self.assertEqual(list(Path("tempo räry").iterdir()), [])

    def test_tuners_share_the_file_in_the_profile(self) -> None:
        twice_at_once("tuned_filter.exe 1", GPUCORE_DEVICE="opencl")
        (path,) = in_profile("Roaming/gpucore/tuning.txt")
        self.assertRegex(path.read_bytes(), rb"(?s)\Agpucore tuning 1\n.*\tfront\t.*\nend\n\Z")


if __name__ == "__main__":
    unittest.main(verbosity=2)
