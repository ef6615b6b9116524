#!/bin/bash
# run_hello.sh COMMAND...: runs one of the hello examples as three ranks, and checks what each prints.
# The ranks learn their places as from torchrun, which needs neither a free port nor our command.
set -euo pipefail

export WORLD_SIZE=3 LOCAL_WORLD_SIZE=3 MASTER_PORT=$(($$ % 65535 + 1))
export BOLTCCL_KEY=a-key-for-the-hello-examples-and-no-other BOLTCCL_TIMEOUT=60
printed=$(
  for rank in 0 1 2; do
    # Through a filter of its own, so that a line that is written in parts stays whole.
    { RANK=$rank "$@" || echo "rank $rank: exit status $?"; } | sort &
  done | sort
)
diff <(printf 'rank %d: the ranks add up to 3\n' 0 1 2) <(echo "$printed")
