#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/message.hpp"

namespace boltccl::engine {

// Flow control for one kind of traffic between two ranks of a communicator. A sender stays within
// `limit` bytes of what the receiver has used, so whatever arrives early can be set aside in
// bounded memory and never blocks the link. Credit is the running total of bytes used.
class Allowance {
 public:
  // Credit is overdue when it reaches one `parts`th of the limit.
  Allowance(std::size_t limit, std::uint32_t parts)
      : limit_(static_cast<std::uint32_t>(limit)), overdue_at_(limit_ / parts) {}

  [[nodiscard]] std::size_t limit() const { return limit_; }

  // The sending side.
  [[nodiscard]] std::size_t available() const { return limit_ - (spent_ - credited_); }
  void spend(std::size_t bytes) { spent_ += static_cast<std::uint32_t>(bytes); }
  void accept(std::uint32_t credit) {
    if (is_later(credit, credited_) && !is_later(credit, spent_)) credited_ = credit;
  }

  // The receiving side. Credit rides on return traffic, and goes alone only once it is overdue.
  void use(std::size_t bytes) { used_ += static_cast<std::uint32_t>(bytes); }
  [[nodiscard]] std::uint32_t credit() const { return used_; }
  void mark_reported() { reported_ = used_; }
  [[nodiscard]] bool overdue() const { return used_ - reported_ >= overdue_at_; }

 private:
  std::uint32_t limit_;
  std::uint32_t overdue_at_;
  std::uint32_t spent_ = 0;
  std::uint32_t credited_ = 0;
  std::uint32_t used_ = 0;
  std::uint32_t reported_ = 0;
};

}  // namespace boltccl::engine
