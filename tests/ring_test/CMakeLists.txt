if(NOT TARGET boltccl_command)
  return()
endif()

boltccl_test(ring_test boltccl_launch nlohmann_json::nlohmann_json)
target_sources(ring_test_test PRIVATE ../command/invocation.cpp ../support/ranks.cpp
               ../support/expect.cpp ${PROJECT_SOURCE_DIR}/tools/command/ring_test/plain_probe.cpp)
target_compile_definitions(ring_test_test PRIVATE BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>")
target_compile_options(ring_test_test PRIVATE -O0)
set_target_properties(ring_test_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(ring_test_test boltccl_command)
