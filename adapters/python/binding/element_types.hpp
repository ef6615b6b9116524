// Our element types, as the buffer protocol and DLPack name them.
#pragma once

#include <nanobind/ndarray.h>

#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "interpreter.hpp"

namespace boltccl::python {

static_assert(std::endian::native == std::endian::little);

inline std::optional<boltccl_type_t> if_sized(boltccl_type_t type, std::size_t bytes) {
  return boltccl_type_size(type) == bytes ? std::optional(type) : std::nullopt;
}

// The one of `bytes` bytes among the four integer types that start at `narrowest`.
inline std::optional<boltccl_type_t> integer_type(boltccl_type_t narrowest, std::size_t bytes) {
  if (bytes > 8) return std::nullopt;
  return if_sized(narrowest + 2 * std::countr_zero(bytes), bytes);
}

inline bool is_big_endian(std::string_view format) {
  return format.starts_with('>') || format.starts_with('!');
}

// `format` is in the struct module's notation, with NumPy's Zf and MLX's bfloat16.
inline std::optional<boltccl_type_t> type_of_format(std::string_view format, std::size_t bytes) {
  if (format.size() > 1 && std::strchr("@=<>!", format[0]) != nullptr) format.remove_prefix(1);
  if (format == "bfloat16") return if_sized(BOLTCCL_BFLOAT16, bytes);
  if (format == "Zf") return if_sized(BOLTCCL_COMPLEX64, bytes);
  switch (format.size() == 1 ? format[0] : 0) {
    case '?': return if_sized(BOLTCCL_BOOL, bytes);
    case 'e': return if_sized(BOLTCCL_FLOAT16, bytes);
    case 'f': return if_sized(BOLTCCL_FLOAT32, bytes);
    case 'd': return if_sized(BOLTCCL_FLOAT64, bytes);
    case 'F': return if_sized(BOLTCCL_COMPLEX64, bytes);
    case 'c':
    case 'B': return if_sized(BOLTCCL_UINT8, bytes);
    case 'H':
    case 'I':
    case 'L':
    case 'Q':
    case 'N': return integer_type(BOLTCCL_UINT8, bytes);
    case 'b':
    case 'h':
    case 'i':
    case 'l':
    case 'q':
    case 'n': return integer_type(BOLTCCL_INT8, bytes);
    default: return std::nullopt;
  }
}

// Pointers mean nothing on another rank, and overwriting them would crash this one.
inline bool holds_objects(std::string_view format) {
  bool in_field_name = false;
  for (const char letter : format) {
    if (letter == ':') in_field_name = !in_field_name;
    if (letter == 'O' && !in_field_name) return true;
  }
  return false;
}

inline std::optional<boltccl_type_t> type_of_dlpack(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  constexpr auto float8_e4m3fn = static_cast<Code>(10);  // older nanobinds have no name for these
  constexpr auto float8_e5m2 = static_cast<Code>(12);
  if (dtype.lanes != 1 || dtype.bits % 8 != 0) return std::nullopt;
  const std::size_t bytes = dtype.bits / 8;
  const auto code = static_cast<Code>(dtype.code);
  if (code == Code::Int) return integer_type(BOLTCCL_INT8, bytes);
  if (code == Code::UInt) return integer_type(BOLTCCL_UINT8, bytes);
  if (code == Code::Bool) return if_sized(BOLTCCL_BOOL, bytes);
  if (code == Code::Bfloat) return if_sized(BOLTCCL_BFLOAT16, bytes);
  if (code == Code::Complex) return if_sized(BOLTCCL_COMPLEX64, bytes);
  if (code == float8_e4m3fn) return if_sized(BOLTCCL_FLOAT8_E4M3, bytes);
  if (code == float8_e5m2) return if_sized(BOLTCCL_FLOAT8_E5M2, bytes);
  if (code != Code::Float) return std::nullopt;
  if (bytes == 2) return BOLTCCL_FLOAT16;
  return if_sized(bytes == 4 ? BOLTCCL_FLOAT32 : BOLTCCL_FLOAT64, bytes);
}

}  // namespace boltccl::python
