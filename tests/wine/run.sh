#!/bin/bash
# Builds the program for Windows, and runs its tests under Wine. It installs what it needs, on Debian or Ubuntu.
# Arguments go to `cargo nextest run`, and can choose tests by name.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/stateguard-ci
rust=1.96.0
target=x86_64-pc-windows-gnu
rustlib=$tools/conda/lib/rustlib

export PATH=$tools/conda/bin:$PATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/wine} CARGO_PROFILE_DEV_DEBUG=0
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
# conda-forge has no standard library for this target, and building one is an unstable feature.
export RUSTC_BOOTSTRAP=1
export WINEPREFIX=$tools/wine WINEDEBUG=-all LANG=C.UTF-8 WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
build=(--locked -Zbuild-std --target "$target")

install_tools() {
    # Without the preloader, a process now and then fails to start.
    local packages=(gcc-mingw-w64-x86-64-win32 wine wine64 wine64-preloader) action=create name
    if ! dpkg -s "${packages[@]}" > /dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" > /dev/null
    fi
    if [ ! -d "$rustlib/src" ]; then
        [ ! -d "$tools/conda/conda-meta" ] || action=install
        micromamba "$action" -y -q -p "$tools/conda" -c conda-forge "rust=$rust" "rust-src=$rust"
    fi
    command -v cargo-nextest > /dev/null || micromamba install -y -q -p "$tools/conda" -c conda-forge cargo-nextest
    # -Zbuild-std does not make these two objects.
    mkdir -p "$rustlib/$target/lib"
    for name in rsbegin rsend; do
        [ -e "$rustlib/$target/lib/$name.o" ] || rustc --target "$target" --emit=obj \
            -o "$rustlib/$target/lib/$name.o" "$rustlib/src/rust/library/rtstartup/$name.rs"
    done
}

# Wine's server and services keep the streams of whatever starts them, and a caller that reads those would wait for
# ever. So they are started here, with a file, and stay until the end.
start_wine() {
    local log=$CARGO_TARGET_DIR/wine.log
    mkdir -p "$WINEPREFIX"
    # This fails if a server is running already, and that one is then left to run.
    if wineserver -p < /dev/null > "$log" 2>&1; then
        trap 'wineserver -k < /dev/null > /dev/null 2>&1' EXIT
    fi
    timeout 300 wine wineboot < /dev/null >> "$log" 2>&1 || { cat "$log"; exit 1; }
    local random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ -e "$random" ] || x86_64-w64-mingw32-gcc -shared -o "$random" tests/wine/prng.c -ladvapi32
}

install_tools
cargo test --no-run "${build[@]}"
start_wine

# The tests start the program thousands of times. Wine maps sections that are aligned to pages, and copies others.
program=$CARGO_TARGET_DIR/aligned/stateguard.exe
mkdir -p "${program%/*}"
x86_64-w64-mingw32-objcopy --strip-all --file-alignment 4096 "$CARGO_TARGET_DIR/$target/debug/stateguard.exe" "$program"
export STATEGUARD_BIN=Z:$program STATEGUARD_SKIP_NONE=1 INSTA_UPDATE=no RUST_BACKTRACE=0
# The standard library is not optimised in this build, and the property tests have nothing of Windows in them.
export PROPTEST_CASES=16

options=(--config-file tests/wine/nextest.toml --cargo-quiet "${build[@]}")
skipped=$(grep -v -e '^#' -e '^$' tests/wine/skipped.txt | sort)
all=$(cargo nextest list "${options[@]}" --message-format oneline < /dev/null | cut -d ' ' -f 2 | sort)
stale=$(comm -23 <(echo "$skipped") <(echo "$all"))
if [ -n "$stale" ]; then
    printf 'tests/wine/skipped.txt names tests that do not exist, or names them twice:\n%s\n' "$stale" >&2
    exit 1
fi
mapfile -t names <<< "$skipped"
filter="all()$(printf ' - test(=%s)' "${names[@]}")"

# A test spends much of its time waiting for Wine's server.
cargo nextest run "${options[@]}" --test-threads $((2 * $(nproc))) -E "$filter" "$@" < /dev/null
