if(BOLTCCL_MPI)
  add_subdirectory(mpi)
endif()
