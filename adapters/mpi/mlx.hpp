// MLX passes fp16 and bf16 as pairs of bytes, with slow functions of its own to reduce them.
#pragma once

#include <optional>

#include "mpi/reductions.hpp"

namespace boltccl::mpi {

bool lies_in_mlx(const void* code);

// The kernel that does what `function` does, if that is MLX's and gives the kernel's bits for every
// one of some thousands of pairs.
std::optional<Reduction> recognize_mlx(const Datatype& type, UserFunction function);

}  // namespace boltccl::mpi
