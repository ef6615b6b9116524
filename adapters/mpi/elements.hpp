// Which predefined operations each C type has, and the loops for those that boltccl lacks.
#pragma once

#include <boltccl/buffer.hpp>

#include <cmath>
#include <complex>
#include <functional>

#include "mpi/handles.hpp"

namespace boltccl::mpi {

// The element of MPI_MINLOC and MPI_MAXLOC.
template <class T>
struct Located {
  T value;
  int index;
};

template <class T>
inline constexpr std::size_t size_without_padding = sizeof(T);
template <class T>
inline constexpr std::size_t size_without_padding<Located<T>> = sizeof(T) + sizeof(int);

// boltccl passes it aligned bytes.
template <class T, class Combine>
void fold(void* accumulated, const void* next, std::size_t bytes, boltccl_type_t /*type*/,
          void* /*context*/) {
  auto* left = static_cast<T*>(accumulated);
  const auto* right = static_cast<const T*>(next);
  for (std::size_t i = 0; i < bytes / sizeof(T); ++i) {
    left[i] = static_cast<T>(Combine{}(left[i], right[i]));
  }
}

struct LogicalXor {
  bool operator()(auto left, auto right) const { return (left != 0) != (right != 0); }
};

template <class Before>
struct First {
  // As in boltccl's kernels, a NaN wins.
  long double operator()(long double left, long double right) const {
    return std::isnan(right) || Before{}(right, left) ? right : left;
  }

  template <class T>
  Located<T> operator()(Located<T> left, Located<T> right) const {
    if (left.value == right.value) return left.index <= right.index ? left : right;
    return Before{}(right.value, left.value) ? right : left;
  }
};

template <class T>
constexpr Element describe_element() {
  using enum Operation;
  Element element{.type = type_of<T>};
  const auto method = [&](Operation operation) -> Method& {
    return element.methods[static_cast<std::size_t>(operation)];
  };
  if constexpr (requires(T pair) { pair.index; }) {
    method(minloc).loop = fold<T, First<std::less<>>>;
    method(maxloc).loop = fold<T, First<std::greater<>>>;
  } else if constexpr (type_of<T> >= 0) {
    method(sum).kernel = BOLTCCL_SUM;
    method(prod).kernel = BOLTCCL_PRODUCT;
    if (std::is_arithmetic_v<T>) {
      method(min).kernel = BOLTCCL_MIN;
      method(max).kernel = BOLTCCL_MAX;
    }
  } else {
    method(sum).loop = fold<T, std::plus<>>;
    method(prod).loop = fold<T, std::multiplies<>>;
    if constexpr (std::is_arithmetic_v<T>) {
      method(min).loop = fold<T, First<std::less<>>>;
      method(max).loop = fold<T, First<std::greater<>>>;
    }
  }
  if constexpr (std::is_same_v<T, bool>) {
    method(land).kernel = BOLTCCL_MIN;
    method(lor).kernel = BOLTCCL_MAX;
    method(lxor).loop = fold<std::uint8_t, LogicalXor>;
  } else if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<T>;
    method(land).loop = fold<Bits, std::logical_and<>>;
    method(lor).loop = fold<Bits, std::logical_or<>>;
    method(lxor).loop = fold<Bits, LogicalXor>;
    method(band).loop = fold<Bits, std::bit_and<>>;
    method(bor).loop = fold<Bits, std::bit_or<>>;
    method(bxor).loop = fold<Bits, std::bit_xor<>>;
  }
  return element;
}

template <class T>
inline constexpr Element element_of = describe_element<T>();

}  // namespace boltccl::mpi
