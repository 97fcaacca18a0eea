#!/usr/bin/env bash
# Usage: unpack_debian.sh FOLDER SUITE PACKAGE=VERSION...
#
# Unpacks another Debian release's packages, with all that they need, for the tests of drivers that this one lacks. It
# needs no root, and changes nothing outside the folder. An archive drops a version when the next one comes, so a pin
# that has gone gives way to its successor, with a notice.
set -euo pipefail

readonly KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
root=$1 suite=$2 pins=("${@:3}")

if [[ $(cat "$root/installed" 2>/dev/null) == "${pins[*]}" ]]; then exit 0; fi
if [[ ! -f $KEYRING || $(dpkg --print-architecture) != amd64 ]]; then
    echo "Going on without $root, which needs Debian on amd64" >&2
    exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{empty,lists/partial,cache/archives/partial}
touch "$work/status"
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -m 1 '/debian/$')
echo "deb [signed-by=$KEYRING] $mirror $suite main" >"$work/sources.list"
private=(-q -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/empty"
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
    -o Acquire::Languages=none -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")

echo "Unpacking into $root: ${pins[*]}"
apt-get "${private[@]}" update >/dev/null
download() { apt-get "${private[@]}" install -y --download-only --no-install-recommends "$@" >/dev/null; }
if ! download "${pins[@]}"; then
    echo "A pinned version has left $suite, so its current ones are taken" >&2
    download "${pins[@]%%=*}"
fi
rm -rf "$root"
mkdir -p "$root"
for package in "$work"/cache/archives/*.deb; do dpkg -x "$package" "$root"; done
echo "${pins[*]}" >"$root/installed"
