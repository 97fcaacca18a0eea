# shellcheck shell=bash
# What ./run and CI need, and how to get it. Each thing is looked for by trying it, so one that came from elsewhere
# than apt counts, and nothing touches the network when all is there.

extras=$("$(dirname "${BASH_SOURCE[0]}")/../tests/within" --extras)
installed_something=false
required=()
optional=()

die() {
    echo "$*" >&2
    exit 2
}

has() { command -v "$1" >/dev/null; }
exists() { compgen -G "$1" >/dev/null; }
loads() { python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$1"; } 2>/dev/null
has_header() { echo "#if !__has_include(<$1>)"$'\n#error\n#endif' | "${CC:-cc}" -E -x c - >/dev/null; } 2>/dev/null
links() { has_header "$2" && echo 'int main(void) { return 0; }' | "${CC:-cc}" -x c - -o /dev/null "-l$1"; } 2>/dev/null

has_nvidia_driver() { loads libcuda.so.1; }
has_nvrtc() { loads libnvrtc.so.13 || loads libnvrtc.so.12 || exists "${CUDA_HOME:-/usr/local/cuda}/lib64/libnvrtc.so.*"; }
has_libfuzzer() { exists "$(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*"; }
has_wine64() { has wine64 || exists '/usr/lib/wine/wine64'; }
has_opencl_driver() { [[ ${OCL_ICD_FILENAMES:-} ]] || exists '/etc/OpenCL/vendors/*.icd'; }
has_vulkan_driver() {
    [[ ${VK_ICD_FILENAMES:-}${VK_DRIVER_FILES:-} ]] || exists '/etc/vulkan/icd.d/*.json' ||
        exists '/usr/share/vulkan/icd.d/*.json'
}

# python_with MODULE  Prints the first Python that has it.
python_with() {
    local python
    for python in python3 /usr/bin/python3; do
        if "$python" -c "import importlib.util as u; exit(not u.find_spec('$1'))" 2>/dev/null; then echo "$python" && return; fi
    done
    return 1
}

# need PACKAGE TEST...  Nothing works without it.
# want PACKAGE TEST...  Without it, a backend, a peer or a test is left out. "a|b" takes the first that apt knows.
need() { "${@:2}" >/dev/null || required+=("$1"); }
want() { "${@:2}" >/dev/null || optional+=("$1"); }

may_install() { [[ ${GPUCORE_NO_INSTALL:-0} == 0 ]]; }

apt_get() {
    local sudo=() options=(-q -y -o DPkg::Lock::Timeout=300)
    if ((EUID != 0)); then sudo=(sudo); fi
    if [[ ${CI:-} == true ]]; then options+=(-o DPkg::Options::=--force-unsafe-io); fi # the machine is thrown away
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "${options[@]}" "$@"
}

# In one question, since apt takes up to a second to read its lists.
known_to_apt() {
    local choice package known candidates
    read -ra candidates <<<"${*//|/ }"
    known=$(apt-cache show "${candidates[@]}" 2>/dev/null | awk '/^Package:/ { name = $2 } /^Filename:/ { print name }') || true
    for choice in "$@"; do
        for package in ${choice//|/ }; do
            if grep -qxF "$package" <<<"$known"; then echo "$package" && break; fi
        done
    done
}

install_with_apt() {
    local packages
    may_install && has apt-get || return 1
    echo "Installing with apt: $*"
    apt_get update || true # one broken source should not stop the others
    mapfile -t packages < <(known_to_apt "$@")
    ((${#packages[@]})) && apt_get install --no-install-recommends "${packages[@]}" || return 1
    installed_something=true
    ((${#packages[@]} == $#))
}

install_missing() {
    if ((${#required[@]})) && ! install_with_apt "${required[@]}"; then
        die "Install these, then run this again: ${required[*]}"
    fi
    if ((${#optional[@]})) && ! install_with_apt "${optional[@]}"; then
        echo "Going on without some of these: ${optional[*]}" >&2
    fi
    required=()
    optional=()
}

# extra NAME PACKAGE...  A conda-forge prefix of its own, because each brings its own LLVM.
extra() {
    local prefix=$extras/$1 package complete=true action=create
    shift
    for package in "$@"; do exists "$prefix/conda-meta/${package%%[=>]*}-[0-9]*.json" || complete=false; done
    if $complete || ! may_install || ! has micromamba; then return; fi
    if [[ -d $prefix/conda-meta ]]; then action=install; fi
    echo "Installing with micromamba, into $prefix: $*"
    if micromamba "$action" -q -y -p "$prefix" --override-channels -c conda-forge "$@"; then
        installed_something=true
    else
        echo "Going on without $prefix" >&2
    fi
}

extra_vulkan() { extra vulkan shaderc 'mesa-lavapipe>=26' vulkan-validation-layers libvulkan-headers; }
extra_nvrtc() { has_nvrtc || extra nvrtc cuda-nvrtc cuda-nvrtc-dev cuda-cudart-dev; }

# Its compiler looks for clang's headers one folder off, and for libclc among the system's files.
extra_rusticl() {
    may_install || return 0
    "$(dirname "${BASH_SOURCE[0]}")/unpack_debian.sh" "$extras/rusticl" trixie mesa-opencl-icd=25.0.7-2+deb13u1 ||
        echo "Going on without rusticl" >&2
    if [[ -d $extras/rusticl/usr/lib ]]; then ln -sfn llvm-19/lib "$extras/rusticl/usr/lib/lib"; fi
}

# One that writes a decimal comma, without changing the system's.
extra_locale() {
    if [[ -d $extras/locales/de_DE.UTF-8 || ! -f /usr/share/i18n/locales/de_DE ]] || ! may_install; then return; fi
    mkdir -p "$extras/locales"
    localedef -i de_DE -f UTF-8 "$extras/locales/de_DE.UTF-8" || echo "Going on without a German locale" >&2
}

# The tools come first, because the other checks use them.
install_tools() {
    need build-essential links c stdio.h
    need python3 has python3
    need meson has meson
    need ninja-build has ninja
    install_missing
}

list_drivers_and_peers() {
    need libcjson-dev links cjson cjson/cJSON.h
    want libcsv-dev links csv csv.h
    want ocl-icd-opencl-dev links OpenCL CL/cl.h
    want pocl-opencl-icd has_opencl_driver
    want libclblast-dev links clblast clblast_c.h
    want libvulkan1 loads libvulkan.so.1
    want mesa-vulkan-drivers has_vulkan_driver
    want glslang-tools has glslangValidator
    want libvulkan-dev has_header vulkan/vulkan_core.h
}

install_for_bench() {
    install_tools
    list_drivers_and_peers
    install_missing
    if has_nvidia_driver; then extra_nvrtc; fi
}

list_linters() {
    local tool
    for tool in clang clang-format clang-tidy shellcheck; do need $tool has $tool; done
    has_python_linters || need python3-venv python3 -c 'import ensurepip'
}

python_linters=(ruff==0.14.0 mypy==1.18.2)
has_python_linters() { [[ $(cat "$extras/python/installed" 2>/dev/null) == "${python_linters[*]}" ]]; }

install_for_lint() {
    list_linters
    install_missing
    if has_python_linters; then return; fi
    echo "Installing with pip, into $extras/python: ${python_linters[*]}"
    python3 -m venv --clear "$extras/python"
    "$extras/python/bin/pip" install -q --disable-pip-version-check "${python_linters[@]}"
    echo "${python_linters[*]}" >"$extras/python/installed"
}

# Succeeds if it installed something.
install_extras_for_tests() {
    installed_something=false
    extra_vulkan
    extra_nvrtc
    extra hip hip-runtime-amd=6.3.3 llvm-tools=19
    extra nvdisasm cuda-nvdisasm=13.2
    $installed_something
}

# apt and micromamba work at the same time.
install_for_tests() {
    install_tools
    install_extras_for_tests &
    local extras_job=$!
    if [[ ${GPUCORE_INSTALL_LINTERS:-} ]]; then list_linters; fi
    list_drivers_and_peers
    need libcmocka-dev links cmocka cmocka.h
    want python3-matplotlib python_with matplotlib
    want python3-torch python_with torch
    want python3-sklearn python_with sklearn
    want python3-tqdm python_with tqdm
    want libstb-dev links stb stb/stb_image.h
    want glslc has glslc
    want oclgrind exists /usr/lib/oclgrind/liboclgrind-rt-icd.so
    want 'libclc-15|libclc-19' exists /usr/lib/clc/spirv64-mesa3d-.spv
    want locales exists /usr/share/i18n/locales/de_DE
    want ccache has ccache
    want g++ has g++
    want clang has clang
    want libclang-rt-dev has_libfuzzer
    want gcc-mingw-w64-x86-64-win32 has x86_64-w64-mingw32-gcc
    want wine has wine
    want wine64 has_wine64
    want xvfb has xvfb-run
    want xauth has xauth
    want cmake has cmake
    want git has git
    want pkg-config has pkg-config
    want libffi-dev links ffi ffi.h
    want libdlpack-dev has_header dlpack/dlpack.h
    want libopenmpi-dev has mpicc
    want openmpi-bin has mpirun
    want libamdhip64-dev has_header hip/hip_runtime_api.h
    install_missing
    extra_locale
    extra_rusticl
    if may_install; then "$(dirname "${BASH_SOURCE[0]}")/../tests/cards/install.sh" || echo "Going on without the cards' compilers" >&2; fi
    if wait $extras_job; then installed_something=true; fi
}

install_for_report() {
    need python3 has python3
    want python3-matplotlib python_with matplotlib
    install_missing
}
