"""The `gpucore` tool's own command line. Usage: tool.py PATH_TO_TOOL"""

import os
import subprocess
import sys
import unittest

TOOL = sys.argv.pop(1)


def run(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TOOL, *arguments], capture_output=True, text=True, env=os.environ | environment)


class Tool(unittest.TestCase):
    def test_every_backend_shows_a_device_or_a_reason(self) -> None:
        result = run("devices")
        for backend in ("cuda", "hip", "opencl", "vulkan"):
            self.assertRegex(result.stdout, rf"(?m)^{backend}:(#0  \S| no device\n    \S)")
        self.assertEqual(result.returncode, 0 if ":#0" in result.stdout else 1)

    def test_a_missing_driver_comes_with_advice(self) -> None:
        result = run("devices", "vulkan", VK_ICD_FILENAMES="/nowhere", VK_DRIVER_FILES="/nowhere")
        self.assertEqual(result.returncode, 1)
        self.assertIn("install", result.stdout)

    def test_wrong_words_are_named(self) -> None:
        for arguments in (["metal"], ["devices", "metal"]):
            result = run(*arguments)
            self.assertEqual(result.returncode, 2)
            self.assertIn('"metal"', result.stderr)

    def test_help(self) -> None:
        for arguments in (["--help"], ["devices", "--help"]):
            result = run(*arguments)
            self.assertEqual(result.returncode, 0)
            self.assertIn("gpucore devices", result.stdout)


if __name__ == "__main__":
    unittest.main()
