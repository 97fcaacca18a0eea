"""`gpucore tune`, `calibrate` and `predict`, on $GPUCORE_DEVICE. Usage: commands.py PATH_TO_TOOL"""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = Path(sys.argv.pop(1)).resolve()
DEVICE = os.environ["GPUCORE_DEVICE"]


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "layers.csv").write_text("n,c,h,w,k,r,s,groups\n1,8,12,12,16,3,3,1\n1,16,10,10,16,3,3,16\n")

    def run_tool(self, line: str, status: int = 0) -> str:
        result = subprocess.run([TOOL, *line.split()], capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def test_tune_writes_the_file_the_page_and_the_table(self) -> None:
        output = self.run_tool("tune --shapes layers.csv --trials 2 --budget 1000 --file kept.txt --csv trials.csv")
        self.assertRegex(output, r"k16 3x3 p0 s1 f32: 2 of \d+ configs tried, 0 failed, 1 on the front")
        self.assertIn("g16 f32: it has no configs", output)
        with (self.folder / "trials.csv").open() as table:
            (best,) = [row for row in csv.DictReader(table) if row["standing"] == "front"]
        self.assertIn(f"\t{best['config']}\tfront\t", (self.folder / "kept.txt").read_text())
        self.assertEqual((self.folder / "tuning.html").read_text().count("<circle class='front'"), 1)

    def test_a_file_that_is_not_a_tuning_file_stays(self) -> None:
        before = (self.folder / "layers.csv").read_text()
        self.assertIn("not a tuning file", self.run_tool("tune --shapes layers.csv --file layers.csv", 1))
        self.assertIn("not a tuning file", self.run_tool("calibrate --file layers.csv", 1))
        self.assertEqual((self.folder / "layers.csv").read_text(), before)

    def test_calibrate_prints_a_profile_and_keeps_it_only_if_it_is_adopted(self) -> None:
        output = self.run_tool("calibrate --budget 1 --print --file kept.txt")
        self.assertRegex(output, r"[1-9]\d* timings in")
        self.assertRegex(output, r"(?m)^for (device|architecture) .*\n# Fitted by")
        self.assertEqual("\tprofile\t" in (self.folder / "kept.txt").read_text(), "is adopted" in output)

    def output_with_record(self, *fields: str) -> str:
        """Of running thin.csv with a tuning file that holds only this."""
        line, checksum = "\t".join([*fields, "0", "0", ""]), 2166136261
        for byte in line.encode():
            checksum = (checksum ^ byte) * 16777619 % 2**32
        (self.folder / "kept.txt").write_text(f"gpucore tuning 1\n{line}{checksum}\nend\n")
        return self.run_tool("precompile --shapes thin.csv --to cache --file kept.txt")

    def test_a_stored_profile_steers_the_choice_and_a_wrong_config_is_avoided(self) -> None:
        (self.folder / "thin.csv").write_text("m,n,k\n2,64,32\n")
        self.run_tool("tune --shapes thin.csv --trials 1 --file kept.txt")
        device, driver, *trial = (self.folder / "kept.txt").read_text().splitlines()[1].split("\t")[:6]
        usual = trial[-1]
        slow = f"{usual.split()[0]} launch=100000000"
        for fields, is_usual, words in [
            ((device, driver, "profile", "model 1", "time", slow, "fitted"), False, ""),
            (("a card", driver, "profile", "model 1", "time", slow, "fitted"), True, "it was fitted on a card"),
            ((device, driver, "profile", "model 9", "time", slow, "fitted"), True, "another version"),
            ((device, driver, "profile", "model 1", "time", slow + "x", "fitted"), True, "is a decimal number"),
            ((device, driver, *trial, "wrong"), False, ""),
        ]:
            output = self.output_with_record(*fields)
            self.assertIn(words, output)
            self.assertEqual(usual in output.split("as tuned")[1], is_usual, output)

    def test_predict_places_every_layer(self) -> None:
        output = self.run_tool(f"predict --shapes layers.csv --device {DEVICE}")
        placement = output.split("for the least time")[1].splitlines()
        self.assertEqual([f"{DEVICE}:#" in line for line in placement], [False, True, True, False])
        self.assertRegex(placement[-1], r"with transfers: [\d.]+ [mun]?s")

    def test_results_that_could_not_be_kept_are_refused_at_once(self) -> None:
        for line in ["calibrate", "tune --suite quick"]:
            result = subprocess.run([TOOL, *line.split()], capture_output=True, text=True, cwd=self.folder, env={})
            self.assertEqual((result.returncode, "no home folder" in result.stderr), (2, True))

    def test_mistakes_are_named(self) -> None:
        for line, words in {
            "tune": "--shapes",
            "tune --suite resnet --objective heat": "time, energy or power",
            "tune --suite resnet --budget nan": "--budget",
            "tune --suite resnet --trials 1.5": "whole number",
            "tune --suite resnet --html missing/page.html": "missing/page.html",
            "calibrate --budget 0": "--budget",
            "calibrate --device": "needs a value",
            "calibrate now": "not an option",
            "predict --shapes missing.csv": "missing.csv",
            "predict --suite resnet --objective power": "time or energy",
            "predict --suite resnet --filter nothing": "--filter",
        }.items():
            self.assertIn(words, self.run_tool(line, 2))


if __name__ == "__main__":
    unittest.main()
