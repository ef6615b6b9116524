if(NOT TARGET boltccl_command)
  return()
endif()

boltccl_test(command boltccl_platform boltccl_timing nlohmann_json::nlohmann_json)
target_sources(command_test PRIVATE invocation.cpp)
target_compile_definitions(command_test PRIVATE BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>")
add_dependencies(command_test boltccl_command)
set_source_files_properties(simulate_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS CARELESS_RANK="$<TARGET_FILE:careless_rank>")
add_dependencies(command_test careless_rank)
