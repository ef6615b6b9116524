boltccl_test(sim boltccl_sim_control boltccl_sim)
target_sources(sim_test PRIVATE end.cpp)
