include(GNUInstallDirs)

# Describes, creates and watches a simulated cluster.
file(GLOB control_sources CONFIGURE_DEPENDS *.cpp)
add_library(boltccl_sim_control STATIC ${control_sources})
boltccl_expose(boltccl_sim_control ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(boltccl_sim_control PUBLIC boltccl_platform PRIVATE boltccl_settings)
set_source_files_properties(library_path.cpp PROPERTIES COMPILE_DEFINITIONS
  "BOLTCCL_LIBRARY_SUFFIX=\"${CMAKE_SHARED_LIBRARY_SUFFIX}\";BOLTCCL_INSTALL_LIBDIR=\"${CMAKE_INSTALL_LIBDIR}\"")

# The verbs library that each rank loads.
file(GLOB device_sources CONFIGURE_DEPENDS device/*.cpp)
add_library(boltccl_sim SHARED ${device_sources} state.cpp)
boltccl_expose(boltccl_sim ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(boltccl_sim PRIVATE boltccl_platform)
install(TARGETS boltccl_sim)

add_dependencies(boltccl_sim_control boltccl_sim)
