// Runs a kernel on every instruction set at hand, in guarded buffers, and compares the bits.
#pragma once

#include "kernels/fold.hpp"
#include "kernels/targets.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

#include <hwy/targets.h>

#include <functional>
#include <optional>

namespace boltccl::kernels::testing {

using reference::Bytes;
using reference::Word;

inline void for_each_target(const std::function<void()>& body) {
#if (HWY_TARGETS & (HWY_TARGETS - 1)) == 0
  body();
#else
  hwy::SetSupportedTargetsForTest(0);  // a failed check may have left one selected
  static const auto targets = hwy::SupportedAndGeneratedTargets();
  REQUIRE_FALSE(targets.empty());
  for (const auto target : targets) {
    INFO("instruction set " << hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
#endif
}

inline void for_each_op(boltccl_type_t type, const std::function<void(boltccl_op_t)>& body) {
  for (boltccl_op_t op = 0; op < BOLTCCL_OP_COUNT; ++op) {
    if (reference::is_defined(type, op)) body(op);
  }
}

inline void for_each_kernel(const std::function<void(boltccl_type_t, boltccl_op_t)>& body) {
  for (boltccl_type_t type = 0; type < BOLTCCL_TYPE_COUNT; ++type) {
    for_each_op(type, [&](boltccl_op_t op) { body(type, op); });
  }
}

// A copy of some bytes that starts `offset` past a 64-byte boundary, with guard bytes on each side.
class Guarded {
 public:
  Guarded(const Bytes& contents, std::size_t offset)
      : storage_(contents.size() + 4 * margin, guard),
        begin_(margin + -reinterpret_cast<std::uintptr_t>(storage_.data()) % margin +
               offset % margin),
        end_(begin_ + contents.size()) {
    std::ranges::copy(contents, data());
  }

  std::byte* data() { return storage_.data() + begin_; }
  Bytes contents() const { return {storage_.begin() + begin_, storage_.begin() + end_}; }
  bool guards_intact() const {
    const auto is_guard = [](std::byte byte) { return byte == guard; };
    return std::all_of(storage_.begin(), storage_.begin() + begin_, is_guard) &&
           std::all_of(storage_.begin() + end_, storage_.end(), is_guard);
  }

  static constexpr std::byte guard{0xA5};

 private:
  static constexpr std::size_t margin = 64;
  Bytes storage_;
  std::size_t begin_;
  std::size_t end_;
};

inline bool same(const Bytes& a, const Bytes& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

struct Placement {
  std::size_t output_offset = 0;
  std::size_t input_offset_step = 0;         // input i lies (i + 1) steps past a boundary
  std::optional<std::size_t> in_place = {};  // the input that is also the output
  bool stream = false;
};

// One fold and its right answer.
struct Problem {
  boltccl_type_t type;
  boltccl_op_t op;
  std::vector<Bytes> inputs;
  int divisor = static_cast<int>(inputs.size());
  Bytes expected = reference::fold(type, op, inputs, divisor);

  Problem first(std::size_t count) const {
    const auto cut = [&](const Bytes& all) {
      return Bytes(all.begin(), all.begin() + count * reference::type_size(type));
    };
    Problem part{type, op, {}, divisor, cut(expected)};
    for (const Bytes& input : inputs) part.inputs.push_back(cut(input));
    return part;
  }

  void compare(const Bytes& actual) const {
    if (same(actual, expected)) return;
    const std::size_t size = reference::type_size(type);
    const std::size_t index =
        (std::mismatch(actual.begin(), actual.end(), expected.begin()).first - actual.begin()) /
        size;
    const auto at = [&](const Bytes& bytes) { return reference::word_at(bytes, size, index); };
    FAIL("type " << type << ", op " << op << ", " << inputs.size() << " inputs of " << actual.size()
                 << " bytes: element " << index << std::hex << " is 0x" << at(actual) << ", not 0x"
                 << at(expected) << "; inputs begin 0x" << at(inputs[0]) << ", 0x"
                 << at(inputs[1]));
  }

  void check_this_target(const Placement& placement = {}) const {
    std::vector<Guarded> buffers;
    std::vector<const std::byte*> pointers;
    buffers.reserve(inputs.size() + 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::size_t offset =
          i == placement.in_place ? placement.output_offset : (i + 1) * placement.input_offset_step;
      pointers.push_back(buffers.emplace_back(inputs[i], offset).data());
    }
    buffers.emplace_back(Bytes(expected.size(), Guarded::guard), placement.output_offset);
    Guarded& output = buffers[placement.in_place.value_or(inputs.size())];

    find_fold(type, op)({output.data(), pointers.data(), pointers.size(), expected.size(), divisor,
                         placement.stream});

    compare(output.contents());
    bool rest_untouched = output.guards_intact();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i != placement.in_place) rest_untouched &= same(buffers[i].contents(), inputs[i]);
    }
    REQUIRE(rest_untouched);
  }

  void check(const Placement& placement = {}) const {
    for_each_target([&] { check_this_target(placement); });
  }
};

inline Problem random_problem(boltccl_type_t type, boltccl_op_t op, std::size_t input_count,
                              std::size_t bytes) {
  std::vector<Bytes> inputs;
  inputs.reserve(input_count);
  for (std::size_t i = 0; i < input_count; ++i) {
    inputs.push_back(reference::random_elements(type, bytes / reference::type_size(type), i));
  }
  return {type, op, inputs};
}

inline Bytes pack(boltccl_type_t type, const std::vector<Word>& words) {
  Bytes bytes;
  for (const Word word : words) reference::append(bytes, reference::type_size(type), word);
  return bytes;
}

}  // namespace boltccl::kernels::testing
