#!/bin/sh
# Plays a night in which four agents work in git worktrees, through the hook calls that Claude Code and Codex make.
# One loses most of its tasks, one a folder, and one its ticks to git. It then shows the morning's screen.
# All of it is in a scratch folder. Name a folder to keep that: examples/night.sh /tmp/night
set -eu

kept=${1:-}
[ -z "$kept" ] || mkdir "$kept"
scratch=$(cd "${kept:-$(mktemp -d)}" && pwd)
daemon=
clean_up() {
    [ -z "$daemon" ] || kill "$daemon"
    wait
    [ -n "$kept" ] || rm -rf "$scratch"
}
trap clean_up EXIT
export HOME="$scratch/home" STATEGUARD_HOME="$scratch/home/stateguard"
unset XDG_CONFIG_HOME
mkdir -p "$STATEGUARD_HOME" "$scratch/shop/.specify" "$scratch/shop/.claude" "$scratch/shop/.codex"
echo 'desktop_notifications = false' > "$STATEGUARD_HOME/settings.toml"
cd "$scratch/shop"

# A Spec Kit feature with these tasks.
feature() {
    folder=specs/$1
    shift
    mkdir -p "$folder"
    echo "# What $folder is for" > "$folder/spec.md"
    echo "# How $folder will be built" > "$folder/plan.md"
    printf '# Tasks\n\n' > "$folder/tasks.md"
    number=0
    for task; do
        number=$((number + 1))
        printf -- '- [ ] T%03d %s\n' "$number" "$task" >> "$folder/tasks.md"
    done
}
feature 001-cart 'Model the cart' 'Add an item' 'Take payments' 'Send receipts' 'Apply coupons' 'Work out the tax' \
    'Choose shipping' 'Save for later' 'Merge guest carts' 'Expire old carts' 'Show stock warnings' 'Write the guide'
feature 002-search 'Index products' 'Rank results' 'Suggest spellings' 'Filter by price' 'Log empty queries'
feature 003-login 'Hash passwords' 'Draw the form' 'Limit attempts' 'Reset by email' 'Remember devices' 'Audit sessions'
feature 004-reviews 'Store ratings' 'Moderate comments' 'Show averages' 'Thank the author'
git init -q -b main
stateguard setup --yes --no-service > /dev/null
git add -A
git -c user.name=Example -c user.email=example@example.com commit -qm 'Plan four features'
for name in 001-cart 002-search 003-login 004-reviews; do
    git worktree add -q -b "$name" "../${name#*-}"
done
stateguard daemon 2> "$scratch/daemon.log" &
daemon=$!
until stateguard status > /dev/null; do sleep 0.1; done

calls=0
hook() {
    printf '{"session_id": "%s", "cwd": "%s", "hook_event_name": "%s", "tool_name": "%s", "tool_use_id": "%s", "tool_input": %s}' \
        "$PWD" "$PWD" "$1" "$2" "$calls" "$3" | stateguard hook "$agent"
}
# The agent runs a shell command. If a hook asks whether it is meant, this agent insists.
run() {
    until calls=$((calls + 1)) && ! hook PreToolUse Bash "{\"command\": \"$1\"}" | grep -q '"deny"'; do :; done
    sh -c "$1"
    hook PostToolUse Bash "{\"command\": \"$1\"}" > /dev/null
}
tick() {
    run "sed -i.old '/$1/s/[[] ]/[x]/' $tasks; rm $tasks.old"
}

cd ../cart
agent=claude tasks=specs/001-cart/tasks.md
tick T001
tick T002
run "head -n 4 $tasks > draft; mv draft $tasks"

cd ../search
agent=codex tasks=specs/002-search/tasks.md
tick T001
run 'rm -r specs/002-search'

cd ../login
agent=claude tasks=specs/003-login/tasks.md
for task in T001 T002 T003 T004; do tick $task; done
run 'git checkout -q .'

cd ../reviews
agent=claude tasks=specs/004-reviews/tasks.md
tick 'T00[123]'
run "echo '- [ ] T005 Report abuse' >> $tasks"
hook PreToolUse Write "{\"file_path\": \"$PWD/$tasks\", \"content\": \"\"}" > /dev/null

cd ../shop
echo '$ stateguard status --since 8h'
stateguard status --since 8h || true
