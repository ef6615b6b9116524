#include "engine/call_log.hpp"

#include <fmt/core.h>

#include "engine/digest.hpp"

namespace boltccl::engine {

std::string CallLog::describe(std::size_t most) const {
  const auto or_any = [](int number) { return number < 0 ? "any" : std::to_string(number); };
  std::string text;
  for (std::size_t index = count_ - std::min({count_, most, capacity}); index < count_; ++index) {
    const Entry& entry = entries_.at(index % capacity);
    std::size_t times = 1;
    for (; index + 1 < count_ && entries_.at((index + 1) % capacity) == entry; ++index) ++times;
    if (!text.empty()) text += ", ";
    if (entry.kind == Entry::collective) {
      text += describe_call(entry.detail);
    } else {
      text += fmt::format("{}({} bytes, rank {}, tag {})",
                          entry.kind == Entry::send ? "send" : "receive", entry.detail,
                          or_any(entry.peer), or_any(entry.tag));
    }
    if (times > 1) text += fmt::format(" {} times", times);
  }
  return text.empty() ? "none" : text;
}

}  // namespace boltccl::engine
