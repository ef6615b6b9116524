#!/bin/bash
# Finds what the cross build accepts and a Mac does not, because its headers are not all Apple's.
set -euo pipefail
cd "$(dirname "$0")/../../.."

# Prints FILE:LINE:MATCH for each whole word of the code that matches the pattern.
uses() { grep -r -n -o -w -E --include='*.[ch]pp' --include='*.h' "$1" "${@:2}" || true; }

declared=$(grep -v '^#' tests/beds/macos/apple_verbs.txt | xargs -n 1)
verbs=$(uses '(ibv|IBV)_[A-Za-z0-9_]+' transports tools)
[ -n "$verbs" ] || { echo "found no use of verbs at all" && exit 1; }

status=0
if grep -v -w -F "$declared" <<<"$verbs"; then
  echo "These names are not in tests/beds/macos/apple_verbs.txt."
  status=1
fi
if uses 'std::(jthread|stop_token|stop_source)' adapters collectives include lib transports tools | grep .; then
  echo "Apple's libc++ lacks these."
  status=1
fi
exit $status
