#!/bin/sh
# Builds a Linux program that needs no library at all, and prints its path.
set -eu
cd "$(dirname "$0")/.."
. packaging/flags.sh
cargo build --locked --release --target "$target" >&2
echo "$PWD/target/$target/release/stateguard"
