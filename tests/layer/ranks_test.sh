#!/bin/bash
# ranks_test.sh BOLTCCL LAYER: the reference layer agrees with one rank, however it is spread.
set -euo pipefail
boltccl=$1
layer=$2

# expect STATUS TEXT LAUNCH_FLAGS LAYER_FLAGS
expect() {
  local output status=0
  # shellcheck disable=SC2086  # lists of flags
  output=$("$boltccl" run $3 -- "$layer" $4 2>&1) || status=$?
  if [ $status != "$1" ] || [[ $output != *"$2"* ]]; then
    printf '%s\n' "'$3 -- $4' should give status $1 and '$2', but gave $status and:" "$output"
    exit 1
  fi
}

small='--hidden 40 --head-size 8 --intermediate 53 --layers 3 --prompt 9 --decode 4'
uneven="$small --heads 14 --kv-heads 7"
for links in '--transport shm' '--transport tcp' '--simulate mesh'; do
  for ranks in 1 2 3 4 5; do
    if [ "$ranks $links" = '1 --simulate mesh' ]; then continue; fi # a mesh has two hosts or more
    expect 0 'OK: within' "-n $ranks $links" "$uneven"
  done
  expect 0 '2 x 2 ranks' "-n 4 $links" "$uneven --stages 2"
done
expect 0 '1 x 3 ranks' '-n 3' "$uneven --stages 3"
expect 0 'OK: within' '-n 5' "$small --heads 6 --kv-heads 2" # fewer KV heads than ranks
expect 0 'OK: within' '-n 5' "$small --heads 3 --kv-heads 1" # and ranks with no head at all

# The check notices a lossy sum, and the one-rank result stays exact.
wide='--hidden 2048 --heads 2 --kv-heads 1 --head-size 4 --intermediate 8 --prompt 128 --decode 1'
lossy='--transport tcp --env BOLTCCL_COMPRESSION=int8'
expect 1 'FAILED' "-n 2 $lossy" "$wide"
expect 0 'OK: within 0.05' "-n 2 $lossy" "$wide --tolerance 0.05"

expect 2 'must divide the number of ranks' '-n 3' "$uneven --stages 2"
expect 2 'must divide --heads' '-n 1' '--heads 6 --kv-heads 4'
expect 1 'cannot write' '-n 1' "$uneven --output /"
