#!/bin/sh
# Installs the peers under target/, and runs the benchmark. It needs Linux, Python 3 and micromamba, and from the
# system inotify-tools and watchman. Arguments choose sections: latency, idle, grace, race, neighbour, start,
# steady, commands, large, sizes.
set -eu
cd "$(dirname "$0")/.."
peers=$PWD/target/peers

if ! command -v inotifywait > /dev/null || ! command -v watchman > /dev/null; then
    apt-get update -qq && apt-get install -y -qq inotify-tools watchman
fi
[ -d "$peers/conda" ] || micromamba create -y -q -p "$peers/conda" -c conda-forge jq watchexec
python3 -m venv "$peers/python"
"$peers/python/bin/pip" install --quiet --disable-pip-version-check watchdog jsonpatch

STATEGUARD_STATIC=${STATEGUARD_STATIC:-$(packaging/static.sh)}
export STATEGUARD_STATIC
PATH=$peers/python/bin:$peers/conda/bin:$PATH exec cargo bench --locked --bench compare -- "$@"
