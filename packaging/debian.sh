#!/bin/sh
# Builds a Debian package of the static program, with its units, man pages and completions, and prints its path.
set -eu
cd "$(dirname "$0")/.."
umask 022
program=$(packaging/static.sh)
version=$("$program" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
root=$PWD/target/debian/root
share=$root/usr/share
rm -rf "$root"

install -D "$program" "$root/usr/bin/stateguard"
install -Dm644 -t "$root/usr/lib/systemd/user" systemd/stateguard.service
install -Dm644 -t "$root/usr/lib/systemd/system" systemd/stateguard@.service
install -Dm644 LICENSE "$share/doc/stateguard/copyright"
cp -r README.md ARCHITECTURE.md docs examples "$share/doc/stateguard"
"$program" manual "$share/man/man1"
gzip -9n "$share"/man/man1/*
for pair in bash:bash-completion/completions/stateguard zsh:zsh/vendor-completions/_stateguard fish:fish/vendor_completions.d/stateguard.fish; do
    "$program" completions "${pair%%:*}" | install -Dm644 /dev/stdin "$share/${pair#*:}"
done

install -Dm644 /dev/stdin "$root/DEBIAN/control" << END
Package: stateguard
Version: $version
Architecture: $architecture
Maintainer: The stateguard contributors
Installed-Size: $(du -sk "$root" | cut -f 1)
Section: devel
Priority: optional
Recommends: git
Description: Guards the files in which AI coding agents keep their progress
 Undoes any write that removes a field or skips a phase, explains it, and
 keeps rolling backups. Each user starts it with "stateguard service install".
END
package=$PWD/target/debian/stateguard_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >&2
echo "$package"
