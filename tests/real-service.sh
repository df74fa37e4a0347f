#!/bin/bash
# Usage: real-service.sh PROGRAM
# Installs the real service, sees it undo a bad write, upgrades it and removes it. That replaces the user's own
# service, so it runs only where CI is set.
set -euo pipefail
: "${CI:?is not set, and this would replace your own service}"
shop=$(cd "$(dirname "$0")/../examples/shop" && pwd)
scratch=$(mktemp -d)
program=$scratch/$(basename "$1")
cp "$1" "$program"
cp "$1" "$scratch/upgrade"
cp -R "$shop" "$scratch"
cd "$scratch/shop"

finish() {
    if [ "$1" != 0 ]; then
        "$program" doctor || true
        "$program" service uninstall || true
    fi
    cd /
    rm -rf "$scratch"
}
trap 'finish $?' EXIT

await() {
    for _ in $(seq 300); do
        if "$@" > /dev/null 2>&1; then return; fi
        sleep 0.1
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

is_stopped() {
    ! "$program" service status && ! "$program" status
}

check_undone() {
    await "$program" service status
    await "$program" status
    cp careless-write.json .reversa/state.json
    await cmp "$shop/.reversa/state.json" .reversa/state.json
}

"$program" add
"$program" service install
check_undone

# The system refuses this if the service runs that very file. Bytes at its end make it another version, except on
# macOS, where they would break its signature.
cat "$scratch/upgrade" > "$program"
[ "$(uname)" = Darwin ] || echo newer >> "$program"
"$program" service install
check_undone

"$program" service uninstall
await is_stopped
"$program" remove
echo "The service undid a bad write, before and after an upgrade."
