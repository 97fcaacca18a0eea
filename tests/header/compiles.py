"""gpucore.h as a guest in other people's code. Usage: compiles.py [OPTION_THAT_FINDS_VENDOR_HEADERS...]"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
VENDOR_OPTIONS = sys.argv[1:]
INCLUDE = '#include "gpucore.h"\n'
WORDS = ["CUDA", "HIP", "OPENCL", "VULKAN", "AUTO"]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
C99 = ["-std=c99", "-x", "c"]
CXX11 = ["-std=c++11", "-x", "c++"]
FORTIFIED_ASSEMBLY = ["-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-DGPUCORE_IMPLEMENTATION", "-S"]


def run(command: list[str], text: str) -> subprocess.CompletedProcess[str]:
    """ccache needs the same paths each time, and doesn't keep what the compiler prints to stdout."""
    launcher = ["ccache"] if shutil.which("ccache") and "-ast-dump" not in command else []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "gpucore.h", folder)
        Path(folder, "program").write_text(text)
        result = subprocess.run([*launcher, *command, "program"], cwd=folder, capture_output=True, text=True)
        if Path(folder, "program.s").exists():
            result.stdout = Path(folder, "program.s").read_text()
        return result


class Header(unittest.TestCase):
    def output_of(self, command: list[str], text: str) -> str:
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        result = run(command, text)
        self.assertEqual(result.returncode, 0, result.stderr[:4000])
        return result.stdout

    def system_includes(self, compiler: str = "gcc") -> str:
        """The system's headers that ours includes on the compiler's platform."""
        lines = self.output_of([compiler, *C99, "-E", "-dI"], INCLUDE).splitlines()
        own = set(re.findall(r"(?m)^#include <.*>", (ROOT / "gpucore.h").read_text()))
        return "".join(f"{line}\n" for line in lines if line in own)

    def test_no_warning_for_any_compiler_or_backend(self) -> None:
        for compiler in (["gcc", *C99], ["clang", *C99], ["g++", *CXX11], ["clang++", *CXX11]):
            for word in WORDS:
                with self.subTest(compiler=compiler[0], word=word):
                    self.output_of([*compiler, *STRICT, f"-DGPUCORE_BACKEND={word}", "-fsyntax-only"], INCLUDE)

    def test_no_warning_in_later_standards(self) -> None:
        for compiler in (
            "gcc -x c -std=gnu2x",
            "clang -x c -std=gnu2x",
            "g++ -x c++ -std=c++20",
            "clang++ -x c++ -std=c++20",
        ):
            with self.subTest(compiler=compiler):
                self.output_of([*compiler.split(), *STRICT, "-O2", "-fsyntax-only"], INCLUDE)

    def test_no_warning_from_gcc_s_optimiser(self) -> None:
        """It finds more as it inlines, and more with the checks that distributions turn on."""
        self.output_of(["g++", *CXX11, *STRICT, *FORTIFIED_ASSEMBLY], INCLUDE)

    def test_cold_functions_give_no_warning_and_leave_the_user_s_code_optimised(self) -> None:
        """glibc's checks rely on the optimiser. The user's function is a constant only if it is inlined and folded."""
        program = INCLUDE + (
            "static int sum_to(int last) { int sum = 0; while (last) sum += last--; return sum; }\n"
            "int users_function(void) { return sum_to(10); }\n"
        )
        for compiler in (["gcc", *C99], ["clang++", *CXX11]):
            with self.subTest(compiler=compiler[0]):
                assembly = self.output_of(
                    [*compiler, *STRICT, *FORTIFIED_ASSEMBLY, "-DGPUCORE_OPTIMIZE_ALL=0"], program
                )
                self.assertTrue(re.search(r"users_function\w*:(.*\n){1,8}.*\b55\b", assembly))

    def test_it_links_with_no_flag(self) -> None:
        program = INCLUDE + "int main(void) { return gpucore_device_open(NULL, NULL) != GPUCORE_ERROR_INVALID; }\n"
        with tempfile.TemporaryDirectory() as folder:
            self.output_of(["gcc", *C99, *STRICT, "-o", f"{folder}/program"], "#include <stdio.h>\n" + program)
            self.assertEqual(subprocess.run([f"{folder}/program"]).returncode, 0)

    def test_a_wrong_word_is_an_error(self) -> None:
        for word in ("METAL", "cuda", "1", ""):
            result = run(["gcc", *C99, f"-DGPUCORE_BACKEND={word}", "-E"], INCLUDE)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn("GPUCORE_BACKEND must be", result.stderr)

    def test_the_user_s_macros_neither_mislead_nor_change(self) -> None:
        macros = [f"-D{word}=7" for word in WORDS]
        for word in WORDS[:4]:
            text = self.output_of(["gcc", *C99, *macros, f"-DGPUCORE_BACKEND={word}", "-E", "-P"], INCLUDE + word)
            self.assertEqual(set(re.findall(r"gpucore_(cuda|hip|opencl|vulkan)_backend", text)), {word.lower()})
            self.assertEqual(text.split()[-1], "7")

    def test_every_macro_is_prefixed(self) -> None:
        def macros(text: str) -> set[str]:
            return set(re.findall(r"#define (\w+)", self.output_of(["gcc", *C99, "-E", "-dM"], text)))

        added = macros(INCLUDE) - macros(self.system_includes())
        self.assertIn("GPUCORE_API", added)
        self.assertEqual({name for name in added if not name.startswith("GPUCORE_")}, set())

    def test_every_declaration_is_prefixed(self) -> None:
        at_file_scope = r"(?m)^(?:[|`]-(?:Function|Var|Typedef|Record|Enum)|[| ] [|`]-EnumConstant)Decl (?!.*implicit)"
        name = r".*?> \S+ (?:(?:used|referenced|struct|union) )*(?!definition$)(\w+)"

        def names(text: str) -> set[str]:
            tree = self.output_of(["clang", *C99, "-fsyntax-only", "-Xclang", "-ast-dump"], text)
            return set(re.findall(at_file_scope + name, tree.replace("<scratch space>", "pasted")))

        added = names(INCLUDE) - names(self.system_includes())
        self.assertLessEqual({"gpucore_launch", "gpucore_tensor", "GPUCORE_OK"}, added)
        self.assertEqual({name for name in added if not name.lower().startswith("gpucore_")}, set())

    def test_vendor_headers_may_come_before_or_after(self) -> None:
        gpu_headers = {
            "CUDA": "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>\n",
            "HIP": "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n",
            "Khronos": "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl.h>\n#include <vulkan/vulkan.h>\n",
        }
        command = ["g++", "-x", "c++", "-fsyntax-only", *VENDOR_OPTIONS]
        for vendor, includes in gpu_headers.items():
            with self.subTest(vendor=vendor):
                if run(command, includes).returncode:
                    self.skipTest(f"the {vendor} headers are not installed")
                self.output_of(command, includes + INCLUDE)
                self.output_of(command, INCLUDE + includes)

    def test_windows_h_may_come_before_or_after(self) -> None:
        command = ["x86_64-w64-mingw32-gcc", *C99, *STRICT, "-fsyntax-only"]
        sizes = (
            "typedef char same_sizes[sizeof(gpucore_win32_startup) == sizeof(STARTUPINFOA) &&"
            " offsetof(gpucore_win32_startup, flags) == offsetof(STARTUPINFOA, dwFlags) &&"
            " sizeof(gpucore_win32_process) == sizeof(PROCESS_INFORMATION) ? 1 : -1];\n"
        )
        self.output_of(command, "#include <windows.h>\n" + INCLUDE)
        self.output_of(command, INCLUDE + "#include <windows.h>\n" + sizes)

    def test_clang_finds_no_fault_in_microsoft_s_mode(self) -> None:
        """MinGW's C headers stand in for Microsoft's, and need gcc's macros until they have been read."""
        system = self.system_includes("x86_64-w64-mingw32-gcc")
        text = (
            f"#define _setjmp mingw_setjmp\n{system}#undef _setjmp\n#undef setjmp\n#define setjmp _setjmp\n"
            f"#undef __GNUC__\n#undef __clang__\n#undef __MINGW32__\n{INCLUDE}"
        )
        options = (
            "--target=x86_64-pc-windows-msvc -fgnuc-version=12 -idirafter /usr/share/mingw-w64/include -fsyntax-only"
        )
        for language in "-xc -std=c11", "-xc++ -std=c++14":
            self.output_of(f"clang {language} {options} -Werror=vla -Werror=gnu".split(), text)

    def test_extern_leaves_only_the_declarations(self) -> None:
        text = self.output_of(["gcc", *C99, "-DGPUCORE_EXTERN", "-E", "-P"], INCLUDE)
        self.assertIn("extern gpucore_status gpucore_launch", text)
        self.assertNotIn("static", text.replace("static_shared_bytes", ""))


if __name__ == "__main__":
    result = unittest.main(argv=sys.argv[:1], verbosity=2, exit=False).result
    sys.exit(not result.wasSuccessful() or (os.environ.get("CI") == "true" and bool(result.skipped)))
