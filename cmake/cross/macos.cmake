# macOS on Apple silicon, from Linux, with the zig that `.ci/run macos` installs. The result shows
# that the code compiles and links there. It lacks its dependencies, so it cannot be run.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 23.4.0)
set(CMAKE_SYSTEM_PROCESSOR arm64)

file(GLOB zig_folder ${CMAKE_CURRENT_LIST_DIR}/../../.cache/venv/lib/python*/site-packages/ziglang)
find_program(ZIG zig HINTS ${zig_folder} REQUIRED)
set(target -target aarch64-macos.14.4 -mcpu=apple_m1)
set(CMAKE_C_COMPILER ${ZIG} cc ${target})
set(CMAKE_CXX_COMPILER ${ZIG} c++ ${target})
set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/link_for_macos.sh)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
find_program(CMAKE_AR llvm-ar-19 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-19 REQUIRED)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/borrow_headers.cmake)
string(APPEND CMAKE_CXX_FLAGS_INIT " -isystem ${CMAKE_CURRENT_LIST_DIR}/macos_headers")
string(APPEND CMAKE_CXX_FLAGS_INIT " -fno-sanitize=undefined")  # zig's default without optimisation
