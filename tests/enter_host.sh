#!/bin/bash
# Run a command with a made-up host's GPUs in place of this host's. Usage: enter_host.sh FOLDER COMMAND...
# FOLDER is from hosts.write_host. The mounts are in a namespace of their own, which ends with the command.
# INNER_PATH gives the command another PATH than this script needs.
set -euo pipefail
[ "$1" = --inside ] || exec unshare --mount --propagation=slave "$0" --inside "$@"
root=$2
shift 2

mkdir -p "$root"/{new,bin,etc/cdi,sys/class}
mount -t tmpfs tmpfs "$root/new"
cd "$root/new"
mkdir dev empty upper work

# A /dev with no real GPU. Each made-up node is the null device, with the mode and the group of its plain file.
chmod 755 dev
for path in /dev/{null,zero,full,random,urandom,tty,ptmx,fuse,net,fd,stdin,stdout,stderr}; do
    [ ! -e "$path" ] || cp --archive "$path" dev/
done
for path in /dev/{pts,shm}; do
    mkdir ".$path"
    mount --rbind "$path" ".$path"
done
while read -r name mode group; do
    mkdir -p "dev/$(dirname "$name")"
    mknod --mode="$mode" "dev/$name" c 1 3
    chgrp "$group" "dev/$name"
done < <(find "$root/dev" -type f ! -name null -printf '%P %m %G\n')
mount --rbind dev /dev

# The host's own /etc gets no new folder.
if [ ! -d /etc/cdi ]; then
    mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work overlay /etc
    mkdir /etc/cdi
fi
for path in /etc/cdi /sys/class /sys/bus/pci/devices; do
    [ ! -d "$path" ] || mount --bind "$root$path" "$path"
done
for path in /run/cdi /usr/share/containers/oci/hooks.d /proc/driver/nvidia /sys/module/nvidia; do
    [ ! -d "$path" ] || mount --bind empty "$path"
done

cd "$OLDPWD"
PATH=$root/bin:${INNER_PATH:-$PATH} exec "$@"
