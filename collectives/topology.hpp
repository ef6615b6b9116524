#pragma once

#include <boltccl/transport.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace boltccl::collectives {

// The ranks of a communicator, and the links that its schedules may use.
class Topology {
 public:
  explicit Topology(int size);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const std::optional<LinkTraits>& link(int a, int b) const {
    return links_[index(a, b)];
  }
  void join(int a, int b, const LinkTraits& traits) {
    links_[index(a, b)] = links_[index(b, a)] = traits;
    wires_.clear();
  }

  // Says where a rank runs; unless told, rank r is on host r. Links of the same traits
  // between the same two hosts share one *wire*, and so its rate.
  void place(int rank, int host) {
    hosts_[rank] = host;
    wires_.clear();
  }
  // Says that the link between a and b has its wire to itself.
  void dedicate(int a, int b) {
    dedicated_[index(a, b)] = dedicated_[index(b, a)] = true;
    wires_.clear();
  }
  // A number below wires() for the wire, and its direction, that carries data from a to b.
  [[nodiscard]] std::size_t wire(int a, int b) const;
  [[nodiscard]] std::size_t wires() const { return links_.size(); }

  [[nodiscard]] bool is_full_mesh() const;
  // A full mesh of equal links, each on a wire of its own.
  [[nodiscard]] bool is_uniform_mesh() const;
  // Whether cables are missing, or some links are far slower than others. Only then may a
  // reduction leave rank order.
  [[nodiscard]] bool allows_partial_sums() const;
  // The ranks that no chain of links joins to rank 0.
  [[nodiscard]] std::vector<int> unreachable() const;

 private:
  [[nodiscard]] std::size_t index(int a, int b) const {
    return static_cast<std::size_t>(a) * size_ + b;
  }

  int size_;
  std::vector<std::optional<LinkTraits>> links_;
  std::vector<int> hosts_;
  std::vector<bool> dedicated_;
  mutable std::vector<std::size_t> wires_;  // worked out on first use
};

}  // namespace boltccl::collectives
