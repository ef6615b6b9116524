# The module boltccl._core. pyproject.toml builds it, and installs it with the rest into a wheel.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.[ch]pp)
nanobind_add_module(boltccl_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${sources})
target_link_libraries(boltccl_python PRIVATE boltccl::boltccl)
target_compile_options(boltccl_python PRIVATE -O2)
list(GET CMAKE_INSTALL_RPATH -1 own_folder)
set_target_properties(boltccl_python PROPERTIES
  OUTPUT_NAME _core INSTALL_RPATH ${own_folder}/${CMAKE_INSTALL_LIBDIR})
install(TARGETS boltccl_python LIBRARY DESTINATION .)

# nanobind's own sources are not held to our warnings and lint rules.
set_target_properties(nanobind-static-ps PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
target_compile_options(nanobind-static-ps PRIVATE -w -O2)

# A wheel would hold a copy for each of the library's names, so its file takes the one that is loaded.
if(SKBUILD)
  set_property(TARGET boltccl PROPERTY VERSION)
endif()
