find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(kernels_bench kernels_bench.cpp)
  target_link_libraries(kernels_bench PRIVATE boltccl_kernels benchmark::benchmark)
  boltccl_expose(kernels_bench ${PROJECT_SOURCE_DIR}/tests/support)
endif()

# The programs that bench/compare and bench/wire run. The target `compare_programs` builds them all.
if(TARGET boltccl_command)
  add_custom_target(compare_programs DEPENDS boltccl_command)

  function(boltccl_compare_program name)
    add_executable(bench_${name} ${name}.cpp)
    target_link_libraries(bench_${name} PRIVATE boltccl_platform boltccl_timing ${ARGN})
    add_dependencies(compare_programs bench_${name})
  endfunction()

  boltccl_compare_program(footprint boltccl)
  boltccl_compare_program(gate_time boltccl)
  boltccl_compare_program(wire_time boltccl)
  boltccl_compare_program(socket_peer boltccl_kernels)

  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    boltccl_compare_program(mpi_peer MPI::MPI_CXX)
  endif()
endif()
