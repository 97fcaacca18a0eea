#!/usr/bin/env python3
"""bench/report.py, on files whose right summary is known."""

import base64
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

REPORT = Path(__file__).resolve().parents[2] / "bench/report.py"


def timing(seconds: float) -> dict[str, object]:
    return {"status": "ok", "seconds": seconds, "flops": 1e12, "bytes": 1e9}


def row(case: str, seconds: float, **peer_seconds: float) -> dict[str, object]:
    peers = [{"name": name, **timing(time)} for name, time in peer_seconds.items()]
    return {"suite": "square", "case": case, "type": "f16", "engine": "mma", "peers": peers, **timing(seconds)}


def document(backend: str, rows: list[dict[str, object]], name: str = "Card", version: int = 1) -> str:
    device = {"backend": backend, "name": name, "driver": "1.0"}
    return json.dumps({"format": "gpucore-bench", "version": version, "device": device, "results": rows})


class Report(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def report(self, *documents: str, page: str | None = None) -> subprocess.CompletedProcess[str]:
        names = [f"{position}.json" for position in range(len(documents))]
        for name, text in zip(names, documents, strict=True):
            (self.folder / name).write_text(text)
        command = [sys.executable, str(REPORT), *names, *(["--html", page] if page else [])]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_ratios_are_to_the_fastest_peer_of_the_same_run(self) -> None:
        cuda = document("cuda", [row("small", 0.02, slow=1, fast=0.01), row("large", 0.01, fast=0.08)])
        vulkan = document("vulkan", [row("small", 0.04, fast=0.03), {**row("large", 1), "status": "wrong"}])
        table = self.report(cuda, vulkan).stdout
        self.assertRegex(table, r"small +f16 +TFLOP/s +fast +50.0 0.50x mma +25.0 0.75x mma")
        self.assertRegex(table, r"large +f16 +TFLOP/s +fast +100 8.00x mma +WRONG")
        self.assertRegex(table, r"geometric mean +f16 +2.00x over 2 +0.75x over 1")

    def test_a_second_run_gets_its_own_column(self) -> None:
        table = self.report(document("cuda", [row("small", 0.02)]), document("cuda", [row("small", 0.04)])).stdout
        self.assertIn("Card, run 2", table)
        self.assertRegex(table, r"50.0 mma +25.0 mma")

    def test_names_stay_text_in_a_self_contained_page(self) -> None:
        name = '<script>"A" & $\\frac{$ \x1b[2J'
        run = self.report(document("cuda", [row(name, 0.02, fast=0.01)], name), page="page.html")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotIn("\x1b", run.stdout)
        page = (self.folder / "page.html").read_text(encoding="utf-8")
        self.assertNotIn("<script", page)
        self.assertIn("&lt;script&gt;&quot;A&quot; &amp; $\\frac{$", page)
        sources = re.findall(r'(?:src|href)="([^"]*)"', page)
        self.assertEqual(len(sources), 2)  # the bars and the roofline
        for source in sources:
            svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
            self.assertTrue(ElementTree.fromstring(svg).tag.endswith("svg"))

    def test_a_bad_file_is_named_with_its_fault(self) -> None:
        for text, words in [
            ("{\n", "line 2: not JSON"),
            ("[]", "gpucore-bench did not write this file"),
            (document("cuda", [], version=2), "its format is version 2"),
            (document("cuda", [row("small", float("nan"))]), '"seconds" is missing or is not a number'),
            (document("cuda", [{"peers": []}]), '"suite" is missing'),
        ]:
            with self.subTest(text):
                run = self.report(text)
                self.assertEqual(run.returncode, 1)
                self.assertIn(f"0.json: {words}", run.stderr)

    def test_the_page_never_replaces_an_input(self) -> None:
        text = document("cuda", [row("small", 0.02)])
        self.assertEqual(self.report(text, page="0.json").returncode, 1)
        self.assertEqual((self.folder / "0.json").read_text(), text)


if __name__ == "__main__":
    unittest.main()
