// Test data, and the results that it must give, worked out without the library.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "command/timing/method.hpp"
#include "command/timing/operations.hpp"

namespace boltccl::timing {

// How far a lossy sum may stray each time that it is coded.
struct Loss {
  double of_magnitude = 0;  // a share of the value itself
  double of_largest = 0;    // a share of the largest value in the buffer
  int codings = 2;          // the operands, and then the result

  [[nodiscard]] bool exact() const { return of_magnitude == 0 && of_largest == 0; }
};

// Data to be copied is random bits. Data to be folded is small whole numbers, chosen so that every
// partial result is exact in the element type: the right answer is then one bit pattern, in any
// order of folding and on any number of ranks.
class Pattern {
 public:
  Pattern(boltccl_type_t type, std::size_t element_bytes, std::optional<boltccl_op_t> op, int ranks,
          std::uint64_t seed);

  void fill(std::span<std::byte> block, Origin origin) const;
  // Makes every element wrong, so that one which the call leaves alone is noticed.
  void spoil(std::span<std::byte> block, Origin origin) const;
  [[nodiscard]] std::size_t count_wrong(std::span<const std::byte> block, Origin origin,
                                        Loss loss) const;

  [[nodiscard]] Stamp ones() const;

 private:
  [[nodiscard]] bool is_near(const std::byte* found, const std::byte* right, Loss loss) const;
  [[nodiscard]] std::vector<std::byte> period(Origin origin, std::size_t block_bytes) const;
  [[nodiscard]] std::uint64_t element(Origin origin, std::size_t index) const;
  [[nodiscard]] std::uint64_t random(int rank, int block, std::size_t index) const;
  [[nodiscard]] double operand(int rank, int block, std::size_t index) const;
  [[nodiscard]] double folded(int block, std::size_t index) const;
  [[nodiscard]] std::uint64_t encode(double value) const;

  boltccl_type_t type_;
  std::size_t element_bytes_;
  std::optional<boltccl_op_t> op_;
  int ranks_;
  std::uint64_t seed_;
};

}  // namespace boltccl::timing
