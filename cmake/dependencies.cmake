find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION MATCHES "^9\\." AND CMAKE_CXX_COMPILER_ID STREQUAL Clang
   AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18)
  # These compilers spell one of fmt 9's symbols differently from the gcc that built it.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fclang-abi-compat=17>)
endif()
find_package(nlohmann_json REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# The pkg-config names of the libraries that users of libboltccl.a must link too.
set(boltccl_linked_packages fmt hwloc libhwy libsodium libxxhash)
