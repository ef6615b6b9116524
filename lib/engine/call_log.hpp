#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "engine/request.hpp"

namespace boltccl::engine {

// A communicator's last calls, as evidence for when something goes wrong.
class CallLog {
 public:
  static constexpr std::size_t capacity = 16;

  void add(const CollectivePart& part) { add({Entry::collective, 0, 0, part.digest}); }
  void add(const SendPart& part) { add({Entry::send, part.peer, part.tag, part.data.size()}); }
  void add(const ReceivePart& part) {
    add({Entry::receive, part.source, part.tag, part.space.size()});
  }

  // At most the last `most`, oldest first.
  [[nodiscard]] std::string describe(std::size_t most) const;

 private:
  struct Entry {
    enum Kind : std::uint8_t { collective, send, receive } kind;
    int peer;
    int tag;
    std::uint64_t detail;  // a digest, or bytes

    bool operator==(const Entry&) const = default;
  };

  void add(const Entry& entry) { entries_[count_++ % capacity] = entry; }

  std::array<Entry, capacity> entries_{};
  std::size_t count_ = 0;
};

}  // namespace boltccl::engine
