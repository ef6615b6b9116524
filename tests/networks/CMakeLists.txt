boltccl_test(networks boltccl_bootstrap)
target_include_directories(networks_test PRIVATE ../transports)
target_compile_options(networks_test PRIVATE -O0)

find_package(Python3 QUIET COMPONENTS Interpreter)
if(TARGET boltccl_command AND Python3_FOUND)
  add_test(NAME namespaces COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/namespaces_test.py)
  set_tests_properties(namespaces PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;PROGRAMS=$<TARGET_FILE_DIR:boltccl_command>")
endif()
