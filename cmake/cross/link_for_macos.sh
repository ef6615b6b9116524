#!/bin/bash
# link_for_macos.sh ZIG c++ -target TARGET ARGUMENT...:
# does zig's link with LLVM's linker, which takes Apple's options, such as a list of exports.
# Whatever libSystem lacks is left for the loader to find.
exec clang++-19 -target "${4/aarch64-macos./arm64-apple-macos}" -fuse-ld=lld -nostdlib \
  -Wno-unused-command-line-argument "${@:5}" \
  -Wl,-undefined,dynamic_lookup "$(dirname "$1")/lib/libc/darwin/libSystem.tbd"
