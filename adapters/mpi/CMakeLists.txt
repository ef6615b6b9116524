# unsupported.txt becomes a list of STOP(full name).
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS unsupported.txt)
file(STRINGS unsupported.txt lines REGEX "^[^#]")
string(REGEX MATCHALL "[A-Za-z0-9_:]+" words "${lines}")
foreach(word IN LISTS words)
  if(word MATCHES "(.*):")
    set(prefix ${CMAKE_MATCH_1})
  else()
    string(APPEND stops "STOP(${prefix}${word})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/unsupported.inc CONTENT "${stops}")

file(GLOB sources CONFIGURE_DEPENDS *.[ch]pp)
add_library(boltccl_mpi SHARED ${sources})
add_library(boltccl::mpi ALIAS boltccl_mpi)
boltccl_expose(boltccl_mpi ${CMAKE_CURRENT_SOURCE_DIR})
# Programs use Open MPI's mpi.h, and none of our headers.
set_target_properties(boltccl_mpi PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "" EXPORT_NAME mpi)
target_include_directories(boltccl_mpi PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(boltccl_mpi PRIVATE boltccl
  $<BUILD_INTERFACE:fmt::fmt> $<BUILD_INTERFACE:Threads::Threads> ${CMAKE_DL_LIBS})
# mpi.h has other names for the types that handles point to, which this check would object to.
target_compile_options(boltccl_mpi PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
boltccl_limit_exports(boltccl_mpi ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS boltccl_mpi EXPORT boltccl)
