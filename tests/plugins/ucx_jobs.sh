#!/bin/bash
# ucx_jobs.sh BOLTCCL: checked collectives over UCX, started by boltccl and by mpirun.
set -euo pipefail
boltccl=$1
export BOLTCCL_TRANSPORT=ucx UCX_NET_DEVICES=lo
quick=(--sizes "12,300K" -n 1 --placement out)

expect() {
  grep -q -E "$1" <<<"$2" || { printf 'FAILED: no "%s" in:\n%s\n' "$1" "$2"; exit 1; }
}

# UCX would warn of an unknown variable.
errors=$(UCX_TLS=sm UCX_MISSPELT=1 "$boltccl" bench broadcast --ranks 2 "${quick[@]}" 2>&1)
expect '^0$' "$(grep -c UCX <<<"$errors")"

errors=$(UCX_TLS=absent "$boltccl" bench barrier --ranks 2 2>&1) && exit 1
expect 'ucx link between rank 0 .* and rank 1 .*UCX cannot start .*it said: ' "$errors"

expect 'rank 1 .* rank 2 .*: ucx' "$("$boltccl" plan -n 3)"

if ! mpirun --version 2>&1 | grep -q 'Open'; then
  echo "Skipped the rest: Open MPI is not installed"
  exit 77
fi
launch=(mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 3)
BOLTCCL_KEY=$(od -A n -N 16 -t x1 /dev/urandom | tr -d ' ')
export BOLTCCL_KEY BOLTCCL_LOG=1
for kinds in sm tcp; do
  for operation in all_reduce all_to_all send_receive; do
    output=$(UCX_TLS=$kinds "${launch[@]}" "$boltccl" bench $operation "${quick[@]}" 2>&1) ||
      expect '^no failure$' "$output"
    expect "UCX reaches rank 2 by ${kinds/sm/(posix|sysv)}/" "$output"
  done
done
