# A project of its own, which needs only an installed boltccl (and Catch2, for the test):
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/boltccl/is && cmake --build build
#   build/contract_test
#   BOLTCCL_TRANSPORT=$PWD/build/libboltccl_socket.so boltccl bench all_reduce
cmake_minimum_required(VERSION 3.25)
project(socket_transport LANGUAGES CXX)

if(NOT TARGET boltccl::boltccl)
  find_package(boltccl REQUIRED)
endif()

add_library(boltccl_socket MODULE socket_transport.cpp)
target_link_libraries(boltccl_socket PRIVATE boltccl::boltccl)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Catch2 REQUIRED)
  find_package(Threads REQUIRED)
  add_executable(contract_test contract_test.cpp socket_transport.cpp)
  target_link_libraries(contract_test PRIVATE boltccl::contract Threads::Threads Catch2::Catch2
                        $<TARGET_NAME_IF_EXISTS:Catch2::Catch2WithMain>)
  if(NOT TARGET Catch2::Catch2WithMain)
    target_compile_definitions(contract_test PRIVATE CATCH_CONFIG_MAIN)
  endif()
endif()
