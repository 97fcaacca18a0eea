#!/usr/bin/env python3
"""Usage: tidy.py CACHE_FOLDER FILE...    Runs clang-tidy on each file that has changed since it last passed.

The library's sources are read one by one, and everything else as the build compiles it. A file is unchanged if its
text, its preprocessed text with comments and macros, its options, clang-tidy and clang-tidy's settings all are.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SECONDS_KEPT = 30 * 24 * 3600


@functools.cache
def build_commands() -> list[tuple[Path, list[str]]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return [((BUILD / entry["file"]).resolve(), shlex.split(entry["command"])) for entry in entries]


def ways_to_compile(file: Path) -> list[list[str]]:
    """The options of one build for each set of macros. A file that isn't built here gets plain ones."""
    if file.parts[0] in ("src", "backends"):
        return [["-std=c99", "-I..", "-DGPUCORE_SEPARATE_SOURCES"]]
    ways = {}
    for source, words in build_commands():
        if source == ROOT / file:
            start = next(index for index, word in enumerate(words) if word.startswith("-"))
            ways[frozenset(word for word in words if word.startswith("-D"))] = words[start : words.index("-MD")]
    return list(ways.values()) or [["-std=c99", "-Wall", "-Wextra", "-I..", "-D_POSIX_C_SOURCE=200809L"]]


def passes(cache: Path, version: bytes, file: Path, options: list[str]) -> bool:
    text = subprocess.run(["clang", "-E", "-C", "-dD", *options, ".." / file], cwd=BUILD, capture_output=True).stdout
    settings = [path.read_bytes() for folder in file.parents for path in (ROOT / folder).glob(".clang-tidy")]
    parts = [version, repr(options).encode(), *settings, (ROOT / file).read_bytes(), text]
    mark = cache / hashlib.sha256(b"\0".join(parts)).hexdigest()
    if not (text and mark.exists()):
        command = ["clang-tidy", "--quiet", f"../{file}", "--", *options]
        result = subprocess.run(command, cwd=BUILD, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if result.returncode:
            print(result.stdout, flush=True)
            return False
    mark.touch()
    return True


def main() -> int:
    cache, *files = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"])
    jobs = [(file, options) for file in files for options in ways_to_compile(file)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda job: passes(cache, version, *job), jobs))
    for mark in cache.iterdir():
        if mark.stat().st_mtime < time.time() - SECONDS_KEPT:
            mark.unlink(missing_ok=True)
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
