#include "collectives/cost.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "collectives/slicing.hpp"

namespace boltccl::collectives {
namespace {

double message_seconds(const LinkTraits& link, std::size_t bytes) {
  const std::size_t frames = (std::max<std::size_t>(bytes, 1) - 1) / link.frame_bytes + 1;
  return static_cast<double>(frames * link.frame_bytes) / link.rate;
}

// The full pieces that come before a transfer's last one.
std::size_t leading_pieces(std::size_t bytes, std::size_t piece_bytes) {
  return bytes == 0 ? 0 : (bytes - 1) / piece_bytes;
}

double transfer_seconds(const LinkTraits& link, std::size_t bytes, std::size_t piece_bytes) {
  const std::size_t leading = leading_pieces(bytes, piece_bytes);
  return static_cast<double>(leading) * message_seconds(link, piece_bytes) +
         message_seconds(link, bytes - leading * piece_bytes);
}

void lift(double& value, double to) { value = std::max(value, to); }

}  // namespace

CostModel::CostModel(const Topology& topology, const Pattern& pattern, const Pacing& pacing)
    : pattern_(pattern), wires_(topology.wires()), piece_bytes_(pacing.piece_bytes) {
  std::vector<double> latency(pattern.nodes().size(), 0);
  for (NodeId reader = 0; reader < pattern.nodes().size(); ++reader) {
    for (const NodeId source : pattern[reader].sources) {
      const int from = pattern[source].rank;
      const int to = pattern[reader].rank;
      const LinkTraits* link = from == to ? nullptr : &*topology.link(from, to);
      edges_.push_back({source, reader, link, topology.wire(from, to)});
      lift(latency[reader], latency[source] + (link ? link->latency : 0));
    }
    lift(path_latency_, latency[reader]);
  }
  std::ranges::stable_sort(edges_, {}, [&](const Edge& edge) {
    return std::pair(pattern[edge.reader].stage, pattern[edge.reader].flow);
  });
}

double CostModel::seconds(std::size_t bytes) const {
  return std::max(wire_seconds(bytes), path_latency_ + cpu_seconds(bytes));
}

// A wire starts when its first piece can reach it, and carries its load; then its last piece has
// the rest of its path to go.
double CostModel::wire_seconds(std::size_t bytes) const {
  const Slicing slicing(bytes, pattern_.slices(), 1);
  const auto length = [&](const Edge& edge) {
    return slicing[pattern_[edge.reader].part.slice].bytes;
  };
  const auto first_piece = [&](const Edge& edge) {
    return message_seconds(*edge.link, std::min(length(edge), piece_bytes_));
  };

  std::vector<double> ready(pattern_.nodes().size(), 0);
  std::vector<double> wire_free(wires_, 0);
  std::vector<double> starts;
  starts.reserve(edges_.size());
  for (const Edge& edge : edges_) {
    starts.push_back(std::max(ready[edge.source], wire_free[edge.wire]));
    if (edge.link) wire_free[edge.wire] = starts.back() + first_piece(edge);
    lift(ready[edge.reader],
         edge.link ? wire_free[edge.wire] + edge.link->latency : ready[edge.source]);
  }

  std::vector<double> rest_of_path(pattern_.nodes().size(), 0);
  std::vector<double> load(wires_, 0);
  std::vector<double> least_rest(wires_, std::numeric_limits<double>::infinity());
  double total = 0;
  for (std::size_t index = edges_.size(); index-- > 0;) {
    const Edge& edge = edges_[index];
    if (!edge.link) {
      lift(rest_of_path[edge.source], rest_of_path[edge.reader]);
      continue;
    }
    const double rest = edge.link->latency + rest_of_path[edge.reader];
    const double own = transfer_seconds(*edge.link, length(edge), piece_bytes_);
    lift(rest_of_path[edge.source], first_piece(edge) + rest);
    load[edge.wire] += own;
    least_rest[edge.wire] = std::min(least_rest[edge.wire], rest);
    lift(total, starts[index] + std::max(own + rest, load[edge.wire] + least_rest[edge.wire]));
  }
  return total;
}

double CostModel::cpu_seconds(std::size_t bytes) const {
  const Slicing slicing(bytes, pattern_.slices(), 1);
  std::vector<double> busy(pattern_.ranks(), 0);
  for (const Edge& edge : edges_) {
    if (!edge.link) continue;
    const std::size_t length = slicing[pattern_[edge.reader].part.slice].bytes;
    const auto pieces = static_cast<double>(leading_pieces(length, piece_bytes_) + 1);
    const double cost =
        pieces * edge.link->cpu_per_message + static_cast<double>(length) * edge.link->cpu_per_byte;
    busy[pattern_[edge.source].rank] += cost;
    busy[pattern_[edge.reader].rank] += cost;
  }
  return std::ranges::max(busy);
}

}  // namespace boltccl::collectives
