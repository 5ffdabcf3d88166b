#!/bin/sh
# docker-compose, and the oldest nats-server that may be chosen. `npm test` obtains the current one.
set -eu
cache="$(cd "$(dirname "$0")/../.." && pwd)/.cache"
mkdir -p "$cache/bin"

if [ ! -x "$cache/bin/docker-compose" ] && ! command -v docker-compose >/dev/null; then
  micromamba create -q -y -p "$cache/compose" -c conda-forge docker-compose
  ln -sf "$cache/compose/bin/docker-compose" "$cache/bin/docker-compose"
fi

# Debian 13's package runs on Debian 12, and comes from the same mirror.
if [ ! -x "$cache/bin/nats-server-2.10" ]; then
  work="$(mktemp -d)"
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  chmod 755 .
  mkdir -p lists/partial cache
  mirror="$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
  set -- -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- \
    -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)"
  apt-get "$@" update
  apt-get "$@" download nats-server
  dpkg -x nats-server_*.deb unpacked
  mv unpacked/usr/*bin/nats-server "$cache/bin/nats-server-2.10"
fi
