#!/bin/bash
# check_symbols.sh OURS THEIRS MPI_H: libboltccl_mpi defines every MPI function of Open MPI's libmpi,
# and every object that mpi.h names, at the same size. It exports nothing else, and needs no MPI.
set -euo pipefail

# Each line is: name, kind, address, size.
ours=$(nm -D --defined-only -P "$1")
theirs=$(nm -D --defined-only -P "$2")
named=$(grep -o -w -E 'ompi_[a-z0-9_]+' "$3")

functions() { awk '$2 ~ /[TW]/ && $1 ~ /^(P?MPIX?|OMPI)_/ { print $1 }' <<<"$1"; }
objects() { awk '$2 ~ /[BDR]/ { print $1, $4 }' <<<"$1" | grep -w -F "$named"; }

status=0
refuse() {
  if [ -n "$2" ]; then
    printf 'libboltccl_mpi %s:\n%s\n' "$1" "$2"
    status=1
  fi
}
functions "$theirs" | grep -x PMPI_Win_fence >/dev/null
objects "$theirs" | grep -w ompi_mpi_comm_world >/dev/null

refuse "lacks" "$(functions "$theirs" | grep -v -x -F "$(functions "$ours")")"
refuse "lacks, at these sizes" "$(objects "$theirs" | grep -v -x -F "$(objects "$ours")")"
refuse "exports" "$(grep -v -E '^(P?MPIX?|OMPI|ompi)_' <<<"$ours")"
refuse "links to" "$(readelf -d "$1" | grep -F '[libmpi')"
exit $status
