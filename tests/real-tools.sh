#!/bin/sh
# Installs the agents, the workflow tools, the MCP Inspector and pre-commit under target/, and runs the tests that use
# them. It needs Linux, Node.js 20, Python 3 and `ip`. Arguments choose tests by name.
set -eu
cd "$(dirname "$0")/.."
export STATEGUARD_TOOLS="$PWD/target/real-tools"

mkdir -p "$STATEGUARD_TOOLS"
node22="node-linux-$(node -p process.arch)@22"
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS" \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
    @github/copilot@1.0.102 cline@3.0.76 @qwen-code/qwen-code@0.24.4 "$node22" \
    task-master-ai@0.43.1 @fission-ai/openspec@1.13.2 @opengsd/gsd-core@1.14.0 bmad-method@6.12.0
npm install --silent --ignore-scripts --prefix "$STATEGUARD_TOOLS/inspector" @modelcontextprotocol/inspector@2.12.0 "$node22"
python3 -m venv "$STATEGUARD_TOOLS/aider"
"$STATEGUARD_TOOLS/aider/bin/pip" install --quiet --disable-pip-version-check aider-chat==0.86.2
# BMAD's scripts need ruamel.yaml.
python3 -m venv "$STATEGUARD_TOOLS/python"
"$STATEGUARD_TOOLS/python/bin/pip" install --quiet --disable-pip-version-check pre-commit specify-cli==1.2.3 \
    ruamel.yaml==0.19.1

cargo test --locked --test cli --no-run

# In a network of their own, the tools can reach the mock model and nothing else.
exec unshare --user --map-root-user --net sh -ec 'ip link set lo up; cargo test --offline --test cli -- --ignored --skip soak "$@"' sh "$@"
