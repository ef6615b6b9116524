#!/bin/bash
# plugin.sh BUILD_FOLDER: builds examples/transport outside the tree, against an installation
# alone, and runs the contract suite and a job on it.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

quietly cmake --install "$1" --prefix "$prefix"
cp -R "$source_folder/examples/transport" "$scratch/transport"
quietly cmake -G Ninja -S "$scratch/transport" -B "$scratch/built" -DCMAKE_PREFIX_PATH="$prefix"
quietly cmake --build "$scratch/built"

"$scratch/built/contract_test"
export BOLTCCL_TRANSPORT=$scratch/built/libboltccl_socket.so
quietly "$prefix/bin/boltccl" bench all_reduce --ranks 3 --sizes 8,1M -n 1 --plan
grep -q -F "$BOLTCCL_TRANSPORT" "$scratch/log" || fail "the job did not use the plug-in"
