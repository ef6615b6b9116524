boltccl_test(collectives boltccl_collectives)
target_sources(collectives_test PRIVATE cablings.cpp checker.cpp events.cpp job.cpp simulation.cpp)
