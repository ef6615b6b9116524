boltccl_test(collectives boltccl_collectives)
target_sources(collectives_test PRIVATE cablings.cpp checker.cpp events.cpp job.cpp simulation.cpp)
boltccl_expose(collectives_test ${PROJECT_SOURCE_DIR}/bench/wire_model)
