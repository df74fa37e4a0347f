# shellcheck shell=sh
# Sets `target`, and the compiler's flags for a program that ships. A build must name that target, which keeps the flags
# away from build scripts and macros.
target=$(rustc -vV | sed -n 's/^host: //p')

# With the C runtime linked in, the program needs no Visual C++ library on Windows, and no glibc on Linux. Loading
# libraries and moving the program to a random address would also take a third of a hook's time on Linux.
case $target in
    *-linux-*) export RUSTFLAGS='-C target-feature=+crt-static -C relocation-model=static' ;;
    *-windows-*) export RUSTFLAGS='-C target-feature=+crt-static' ;;
esac
