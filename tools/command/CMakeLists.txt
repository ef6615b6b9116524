find_package(CLI11 REQUIRED)

# How operations are timed and checked. It links no library, since the peers in bench/ share it.
boltccl_layer(tools/command/timing)
boltccl_expose(boltccl_timing ${CMAKE_CURRENT_SOURCE_DIR})

# What the subcommands share.
file(GLOB base_sources CONFIGURE_DEPENDS output.[ch]pp remote/*.[ch]pp)
add_library(boltccl_command_base STATIC ${base_sources})
boltccl_expose(boltccl_command_base ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(boltccl_command_base PUBLIC boltccl_platform boltccl_settings)

# doctor and setup, which wait on hosts and not on the processor, so they are built to build quickly.
file(GLOB doctor_sources CONFIGURE_DEPENDS doctor/*.[ch]pp setup/*.[ch]pp)
add_library(boltccl_doctor STATIC ${doctor_sources})
target_compile_options(boltccl_doctor PRIVATE -O0)
set_target_properties(boltccl_doctor PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(boltccl_doctor PUBLIC boltccl_command_base boltccl_settings)

# Starting ranks, which is likewise built to build quickly.
file(GLOB launch_sources CONFIGURE_DEPENDS launch/*.[ch]pp)
add_library(boltccl_launch STATIC ${launch_sources})
target_compile_options(boltccl_launch PRIVATE -Og)
set_target_properties(boltccl_launch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(boltccl_launch PUBLIC boltccl boltccl_command_base boltccl_settings boltccl_sim_control)

# Likewise ring-test and the reports.
file(GLOB report_sources CONFIGURE_DEPENDS ring_test/*.[ch]pp page/*.[ch]pp
     bench/baseline.cpp bench/html.cpp bench/json.cpp bench/provenance.cpp)
add_library(boltccl_reports OBJECT ${report_sources})
target_compile_options(boltccl_reports PRIVATE -O0)
set_target_properties(boltccl_reports PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(boltccl_reports PUBLIC boltccl_doctor boltccl_launch nlohmann_json::nlohmann_json)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.[ch]pp)
list(FILTER sources EXCLUDE REGEX "/timing/[^/]*$")
list(REMOVE_ITEM sources ${base_sources} ${doctor_sources} ${launch_sources} ${report_sources})
add_executable(boltccl_command ${sources})
set_target_properties(boltccl_command PROPERTIES OUTPUT_NAME boltccl)
target_link_libraries(boltccl_command PRIVATE boltccl_doctor boltccl_launch boltccl_reports boltccl_timing)
target_link_libraries(boltccl_command PRIVATE
                      boltccl boltccl_platform boltccl_sim_control CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS boltccl_command)

# This runs once, and optimising CLI11's templates would double the build time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
