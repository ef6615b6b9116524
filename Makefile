# Short names for the common jobs. docs/development.md describes them. CMake does the building.

PREFIX ?= /usr/local
CMAKE_FLAGS ?=

CONFIGURE = cmake --preset release --log-level=WARNING $(CMAKE_FLAGS)
BUILD = cmake --build --preset release
SWEEP = build/bin/boltccl bench all_reduce -b 8 -f 8

.NOTPARALLEL:
.PHONY: all packages demo test compare install lint format clean

all: build/build.ninja
	$(BUILD) --target lib/all adapters/all tools/all

build/build.ninja:
	$(CONFIGURE) -DBOLTCCL_TESTS=OFF || \
	  { echo "If a tool or library is missing, 'make packages' installs it." >&2; exit 1; }

packages:
	@scripts/install_packages build

demo: packages all
	$(SWEEP) -e 16M --ranks 2
	$(SWEEP) -e 2M --ranks 4 --simulate mesh --slow-down 200

test:
	@scripts/install_packages build test
	$(CONFIGURE) -DBOLTCCL_TESTS=ON
	$(BUILD)
	ctest --preset release

compare:
	@scripts/install_packages build test
	$(CONFIGURE) -DBOLTCCL_TESTS=ON
	$(BUILD) --target compare_programs
	bench/compare

install: all
	cmake --install build --prefix "$(PREFIX)"

lint:
	@.ci/run style tidy

format:
	@scripts/style --fix

clean:
	rm -rf build build-*/
