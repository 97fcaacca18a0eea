"""`gpucore selftest`, and the self-check. Usage: command.py TOOL CLASS [HIP_STAND_IN HIPRTC_STAND_IN FIRST_PROGRAM]"""

import getpass
import os
import re
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOL, *STAND_INS = (str(Path(word).resolve()) for word in [sys.argv[1], *sys.argv[3:5]])
FIRST_PROGRAM = Path(sys.argv[-1]).resolve()
SKIPPED = 77


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = os.environ | {"GPUCORE_CACHE_DIR": str(self.folder / "cache")}

    def run_program(self, *command, **variables):
        environment = self.environment | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def selftest(self, *arguments, **variables):
        result = self.run_program(TOOL, "selftest", *arguments, **variables)
        path = self.folder / "gpucore-selftest.txt"
        self.report = path.read_text() if path.exists() else ""
        return result


class Whole(Case):
    def test_all_passes_and_every_template_has_run(self):
        result = self.selftest("--budget", "3000", GPUCORE_LOG="debug", GALLIVM_PERF="nopt")
        if "no usable device" in self.report:
            print("skipped:", result.stderr.splitlines()[0], flush=True)
            os._exit(SKIPPED)
        self.assertEqual(result.returncode, 0, self.report)
        self.assertRegex(self.report, r"(?m)^engine +fma +ok  F32 F16 BF16 I8 Q8_0$")
        self.assertRegex(self.report, r"(?m)^speed +gemm F16 +ok  [\d.]+ GFLOP/s")
        self.assertLess(len(self.report), 5000)
        for personal in getpass.getuser(), socket.gethostname(), str(Path.home()), str(self.folder):
            self.assertNotRegex(self.report, rf"(?<!\w){re.escape(personal)}(?!\w)")

        # The first makes the tuner's data, and no result. The second is itself a check.
        without_proof = {"kernels/trial.cu", "kernels/coopmat_layout.cu"}
        templates = {f"kernels/{path.name}" for path in ROOT.glob("kernels/*.cu")}
        reached = set(re.findall(r"translated \w+ of (\S+)", result.stderr))
        self.assertEqual(templates - reached - without_proof, set(), "these need a proof: see src/ops/proof.h")


class Race(Case):
    def test_the_faster_of_the_matrix_units_and_fma_is_used(self):
        pattern = r"coopmat F16 takes (\d+) us where fma takes (\d+) us"
        settings = {"GPUCORE_TRUST_DRIVER": "0", "GPUCORE_LOG": "info", "GALLIVM_PERF": "nopt"}
        result = self.selftest("--budget", "1000", "--filter", "speed gemm F16", **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        ((matrix_units, fma),) = re.findall(pattern, result.stderr)
        winner = "fma" if int(matrix_units) > 1.1 * int(fma) else "coopmat"
        self.assertIn(f"by {winner}\n", self.report)

        again = self.selftest("--budget", "1000", "--filter", "speed gemm F16", **settings)
        self.assertNotRegex(again.stderr, f"{pattern}|self-check")
        self.assertIn(f"by {winner}\n", self.report)


class OnAStandIn(Case):
    """Its kernels do nothing, so every result is wrong."""

    def setUp(self):
        super().setUp()
        del self.environment["GPUCORE_TRUST_DRIVER"]
        self.environment |= {"LD_PRELOAD": ":".join(STAND_INS), "GPUCORE_DEVICE": "hip"}

    def test_every_operation_begins_with_a_proof(self):
        unproved = [path.name for path in ROOT.glob("src/ops/*.c") if "operation_begin(queue" in path.read_text()]
        self.assertEqual(unproved, [], "use gpucore_operation_begin_proved")

    def test_a_wrong_operation_is_refused_and_the_verdict_kept(self):
        first, second = (self.run_program(FIRST_PROGRAM, GPUCORE_LOG="info") for _ in range(2))
        for result in first, second:
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, r"gpucore_gemm: it failed its self-check for F32, since the driver \(HIP")
        self.assertRegex(first.stderr, r"gave -77 for [-\d.]+, in element 0")
        self.assertNotIn("gave", second.stderr)
        self.assertEqual(self.run_program(FIRST_PROGRAM, GPUCORE_TRUST_DRIVER="1").returncode, 0)

    def test_every_proof_notices(self):
        self.assertEqual(self.selftest("--filter", "operation").returncode, 1)
        outcomes = re.findall(r"(?m)^operation +\w+ +(\w+)", self.report)
        self.assertEqual(set(outcomes), {"WRONG"}, self.report)

    def test_an_engine_that_crashes_or_hangs_is_named(self):
        for variable, outcome in {
            "FAKE_RTC_CRASHES_ON": r"CRASHED  F\d+ \(signal 11\)",
            "FAKE_RTC_HANGS_ON": "HUNG",
        }.items():
            filters = ["--filter", "engine mfma", "--filter", "engine wgmma", "--filter", "operation rope"]
            self.assertEqual(self.selftest("--budget", "10", *filters, **{variable: "amdgcn_mfma"}).returncode, 1)
            self.assertRegex(self.report, rf"(?m)^engine +mfma +{outcome}")
            self.assertRegex(self.report, r"(?m)^engine +wgmma +absent\n")
            self.assertRegex(self.report, r"(?m)^operation +rope +WRONG")

    def test_a_missing_device_is_reported_without_its_paths(self):
        self.assertEqual(self.selftest("--device", "hip:/home/someone").returncode, 1)
        self.assertRegex(self.report, r"(?m)^device +FAILED  no usable device")
        self.assertNotIn("someone", self.report)

    def test_wrong_options_are_named(self):
        for arguments, status, words in [
            (["--filter", "nothing"], 2, "--filter"),
            (["--budget", "soon"], 2, "--budget"),
            (["--file", "missing/report.txt"], 1, "missing/report.txt"),
        ]:
            result = self.selftest(*arguments)
            self.assertEqual((result.returncode, self.report), (status, ""))
            self.assertIn(words, result.stderr)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], sys.argv[2]])
