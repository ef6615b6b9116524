#!/bin/bash
# Builds boltccl inside a user's project from a git URL, shared and then static, and installs the
# static library. It compiles the library anew, so it is a stage of CI and no part of `make test`.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

make_repository
use_with_cmake embedded C -DURL="file://$repository"
use_with_cmake embedded 'C;CXX' -DURL="file://$repository" -DBOLTCCL_SHARED=OFF

check_installation "$scratch/embedded"
# The UCX plug-in is loaded at run time, so it is shared in any build.
libraries=$(find "$prefix" -name 'libboltccl*' ! -name libboltccl_ucx.so -exec basename {} \;)
[ "$libraries" = libboltccl.a ] || fail "a static build installs: $libraries"
