#!/bin/sh
# Helix, for the test that drives a real editor. Debian 12 has no package of it.
set -eu
prefix="$(cd "$(dirname "$0")/../.." && pwd)/.cache/helix"
[ -x "$prefix/bin/hx" ] || micromamba create --yes --quiet --prefix "$prefix" -c conda-forge helix=25.07
