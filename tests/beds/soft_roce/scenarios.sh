#!/bin/bash
# Inside the guest: the binaries in build/ on the kernel's own verbs stack.
set -u
# shellcheck source=mesh.sh
source "$(dirname "$0")/mesh.sh"
failures=0

judge() {
  local name=$1
  shift
  if "$@"; then
    echo "ok: $name ($SECONDS s)"
  else
    echo "FAILED: $name; the ranks' exit statuses: $statuses"
    tail -n 20 /run/?.log
    failures=$((failures + 1))
  fi
  SECONDS=0
}

# The program succeeds, and its data goes by cable and not some other way.
passes() {
  local before
  before=$(bytes_sent 12)
  start_job "$@"
  finish_job
  [ "$statuses" = "0 0 0 0" ] && (($(bytes_sent 12) > before + 65536))
}

# ends_in_error COUNT FAULT...: the fault strikes the cable from node 1 to node 2 in a running
# job. Every rank ends with an error that names a device of that cable.
ends_in_error() {
  local count=$1 rank
  shift
  BOLTCCL_TIMEOUT=8 start_job build/bin/until_fault "$count"
  for rank in "${nodes[@]}"; do
    until grep -q -s '^ready' "/run/$rank.log" || [ ! -d "/proc/${ranks[rank]}" ]; do sleep 0.2; done
  done
  "$@"
  finish_job
  [ "$statuses" = "1 1 1 1" ] || return
  for rank in "${nodes[@]}"; do
    # The error's first line, since its later ones describe the sound links too.
    sed -n '/^ready/{n;p;}' "/run/$rank.log" | grep -E 'rxe(12|21)' || return
  done
}

make_mesh
statuses=none
judge "the transports' contract" env BOLTCCL_TEST_CABLES="rxe01 rxe10" build/bin/transports_test '*real devices'
judge "the benchmark" passes build/bin/boltccl bench all_reduce --sizes 8,14K,640K --iters 1 --placement out
judge "a random program" passes build/bin/random_program 1 100 1000000

for count in 256 262144; do
  judge "lost packets, $count elements" ends_in_error $count tc qdisc add dev cable12 root netem loss 2%
  tc qdisc delete dev cable12 root
done
judge "a pulled cable" ends_in_error 262144 ip link set dev cable12 down
ip link set dev cable12 up
judge "the cable plugged back in" passes build/bin/random_program 2 20 1000000
[ $failures = 0 ]
