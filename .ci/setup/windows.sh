#!/bin/sh
exec sh "$(dirname "$0")/../../test/rigs/wine-setup.sh"
