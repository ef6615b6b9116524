// Lossy forms of floats for the wire, and sums across them. docs/numerics.md defines the forms.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>

namespace boltccl::kernels {

// output = (inputs[0] + inputs[1] + ...) / divisor, in fp32 and in one pass. A *plain* buffer holds
// the caller's elements, and any other holds coded blocks. So with one input it encodes or decodes.
struct CodecJob {
  static constexpr std::size_t none = ~std::size_t{0};

  std::byte* output = nullptr;
  bool plain_output = false;
  const std::byte* const* inputs = nullptr;
  std::size_t input_count = 0;
  std::size_t plain_input = none;
  std::size_t elements = 0;  // zeros fill up the last coded block
  int divisor = 1;
};

struct Codec {
  static constexpr std::size_t block_elements = 64;

  void (*run)(const CodecJob& job) = nullptr;
  std::size_t block_bytes = 0;  // once coded
};

// Empty unless the type is a real float that the compression makes smaller.
Codec find_codec(boltccl_type_t type, boltccl_compression_t compression);

}  // namespace boltccl::kernels
