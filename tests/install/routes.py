"""Builds and runs a copy of consumer/ outside the checkout, taking gpucore by one route. Usage: routes.py ROUTE

Routes through git get a new repository of the files on disk, so uncommitted work counts and no .git is needed.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
VERSION = re.findall(r'#define GPUCORE_VERSION_STRING "(.*)"', (ROOT / "gpucore.h").read_text())[0]
SKIPPED = 77
ONE_BACKEND = "-DGPUCORE_BACKEND=OPENCL"
FLAGS = f"-Wall -Wextra -pedantic -Werror {ONE_BACKEND}"


def run(line: str) -> str:
    print("$", line, flush=True)
    words = shlex.split(line)
    if "/" not in words[0] and not shutil.which(words[0]):
        print(f"skipped: {words[0]} is not installed")
        sys.exit(SKIPPED)
    if words[0] in ("cc", "c++"):
        words.insert(0, str(ROOT / "tests/cached_cc"))
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode:
        print("skipped: " * (result.returncode == SKIPPED) + result.stdout + result.stderr)
        sys.exit(SKIPPED if result.returncode == SKIPPED else 1)
    return result.stdout


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"found {found!r}\nwanted {wanted!r}")


def run_consumer(program: str) -> None:
    expect(run(program), f"gpucore {VERSION} gives 42\n")


def run_linked_consumer() -> None:
    """The library must not have been built until now, and the program's files must hold none of it."""
    expect(list(Path("build").rglob("libgpucore*.a")), [])
    run("ninja -C build linked")
    (other_file,) = [path for path in Path("build").rglob("other_file.c.o") if "linked" in path.parent.name]
    expect(run(f"nm --defined-only --format=just-symbols {other_file}").split(), ["add_one_and_overrun"])
    run_consumer("build/linked")


def make_repository() -> None:
    """Clones the working tree as source/, and points the consumer's build files at it."""
    git = f"git --git-dir=origin.git --work-tree={shlex.quote(str(ROOT))} -c user.name=test -c user.email=test@invalid"
    run("git init --bare --initial-branch=main origin.git")
    run(f"{git} add --all")
    run(f"{git} commit --message=Snapshot")
    run("git clone origin.git source")
    for path in Path("CMakeLists.txt"), Path("subprojects/gpucore.wrap"):
        path.write_text(path.read_text().replace("@URL@", Path("origin.git").resolve().as_uri()))


def install(source: str, options: str) -> None:
    """Into prefix/, after which the source and its build are gone."""
    prefix = Path("prefix").resolve()
    run(f"meson setup {source}/build {source} --prefix='{prefix}' --libdir=lib -Doptimization=0 {options}")
    run(f"meson install -C {source}/build")
    shutil.rmtree(source)
    os.environ["PKG_CONFIG_PATH"] = str(prefix / "share/pkgconfig")
    expect(run("pkg-config --modversion gpucore").strip(), VERSION)


def copied_header() -> None:
    shutil.copy(ROOT / "gpucore.h", ".")
    run(f"cc -std=c99 {FLAGS} -I. main.c other_file.c")
    run_consumer("./a.out")


def compiled_once() -> None:
    shutil.copy(ROOT / "gpucore.h", ".")
    Path("gpucore.c").write_text('#define GPUCORE_IMPLEMENTATION\n#include "gpucore.h"\n')
    for source in "gpucore.c", "main.c", "other_file.c":
        run(f"cc -std=c99 {FLAGS} -I. -DGPUCORE_EXTERN -c {source}")
    expect(run("nm --defined-only --format=just-symbols other_file.o").split(), ["add_one_and_overrun"])
    run("cc gpucore.o main.o other_file.o")
    run_consumer("./a.out")
    run(f"c++ -std=c++11 {FLAGS} -I. -DGPUCORE_EXTERN main.cpp gpucore.o other_file.o")
    run_consumer("./a.out")


def cplusplus() -> None:
    """Handles also pass to a file that was compiled for another backend."""
    shutil.copy(ROOT / "gpucore.h", ".")
    run(f"cc {FLAGS.replace('OPENCL', 'CUDA')} -I. -c other_file.c")
    run(f"c++ -std=c++11 {FLAGS} -I. main.cpp other_file.o")
    run_consumer("./a.out")


