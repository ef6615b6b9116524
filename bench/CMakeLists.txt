find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(kernels_bench kernels_bench.cpp)
  target_link_libraries(kernels_bench PRIVATE boltccl_kernels benchmark::benchmark)
  boltccl_expose(kernels_bench ${PROJECT_SOURCE_DIR}/tests/support)
endif()

# The programs that bench/compare and bench/wire run. The target `compare_programs` builds them all.
if(TARGET boltccl_command)
  add_custom_target(compare_programs DEPENDS boltccl_command)
  foreach(library boltccl_mpi boltccl_sim boltccl_ucx)
    if(TARGET ${library})
      add_dependencies(compare_programs ${library})
    endif()
  endforeach()

  # bench/compare also links this and mpi_peer.cpp to other MPIs, so it must need no other library.
  add_library(bench_peer STATIC peer.cpp)
  target_link_libraries(bench_peer PUBLIC boltccl_timing)

  function(boltccl_compare_program name)
    add_executable(bench_${name} ${name}.cpp)
    target_link_libraries(bench_${name} PRIVATE ${ARGN})
    add_dependencies(compare_programs bench_${name})
  endfunction()

  boltccl_compare_program(footprint boltccl boltccl_platform)
  boltccl_compare_program(gate_time boltccl boltccl_platform)
  boltccl_compare_program(wire_time boltccl boltccl_platform)
  boltccl_compare_program(api_peer bench_peer boltccl)
  boltccl_compare_program(socket_peer bench_peer boltccl_kernels boltccl_platform)

  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    boltccl_compare_program(mpi_peer bench_peer MPI::MPI_CXX)
    if(NOT CMAKE_CROSSCOMPILING)
      target_compile_options(bench_mpi_peer PRIVATE -march=native)  # for its bfloat16 sum
    endif()
  endif()
endif()
