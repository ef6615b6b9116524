#pragma once

#include <cstring>
#include <span>

#include "engine/message.hpp"
#include "platform/memory.hpp"

namespace boltccl::engine {

// Collective data that arrived before it could be used, and was copied out to free the link.
// It holds a run of bytes for each call, each behind a Run header.
class Backlog {
 public:
  struct Run {
    Stamp stamp;
    std::size_t bytes = 0;
  };

  // The slack makes compaction rare.
  explicit Backlog(std::size_t limit) : memory_(2 * limit) {}

  [[nodiscard]] bool empty() const { return front_.bytes == 0; }
  [[nodiscard]] const Stamp& stamp() const { return front_.stamp; }
  [[nodiscard]] std::span<const std::byte> front() const {
    return {memory_.data() + begin_, front_.bytes};
  }

  // False if the sender has overrun its allowance.
  [[nodiscard]] bool append(const Stamp& stamp, std::span<const std::byte> data) {
    if (end_ + sizeof(Run) + data.size() > memory_.size()) compact();
    if (end_ + sizeof(Run) + data.size() > memory_.size()) return false;
    if (empty()) {
      front_ = {stamp, data.size()};
    } else if (end_ == begin_ + front_.bytes && stamp == front_.stamp) {
      front_.bytes += data.size();
    } else {
      if (end_ == begin_ + front_.bytes || stamp != back_.stamp) {
        back_ = {stamp, 0};
        end_ += sizeof(Run);
      }
      std::byte* const header = memory_.data() + end_ - back_.bytes - sizeof(Run);
      back_.bytes += data.size();
      std::memcpy(header, &back_, sizeof(Run));
    }
    std::memcpy(memory_.data() + end_, data.data(), data.size());
    end_ += data.size();
    touched_ = std::max(touched_, end_);
    return true;
  }

  void drop(std::size_t bytes) {
    begin_ += bytes;
    front_.bytes -= bytes;
    if (front_.bytes > 0) return;
    if (begin_ == end_) {
      begin_ = end_ = 0;
    } else {
      std::memcpy(static_cast<void*>(&front_), memory_.data() + begin_, sizeof(Run));
      begin_ += sizeof(Run);
    }
  }

  // Gives the system back the pages that a long delay has left behind.
  void trim() {
    if (!empty() || touched_ <= bytes_worth_keeping) return;
    memory_.forget();
    touched_ = 0;
  }

 private:
  static constexpr std::size_t bytes_worth_keeping = 128 << 10;

  void compact() {
    std::memmove(memory_.data(), memory_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }

  platform::Mapping memory_;
  Run front_;  // its bytes start at begin_
  Run back_;   // its bytes finish at end_; means nothing while front_ is the only run
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t touched_ = 0;
};

}  // namespace boltccl::engine
