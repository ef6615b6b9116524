find_package(CLI11 QUIET)
find_package(Eigen3 QUIET NO_MODULE)
if(NOT CLI11_FOUND OR NOT Eigen3_FOUND)
  message(STATUS "The reference layer is left out: it needs CLI11 and Eigen")
  return()
endif()

add_executable(layer layer.cpp main.cpp model.cpp options.cpp)
target_link_libraries(layer PRIVATE boltccl::boltccl CLI11::CLI11 Eigen3::Eigen fmt::fmt)

# Optimising CLI11's templates, or describing Eigen's, would double the build time.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
target_compile_options(layer PRIVATE -g0)
