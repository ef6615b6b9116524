find_package(CLI11 REQUIRED)

# The timing method alone, for the peers in bench/.
add_library(boltccl_timing INTERFACE)
target_include_directories(boltccl_timing INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.[ch]pp)
add_executable(boltccl_command ${sources})
set_target_properties(boltccl_command PROPERTIES OUTPUT_NAME boltccl)
boltccl_expose(boltccl_command ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(boltccl_command PRIVATE
                      boltccl boltccl_platform boltccl_sim_control CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS boltccl_command)

# These run once, and optimising their libraries' templates would double the build time.
set_source_files_properties(main.cpp bench/json.cpp PROPERTIES COMPILE_OPTIONS -O0)
