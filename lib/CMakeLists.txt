boltccl_layer(collectives fmt::fmt)
boltccl_layer(lib/kernels PkgConfig::hwy)
boltccl_layer(lib/platform fmt::fmt PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})
boltccl_layer(lib/settings boltccl_platform nlohmann_json::nlohmann_json)
