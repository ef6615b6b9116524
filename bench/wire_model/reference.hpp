#pragma once

#include <boltccl/transport.hpp>

#include <algorithm>
#include <cmath>

namespace boltccl::wire_model {

// The textbook schedules' times in seconds, for messages of whole 4 KiB frames.
struct Reference {
  double ranks;
  LinkTraits link;

  [[nodiscard]] double wire(double bytes) const {
    return std::ceil(bytes / 4096) * 4096 / link.rate;
  }
  [[nodiscard]] double direct(double bytes) const { return link.latency + wire(bytes); }
  [[nodiscard]] double mesh_all_reduce(double bytes) const {
    return std::min(direct(bytes), 2 * direct(bytes / ranks));
  }
  [[nodiscard]] double mesh_broadcast(double bytes) const {
    const double shard = bytes / (ranks - 1);
    return std::min(direct(bytes), direct(shard) + direct(std::min(shard, 65536.0)));
  }
  [[nodiscard]] double ring_all_reduce(double bytes) const {
    const double across = std::floor(ranks / 2) * link.latency;
    return std::min(across + (ranks - 1) * wire(bytes) / 2,
                    2 * across + (ranks - 1) * wire(bytes / ranks));
  }
};

// The longest time that still counts as keeping up with `reference`.
inline double allowance(double reference) { return reference * 1.1 + 1e-6; }

}  // namespace boltccl::wire_model
