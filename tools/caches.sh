# shellcheck shell=bash
# What one run of the tests and linters leaves for the next. It is all in the user's cache folder, beside ccache's and
# the drivers' own, so that a fresh clone finds it. Deleting any of it is safe.

test_caches=${XDG_CACHE_HOME:-$HOME/.cache}/gpucore-tests

# cache_for NAME PATH...  Prints a folder that is used only while these files keep their contents.
# The three of that name that were used last are kept.
cache_for() {
    local folder
    folder=$test_caches/$1/$(find "${@:2}" -type f -print0 | sort -z | xargs -0 cat | sha256sum | cut -c -32)
    mkdir -p "${folder%/*}"
    [[ -d $folder ]] || mkdir -m 700 "$folder"
    touch "$folder"
    find "${folder%/*}" -mindepth 1 -maxdepth 1 -printf '%T@ %p\0' | sort -zrn | tail -zn +4 | cut -zd ' ' -f 2- |
        xargs -0 rm -rf
    echo "$folder"
}

# use_test_caches ROOT BUILD  The kernel cache trusts the library's version, so here each header gets its own.
use_test_caches() {
    mkdir -p "$test_caches" 2>/dev/null || return 0
    rm -rf "$2/tests/kernel-cache"
    ln -s "$(cache_for kernels "$1/gpucore.h")" "$2/tests/kernel-cache"
    GPUCORE_TEST_CODE_CACHE=$(cache_for code "$1"/backends/{module/rtc.c,module/nvidia.c,cuda,hip})
    export GPUCORE_TEST_CODE_CACHE
}
