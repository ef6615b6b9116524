add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
set_tests_properties(packaging PROPERTIES
  TIMEOUT 600 ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")

if(TARGET boltccl_command)
  add_test(NAME outside_plugin COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/plugin.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(outside_plugin PROPERTIES TIMEOUT 600 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
