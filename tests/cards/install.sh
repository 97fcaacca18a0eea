#!/usr/bin/env bash
# Unpacks Mesa's drivers and shims, Intel's compiler and SPIRV-Cross for cards.py. Debian 14 is the first release that
# has them all.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

tools/unpack_debian.sh "$(tests/within --extras)/cards" forky mesa-vulkan-drivers=26.1.6-1 mesa-drm-shim=26.1.6-1 \
    intel-ocloc=26.27.39122.14-1 libigc2=2.40.14-1 libigdfcl2=2.40.14-1 spirv-cross=2021.01.15+1.4.357.0-1
