#!/bin/bash
# make_guest.sh FOLDER: leaves there a Debian kernel that has Soft-RoCE, and an initial RAM disk
# with its modules. The kernel's package is only unpacked, never installed.
set -euo pipefail
PATH=$PATH:/usr/sbin
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Debian 12 offers 6.12 under a name of its own; later releases have it or a newer one by default.
download_kernel() {
  local name package
  for name in linux-image-6.12-amd64 linux-image-amd64; do
    package=$(apt-cache depends $name 2>/dev/null | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
    [ -z "$package" ] || break
  done
  apt-get -qq -o APT::Sandbox::User=root download "$package"
}
download_kernel || { apt-get -qq update && download_kernel; }
dpkg-deb --extract linux-image-*.deb kernel
[ -d kernel/lib ] || ln -s usr/lib kernel/lib
version=$(ls kernel/lib/modules)
depmod -b kernel "$version"

# The guest cannot load a module on demand, so it loads all of these, in the order of their needs.
mkdir -p disk/{bin,host,modules}
modprobe --dirname "$scratch/kernel" --set-version "$version" --show-depends --all \
  virtio_pci 9pnet_virtio 9p crc32_generic veth sch_netem ib_uverbs rdma_rxe |
  awk '$1 == "insmod" && !seen[$2]++ { print 100 + NR, $2 }' |
  while read -r order module; do xz -d -c -f "$module" >"disk/modules/$order.ko"; done
cp /bin/busybox disk/bin/
cp "$here/init.sh" disk/init
(cd disk && find . | cpio --create --format=newc --quiet) >initrd

mv kernel/boot/vmlinuz-* "$folder/vmlinuz"
mv initrd "$folder/initrd"
