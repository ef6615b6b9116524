find_package(Python3 QUIET COMPONENTS Interpreter)
if(TARGET boltccl_command AND Python3_FOUND)
  add_test(NAME compare COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_test.py)
  set_tests_properties(compare PROPERTIES TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;BUILD=${PROJECT_BINARY_DIR}")
endif()
