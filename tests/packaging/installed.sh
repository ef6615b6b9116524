#!/bin/bash
# installed.sh BUILD_FOLDER: checks what `make install` makes of a finished build.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

check_installation "$1"

library=$(find "$prefix" -name libboltccl.so -o -name libboltccl.dylib)
if [ -n "$library" ]; then "$here/check_exports.sh" "$library"; fi

if [ -e "$1/bin/boltccl" ]; then
  echo "The installed command and simulator"
  "$prefix/bin/boltccl" run -n 2 --simulate mesh -- "$scratch/hello"
  if compgen -G "$1/lib/libboltccl_mpi.*" >/dev/null; then
    offered=$("$prefix/bin/boltccl" run -n 1 -- printenv MLX_MPI_LIBNAME)
    [ "$offered" -ef "$(find "$prefix" -name 'libboltccl_mpi.*')" ] || fail "MLX gets $offered"
  fi
fi
