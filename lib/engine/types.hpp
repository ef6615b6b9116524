#pragma once

#include <boltccl/boltccl.h>

#include <array>
#include <cstddef>

namespace boltccl::engine {

struct TypeInfo {
  const char* name;
  std::size_t bytes;
};

inline constexpr std::array<TypeInfo, BOLTCCL_TYPE_COUNT> types = {{
    {"bool", 1},
    {"int8", 1},
    {"uint8", 1},
    {"int16", 2},
    {"uint16", 2},
    {"int32", 4},
    {"uint32", 4},
    {"int64", 8},
    {"uint64", 8},
    {"float8_e4m3", 1},
    {"float8_e5m2", 1},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
}};

inline constexpr std::array<const char*, BOLTCCL_OP_COUNT> op_names = {"sum", "product", "min",
                                                                       "max", "average"};

constexpr bool is_type(boltccl_type_t type) { return type >= 0 && type < BOLTCCL_TYPE_COUNT; }
constexpr bool is_builtin(boltccl_op_t op) { return op >= 0 && op < BOLTCCL_OP_COUNT; }

}  // namespace boltccl::engine
