#!/bin/sh
# Builds a Linux program that needs no library at all, and prints its path.
set -eu
cd "$(dirname "$0")/.."
target=$(rustc -vV | sed -n 's/^host: //p')
# Naming the target keeps these flags away from build scripts and macros.
RUSTFLAGS='-C target-feature=+crt-static' cargo build --locked --release --target "$target" >&2
echo "$PWD/target/$target/release/stateguard"
