# shellcheck shell=bash
# Builds and runs a user's programs in a scratch folder outside the tree.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source_folder=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$here/consumer" "$scratch/consumer"
cp "$source_folder"/examples/hello.{c,cpp} "$scratch/consumer"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

quietly() { "$@" >"$scratch/log" 2>&1 || fail "$* $(cat "$scratch/log")"; }

# The tree as it is now, committed to a repository of its own.
repository=$scratch/repository
make_repository() {
  quietly git init "$repository"
  quietly git -C "$source_folder" --git-dir="$repository/.git" --work-tree=. add --all
  quietly git -C "$repository" -c user.name=test -c user.email=test@localhost \
    -c commit.gpgSign=false commit --message Snapshot
  quietly git -C "$repository" checkout .
}

# Apart from the language standard, one include folder is all that a user's compiler may be given.
check_nothing_leaks() {
  local flags
  flags=$(echo "$1" | tr ' ' '\n' | grep -E '^-[DIfOWi]' | grep -v -x -e -isysroot || true)
  [[ $flags =~ ^(-isystem|-I[^[:space:]]*/include)$ ]] || fail "users' code is compiled with: $1"
}

# use_with_cmake NAME LANGUAGES CMAKE_ARGUMENT...
use_with_cmake() {
  local folder=$scratch/$1 languages=$2 program
  shift 2
  echo "CMake project in $languages, with $*"
  CFLAGS='' CXXFLAGS='' quietly cmake -G Ninja -S "$scratch/consumer" -B "$folder" \
    -DLANGUAGES="$languages" "$@"
  quietly cmake --build "$folder"
  for program in "$folder"/hello_*; do
    check_nothing_leaks "$(grep "\"command\".*/${program##*/}.dir" "$folder/compile_commands.json")"
    "$here/run_hello.sh" "$program"
  done
}

use_with_pkg_config() {
  echo "C program, with pkg-config"
  local description flags libraries
  description=$(find "$1" -name boltccl.pc)
  flags=$(pkg-config --cflags "$description")
  libraries=$(pkg-config --libs "$description")
  check_nothing_leaks "$flags"
  # shellcheck disable=SC2086  # these are lists of flags
  "${CC:-cc}" -std=c99 -Wall -Wextra -Wpedantic -Werror $flags "$scratch/consumer/hello.c" \
    $libraries -Wl,-rpath,"$(pkg-config --variable=libdir "$description")" -o "$scratch/hello"
  "$here/run_hello.sh" "$scratch/hello"
}

# check_installation BUILD_FOLDER: installs it, moves the result to $prefix, and uses it there.
prefix=$scratch/moved
check_installation() {
  quietly cmake --install "$1" --prefix "$scratch/installed"
  mv "$scratch/installed" "$prefix"
  diff -r "$source_folder/include" "$prefix/include" || fail "not just the public headers"
  if grep -r -I -l -F -e "$source_folder/" -e "$1/" -e "$scratch/installed" "$prefix"; then
    fail "these installed files name a folder that users do not have"
  fi
  use_with_cmake found_c C -DCMAKE_PREFIX_PATH="$prefix"
  use_with_cmake found_cxx 'C;CXX' -DCMAKE_PREFIX_PATH="$prefix"
  use_with_pkg_config "$prefix"
}
