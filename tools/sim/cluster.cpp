#include "sim/cluster.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <random>
#include <set>
#include <thread>

#include "platform/fail.hpp"
#include "platform/inherited_file.hpp"
#include "sim/state.hpp"

namespace boltccl::sim {
namespace {

Spec with_device_names(Spec spec) {
  validate(spec);
  // Names must differ within a host, or within the cluster.
  const auto scope = [&](int host) { return spec.unique_names ? 0 : host; };
  std::set<std::pair<int, std::string>> taken;
  for (const Cable& cable : spec.cables) {
    for (int end = 0; end < 2; ++end) {
      const std::string& name = cable.devices[end];
      if (name.empty() || taken.emplace(scope(cable.hosts[end]), name).second) continue;
      fail(BOLTCCL_INVALID_SETTING, "simulated cluster: host {} reuses the device name {}",
           cable.hosts[end], name);
    }
  }
  for (Cable& cable : spec.cables) {
    for (int end = 0; end < 2; ++end) {
      for (int number = spec.first_device; cable.devices[end].empty(); ++number) {
        const std::string name = fmt::format("rdma_en{}", number);
        if (taken.emplace(scope(cable.hosts[end]), name).second) cable.devices[end] = name;
      }
    }
  }
  return spec;
}

std::string matrix_of(const Spec& spec) {
  using nlohmann::json;
  std::vector matrix(spec.hosts, std::vector<json>(spec.hosts));
  for (const Cable& cable : spec.cables) {
    for (int end = 0; end < 2; ++end) {
      matrix[cable.hosts[end]][cable.hosts[1 - end]].push_back(cable.devices[end]);
    }
  }
  for (auto& row : matrix) {
    for (json& cell : row) {
      if (cell.size() == 1) cell = json(cell[0]);
    }
  }
  return json(matrix).dump();
}

void write_header(Header& header, const Spec& spec) {
  std::random_device random;
  header.identity = (std::uint64_t{random()} << 32) | random();
  header.endpoint_bytes = sizeof(Endpoint);
  header.ports = 2 * static_cast<int>(spec.cables.size());
  header.profile = spec.profile;
  header.delay = spec.delay;
  header.round_depths = spec.round_depths.value_or(spec.profile == Profile::tn3205);
  header.check_buffers = spec.check_buffers;
  header.abort_on_violation = spec.abort_on_violation;
  header.yield_often =
      spec.slow_down > 1 || static_cast<unsigned>(spec.hosts) > std::thread::hardware_concurrency();
  header.post_cost = std::llround(spec.post_cost_us * 1e3 * spec.slow_down);
}

void write_port(Port& port, int index, const Spec& spec) {
  const Cable& cable = spec.cables[index / 2];
  const int end = index % 2;
  std::ranges::copy(cable.devices[end], port.name.begin());
  port.index = index;
  port.host = cable.hosts[end];
  port.latency_ns = cable.wires[end].latency_us * 1e3 * spec.slow_down;
  port.frame_ns = frame_bytes / cable.wires[end].gigabytes_per_second * spec.slow_down;
  port.far_end = index ^ 1;
}

void add_objects(Objects& objects, const Port& port, int (Slots::*count)() const) {
  objects.contexts += (port.contexts.*count)();
  objects.protection_domains += (port.protection_domains.*count)();
  objects.memory_regions += (port.memory_regions.*count)();
  objects.completion_queues += (port.completion_queues.*count)();
  objects.queue_pairs += (port.queue_pairs.*count)();
}

}  // namespace

std::string hostfile_of(const Spec& spec) {
  using nlohmann::json;
  constexpr double least_latency_us = 0.001;
  const Spec named = with_device_names(spec);
  json hosts = json::array();
  for (const json& row : json::parse(matrix_of(named))) {
    hosts.push_back({{"ssh", fmt::format("simulated-{}", hosts.size())}, {"rdma", row}});
  }
  for (const Cable& cable : named.cables) {
    for (int end = 0; end < 2; ++end) {
      hosts[cable.hosts[end]]["speeds"][cable.devices[end]] = {
          {"gigabytes_per_second", cable.wires[end].gigabytes_per_second},
          {"latency_us", std::max(cable.wires[end].latency_us, least_latency_us)}};
    }
  }
  return hosts.dump();
}

struct Cluster::Parts {
  explicit Parts(Spec described)
      : spec(with_device_names(std::move(described))),
        shared(platform::inheritable(
            platform::make_shared_memory(State::bytes_for(ports(), spec.profile)))),
        state(shared, ports(), spec.profile),
        matrix(matrix_of(spec)) {}

  [[nodiscard]] int ports() const { return 2 * static_cast<int>(spec.cables.size()); }

  template <class Visit>
  void for_each_port(int cable, int host, Visit visit) const {
    for (Port& port : state.ports()) {
      if (matches(cable, port.index / 2) && matches(host, port.host)) visit(port);
    }
  }

