# A user's project. It takes boltccl from the git repository at URL if given, or else as installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGES})
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(URL)
  include(FetchContent)
  FetchContent_Declare(boltccl GIT_REPOSITORY ${URL} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(boltccl)
else()
  find_package(boltccl 0.1 REQUIRED)
endif()

add_executable(hello_c hello.c)
target_link_libraries(hello_c PRIVATE boltccl::boltccl)
if(CXX IN_LIST LANGUAGES)
  add_executable(hello_cpp hello.cpp)
  target_link_libraries(hello_cpp PRIVATE boltccl::boltccl)
endif()
