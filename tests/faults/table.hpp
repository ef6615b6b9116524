#pragma once

#include <algorithm>
#include <barrier>
#include <span>
#include <vector>

namespace boltccl::testing {

// An all-gather callback for ranks that are threads.
class Table {
 public:
  explicit Table(int size) : parts_(size), barrier_(size) {}

  void gather(int rank, std::span<const std::byte> mine, std::span<std::byte> all) {
    parts_[rank].assign(mine.begin(), mine.end());
    barrier_.arrive_and_wait();
    auto place = all.begin();
    for (const auto& part : parts_) place = std::ranges::copy(part, place).out;
    barrier_.arrive_and_wait();
  }

 private:
  std::vector<std::vector<std::byte>> parts_;
  std::barrier<> barrier_;
};

}  // namespace boltccl::testing
