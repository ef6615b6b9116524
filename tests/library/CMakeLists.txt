add_library(boltccl_test_ranks STATIC)
foreach(name child expect lossy_call random_call random_program ranks usage)
  target_sources(boltccl_test_ranks PRIVATE ../support/${name}.cpp)
endforeach()
target_compile_options(boltccl_test_ranks PRIVATE -O1)
target_link_libraries(boltccl_test_ranks PUBLIC boltccl boltccl_platform)
boltccl_expose(boltccl_test_ranks ${PROJECT_SOURCE_DIR}/tests/support)

function(boltccl_test_program name)
  add_executable(${name} ${name}.cpp)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE boltccl_test_ranks ${ARGN})
endfunction()
boltccl_test_program(random_program)
boltccl_test_program(actor)

boltccl_test(library boltccl_test_ranks)
target_sources(library_test PRIVATE allocations.cpp)
target_compile_options(library_test PRIVATE -O0)
target_compile_definitions(library_test PRIVATE ACTOR="$<TARGET_FILE:actor>"
                           RANDOM_PROGRAM="$<TARGET_FILE:random_program>")
add_dependencies(library_test actor random_program)

add_executable(c_header c_header.c)
set_target_properties(c_header PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_link_libraries(c_header PRIVATE boltccl)
add_test(NAME c_header COMMAND c_header)

find_package(MPI COMPONENTS C QUIET)
if(MPI_C_FOUND)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpi_version ERROR_QUIET)
endif()
if(NOT mpi_version MATCHES "Open ?(MPI|RTE)" OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  message(STATUS "The test against MPI is skipped: it needs Open MPI, and no sanitizer")
  return()
endif()
boltccl_test_program(mpi_oracle MPI::MPI_C)
target_compile_definitions(mpi_oracle PRIVATE OMPI_SKIP_MPICXX)
# Open MPI 4.1's AVX sums of short integers saturate where they should wrap.
add_test(NAME mpi_oracle
         COMMAND ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --bind-to none -n 3
                 --mca pml ob1 --mca btl self,vader --mca op ^avx --mca mpi_yield_when_idle 1
                 $<TARGET_FILE:mpi_oracle>)
set_tests_properties(mpi_oracle PROPERTIES TIMEOUT 300 ENVIRONMENT BOLTCCL_KEY=oracle)
