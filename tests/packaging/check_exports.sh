#!/bin/bash
# check_exports.sh LIBRARY: libboltccl has a versioned name, exports the functions of the public
# headers and nothing foreign, and needs neither verbs nor MPI to load.
set -euo pipefail
headers=$(dirname "$0")/../../include/boltccl

case $1 in
  *.dylib)
    exported=$("${NM:-nm}" -g -U -j "$1" | sed 's/^_//')
    linked=$("${OTOOL:-otool}" -L "$1" | tail -n +2)
    ;;
  *)
    exported=$(nm -D --defined-only -j "$1")
    linked=$(readelf -d "$1" | grep -E 'SONAME|NEEDED')
    ;;
esac

status=0
refuse() {
  if [ -n "$2" ]; then
    printf '%s %s:\n%s\n' "$library" "$1" "$2"
    status=1
  fi
}
library=${1##*/}
declared=$(cat "$headers"/*.h | grep BOLTCCL_API | grep -o -E 'boltccl_[a-z0-9_]+\(' | tr -d '(')
refuse "does not export" "$(grep -v -x -F "$exported" <<<"$declared")"
refuse "exports symbols of others" "$(grep -v -E '^boltccl_|^_Z(T[ISV])?NK?7boltccl' <<<"$exported")"
refuse "links to" "$(grep -E 'lib(ibverbs|rdma|mpi|ucp)' <<<"$linked")"
grep -q -E '(\[libboltccl\.so|/libboltccl)\.[0-9]' <<<"$linked" ||
  refuse "has no versioned name" "$linked"
exit $status
