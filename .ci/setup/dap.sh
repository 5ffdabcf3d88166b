#!/bin/sh
# Real editors for the tests, of which Debian 12 has no package: Helix, and VS Code as code-server.
set -eu
cache="$(cd "$(dirname "$0")/../.." && pwd)/.cache"
install() {
  [ -x "$cache/$1/bin/$2" ] || micromamba create --yes --quiet --prefix "$cache/$1" -c conda-forge "$1=$3"
}
install helix hx 25.07
install code-server code-server 4.114