def python_ctypes() -> None:
    shutil.copy(ROOT / "gpucore.h", ".")
    only_the_api = """-fvisibility=hidden '-DGPUCORE_EXPORT=__attribute__((visibility("default")))'"""
    run(f"cc {FLAGS} {only_the_api} -shared -fPIC -DGPUCORE_IMPLEMENTATION -x c gpucore.h -o libgpucore.so")
    declared = re.findall(
        r"(?m)^GPUCORE_API .*?(\w+)\(", "".join(part.read_text() for part in ROOT.glob("src/api/*.h"))
    )
    exported = run("nm --dynamic --defined-only --format=just-symbols libgpucore.so").split()
    expect(set(exported) ^ set(declared), set())
    expect(run(f"'{sys.executable}' square.py"), "[7.0, 10.0, 15.0, 22.0]\n")


def meson_wrap() -> None:
    make_repository()
    run(f"meson setup build --force-fallback-for=gpucore -Dc_args={ONE_BACKEND}")
    targets = json.loads(run("meson introspect build --targets"))
    expect([target["name"] for target in targets if target["build_by_default"]], ["consumer"])
    expect(json.loads(run("meson introspect build --installed")), {})
    run("meson compile -C build")
    run_consumer("build/consumer")
    run_linked_consumer()


def cmake_fetch_content() -> None:
    make_repository()
    run(f"cmake -S . -B build -G Ninja -Werror=dev -DCMAKE_C_FLAGS={ONE_BACKEND}")
    run("cmake --build build")
    run_consumer("build/consumer")
    run_linked_consumer()


def tarball() -> None:
    make_repository()
    run("meson setup dist source -Dprograms=false")
    run("meson dist -C dist --formats gztar --no-tests")
    name = f"gpucore-{VERSION}"
    with tarfile.open(f"dist/meson-dist/{name}.tar.gz") as archive:
        packed = {member.name.removeprefix(f"{name}/") for member in archive if member.isfile()}
    expect(packed ^ set(run("git -C source ls-files").splitlines()), set())
    run(f"tar xf dist/meson-dist/{name}.tar.gz")
    install(name, "-Dprograms=false")
    run(f"meson setup build --wrap-mode=nofallback -Dc_args={ONE_BACKEND}")
    run("meson compile -C build")
    run_consumer("build/consumer")


def meson_install() -> None:
    make_repository()
    install("source", "-Dtests=false")
    run(f"cc {FLAGS} main.c other_file.c {run('pkg-config --cflags --libs gpucore')}")
    run_consumer("./a.out")

    os.environ["PATH"] = f"{Path('prefix/bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    os.chdir(tempfile.mkdtemp(dir="."))
    Path("shapes.csv").write_text("m,n,k\n8,16,32\n")
    Path("kernel.cu").write_text("__global__ void clear(float *x) { x[threadIdx.x] = 0; }\n")
    expect(run("gpucore --version"), f"gpucore {VERSION}\n")
    expect("__kernel" in run("gpucore translate kernel.cu --to opencl"), True)
    run("gpucore tune --shapes shapes.csv --trials 1 --file tuning.txt")
    expect("\tfront\t" in Path("tuning.txt").read_text() and "<svg" in Path("tuning.html").read_text(), True)
    for backend in "cuda", "hip", "opencl", "vulkan":
        expect("8x16x32" in run(f"gpucore-bench-{backend} --shapes shapes.csv --list"), True)
    run("gpucore-bench-opencl --shapes shapes.csv --no-peers --no-energy --seconds 0 --json results.json")
    expect([result["status"] for result in json.loads(Path("results.json").read_text())["results"]], ["ok"])
    expect("8x16x32" in run("gpucore-report results.json"), True)


ROUTES = copied_header, compiled_once, cplusplus, python_ctypes, meson_wrap, cmake_fetch_content, tarball, meson_install

if __name__ == "__main__":
    # A git hook's variables would lead to the real repository, and the user's settings might sign or filter.
    for variable in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[variable]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory(prefix="gpucore-") as folder:
        os.chdir(shutil.copytree(HERE / "consumer", Path(folder) / "a project"))
        if shutil.which("ccache"):  # Meson finds it by itself
            os.environ.update(CMAKE_C_COMPILER_LAUNCHER="ccache", CCACHE_BASEDIR=folder, CCACHE_NOHASHDIR="1")
        {route.__name__: route for route in ROUTES}[sys.argv[1]]()
