#!/usr/bin/env python3
"""`gpucore check` and `gpucore translate`, as a user runs them. The first argument is the tool."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = Path(sys.argv.pop(1)).resolve()
SOURCE = """#include "sizes.h"
__global__ void fill(double *p) { p[threadIdx.x] = SIZE * SCALE; }
template <int N> __global__ void tiled(int *p) { *p = N; }
int main() { tiled<SIZE><<<1, 1>>>(0); }
"""


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "kernels.cu").write_text(SOURCE)
        (self.folder / "sizes.h").write_text("#define SIZE 21\n")

    def run_tool(self, status: int, *arguments: str) -> str:
        result = subprocess.run([TOOL, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout + result.stderr

    def test_check_lists_every_kernel(self) -> None:
        output = self.run_tool(0, "check", "kernels.cu", "-DSCALE=2")
        self.assertEqual(output, "fill: ok, on a device with f64\ntiled<21>: ok\n")

    def test_one_refusal_fails_the_check(self) -> None:
        self.assertIn(
            "kernels.cu:2:59: error: use of undeclared identifier 'SCALE'", self.run_tool(1, "check", "kernels.cu")
        )
        self.run_tool(0, "check", "kernels.cu", "--entry", "tiled<4>")

    def test_translate_prints_each_language(self) -> None:
        for target, words in (
            ("cuda", "__global__"),
            ("hip", "__global__"),
            ("opencl", "__kernel"),
        ):
            output = self.run_tool(0, "translate", "kernels.cu", "--to", target, "--entry=fill", "-D", "SCALE=2")
            self.assertIn(words, output)
            self.assertIn("42.0", output)

    def test_translate_prints_spirv_whole(self) -> None:
        command = [TOOL, "translate", "kernels.cu", "--to", "spirv", "--entry=fill", "-DSCALE=2"]
        module = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout
        words = memoryview(module).cast("I")
        self.assertEqual((words[0], words[-1]), (0x07230203, 0x10038))  # the magic number, and OpFunctionEnd
        self.assertIn(b"fill\0", module)

    def test_headers_are_found_beside_their_includer_and_in_folders(self) -> None:
        for part, number in (("a", 40), ("b", 2)):
            (self.folder / "include" / part).mkdir(parents=True)
            (self.folder / "include" / part / "x.h").write_text('#include "config.h"')
            (self.folder / "include" / part / "config.h").write_text(f"const int {part} = {number};")
        (self.folder / "sum.cu").write_text(
            '#define X <a/x.h>\n#include X\n#include "b/x.h"\n__global__ void sum(int *p) { *p = a + b; }'
        )
        self.assertIn("= 42;", self.run_tool(0, "translate", "-I", "include", "--to=cuda", "sum.cu"))
        self.assertIn("<a/x.h> was not among", self.run_tool(1, "check", "sum.cu"))

    def test_bad_input_is_named(self) -> None:
        self.assertIn("tiled<21>", self.run_tool(2, "translate", "kernels.cu", "--to", "spirv"))
        self.assertIn("or spirv", self.run_tool(2, "translate", "kernels.cu", "--to", "glsl"))
        self.assertIn("--frob", self.run_tool(2, "check", "kernels.cu", "--frob"))
        self.assertIn("--entry", self.run_tool(2, "check", "kernels.cu", "--entry"))
        self.assertIn("--to", self.run_tool(2, "check", "kernels.cu", "--to", "spirv"))
        self.assertIn("not also sizes.h", self.run_tool(2, "check", "kernels.cu", "sizes.h"))
        self.assertIn("cannot read .", self.run_tool(1, "check", "."))
        (self.folder / "wide.cu").write_text(SOURCE, encoding="utf-16")
        self.assertIn("UTF-8", self.run_tool(1, "check", "wide.cu"))
        self.assertIn("absent.cu", self.run_tool(1, "check", "absent.cu"))
        self.assertIn("no __global__ function", self.run_tool(1, "check", "sizes.h"))


if __name__ == "__main__":
    unittest.main()
