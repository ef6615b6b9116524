if(NOT TARGET boltccl_sim_control)
  return()
endif()

add_library(boltccl_fuzz_main STATIC seeded_main.cpp)
target_compile_options(boltccl_fuzz_main PRIVATE -O1)

# NAME.cpp becomes the test fuzz_NAME, which tries `inputs` seeded inputs. In a build with
# -fsanitize=fuzzer-no-link it also becomes the program libfuzzer_NAME.
function(boltccl_fuzz name inputs)
  add_library(fuzz_${name}_target OBJECT ${name}.cpp)
  target_compile_options(fuzz_${name}_target PRIVATE -O1)
  target_link_libraries(fuzz_${name}_target PUBLIC ${ARGN})
  add_executable(fuzz_${name} $<TARGET_OBJECTS:fuzz_${name}_target>)
  target_link_libraries(fuzz_${name} PRIVATE boltccl_fuzz_main ${ARGN})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${inputs})
  set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 600)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(libfuzzer_${name} $<TARGET_OBJECTS:fuzz_${name}_target>)
    target_link_libraries(libfuzzer_${name} PRIVATE ${ARGN})
    target_link_options(libfuzzer_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

boltccl_fuzz(handshake 3000 boltccl_bootstrap)
boltccl_fuzz(messages 3000 boltccl_engine boltccl_tcp)
boltccl_fuzz(files 3000 boltccl_control boltccl_settings boltccl_sim_control)
boltccl_fuzz(slots 1000 boltccl_shm boltccl_thunderbolt boltccl_sim_control)
add_dependencies(fuzz_slots_target boltccl_sim)

if(TARGET boltccl_command)
  boltccl_fuzz(command_files 300 boltccl_doctor boltccl_timing boltccl_sim_control boltccl)
  # Two readers alone, which spares a build under sanitizers the rest of the command.
  set(command ${PROJECT_SOURCE_DIR}/tools/command)
  target_sources(fuzz_command_files_target PRIVATE
                 ../doctor/lab.cpp ${command}/bench/baseline.cpp ${command}/launch/hostfile.cpp)
  target_compile_options(fuzz_command_files_target PRIVATE -O0)
endif()
