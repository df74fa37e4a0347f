#!/bin/bash
# Usage: release.sh FOLDER
# Builds this platform's archive, wheel and npm packages into FOLDER, and starts the program in each. It needs Node,
# and the tools in python/requirements.txt. PROFILE names another Cargo profile than `release`.
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
profile=${PROFILE:-release}
. packaging/flags.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

name=stateguard
options=()
case $target in
    *-linux-*) options=(--compatibility manylinux_2_17) ;;
    *-windows-*) name=stateguard.exe ;;
esac
packaging/wheel.sh "$out" --profile "$profile" --target "$target" ${options[@]+"${options[@]}"}
program=target/$target/${profile/#dev/debug}/$name
node packaging/npm/pack.mjs "$program" "$out"

mkdir "$scratch/archive" "$scratch/unpacked"
cp LICENSE "$program" "$scratch/archive"
cd "$scratch"
if [ $name = stateguard.exe ]; then
    7z a "$out/stateguard-$target.zip" ./archive/*
    7z x -ounpacked "$out/stateguard-$target.zip"
else
    tar -czf "$out/stateguard-$target.tar.gz" -C archive LICENSE $name
    tar -xzf "$out/stateguard-$target.tar.gz" -C unpacked
fi

unpacked/$name --version
uvx --no-cache --no-index --find-links "$out" stateguard --version
npm install --offline --no-audit --no-fund --prefix npm "$out"/*.tgz
npm/node_modules/.bin/stateguard --version
