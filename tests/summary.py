#!/usr/bin/env python3
"""Says why tests were skipped, and counts the results in Meson's testlog.json."""

import argparse
import json
from collections import Counter
from pathlib import Path


def reason_for_skip(name: str, output: str) -> str:
    reasons = [line.split("skipped:", 1)[1].strip() for line in output.splitlines() if "skipped:" in line]
    return reasons[0] if reasons else f"{name} gave no reason"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--passed", type=int, default=0, help="other checks to count as passed")
    parser.add_argument("--failed", type=int, default=0, help="other checks to count as failed")
    arguments = parser.parse_args()

    lines = arguments.log.read_text(encoding="utf-8").splitlines() if arguments.log.exists() else []
    tests = [json.loads(line) for line in lines]
    skips = Counter(reason_for_skip(test["name"], test["stdout"]) for test in tests if test["result"] == "SKIP")
    for reason, count in skips.items():
        print(f"Skipped {count}: {reason}")
    passed = sum(test["result"] in ("OK", "EXPECTEDFAIL") for test in tests)
    failed = len(tests) - passed - skips.total()
    print(f"{passed + arguments.passed} passed, {failed + arguments.failed} failed, {skips.total()} skipped")


if __name__ == "__main__":
    main()
