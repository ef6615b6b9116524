#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs $SCRIPT in $FOLDER, on a read-only view of the host's files.
/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module"; done

mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mkdir -p /host/dev/shm
mount -t tmpfs tmpfs /host/dev/shm
mount -t tmpfs tmpfs /host/run
ln -s /proc/self/fd /host/dev/fd
ip link set lo up

PATH=/usr/sbin:/usr/bin TMPDIR=/run /bin/chroot /host /usr/bin/env -C "$FOLDER" bash "$SCRIPT"
echo "guest's exit status: $?"
poweroff -f
