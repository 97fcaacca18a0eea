#!/usr/bin/env python3
"""Usage: tidy.py CACHE_FOLDER FILE...    Runs clang-tidy on each file that has changed since it last passed.

The library's sources are read one by one, and everything else as the build compiles it, but with a gpucore.h whose
functions have no bodies. A file is unchanged if its text, what it includes from this repository, its options,
clang-tidy and clang-tidy's settings all are.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SECONDS_KEPT = 30 * 24 * 3600
OUTLINE = BUILD / "outline/gpucore.h"
FORGIVEN_IN_OUTLINE = ["-Wno-undefined-internal", "-Wno-undefined-inline", "-Wno-unused-function"]
INCLUDE = re.compile(rb'(?m)^ *# *include ["<](.+?)[">]')
FUNCTION = re.compile(r"(?ms)^(GPUCORE_(?:LOCAL|API|INTERNAL) [^;{=]*?\)) \{(?:[^\n]*\}(?: /\*[^\n]*)?$|.*?^\}$)")


def write_outline() -> None:
    OUTLINE.parent.mkdir(exist_ok=True)
    OUTLINE.write_text(re.sub(r"(?m)^#line .*", "", FUNCTION.sub(r"\1;", (ROOT / "gpucore.h").read_text())))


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
    plain = ["-std=c99", "-Wall", "-Wextra", "-I..", "-D_POSIX_C_SOURCE=200809L"]
    return [["-Ioutline", *options, *FORGIVEN_IN_OUTLINE] for options in ways.values() or [plain]]


@functools.cache
def contents(path: Path) -> tuple[bytes, list[str]]:
    """Its hash, and the names that it includes."""
    text = path.read_bytes()
    return hashlib.sha256(text).digest(), [name.decode() for name in INCLUDE.findall(text)]


def files_read(file: Path, options: list[str]) -> list[Path]:
    """Whatever the conditions around each #include. Without the implementation, gpucore.h is just src/api.h."""
    folders = [BUILD / word[2:] for word in options if word.startswith("-I")]
    is_extern = "-DGPUCORE_EXTERN" in options and "-DGPUCORE_IMPLEMENTATION" not in options
    found = [ROOT / file]
    for path in found:
        for name in contents(path)[1]:
            places = (os.path.normpath(folder / name) for folder in [path.parent, *folders])
            included = next(map(Path, filter(os.path.isfile, places)), None)
            included = ROOT / "src/api.h" if included == OUTLINE and is_extern else included
            if included and included not in found:
                found.append(included)
    return found


def passes(cache: Path, version: bytes, file: Path, options: list[str]) -> bool:
    settings = [path for folder in file.parents for path in (ROOT / folder).glob(".clang-tidy")]
    parts = [version, repr(options).encode(), *(contents(path)[0] for path in settings + files_read(file, options))]
    mark = cache / hashlib.sha256(b"\0".join(parts)).hexdigest()
    if not mark.exists():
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
    write_outline()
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
