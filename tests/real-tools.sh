#!/bin/sh
# Installs the four agent CLIs, Task Master and pre-commit under target/, and runs the tests that use them. It needs
# Linux, Node.js 20, Python 3 and `ip`. Arguments choose tests by name.
set -eu
cd "$(dirname "$0")/.."
export STATEGUARD_TOOLS="$PWD/target/real-tools"

mkdir -p "$STATEGUARD_TOOLS"
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS" \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
    task-master-ai@0.43.1
python3 -m venv "$STATEGUARD_TOOLS/python"
"$STATEGUARD_TOOLS/python/bin/pip" install --quiet --disable-pip-version-check pre-commit
# The MCP Inspector needs Node.js 22, which must not be the one that the agents find.
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS/inspector" @modelcontextprotocol/inspector@2.12.0 \
    "node-linux-$(node -p process.arch)@22"
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS" @github/copilot@1.0.102

# The workflow tools whose presets are tested. BMAD's scripts need ruamel.yaml.
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS" \
    @fission-ai/openspec@1.13.2 @opengsd/gsd-core@1.14.0 bmad-method@6.12.0
"$STATEGUARD_TOOLS/python/bin/pip" install --quiet --disable-pip-version-check specify-cli==1.2.3 ruamel.yaml==0.19.1

cargo test --locked --test cli --no-run

# In a network of their own, the tools can reach the mock model and nothing else.
exec unshare --user --map-root-user --net sh -ec 'ip link set lo up; cargo test --offline --test cli -- --ignored "$@"' sh "$@"
