#!/bin/sh
# docker-compose, and the oldest nats-server that may be chosen. `npm test` obtains the current one.
set -eu
cache="$(cd "$(dirname "$0")/../.." && pwd)/.cache"
mkdir -p "$cache/bin"

if [ ! -x "$cache/bin/docker-compose" ] && ! command -v docker-compose >/dev/null; then
  micromamba create -q -y -p "$cache/compose" -c conda-forge docker-compose
  ln -sf "$cache/compose/bin/docker-compose" "$cache/bin/docker-compose"
fi

# Debian 13's package runs on Debian 12.
if [ ! -x "$cache/bin/nats-server-2.10" ]; then
  sh "$(dirname "$0")/../unpack-debian.sh" trixie nats-server "$cache/nats-debian"
  mv "$cache"/nats-debian/usr/*bin/nats-server "$cache/bin/nats-server-2.10"
fi
