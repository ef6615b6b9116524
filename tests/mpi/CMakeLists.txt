find_package(MPI COMPONENTS C QUIET)
if(MPI_C_FOUND)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpi_version ERROR_QUIET)
endif()
if(NOT mpi_version MATCHES "Open ?(MPI|RTE)" OR NOT TARGET boltccl_mpi OR NOT TARGET boltccl_command
   OR NOT TARGET boltccl_test_ranks)
  message(STATUS "The MPI suite is skipped: it needs Open MPI's mpi.h, the adapter and the command")
  return()
endif()

add_library(mpi_header INTERFACE)
target_include_directories(mpi_header SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(mpi_header INTERFACE OMPI_SKIP_MPICXX)

# It has the file name of MLX's library, so it is kept out of the way.
add_library(mlx_stand_in SHARED mlx_stand_in.cpp)
set_target_properties(mlx_stand_in PROPERTIES
  OUTPUT_NAME mlx LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default)
target_link_libraries(mlx_stand_in PUBLIC mpi_header)

# One MPI program, linked to each library.
file(GLOB program_sources CONFIGURE_DEPENDS program/*.cpp)
add_library(mpi_program OBJECT ${program_sources})
target_compile_options(mpi_program PRIVATE -O0)
target_link_libraries(mpi_program PUBLIC mlx_stand_in Threads::Threads)
add_executable(mpi_program_ours)
target_link_libraries(mpi_program_ours PRIVATE mpi_program boltccl_mpi)

boltccl_test(mpi boltccl_test_ranks mpi_header)
target_compile_options(mpi_test PRIVATE -O0)
boltccl_expose(mpi_test ${PROJECT_SOURCE_DIR}/adapters/mpi)
target_compile_definitions(mpi_test PRIVATE COMMAND="$<TARGET_FILE:boltccl_command>"
  LIBRARY="$<TARGET_FILE:boltccl_mpi>" PROGRAM="$<TARGET_FILE:mpi_program_ours>")
add_dependencies(mpi_test boltccl_command mpi_program_ours)

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  message(STATUS "The tests that load Open MPI are skipped: it is not built with the sanitizer")
  return()
endif()
add_executable(mpi_program_theirs)
target_link_libraries(mpi_program_theirs PRIVATE mpi_program MPI::MPI_C)

# Open MPI 4.1's AVX sums of short integers saturate where they should wrap.
add_test(NAME mpi_program_on_open_mpi
         COMMAND ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --bind-to none -n 3
                 --mca pml ob1 --mca btl self,vader --mca op ^avx --mca mpi_yield_when_idle 1
                 $<TARGET_FILE:mpi_program_theirs> standard)
set_tests_properties(mpi_program_on_open_mpi PROPERTIES TIMEOUT 300)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_compile_definitions(mpi_test PRIVATE OPEN_MPI_PROGRAM="$<TARGET_FILE:mpi_program_theirs>")
  add_dependencies(mpi_test mpi_program_theirs)
  add_test(NAME mpi_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh
           $<TARGET_FILE:boltccl_mpi> ${MPI_mpi_LIBRARY} ${MPI_C_HEADER_DIR}/mpi.h)
endif()
