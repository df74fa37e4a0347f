#!/bin/sh
# Runs the script given as $1 as the user nobody, under a private `systemd --user` and journald. It needs root, and
# all that it starts or mounts ends with it.
set -eu
if [ $$ != 1 ]; then
    exec unshare --fork --kill-child --pid --mount-proc --cgroup --net --ipc --uts sh "$0" "$@"
fi

user=65534
runtime=/run/user/$user
groups=/sys/fs/cgroup/systemd

for private in /run /var/log /sys/fs/cgroup; do
    mount -t tmpfs -o mode=755 private $private
done
mkdir -p /run/systemd/system /run/systemd/journald.conf.d /run/home $runtime
if ! [ -s /etc/machine-id ]; then
    systemd-id128 new > /run/machine-id
    mount --bind /run/machine-id /etc/machine-id
fi
# systemd wants a tree of control groups, but is content with folders that swallow what it writes.
for group in $groups $groups/init.scope $groups/app.slice $groups/app.slice/stateguard.service; do
    mkdir "$group"
    ln -s /dev/null "$group/cgroup.procs"
done
chown -hR $user:$user $groups /run/home $runtime
chmod 700 $runtime

await() {
    timeout 30 sh -c "until $1; do sleep 0.05; done"
}

as_user() {
    setpriv --reuid=$user --regid=$user --clear-groups env -i HOME=/run/home XDG_RUNTIME_DIR=$runtime PATH=/usr/bin:/bin "$@"
}

printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' > /run/systemd/journald.conf.d/private.conf
/lib/systemd/systemd-journald &
await 'journalctl -q 2>/dev/null | grep -q .'
chmod -R a+rX /run/log/journal

as_user /lib/systemd/systemd --user --log-target=journal &
await "test -S $runtime/systemd/private"
as_user sh -exc "$1"
