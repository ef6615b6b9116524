# The Thunderbolt tests run on the simulator, which is one of the tools.
if(NOT BOLTCCL_TOOLS)
  return()
endif()

boltccl_test(transports boltccl boltccl_shm boltccl_tcp boltccl_thunderbolt boltccl_sim_control)

add_library(boltccl_not_verbs MODULE not_verbs.c)
set_target_properties(boltccl_not_verbs PROPERTIES LIBRARY_OUTPUT_DIRECTORY .)
add_dependencies(transports_test boltccl_not_verbs)
set_source_files_properties(thunderbolt_start_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "BOLTCCL_NOT_VERBS=\"$<TARGET_FILE:boltccl_not_verbs>\"")
