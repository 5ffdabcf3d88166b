#!/bin/sh
# Debian 12 builds libsigrok without VXI-11. Debian 11's build of the same version has it.
set -eu
root="$(cd "$(dirname "$0")/../.." && pwd)"
folder="$root/.cache/sigrok-vxi"
[ ! -e "$folder/libsigrok.so.4" ] || exit 0
mkdir -p "$folder"
sh "$root/.ci/unpack-debian.sh" bullseye libsigrok4 "$folder"
ln -s "$folder"/usr/lib/*/libsigrok.so.4 "$folder/"
