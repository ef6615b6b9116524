# A plug-in, so that libboltccl itself never needs UCX.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  pkg_check_modules(ucx QUIET IMPORTED_TARGET ucx>=1.13)
endif()
if(NOT ucx_FOUND)
  message(STATUS "The ucx transport is left out: it needs Linux, and UCX 1.13 or later")
  return()
endif()

add_library(boltccl_ucx MODULE link.cpp manners.cpp transport.cpp worker.cpp)
boltccl_expose(boltccl_ucx ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(boltccl_ucx PRIVATE boltccl_platform PkgConfig::ucx)
install(TARGETS boltccl_ucx LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
