#!/bin/bash
# run_guest.sh SCRIPT: runs a script as root in an emulated machine that has Soft-RoCE and no network
# card. It sees the host's files read-only, and can write to /run. Succeeds if the script does.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
guest=$here/../../../.cache/guest
[ "$guest/initrd" -nt "$here/init.sh" ] || "$here/make_guest.sh" "$guest"

timeout --foreground 900 qemu-system-x86_64 -accel tcg,thread=multi -cpu max -smp 2 -m 2G \
  -nodefaults -nic none -display none -serial stdio -no-reboot \
  -kernel "$guest/vmlinuz" -initrd "$guest/initrd" \
  -append "console=ttyS0 quiet panic=-1 mitigations=off FOLDER=\"$PWD\" SCRIPT=\"$1\"" \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null |
  awk '{ sub(/\r$/, ""); print; fflush() } /^guest.s exit status: 0$/ { ok = 1 } END { exit !ok }'
