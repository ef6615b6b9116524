if(NOT TARGET boltccl_sim)
  return()
endif()

add_library(boltccl_sim_test_end STATIC end.cpp)
target_link_libraries(boltccl_sim_test_end PUBLIC boltccl_sim_control boltccl_sim)

boltccl_test(sim boltccl_sim_test_end)

add_executable(careless_rank careless_rank.cpp)
target_link_libraries(careless_rank PRIVATE boltccl_sim_test_end)
