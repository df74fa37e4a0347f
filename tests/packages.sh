#!/bin/bash
# Usage: packages.sh [FOLDER]
# Installs the Linux wheel and npm packages from local files in each usual way, outside the checkout. Each must leave a
# project protected once the installation is gone. With no FOLDER of packages, it makes them from the debug build.
set -euo pipefail
packages=${1:+$(realpath "$1")}
checkout=$(realpath "$(dirname "$0")/..")
tools=${XDG_CACHE_HOME:-$HOME/.cache}/stateguard-ci/packaging
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check -r "$checkout/packaging/python/requirements.txt"

if [ -z "$packages" ]; then
    packages=$scratch/packages
    # Compressing the debug information would take longer than all the rest.
    PATH=$tools/bin:$PATH "$checkout/packaging/wheel.sh" "$packages" --auditwheel skip --compression-method stored
    strip -o "$scratch/stateguard" "${CARGO_TARGET_DIR:-$checkout/target}/debug/stateguard"
    node "$checkout/packaging/npm/pack.mjs" "$scratch/stateguard" "$packages"
fi
tarballs=("$packages"/*.tgz)

# The user has these programs and no others: no Rust, no agent and no service manager.
mkdir "$scratch/bin"
ln -s "$tools"/bin/{uv,uvx} "$(command -v git)" "$(command -v npm)" "$(command -v npx)" /bin/sh "$scratch/bin"
ln -s "$(node -p process.execPath)" "$scratch/bin/node"
ln -s "$(realpath "$tools/bin/python")" "$scratch/bin/python3"

as_user() {
    env -i HOME="$home" PATH="$home/.local/bin:$scratch/bin" UV_OFFLINE=1 UV_FIND_LINKS="$packages" \
        npm_config_offline=true npm_config_loglevel=error npm_config_update_notifier=false "$@"
}

fail() {
    echo "$way: $*" >&2
    exit 1
}

begin() {
    way=$1
    printf '\n== %s\n' "$way"
    home=$scratch/user
    rm -rf "$home"
    mkdir "$home"
    cp -R "$checkout/examples/shop" "$home"
    cd "$home/shop"
    echo 'Be brief.' > CLAUDE.md
    echo node_modules > .gitignore
    as_user git init --quiet
}

# Runs the hook that setup wrote, as Claude Code does. It fails if Node starts.
hook() {
    local command
    command=$(jq -r ".hooks.$1[0].hooks[0].command" .claude/settings*.json)
    jq -n --arg event "$1" --rawfile content careless-write.json \
        '{hook_event_name: $event, tool_name: "Write", tool_input: {file_path: ".reversa/state.json", content: $content}}' |
        as_user NODE_OPTIONS=--no-such-option sh -c "$command"
}

check_protected() {
    hook PreToolUse | grep '"deny"' > /dev/null || fail "a bad edit was not denied"
    cp careless-write.json .reversa/state.json
    hook PostToolUse > /dev/null
    jq -e .checkpoints.scout .reversa/state.json > /dev/null || fail "a bad write was not undone"

    local server driver
    server=$(jq -r .mcpServers.stateguard.command .mcp.json)
    driver=$(as_user git config merge.stateguard.driver | cut -d ' ' -f 4)
    for program in "$server" "$driver"; do
        as_user NODE_OPTIONS=--no-such-option "$program" --version > /dev/null || fail "$program does not run"
    done
    as_user git add --all
    if as_user git grep --cached -lF "$scratch"; then fail "git would commit a path of this machine"; fi

    as_user "$server" setup --undo --yes > /dev/null
    [ -z "$(find "$home" -name program-copy)" ] || fail "undo left the copy of the program"
    echo "ok: $way"
}

begin uvx
as_user uvx --quiet --no-index stateguard setup --yes
as_user uv cache clean --quiet
check_protected

begin "uv tool install"
as_user uv tool install --quiet --no-index stateguard
as_user stateguard setup --yes > /dev/null
as_user uv cache clean --quiet
grep -q '"stateguard hook claude' .claude/settings.json || fail "teammates cannot share the hooks"
check_protected

begin "pip, in a virtual environment"
as_user python3 -m venv --without-pip "$home/venv"
as_user "$tools/bin/pip" --python "$home/venv/bin/python" install --quiet --no-index --find-links "$packages" stateguard
as_user sh -c '. ../venv/bin/activate && stateguard setup --yes' > /dev/null
rm -r "$home/venv"
check_protected

begin npx
as_user npx --yes "${tarballs[@]/#/--package=}" stateguard setup --yes
rm -r "$home/.npm"
check_protected

begin "npm install --global"
as_user npm install --global --prefix "$home/.local" "${tarballs[@]}"
as_user stateguard setup --yes > /dev/null
code=0
as_user stateguard service status > /dev/null || code=$?
[ $code = 1 ] || fail "the launcher turned exit code 1 into $code"
check_protected

begin "npm install, in the project"
as_user npm install --no-save --prefix . "${tarballs[@]}"
as_user npx stateguard setup --yes > /dev/null
rm -r node_modules
check_protected
