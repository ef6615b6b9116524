#!/bin/bash
# Builds boltccl inside a user's project, shared and then static, and installs the static library.
# This compiles the library anew, so it is a stage of CI and no part of `make test`.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

use_with_cmake embedded C -DSOURCE="$source_folder"
use_with_cmake embedded 'C;CXX' -DSOURCE="$source_folder" -DBOLTCCL_SHARED=OFF

check_installation "$scratch/embedded"
# The UCX plug-in is loaded at run time, so it is shared in any build.
libraries=$(find "$prefix" -name 'libboltccl*' ! -name libboltccl_ucx.so -exec basename {} \;)
[ "$libraries" = libboltccl.a ] || fail "a static build installs: $libraries"
