#!/bin/sh
# Breaks a copy of the example workspace and shows it heal. It leaves nothing behind.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
if ! command -v stateguard > /dev/null; then
    cargo build --manifest-path "$examples/../Cargo.toml"
    PATH=$examples/../target/debug:$PATH
fi
scratch=$(mktemp -d)
export STATEGUARD_HOME="$scratch/home"
cp -R "$examples/shop" "$scratch"
cd "$scratch/shop"

show() {
    printf '$ %s\n' "$*"
    "$@"
}

echo '$ stateguard watch &'
stateguard watch 2> "$scratch/log" &
guard=$!
trap 'kill $guard; wait $guard; rm -rf "$scratch"' EXIT
until stateguard status > /dev/null; do kill -0 $guard; sleep 0.1; done

show cp careless-write.json .reversa/state.json
until grep -q hint "$scratch/log"; do kill -0 $guard; sleep 0.1; done
show stateguard log --rejected
show stateguard salvage
show stateguard status
