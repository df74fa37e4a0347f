# shellcheck shell=sh
# Sets `target`, and the compiler's flags for a program that ships. A build must name that target, which keeps the flags
# away from build scripts and macros.
target=$(rustc -vV | sed -n 's/^host: //p')

# With the C runtime linked in, the program needs no Visual C++ library on Windows, and no glibc on Linux. A fixed
# address would start it 0.4 ms sooner, but it reads untrusted text, so it stays position-independent.
case $target in
    *-linux-* | *-windows-*) export RUSTFLAGS='-C target-feature=+crt-static' ;;
esac
