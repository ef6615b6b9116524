boltccl_layer(collectives fmt::fmt)
boltccl_layer(lib/kernels PkgConfig::hwy)
boltccl_layer(lib/platform fmt::fmt PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(../transports/thunderbolt thunderbolt)
boltccl_layer(lib/settings boltccl_platform nlohmann_json::nlohmann_json)
boltccl_layer(transports/shm boltccl_platform)
boltccl_layer(transports/tcp boltccl_platform)
add_subdirectory(../transports/ucx ucx)
boltccl_layer(lib/control boltccl_platform PkgConfig::sodium)
boltccl_layer(lib/engine boltccl_collectives boltccl_control boltccl_kernels)
boltccl_layer(lib/bootstrap boltccl_engine boltccl_settings boltccl_shm boltccl_tcp
              boltccl_thunderbolt)

# The kernels' source includes itself once for each instruction set.
set_target_properties(boltccl_kernels PROPERTIES UNITY_BUILD OFF)

file(GLOB api_sources CONFIGURE_DEPENDS api/*.[ch]pp)
if(BOLTCCL_SHARED)
  add_library(boltccl SHARED ${api_sources})
  # Before 1.0, any minor version may change the ABI.
  set_target_properties(boltccl PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  boltccl_limit_exports(boltccl ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
else()
  add_library(boltccl STATIC ${api_sources})
  boltccl_absorb(boltccl boltccl_bootstrap)
endif()
add_library(boltccl::boltccl ALIAS boltccl)
boltccl_expose(boltccl ${CMAKE_CURRENT_SOURCE_DIR}/api)
set_target_properties(boltccl PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")  # api/ is not for users
target_link_libraries(boltccl
  PUBLIC $<BUILD_INTERFACE:boltccl_headers> PRIVATE $<BUILD_INTERFACE:boltccl_bootstrap>)
target_compile_definitions(boltccl PRIVATE BOLTCCL_VERSION_TEXT="${PROJECT_VERSION}")
# A small call crosses many files of these, and is quicker if they can inline each other.
set_target_properties(boltccl boltccl_engine PROPERTIES UNITY_BUILD ON)
# boltccl.hpp needs C++20. A project in C alone knows no such feature.
target_compile_features(boltccl INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
boltccl_install_library()
