// Typed views of the caller's memory, which the C++ API takes as arguments.
#pragma once

#include <boltccl/boltccl.h>

#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

namespace boltccl {

// Storage for the floats that C++20 lacks.
struct Float8E4M3 {
  std::uint8_t bits;
};
struct Float8E5M2 {
  std::uint8_t bits;
};
struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

// Specialise this to pass a type of your own, such as a framework's half float.
template <class T>
inline constexpr boltccl_type_t type_of = -1;
template <std::integral T>
  requires(sizeof(T) <= 8)
inline constexpr boltccl_type_t type_of<T> =
    (std::is_signed_v<T> ? BOLTCCL_INT8 : BOLTCCL_UINT8) + 2 * std::countr_zero(sizeof(T));
template <>
inline constexpr boltccl_type_t type_of<bool> = BOLTCCL_BOOL;
template <>
inline constexpr boltccl_type_t type_of<std::byte> = BOLTCCL_UINT8;
template <>
inline constexpr boltccl_type_t type_of<Float8E4M3> = BOLTCCL_FLOAT8_E4M3;
template <>
inline constexpr boltccl_type_t type_of<Float8E5M2> = BOLTCCL_FLOAT8_E5M2;
template <>
inline constexpr boltccl_type_t type_of<Float16> = BOLTCCL_FLOAT16;
template <>
inline constexpr boltccl_type_t type_of<BFloat16> = BOLTCCL_BFLOAT16;
template <>
inline constexpr boltccl_type_t type_of<float> = BOLTCCL_FLOAT32;
template <>
inline constexpr boltccl_type_t type_of<double> = BOLTCCL_FLOAT64;
template <>
inline constexpr boltccl_type_t type_of<std::complex<float>> = BOLTCCL_COMPLEX64;

template <class T>
concept Element = (type_of<T> >= 0);

// A span, vector or array of elements. A temporary container is refused: a call may outlive it.
template <class R>
concept ElementRange = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                       std::ranges::borrowed_range<R> && Element<std::ranges::range_value_t<R>>;

template <class Void>
struct BasicBuffer {
  Void* data = nullptr;
  std::size_t count = 0;
  boltccl_type_t type = BOLTCCL_UINT8;

  BasicBuffer() = default;
  BasicBuffer(Void* start, std::size_t elements, boltccl_type_t element_type)
      : data(start), count(elements), type(element_type) {}

  template <ElementRange R>
    requires std::convertible_to<decltype(std::ranges::data(std::declval<R&>())), Void*>
  BasicBuffer(R&& range)
      : BasicBuffer(std::ranges::data(range), std::ranges::size(range),
                    type_of<std::ranges::range_value_t<R>>) {}

  template <class Other>
    requires(std::is_const_v<Void> && !std::is_const_v<Other>)
  BasicBuffer(const BasicBuffer<Other>& other) : BasicBuffer(other.data, other.count, other.type) {}
};

using Input = BasicBuffer<const void>;
using Output = BasicBuffer<void>;

}  // namespace boltccl
