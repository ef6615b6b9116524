// One random call as one rank makes it, with its memory and the right answer.
#pragma once

#include <boltccl/boltccl.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace boltccl::testing {

// The same numbers for a seed with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::uint64_t seed() { return random_(); }
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t times) { return below(times) == 0; }

 private:
  std::mt19937_64 random_;
};

struct CallLimits {
  std::size_t largest_bytes = 5 << 20;  // of a buffer, roughly
  // Floats whose folds are exact, for where the order of folding is not promised.
  bool exact_floats = false;
  bool point_to_point = true;
};

class RandomCall {
 public:
  enum class Kind : std::uint8_t {
    all_reduce,
    reduce,
    reduce_scatter,
    broadcast,
    all_gather,
    all_to_all,
    gather,
    scatter,
    barrier,
    shift,  // each rank sends to the one `root` places on
  };

  // Where a buffer and its blocks lie. Counts and offsets are in elements.
  struct Buffer {
    std::size_t start = 0;  // in the memory
    std::size_t bytes = 0;
    std::vector<std::size_t> counts;  // none, one, or one for each rank
    std::vector<std::size_t> offsets;
    bool packed = true;
  };

  // All ranks give the same seed. Each still chooses for itself where its buffers lie.
  RandomCall(std::uint64_t seed, int own_rank, int ranks, const CallLimits& limits);

  void start(boltccl_comm_t comm, boltccl_request_t* request);
  // Throws unless all the memory is as expected, so a stray write shows too.
  void finish(boltccl_comm_t comm) const;
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] bool reduces() const { return kind <= Kind::reduce_scatter; }
  [[nodiscard]] std::size_t element_bytes() const { return boltccl_type_size(type); }
  [[nodiscard]] std::size_t value_bytes() const { return width * element_bytes(); }

  int rank;
  int size;
  Kind kind = Kind::barrier;
  bool uneven = false;
  int root = 0;
  boltccl_type_t type = BOLTCCL_UINT8;
  boltccl_op_t op = BOLTCCL_SUM;
  bool user_op = false;
  std::size_t width = 1;
  bool in_place = false;
  Buffer input;
  Buffer output;
  std::vector<std::byte> memory;
  std::vector<std::byte> expected;

 private:
  void choose_reduction(Dice& dice);
  void choose_counts(Dice& dice, std::size_t largest_bytes);
  void lay_out(Dice& own);
  void fill(std::uint64_t seed, bool exact_floats);
  [[nodiscard]] bool has_input_blocks() const;
  [[nodiscard]] bool has_output_blocks() const;
  [[nodiscard]] int sole_source() const;
  [[nodiscard]] std::size_t count(int from, int to) const;
  boltccl_result_t issue(boltccl_comm_t comm, boltccl_request_t* request);

  std::vector<std::size_t> pair_counts_;
  bool symmetric_ = true;
};

}  // namespace boltccl::testing
