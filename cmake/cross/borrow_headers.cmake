# No builds of our dependencies exist here for another system. This makes a prefix that offers the
# build machine's headers for them, and nothing to link, and confines every search to it.
set(prefix ${CMAKE_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${prefix}/include)

foreach(name CLI catch2 fmt hwloc.h hwy infiniband nlohmann rdma sodium sodium.h xxhash.h)
  file(CREATE_LINK /usr/include/${name} ${prefix}/include/${name} SYMBOLIC)
endforeach()
file(GLOB hwloc_parts /usr/include/hwloc/*.h /usr/include/*-linux-gnu/hwloc/autogen)
file(COPY ${hwloc_parts} DESTINATION ${prefix}/include/hwloc)

foreach(name fmt hwloc libhwy libsodium libxxhash)
  file(CONFIGURE OUTPUT ${prefix}/lib/pkgconfig/${name}.pc CONTENT
       "Name: ${name}\nDescription:\nVersion: 0\n")
endforeach()

foreach(name CLI11 Catch2 fmt nlohmann_json)
  file(CONFIGURE OUTPUT ${prefix}/lib/cmake/${name}/${name}Config.cmake CONTENT
       "if(NOT TARGET ${name}::${name})\n  add_library(${name}::${name} INTERFACE IMPORTED)\nendif()\n")
endforeach()

# Choosing an instruction set at run time would need Highway's library.
set(CMAKE_CXX_FLAGS_INIT "-isystem ${prefix}/include -DHWY_COMPILE_ONLY_STATIC")
set(ENV{PKG_CONFIG_LIBDIR} ${prefix}/lib/pkgconfig)
set(CMAKE_FIND_ROOT_PATH ${prefix})
set(CMAKE_PREFIX_PATH ${prefix})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
