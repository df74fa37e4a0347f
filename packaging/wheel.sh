#!/bin/sh
# Usage: wheel.sh FOLDER [MATURIN-OPTION...]
# Builds the program and a wheel of it, into FOLDER. With no --release or --profile, that is the debug build.
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/python"
maturin build --out "$out" "$@"
