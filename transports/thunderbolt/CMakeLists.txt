pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
boltccl_layer(transports/thunderbolt boltccl_platform)
target_include_directories(boltccl_thunderbolt SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})

# Only x86 builds of xxHash, and not all of them, choose their vector width at run time.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h BOLTCCL_XXHASH_DISPATCH)
if(BOLTCCL_XXHASH_DISPATCH)
  target_compile_definitions(boltccl_thunderbolt PRIVATE BOLTCCL_XXHASH_DISPATCH)
  target_link_libraries(boltccl_thunderbolt PRIVATE PkgConfig::xxhash)
endif()

# It calls verbs through its own declarations of their structures, whose names differ.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_options(boltccl_thunderbolt PUBLIC -fno-sanitize=function)
endif()
