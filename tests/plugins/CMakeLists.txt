if(NOT TARGET boltccl_command)
  return()
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/transport example)

boltccl_test(plugins boltccl_platform)
target_sources(plugins_test PRIVATE ../command/invocation.cpp)
target_include_directories(plugins_test PRIVATE ../command ../transports)
target_compile_options(plugins_test PRIVATE -O0)
target_compile_definitions(plugins_test PRIVATE
  BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>" EXAMPLE_PLUGIN="$<TARGET_FILE:boltccl_socket>")
add_dependencies(plugins_test boltccl_command boltccl_socket)

if(NOT TARGET boltccl_ucx OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME ucx COMMAND sh -c "echo 'Skipped: it needs UCX, and no sanitizer'; exit 77")
  set_tests_properties(ucx PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# UCX is loaded once in a process, so its tests that load it have a program of their own.
add_executable(ucx_test ucx.cpp)
target_include_directories(ucx_test PRIVATE ../transports)
target_link_libraries(ucx_test PRIVATE boltccl_test_main boltccl_platform)
target_compile_options(ucx_test PRIVATE -O1)
target_compile_definitions(ucx_test PRIVATE UCX_PLUGIN="$<TARGET_FILE:boltccl_ucx>")
add_dependencies(ucx_test boltccl_ucx)
add_test(NAME ucx COMMAND ucx_test)
add_test(NAME ucx_jobs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ucx_jobs.sh $<TARGET_FILE:boltccl_command>)
set_tests_properties(ucx ucx_jobs PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
