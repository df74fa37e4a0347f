#!/bin/sh
# Installs the peers under target/, and runs the benchmark. It needs Linux, Python 3, npm and micromamba, and from the
# system inotify-tools and watchman. Arguments choose sections: latency, idle, race, neighbour, start,
# project, commands, large.
set -eu
cd "$(dirname "$0")/.."
peers=$PWD/target/peers

if ! command -v inotifywait > /dev/null || ! command -v watchman > /dev/null; then
    apt-get update -qq && apt-get install -y -qq inotify-tools watchman
fi
[ -d "$peers/conda" ] || micromamba create -y -q -p "$peers/conda" -c conda-forge jq watchexec
python3 -m venv "$peers/python"
"$peers/python/bin/pip" install --quiet --disable-pip-version-check watchdog jsonpatch
npm install --silent --prefix "$peers" cc-safety-net

PATH=$peers/python/bin:$peers/conda/bin:$peers/node_modules/.bin:$PATH exec cargo bench --locked --bench compare -- "$@"
