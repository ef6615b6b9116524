#!/bin/bash
# check_binaries.sh BUILD_FOLDER: the cross build leaves undefined symbols for the loader to find.
# Only our dependencies', libc++'s and the compiler's own may be among them: macOS lacks any other.
set -euo pipefail

dependencies='^_(hwloc_|sodium_|crypto_|randombytes_|XXH|_Z(T[ISV])?NK?3(fmt|hwy))'
libcxx='^__Z([nd][wla]|(T[ISVTv][0-9n_]*)?N?K?St|TI[a-z]$|T[ISV]N10__cxxabi)|^___(cxa_|gxx_|dynamic_cast)'
arithmetic='^___(u?(div|mod)ti3|float(un)?ti[sd]f)$'
status=0
for binary in "$1"/bin/boltccl "$1"/lib/libboltccl{,_mpi,_sim}.dylib; do
  llvm-otool-19 -h -v "$binary" | grep ARM64 >/dev/null
  unresolved=$(llvm-nm-19 -m -u "$binary" | sed -n 's/.* \(.*\) (dynamically looked up)$/\1/p')
  if grep -v -E "$dependencies|$libcxx|$arithmetic|^$" <<<"$unresolved"; then
    echo "$binary needs these, which macOS does not have."
    status=1
  fi
done
NM=llvm-nm-19 OTOOL=llvm-otool-19 "$(dirname "$0")/../../packaging/check_exports.sh" \
  "$1/lib/libboltccl.dylib"
exit $status
