find_package(Catch2 REQUIRED)

add_library(boltccl_test_main STATIC support/main.cpp)
target_compile_options(boltccl_test_main PRIVATE -O0)
target_link_libraries(boltccl_test_main PUBLIC Catch2::Catch2)
boltccl_expose(boltccl_test_main ${CMAKE_CURRENT_SOURCE_DIR}/support)

# The *_test.cpp files of the calling folder become the program and the test NAME_test.
function(boltccl_test name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE boltccl_test_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
