#!/usr/bin/env bash
# Unpacks Mesa's drivers and shims, Intel's compiler and SPIRV-Cross for cards.py. It needs no root, and changes nothing
# outside the extras' folder. Debian 14 is the first release that has them all. Until it is frozen, its archive drops a
# version when the next one comes, so a pin that has gone gives way to its successor, with a notice.
set -euo pipefail

readonly SUITE=forky
readonly PINS=(mesa-vulkan-drivers=26.1.6-1 mesa-drm-shim=26.1.6-1 intel-ocloc=26.27.39122.14-1 libigc2=2.40.14-1
    libigdfcl2=2.40.14-1 spirv-cross=2021.01.15+1.4.357.0-1)
readonly KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

root=$("$(dirname "${BASH_SOURCE[0]}")/../within" --extras)/cards
if [[ $(cat "$root/installed" 2>/dev/null) == "${PINS[*]}" ]]; then exit 0; fi
if [[ ! -f $KEYRING || $(dpkg --print-architecture) != amd64 ]]; then
    echo "Going on without the vendors' compilers, which need Debian on amd64" >&2
    exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{empty,lists/partial,cache/archives/partial}
touch "$work/status"
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -m 1 '/debian/$')
echo "deb [signed-by=$KEYRING] $mirror $SUITE main" >"$work/sources.list"
private=(-q -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/empty"
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
    -o Acquire::Languages=none -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")

echo "Unpacking into $root: ${PINS[*]}"
apt-get "${private[@]}" update >/dev/null
download() { apt-get "${private[@]}" install -y --download-only --no-install-recommends libvulkan1 "$@" >/dev/null; }
if ! download "${PINS[@]}"; then
    echo "A pinned version has left $SUITE, so its current ones are taken; update ${BASH_SOURCE[0]}" >&2
    download "${PINS[@]%%=*}"
fi
rm -rf "$root"
mkdir -p "$root"
for package in "$work"/cache/archives/*.deb; do dpkg -x "$package" "$root"; done
echo "${PINS[*]}" >"$root/installed"
