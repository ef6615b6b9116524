if(NOT TARGET boltccl_command OR NOT TARGET random_program)
  return()
endif()

add_executable(far_ranks far_ranks.cpp)
target_link_libraries(far_ranks PRIVATE boltccl fmt::fmt)

boltccl_test(topologies boltccl boltccl_platform nlohmann_json::nlohmann_json)
target_sources(topologies_test PRIVATE ../command/invocation.cpp)
target_include_directories(topologies_test PRIVATE ../command)
target_compile_options(topologies_test PRIVATE -O0)
target_compile_definitions(topologies_test PRIVATE BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>"
  FAR_RANKS="$<TARGET_FILE:far_ranks>" RANDOM_PROGRAM="$<TARGET_FILE:random_program>")
add_dependencies(topologies_test boltccl_command far_ranks random_program)
