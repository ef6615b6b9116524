// Moves whole and partial vectors to and from memory of any alignment.
// Highway includes this once for each instruction set.
#if defined(BOLTCCL_KERNELS_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef BOLTCCL_KERNELS_VECTORS
#undef BOLTCCL_KERNELS_VECTORS
#else
#define BOLTCCL_KERNELS_VECTORS
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

// The fallback for processors without a vector unit that we know. It may have one lane only.
#undef BOLTCCL_PORTABLE_TARGET
#define BOLTCCL_PORTABLE_TARGET (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128)

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool portable = BOLTCCL_PORTABLE_TARGET;

#if BOLTCCL_PORTABLE_TARGET
template <class T>
using Tag = hn::CappedTag<T, 1>;
#else
template <class T>
using Tag = hn::ScalableTag<T>;
#endif

template <class T>
using Vector = hn::Vec<Tag<T>>;

template <class D>
constexpr std::size_t lanes_of = hn::MaxLanes(D());
template <class D>
constexpr std::size_t bytes_of = lanes_of<D> * sizeof(hn::TFromD<D>);

template <class T, class V>
HWY_INLINE Vector<T> as(V vector) {
  return hn::BitCast(Tag<T>(), vector);
}

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

// Memory is touched as bytes, since a pointer to a wider type would promise its alignment.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  if constexpr (lanes_of<D> == 1) {
    hn::TFromD<D> lane;
    std::memcpy(&lane, from, sizeof lane);
    return hn::Set(d, lane);
  } else {
    const hn::Repartition<std::uint8_t, D> bytes;
    return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
  }
}

template <class D>
HWY_INLINE void store(D /*d*/, hn::Vec<D> vector, std::byte* to) {
  if constexpr (lanes_of<D> == 1) {
    const hn::TFromD<D> lane = hn::GetLane(vector);
    std::memcpy(to, &lane, sizeof lane);
  } else {
    const hn::Repartition<std::uint8_t, D> bytes;
    hn::StoreU(hn::BitCast(bytes, vector), bytes, reinterpret_cast<std::uint8_t*>(to));
  }
}

// Needs `to` aligned to the vector, and hwy::FlushStream() before another thread is told.
template <class D>
HWY_INLINE void store_streaming(D d, hn::Vec<D> vector, std::byte* to) {
  if constexpr (bytes_of<D> < 16) {
    store(d, vector, to);
  } else {
#if HWY_ARCH_ARM_A64 && HWY_COMPILER_CLANG && !BOLTCCL_PORTABLE_TARGET
    // Highway's Stream is a plain store on NEON.
    __builtin_nontemporal_store(vector.raw, reinterpret_cast<decltype(vector.raw)*>(to));
#else
    hn::Stream(vector, d, reinterpret_cast<hn::TFromD<D>*>(to));
#endif
  }
}

// Loads from one lane up to a whole vector, touching nothing else. Two loads that may overlap take
// the front and the back, so some elements appear twice; store_part undoes the arrangement.
// Some calls are unqualified because the one-lane target does not declare them.
template <class D>
HWY_INLINE hn::Vec<D> load_part(D d, const std::byte* from, [[maybe_unused]] std::size_t bytes) {
  if constexpr (lanes_of<D> == 1) {
    return load(d, from);
  } else {
    const hn::Half<D> half;
    constexpr std::size_t half_bytes = bytes_of<D> / 2;
    if (bytes <= half_bytes) return ZeroExtendVector(d, load_part(half, from, bytes));
    return Combine(d, load(half, from + bytes - half_bytes), load(half, from));
  }
}

template <class D>
HWY_INLINE void store_part(D d, hn::Vec<D> vector, std::byte* to,
                           [[maybe_unused]] std::size_t bytes) {
  if constexpr (lanes_of<D> == 1) {
    store(d, vector, to);
  } else {
    const hn::Half<D> half;
    constexpr std::size_t half_bytes = bytes_of<D> / 2;
    if (bytes <= half_bytes) return store_part(half, hn::LowerHalf(half, vector), to, bytes);
    store(half, hn::LowerHalf(half, vector), to);
    store(half, UpperHalf(half, vector), to + bytes - half_bytes);
  }
}

}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
