#!/bin/sh
# Usage: RELEASE PACKAGE FOLDER. Unpacks a package of another Debian release, from the same mirror.
set -eu
release="$1" package="$2" folder="$3"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
mkdir -p lists/partial cache
mirror="$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >sources.list
set -- -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- \
  -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)"
apt-get "$@" update
apt-get "$@" download "$package/$release"
dpkg -x "$package"_*.deb "$folder"
