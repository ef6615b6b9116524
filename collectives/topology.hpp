#pragma once

#include <boltccl/transport.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace boltccl::collectives {

// The ranks of a communicator, and the links that its schedules may use.
class Topology {
 public:
  explicit Topology(int size) : size_(size), links_(static_cast<std::size_t>(size) * size) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const std::optional<LinkTraits>& link(int a, int b) const {
    return links_[index(a, b)];
  }
  void join(int a, int b, const LinkTraits& traits) {
    links_[index(a, b)] = links_[index(b, a)] = traits;
  }

 private:
  [[nodiscard]] std::size_t index(int a, int b) const {
    return static_cast<std::size_t>(a) * size_ + b;
  }

  int size_;
  std::vector<std::optional<LinkTraits>> links_;
};

}  // namespace boltccl::collectives
