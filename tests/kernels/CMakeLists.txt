boltccl_test(kernels boltccl_kernels)
