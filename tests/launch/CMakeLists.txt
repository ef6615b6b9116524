if(NOT TARGET boltccl_command)
  return()
endif()

boltccl_test(launch boltccl_launch)
target_sources(launch_test PRIVATE cluster.cpp ../doctor/sshd.cpp ../command/invocation.cpp)
target_include_directories(launch_test PRIVATE ../command ../doctor)
target_compile_options(launch_test PRIVATE -O0)
set_target_properties(launch_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(link_holder link_holder.cpp)
target_link_libraries(link_holder PRIVATE boltccl_platform)
target_compile_definitions(launch_test PRIVATE BOLTCCL_COMMAND="$<TARGET_FILE:boltccl_command>"
                           LINK_HOLDER="$<TARGET_FILE:link_holder>")
add_dependencies(launch_test boltccl_command link_holder)

if(TARGET boltccl_mpi)
  target_compile_definitions(launch_test PRIVATE MPI_LIBRARY="$<TARGET_FILE:boltccl_mpi>")
  add_dependencies(launch_test boltccl_mpi)
endif()
