set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# A fused multiply-add would round differently on different instruction sets.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
if(BOLTCCL_WERROR)
  add_compile_options(-Werror)
endif()

add_library(boltccl_headers INTERFACE)
target_include_directories(boltccl_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)

# Lets `target`, and what links to it, include the headers in `folder` as "NAME/file.hpp". Nothing
# else of the tree comes with them, so an include across the wrong layers fails to compile.
function(boltccl_expose target folder)
  cmake_path(GET folder FILENAME name)
  set(view ${PROJECT_BINARY_DIR}/layers/${target})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${folder} ${view}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${view})
endfunction()

# The sources in `folder` become the library boltccl_NAME, which may use the libraries that follow.
function(boltccl_layer folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp)
  if(NOT sources)
    return()
  endif()
  add_library(boltccl_${name} STATIC ${sources})
  set_target_properties(boltccl_${name} PROPERTIES LINKER_LANGUAGE CXX)
  boltccl_expose(boltccl_${name} ${PROJECT_SOURCE_DIR}/${folder})
  target_link_libraries(boltccl_${name} PUBLIC boltccl_headers ${ARGN})
endfunction()
