#pragma once

#include "api/handles.hpp"
#include "engine/digest.hpp"

namespace boltccl::api {

// A collective call as the caller made it.
struct Arguments {
  struct Blocks {
    const std::size_t* counts = nullptr;
    const std::size_t* offsets = nullptr;
  };

  collectives::Collective collective = collectives::Collective::barrier;
  const void* input = nullptr;
  void* output = nullptr;
  std::optional<std::size_t> count = {};  // of this rank's block, unless only the lists give it
  boltccl_type_t type = BOLTCCL_UINT8;
  std::optional<boltccl_op_t> op = {};
  int root = 0;
  bool uneven = false;
  Blocks input_blocks = {};
  Blocks output_blocks = {};
  std::optional<boltccl_compression_t> compression = {};  // without it, the setting decides
};

// Each throws Error(BOLTCCL_INVALID_ARGUMENT) for a call that makes no sense. An uneven call's
// lists of blocks are kept in its request.
void prepare_even(boltccl_comm& comm, const Arguments& arguments, engine::CollectivePart& part);
void prepare_uneven(boltccl_comm& comm, const Arguments& arguments, boltccl_request& request);

}  // namespace boltccl::api
