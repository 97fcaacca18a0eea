#!/usr/bin/env python3
"""Usage: command.py BENCH. Runs one backend's benchmark as a user would, on small shapes."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = Path(sys.argv[1]).resolve()
REPORT = Path(__file__).resolve().parents[2] / "bench/report.py"
NO_DEVICE = 77


def bench(*arguments: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    run = subprocess.run([BENCH, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    print(run.stdout + run.stderr)  # so that a validation layer's message is seen
    return run


class Command(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        (self.folder / "gemm.csv").write_text("m,n,k,trans_a,trans_b\n67,45,130,1,0\n")
        (self.folder / "conv.csv").write_text("n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w\n2,3,17,12,5,3,2,1,0,2,1\n")

    def results(self, *arguments: str) -> list[dict[str, Any]]:
        run = bench("--seconds", "0", "--json", "out.json", *arguments, folder=self.folder)
        self.assertEqual(run.returncode, 0)
        return list(json.loads((self.folder / "out.json").read_text())["results"])

    def test_shapes_are_checked_timed_and_reported(self) -> None:
        rows = self.results("--shapes", "gemm.csv", "--shapes", "conv.csv", "--type", "f16")
        self.assertEqual(
            [(row["case"], row["status"], row["flops"]) for row in rows],
            [("67x45x130 TN", "ok", 2 * 67 * 45 * 130), ("2x3x17x12 k5 3x2 p1,0 s2,1", "ok", 2 * 990 * 18)],
        )
        for row in rows:
            self.assertGreater(row["seconds"], 0)
            self.assertTrue(row["engine"] and row["config"].startswith(row["engine"]))
        table = subprocess.check_output([sys.executable, REPORT, self.folder / "out.json"], text=True)
        self.assertRegex(table, r"67x45x130 TN +f16 +TFLOP/s .*[0-9]")

    def test_a_refused_config_is_a_row_and_no_failure(self) -> None:
        rows = self.results("--shapes", "gemm.csv", "--no-peers", "--config", "abacus", "--config", "fma")
        self.assertEqual([(row["status"], row["engine"]) for row in rows], [("refused", ""), ("ok", "fma")])
        self.assertIn("abacus", rows[0]["message"])

    def test_overheads(self) -> None:
        rows = self.results("--suite", "overhead", "--check-only")
        self.assertEqual([row["status"] for row in rows], ["ok"] * 5)

    def test_mistakes_are_named_and_keep_the_old_results(self) -> None:
        (self.folder / "out.json").write_text("old")
        for arguments, words in [
            (["--suite", "cube"], "no suite 'cube'"),
            (["--type", "f8"], "no type 'f8'"),
            (["--seconds", "soon"], "not 'soon'"),
            (["--shapes", "absent.csv"], "absent.csv: No such file"),
            (["--json", "absent/out.json"], "absent/out.json: No such file"),
            (["--filter", "nothing"], "no case passes --filter"),
            (["--fast"], "no option '--fast'"),
            (["--type"], "--type needs a value"),
        ]:
            with self.subTest(arguments):
                run = bench("--no-peers", "--json", "out.json", *arguments, folder=self.folder)
                self.assertEqual(run.returncode, 2)
                self.assertIn(words, run.stderr)
                self.assertEqual((self.folder / "out.json").read_text(), "old")


if __name__ == "__main__":
    probe = bench("--suite", "overhead", "--filter", "read", "--check-only", "--no-peers")
    if probe.returncode == NO_DEVICE:
        print(f"skipped: {probe.stderr.removeprefix('gpucore-bench: ')}")
        sys.exit(NO_DEVICE)
    unittest.main(argv=sys.argv[:1])
