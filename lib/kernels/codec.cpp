#include "kernels/codec.hpp"

#include "kernels/float_mode.hpp"
#include "kernels/targets.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/codec.cpp"
#include <hwy/foreach_target.h>

#include "kernels/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {
namespace {

template <class Element, class Coded>
class Transcoder {
 public:
  static Codec codec() { return {run, Coded::bytes}; }

 private:
  using Own = Plain<Element>;

  static void run(const CodecJob& job) {
    const DefaultFloatMode mode;
    const std::size_t whole = job.elements / Codec::block_elements;
    const std::byte* const plain =
        job.plain_input == CodecJob::none ? nullptr : job.inputs[job.plain_input];
    run_blocks(job, 0, whole, plain, job.output);

    const std::size_t rest = job.elements % Codec::block_elements * sizeof(typename Element::Word);
    if (rest == 0) return;
    std::array<std::byte, Own::bytes> padded{};
    if (plain != nullptr) std::memcpy(padded.data(), plain + whole * Own::bytes, rest);
    run_blocks(job, whole, 1, padded.data(),
               job.plain_output ? padded.data() : job.output + whole * Coded::bytes);
    if (job.plain_output) std::memcpy(job.output + whole * Own::bytes, padded.data(), rest);
  }

  // `plain` and `output` point at block `first`. The job is a copy, which no store can change.
  static HWY_NOINLINE void run_blocks(CodecJob job, std::size_t first, std::size_t count,
                                      const std::byte* plain, std::byte* output) {
    for (std::size_t index = 0; index < count; ++index) {
      const auto read = [&](std::size_t input) HWY_ATTR __attribute__((always_inline)) {
        if (input == job.plain_input) return Own::read(plain + index * Own::bytes);
        return Coded::read(job.inputs[input] + (first + index) * Coded::bytes);
      };
      Block sum = read(0);
      for (std::size_t input = 1; input < job.input_count; ++input) {
        const Block next = read(input);
        BOLTCCL_UNROLL
        for (std::size_t i = 0; i < block_vectors; ++i) sum[i] = hn::Add(sum[i], next[i]);
      }
      if (job.divisor != 1) {
        BOLTCCL_UNROLL
        for (auto& vector : sum) vector = hn::Div(vector, splat(static_cast<float>(job.divisor)));
      }
      if (job.plain_output) {
        Own::write(sum, output + index * Own::bytes);
      } else {
        Coded::write(sum, output + index * Coded::bytes);
      }
    }
  }
};

template <class Element>
Codec codec_for(boltccl_compression_t compression) {
  if (compression == BOLTCCL_COMPRESS_INT8) return Transcoder<Element, ScaledInt8>::codec();
  if constexpr (Element::bits > BFloat16::bits) {
    if (compression == BOLTCCL_COMPRESS_BF16) return Transcoder<Element, AsBFloat16>::codec();
  }
  return {};
}

Codec select_codec(boltccl_type_t type, boltccl_compression_t compression) {
  switch (type) {
    case BOLTCCL_FLOAT16: return codec_for<Float16>(compression);
    case BOLTCCL_BFLOAT16: return codec_for<BFloat16>(compression);
    case BOLTCCL_FLOAT32: return codec_for<Float32>(compression);
    case BOLTCCL_FLOAT64: return codec_for<Float64>(compression);
    default: return {};
  }
}

}  // namespace
}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace boltccl::kernels {

HWY_EXPORT(select_codec);

Codec find_codec(boltccl_type_t type, boltccl_compression_t compression) {
  return HWY_DYNAMIC_DISPATCH(select_codec)(type, compression);
}

}  // namespace boltccl::kernels
#endif
