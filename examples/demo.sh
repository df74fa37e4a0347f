#!/bin/sh
# Sets up a copy of the example project, breaks it and shows it heal. It leaves nothing behind.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
if ! command -v stateguard > /dev/null; then
    cargo build --manifest-path "$examples/../Cargo.toml"
    PATH=$examples/../target/debug:$PATH
fi
scratch=$(mktemp -d)
export HOME="$scratch/home" STATEGUARD_HOME="$scratch/home"
cp -R "$examples/shop" "$scratch"
mkdir "$STATEGUARD_HOME" "$scratch/shop/.claude"
echo 'desktop_notifications = false' > "$STATEGUARD_HOME/settings.toml"
cd "$scratch/shop"

show() {
    printf '$ %s\n' "$*"
    "$@"
}

# A daemon of its own stands in for the service, so that nothing is installed on this computer.
stateguard daemon 2> "$scratch/log" &
daemon=$!
trap 'kill $daemon; wait $daemon; rm -rf "$scratch"' EXIT
await() {
    until grep -qs "$1" "$scratch/log"; do kill -0 $daemon; sleep 0.1; done
}
await guarding

show stateguard setup --yes --no-service
show cp careless-write.json .reversa/state.json
await repaired
show stateguard log -n 2
show stateguard status
