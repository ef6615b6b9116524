foreach(language c cpp)
  add_executable(hello_${language} hello.${language})
  target_link_libraries(hello_${language} PRIVATE boltccl::boltccl)
  # Sanitizer builds need their C++ runtime.
  set_target_properties(hello_${language} PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME hello_${language}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/packaging/run_hello.sh $<TARGET_FILE:hello_${language}>)
endforeach()

add_executable(recover recover.cpp)
target_link_libraries(recover PRIVATE boltccl::boltccl)

add_subdirectory(layer)
