if(NOT TARGET boltccl_command)
  return()
endif()

boltccl_test(doctor boltccl_doctor)
target_sources(doctor_test PRIVATE lab.cpp sshd.cpp stand_ins.cpp ../command/invocation.cpp)
target_include_directories(doctor_test PRIVATE ../command)
target_compile_options(doctor_test PRIVATE -O0)
target_compile_definitions(doctor_test PRIVATE BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>"
                           STAND_IN="${CMAKE_CURRENT_SOURCE_DIR}/stand_in")
set_target_properties(doctor_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(doctor_test boltccl_command)
