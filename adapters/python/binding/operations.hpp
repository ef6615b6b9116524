// Reductions by name: the library's own, and bitwise ones as user operations.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "names.hpp"

namespace boltccl::python {

// Those of one communicator. Use it with the GIL.
class Operations {
 public:
  Op find(const Communicator& comm, std::string_view name, boltccl_type_t type) {
    const int number = number_named(name, "op", name_of);
    if (number < BOLTCCL_OP_COUNT) [[likely]]
      return static_cast<Op>(number);
    if (type > BOLTCCL_UINT64) {
      nb::raise_type_error("%s needs integers or bools, not %s", name_of(number),
                           boltccl_type_name(type));
    }
    const std::size_t place = number - BOLTCCL_OP_COUNT;
    if (!created_.at(place)) {
      boltccl_op_t op = 0;
      detail::check(boltccl_op_create(comm.handle(), bitwise.at(place).fold, nullptr, 1, &op));
      created_.at(place) = static_cast<Op>(op);
    }
    return *created_.at(place);
  }

 private:
  template <class Combine>
  static void fold_bytes(void* accumulated, const void* next, std::size_t count,
                         boltccl_type_t type, void* /*context*/) {
    auto* left = static_cast<std::byte*>(accumulated);
    const auto* right = static_cast<const std::byte*>(next);
    const std::size_t bytes = count * boltccl_type_size(type);
    for (std::size_t i = 0; i < bytes; ++i) left[i] = Combine()(left[i], right[i]);
  }

  struct Bitwise {
    const char* name;
    boltccl_reduce_fn fold;
  };
  static constexpr std::array<Bitwise, 3> bitwise = {{{"bitwise_and", fold_bytes<std::bit_and<>>},
                                                      {"bitwise_or", fold_bytes<std::bit_or<>>},
                                                      {"bitwise_xor", fold_bytes<std::bit_xor<>>}}};

  static const char* name_of(int number) {
    if (number < BOLTCCL_OP_COUNT) return boltccl_op_name(number);
    const std::size_t place = number - BOLTCCL_OP_COUNT;
    return place < bitwise.size() ? bitwise.at(place).name : nullptr;
  }

  std::array<std::optional<Op>, bitwise.size()> created_;
};

}  // namespace boltccl::python