  Spec spec;
  platform::Descriptor shared;
  State state;
  platform::InheritedFile matrix;
  // What enter() replaced, oldest last.
  std::vector<std::pair<std::string, std::optional<std::string>>> replaced;
};

Cluster::Cluster(Spec spec) : parts_(std::make_unique<Parts>(std::move(spec))) {
  write_header(parts_->state.header(), parts_->spec);
  for (int port = 0; port < parts_->ports(); ++port) {
    write_port(parts_->state.ports()[port], port, parts_->spec);
  }
  for (const auto [cable, other] : parts_->spec.crossed) cross(cable, other);
  for (const Fault& fault : parts_->spec.faults) inject(fault);
}

Cluster::~Cluster() {
  for (const auto& [name, value] : parts_->replaced) {
    if (value) {
      ::setenv(name.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name.c_str());
    }
  }
}

const Spec& Cluster::spec() const { return parts_->spec; }

std::string Cluster::device_matrix() const { return matrix_of(parts_->spec); }

Environment Cluster::environment(int host) const {
  if (host < all || host >= spec().hosts) {
    fail(BOLTCCL_INVALID_ARGUMENT, "the simulated cluster of {} has no host {}", spec().hosts,
         host);
  }
  if (host == all && !spec().unique_names) {
    fail(BOLTCCL_INVALID_ARGUMENT,
         "one process can play all simulated hosts only with unique_names");
  }
  return {{"BOLTCCL_VERBS_LIBRARY", find_library().string()},
          {"MLX_IBV_DEVICES", parts_->matrix.path()},
          {cluster_variable,
           fmt::format("{}:{}", parts_->shared.get(), parts_->state.header().identity)},
          {host_variable, host == all ? "all" : std::to_string(host)}};
}

std::vector<int> Cluster::descriptors() const {
  return {parts_->shared.get(), parts_->matrix.descriptor()};
}

void Cluster::enter(int host) {
  for (const auto& [name, value] : environment(host)) {
    const char* earlier = std::getenv(name.c_str());
    parts_->replaced.emplace(parts_->replaced.begin(), name,
                             earlier ? std::optional<std::string>(earlier) : std::nullopt);
    ::setenv(name.c_str(), value.c_str(), 1);
  }
}

void Cluster::inject(const Fault& fault) {
  validate(fault, spec());
  parts_->for_each_port(fault.cable, fault.host, [&](Port& port) {
    port.pending &= ~bit(fault.kind);
    port.active &= ~bit(fault.kind);
    Switch& setting = port.switch_of(fault.kind);
    setting.messages_before = static_cast<std::int64_t>(fault.after);
    setting.times = static_cast<std::int64_t>(fault.times);
    setting.value = fault.value;
    if (fault.after == 0) {
      parts_->state.activate(port, fault.kind);
    } else {
      port.pending |= bit(fault.kind);
    }
  });
}

void Cluster::repair(int cable, int host) {
  parts_->for_each_port(cable, host, [](Port& port) {
    port.pending = 0;
    port.active = 0;
  });
}

void Cluster::cross(int cable, int other_cable) {
  validate_crossing(cable, other_cable, spec());
  const State& state = parts_->state;
  Port& first = state.ports()[2 * cable];
  Port& second = state.ports()[2 * other_cable];
  first.far_end = second.far_end.exchange(first.far_end);
  for (Port* port : {&first, &second}) {
    state.far_end(*port).far_end = port->index;
    state.cut(*port);
  }
}

Objects Cluster::live_objects(int cable, int host) const {
  Objects objects;
  parts_->for_each_port(cable, host, [&](Port& port) { add_objects(objects, port, &Slots::live); });
  return objects;
}

Objects Cluster::leaked_objects() const {
  Objects objects;
  for (const Port& port : parts_->state.ports()) {
    if (port.cuts > 0 || counters(port.index / 2).messages_harmed > 0) continue;
    add_objects(objects, port, &Slots::abandoned);
  }
  return objects;
}

Counters Cluster::counters(int cable, int host) const {
  Counters sum;
  parts_->for_each_port(cable, host, [&](const Port& port) {
    sum.queue_pairs_created += port.queue_pairs_created;
    for (const Endpoint& endpoint : parts_->state.endpoints(port)) {
      sum.messages += endpoint.messages.get();
      sum.frames += endpoint.message_frames.get();
      sum.bytes += endpoint.message_bytes.get();
      sum.post_calls += endpoint.post_calls.get();
      sum.sends_without_receive += endpoint.sends_without_receive.get();
      sum.messages_harmed += endpoint.messages_harmed.get();
    }
  });
  return sum;
}

std::vector<Violation> Cluster::violations() const {
  std::vector<Violation> found;
  for (const Record& record : parts_->state.header().records) {
    if (record.written) found.push_back({record.rule, record.message.data()});
  }
  return found;
}

}  // namespace boltccl::sim
