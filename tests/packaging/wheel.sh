#!/bin/bash
# wheel.sh FOLDER: builds the wheel into FOLDER and uses it outside the tree, and then installs the
# package again from a git URL. With ccache, the sources are compiled at most once.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
mkdir -p "$1"
wheels=$(cd "$1" && pwd)
make_repository
cp "$source_folder/examples/python/hello.py" "$scratch"
cd "$scratch"

# Each compiler command is then that of the release preset, relative to its build folder.
export CCACHE_BASEDIR=$scratch TMPDIR=$scratch CXX=${CXX:-c++}
export SKBUILD_BUILD_DIR=build SKBUILD_CMAKE_DEFINE=BOLTCCL_WERROR=ON

# use_package NAME REQUIREMENT
use_package() {
  local venv=$scratch/$1 flags
  echo "pip install $2"
  quietly python3 -m venv --without-pip "$venv"
  quietly python3 -m pip --python "$venv/bin/python" install "$2"
  "$here/run_hello.sh" "$venv/bin/python" hello.py
  for flags in --transport=tcp --simulate=mesh; do
    quietly "$venv/bin/boltccl" run -n 3 $flags -- "$venv/bin/python" hello.py
    [ "$(grep -c 'the ranks add up to 3' log)" = 3 ] || fail "with $flags: $(cat log)"
  done
  quietly "$venv/bin/boltccl" run -n 2 -- "$venv/bin/python" "$here/wheel_contents.py"
}

quietly python3 -m venv tools
PATH=$scratch/tools/bin:$PATH
quietly python3 -m pip wheel --wheel-dir "$wheels" "$repository"
rm -rf "$repository/build"
use_package from_wheel "$wheels"/boltccl-*.whl
use_package from_git "git+file://$repository"
