# Run by `.ci/run soft_roce`, inside the guest.
add_executable(until_fault soft_roce/until_fault.cpp)
target_compile_options(until_fault PRIVATE -O1)
target_link_libraries(until_fault PRIVATE boltccl)
