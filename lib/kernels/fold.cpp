// Picks the kernel for a type, an operation and this processor.
#include "kernels/fold.hpp"

#include "kernels/integer_average.hpp"
#include "kernels/targets.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fold.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loops-inl.hpp"
#include "kernels/reductions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {
namespace {

Fold bool_fold(boltccl_op_t op) {
  switch (op) {
    case BOLTCCL_SUM:
    case BOLTCCL_MAX: return Loop<BoolReduction<Greatest>>::fold;
    case BOLTCCL_PRODUCT:
    case BOLTCCL_MIN: return Loop<BoolReduction<Least>>::fold;
    default: return nullptr;
  }
}

template <class T>
Fold integer_fold(boltccl_type_t type, boltccl_op_t op) {
  using Wrapping = std::make_unsigned_t<T>;
  switch (op) {
    case BOLTCCL_SUM: return Loop<IntegerReduction<Wrapping, Plus>>::fold;
    case BOLTCCL_PRODUCT: return Loop<IntegerReduction<Wrapping, Times>>::fold;
    case BOLTCCL_MIN: return Loop<IntegerReduction<T, Least>>::fold;
    case BOLTCCL_MAX: return Loop<IntegerReduction<T, Greatest>>::fold;
    case BOLTCCL_AVERAGE: return find_integer_average(type);
    default: return nullptr;
  }
}

template <class E>
Fold float_fold(boltccl_op_t op) {
  // Models sum these types, over as many as five Macs. fp8 is bound by its conversions instead.
  constexpr std::size_t fast_inputs = E::bits == 16 || E::bits == 32 ? 5 : 2;
  switch (op) {
    case BOLTCCL_SUM: return Loop<FloatReduction<E, Plus>, fast_inputs>::fold;
    case BOLTCCL_PRODUCT: return Loop<FloatReduction<E, Times>>::fold;
    case BOLTCCL_MIN: return Loop<FloatExtreme<E, Least>>::fold;
    case BOLTCCL_MAX: return Loop<FloatExtreme<E, Greatest>>::fold;
    case BOLTCCL_AVERAGE: return Loop<FloatReduction<E, Plus, true>>::fold;
    default: return nullptr;
  }
}

Fold complex_fold(boltccl_op_t op) {
  switch (op) {
    case BOLTCCL_SUM:
    case BOLTCCL_AVERAGE: return float_fold<Float32>(op);
    case BOLTCCL_PRODUCT: return Loop<ComplexProduct>::fold;
    default: return nullptr;
  }
}

Fold select_fold(boltccl_type_t type, boltccl_op_t op) {
  switch (type) {
    case BOLTCCL_BOOL: return bool_fold(op);
    case BOLTCCL_INT8: return integer_fold<std::int8_t>(type, op);
    case BOLTCCL_UINT8: return integer_fold<std::uint8_t>(type, op);
    case BOLTCCL_INT16: return integer_fold<std::int16_t>(type, op);
    case BOLTCCL_UINT16: return integer_fold<std::uint16_t>(type, op);
    case BOLTCCL_INT32: return integer_fold<std::int32_t>(type, op);
    case BOLTCCL_UINT32: return integer_fold<std::uint32_t>(type, op);
    case BOLTCCL_INT64: return integer_fold<std::int64_t>(type, op);
    case BOLTCCL_UINT64: return integer_fold<std::uint64_t>(type, op);
    case BOLTCCL_FLOAT8_E4M3: return float_fold<Float8E4M3>(op);
    case BOLTCCL_FLOAT8_E5M2: return float_fold<Float8E5M2>(op);
    case BOLTCCL_FLOAT16: return float_fold<Float16>(op);
    case BOLTCCL_BFLOAT16: return float_fold<BFloat16>(op);
    case BOLTCCL_FLOAT32: return float_fold<Float32>(op);
    case BOLTCCL_FLOAT64: return float_fold<Float64>(op);
    case BOLTCCL_COMPLEX64: return complex_fold(op);
    default: return nullptr;
  }
}

void stream_bytes(std::byte* output, const std::byte* input, std::size_t bytes) {
  if (bytes == 0) return;  // memcpy forbids null pointers even then
  if (portable || bytes < least_bytes_to_align) {
    std::memcpy(output, input, bytes);
    return;
  }
  using D = Tag<std::uint8_t>;
  std::size_t at = bytes_to_alignment(output);
  std::memcpy(output, input, at);
  for (; bytes - at >= line_bytes; at += line_bytes) {
    for (std::size_t part = 0; part < line_bytes; part += bytes_of<D>) {
      store_streaming(D(), load(D(), input + at + part), output + at + part);
    }
  }
  std::memcpy(output + at, input + at, bytes - at);
  hwy::FlushStream();
}

}  // namespace
}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace boltccl::kernels {

HWY_EXPORT(select_fold);
HWY_EXPORT(stream_bytes);

Fold find_fold(boltccl_type_t type, boltccl_op_t op) {
  return HWY_DYNAMIC_DISPATCH(select_fold)(type, op);
}

void copy_streaming(std::byte* output, const std::byte* input, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(stream_bytes)(output, input, bytes);
}

}  // namespace boltccl::kernels
#endif
