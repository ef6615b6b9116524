if(NOT TARGET boltccl_sim_control)
  return()
endif()

# The suite that defines boltccl_test_ranks is read later, which linking allows.
function(boltccl_faults_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE boltccl_test_ranks)
endfunction()

boltccl_faults_program(puppet puppet.cpp)

# Chaos's puppets look for lost heap blocks as they exit. LeakSanitizer alone needs only linking.
set(chaos_puppet puppet)
if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  include(CheckCXXSourceRuns)
  set(CMAKE_REQUIRED_LINK_OPTIONS -fsanitize=leak)
  check_cxx_source_runs("int main() {}" BOLTCCL_HAS_LEAK_SANITIZER)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()
if(BOLTCCL_HAS_LEAK_SANITIZER)
  set(chaos_puppet audited_puppet)
  boltccl_faults_program(audited_puppet puppet.cpp)
  target_link_options(audited_puppet PRIVATE -fsanitize=leak)
endif()

add_library(boltccl_troupe STATIC troupe.cpp)
target_compile_options(boltccl_troupe PRIVATE -O0)
target_compile_definitions(boltccl_troupe PUBLIC PUPPET="$<TARGET_FILE:puppet>")
target_link_libraries(boltccl_troupe PUBLIC boltccl_test_ranks boltccl_sim_control)
add_dependencies(boltccl_troupe puppet)

boltccl_faults_program(chaos chaos.cpp)
target_link_libraries(chaos PRIVATE boltccl_troupe)
target_compile_definitions(chaos PRIVATE CHAOS_PUPPET="$<TARGET_FILE:${chaos_puppet}>")
add_dependencies(chaos ${chaos_puppet})
add_test(NAME faults_chaos COMMAND chaos 1 12)

boltccl_faults_program(soak soak.cpp)
target_compile_options(soak PRIVATE -O1)
target_link_libraries(soak PRIVATE boltccl_troupe)
add_test(NAME faults_soak COMMAND soak 20000)

set(names chaos soak)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  boltccl_faults_program(narrow_sockets narrow_sockets.cpp)
  set_target_properties(narrow_sockets PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME faults_narrow_sockets COMMAND narrow_sockets)
  set_tests_properties(faults_narrow_sockets PROPERTIES SKIP_RETURN_CODE 77)
  list(APPEND names narrow_sockets)
endif()

# These mostly wait, so each file is a test of its own, and they overlap.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
boltccl_faults_program(faults_test ${sources})
target_link_libraries(faults_test PRIVATE boltccl_test_main boltccl_troupe boltccl_control)
set_source_files_properties(launcher_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "BOLTCCL_COMMAND=\"$<TARGET_FILE:boltccl_command>\";RECOVER=\"$<TARGET_FILE:recover>\"")
add_dependencies(faults_test boltccl_command recover)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM file)
  string(REPLACE _test "" name ${file})
  add_test(NAME faults_${name} COMMAND faults_test --filenames-as-tags "[#${file}]~[long]")
  list(APPEND names ${name})
endforeach()

list(TRANSFORM names PREPEND faults_)
set_tests_properties(${names} PROPERTIES TIMEOUT 600)
