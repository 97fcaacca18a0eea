"""Checks the code in README.md and docs/, as docs/testing.md describes. Usage: code_blocks.py TOOL [PAGE...]"""

import ast
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from dataclasses import dataclass
from pathlib import Path

import fragments

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(sys.argv[1]).resolve()
PAGES = [Path(name).resolve() for name in sys.argv[2:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"(?ms)^( *)```(\S*)\n(.*?)^\1```$")
STRINGS = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')
COMPILERS = {"c": "cc -x c -std=c99", "cpp": "c++ -x c++ -std=c++11"}
STRICT = "-Wall -Wextra -pedantic -Werror"
FORGIVEN_IN_A_FRAGMENT = "-Wno-unused -Wno-unused-parameter -Wno-return-type -Wno-uninitialized"


class WrongBlock(Exception):
    pass


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    following_text: str | None

    @property
    def line_directive(self) -> str:
        return f'#line {self.line} "{self.page}"\n'


def blocks_of(page: Path, text: str) -> list[Block]:
    fences = list(FENCE.finditer(text))
    return [
        Block(
            page,
            text.count("\n", 0, fence.start(3)) + 1,
            fence[2],
            textwrap.dedent(fence[3]),
            following[3] if following and following[2] == "text" else None,
        )
        for fence, following in zip(fences, [*fences[1:], None], strict=False)
    ]


def attempt(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})


def run(command: list[str]) -> str:
    result = attempt(command)
    if result.returncode:
        raise WrongBlock(result.stdout + result.stderr)
    return result.stdout


def compile_command(block: Block, options: str) -> list[str]:
    return [*f"{COMPILERS[block.language]} {STRICT} {options}".split(), f"-I{ROOT}"]


def check_kernels(source: str) -> None:
    Path("kernels.cu").write_text(source)
    run([str(TOOL), "check", "kernels.cu"])


def check_program(block: Block) -> None:
    comments = re.findall(r"(?m)\b(?:printf|puts)\(.*/\* (.*) \*/$", block.code)
    stated = block.following_text or "".join(f"{comment}\n" for comment in comments)
    if not stated:
        raise WrongBlock("state what the program prints, in a `text` block after it or a comment beside each printf")
    Path("program.c").write_text(block.line_directive + block.code)
    run([f"{ROOT}/tests/cached_cc", *compile_command(block, "-DGPUCORE_BACKEND=OPENCL -o program program.c")])
    if (printed := run(["./program"])) != stated:
        raise WrongBlock(f"it printed\n{printed}but the page says\n{stated}")


def check_fragment(block: Block) -> None:
    command = compile_command(block, f"{FORGIVEN_IN_A_FRAGMENT} -DGPUCORE_EXTERN -fsyntax-only -")
    undeclared: set[str] = set()
    while True:
        result = attempt(command, fragments.source_of(block.code, undeclared, block.line_directive))
        if not result.returncode:
            break
        found = re.findall(r"'(\w+)' (?:undeclared|was not declared)|undeclared identifier '(\w+)'", result.stderr)
        names = {by_gcc or by_clang for by_gcc, by_clang in found}
        if names <= undeclared:
            raise WrongBlock(result.stderr)
        undeclared |= names
    for literal in STRINGS.findall(block.code):
        if "__global__" in literal:
            check_kernels(ast.literal_eval(f"({literal})"))


def check(block: Block) -> None:
    if block.language == "cuda" or (block.language in COMPILERS and "__global__" in STRINGS.sub("", block.code)):
        check_kernels(block.line_directive + block.code)
    elif block.language in COMPILERS:
        (check_program if re.search(r"(?m)^int main\(", block.code) else check_fragment)(block)
    elif block.language in ("", "C", "h", "c++", "cu"):
        raise WrongBlock("name the block's language: c, cpp, cuda, or one that isn't checked")


class Manual(unittest.TestCase):
    def test_every_block(self) -> None:
        blocks = [block for page in PAGES for block in blocks_of(page, page.read_text())]
        self.assertTrue(blocks)
        for block in blocks:
            with self.subTest(f"{block.page.name}:{block.line}"):
                check(block)

    def test_mistakes_are_caught(self) -> None:
        for code, complaint in {
            "gpucore_gemm(queue, c, a, b, 1, 0);": "too few arguments",
            "gpucore_queue_wait(device);": "incompatible",
            "gpucore_gemm(queue, c, a, b, 1, 0, NULL); gpucore_buffer_destroy(c);": "incompatible",
            "gpucore_multiply(queue);": "gpucore_multiply",
            "gpucore_reduce(queue, y, x, GPUCORE_SUM, NULL);": "GPUCORE_SUM",
            "gpucore_conv_options options = {.strides = {1}};": "strides",
            'puts("__global__ void k() {" "goto end; }");': "goto",
            "__global__ void k(int *x) { *x = y; }": "'y'",
            '#include <stdio.h>\nint main(void) { puts("1"); } /* 2 */': "the page says",
            "int main(void) { return 0; }": "state what",
        }.items():
            with self.subTest(code), self.assertRaisesRegex(WrongBlock, complaint):
                (block,) = blocks_of(Path("page.md"), f"```c\n{code}\n```\n")
                check(block)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if "opencl:#" not in attempt([str(TOOL), "devices", "opencl"]).stdout:
            print("skipped: there is no OpenCL device")
            sys.exit(77)
        unittest.main(argv=sys.argv[:1])
