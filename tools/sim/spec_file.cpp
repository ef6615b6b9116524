#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <type_traits>

#include "platform/fail.hpp"
#include "settings/cabling.hpp"
#include "settings/json_file.hpp"
#include "sim/spec.hpp"

namespace boltccl::sim {
namespace {

using nlohmann::json;

// A value in the file, which knows its place there.
struct Value {
  const json& data;
  std::string place;

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(BOLTCCL_INVALID_SETTING, "{}: expected {}, found {:.80}", place, expected,
         data.is_structured() ? data.type_name() : data.dump());
  }

  [[nodiscard]] std::vector<Value> entries() const {
    if (!data.is_array()) refuse("a list");
    std::vector<Value> all_entries;
    for (const json& entry : data) {
      all_entries.push_back({entry, fmt::format("{}[{}]", place, all_entries.size())});
    }
    return all_entries;
  }

  // Refuses a misspelt key, which would otherwise leave a default in force unnoticed.
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    if (!data.is_object()) refuse("an object");
    for (const auto& item : data.items()) {
      if (std::ranges::find(keys, item.key()) != keys.end()) continue;
      fail(BOLTCCL_INVALID_SETTING, "{} has the unknown key \"{:.80}\"; it may have {}", place,
           item.key(), fmt::join(keys, ", "));
    }
  }

  template <class Target>
  bool read(const char* key, Target& target) const {
    if (!data.contains(key)) return false;
    convert(Value{data[key], fmt::format("{}.{}", place, key)}, target);
    return true;
  }

  template <class Target>
  void require(const char* key, Target& target) const {
    if (!read(key, target)) fail(BOLTCCL_INVALID_SETTING, "{} lacks \"{}\"", place, key);
  }
};

void convert(const Value& value, bool& target) {
  if (!value.data.is_boolean()) value.refuse("true or false");
  target = value.data.get<bool>();
}

void convert(const Value& value, double& target) {
  if (!value.data.is_number()) value.refuse("a number");
  target = value.data.get<double>();
}

void convert(const Value& value, std::string& target) {
  if (!value.data.is_string()) value.refuse("a string");
  target = value.data.get<std::string>();
}

template <class Whole>
  requires std::is_integral_v<Whole>
void convert(const Value& value, Whole& target) {
  constexpr std::uint64_t most = std::numeric_limits<Whole>::max();
  if (!value.data.is_number_unsigned() || value.data.get<std::uint64_t>() > most) {
    value.refuse(fmt::format("a whole number from 0 to {}", most));
  }
  target = value.data.get<Whole>();
}

// A latency or rate may be given once for both directions.
template <class Entry>
void convert(const Value& value, std::array<Entry, 2>& target) {
  const bool once = std::is_same_v<Entry, double> && !value.data.is_array();
  const std::vector<Value> entries = once ? std::vector{value, value} : value.entries();
  if (entries.size() != 2) value.refuse("a list of two");
  convert(entries[0], target[0]);
  convert(entries[1], target[1]);
}

void convert(const Value& value, Cable& cable) {
  value.allow_keys({"hosts", "latency_us", "gigabytes_per_second", "devices"});
  value.require("hosts", cable.hosts);
  value.read("devices", cable.devices);
  for (const auto& [key, field] :
       {std::pair{"latency_us", &Wire::latency_us},
        std::pair{"gigabytes_per_second", &Wire::gigabytes_per_second}}) {
    std::array<double, 2> numbers = {};
    if (!value.read(key, numbers)) continue;
    cable.wires[0].*field = numbers[0];
    cable.wires[1].*field = numbers[1];
  }
}

void convert(const Value& value, Fault& fault) {
  value.allow_keys({"kind", "cable", "host", "after", "times", "value"});
  std::string kind;
  value.require("kind", kind);
  fault.kind = parse_fault_kind(kind);
  value.read("cable", fault.cable);
  value.read("host", fault.host);
  value.read("after", fault.after);
  value.read("times", fault.times);
  value.read("value", fault.value);
}

template <class Entry>
void convert(const Value& value, std::vector<Entry>& target) {
  for (const Value& entry : value.entries()) convert(entry, target.emplace_back());
}

Spec cabling_of(const Value& root) {
  Spec spec;
  root.require("hosts", spec.hosts);
  if (root.data.contains("cables") && root.data["cables"].is_string()) {
    int cables_per_pair = 1;
    root.read("cables_per_pair", cables_per_pair);
    if (root.data["cables"] == "mesh") return mesh(spec.hosts, cables_per_pair);
    if (root.data["cables"] == "ring") return ring(spec.hosts, cables_per_pair);
    Value{root.data["cables"], "cluster.cables"}.refuse(R"("mesh", "ring" or a list)");
  }
  if (root.data.contains("cables_per_pair")) {
    fail(BOLTCCL_INVALID_SETTING, R"(cables_per_pair needs "cables": "mesh" or "ring")");
  }
  root.require("cables", spec.cables);
  return spec;
}

Spec spec_of(const Value& root) {
  root.allow_keys({"hosts", "cables", "cables_per_pair", "profile", "faults", "crossed", "delay",
                   "slow_down", "post_cost_us", "round_depths", "check_buffers"});
  Spec spec = cabling_of(root);
  if (std::string name; root.read("profile", name)) spec.profile = parse_profile(name);
  if (bool rounds = false; root.read("round_depths", rounds)) spec.round_depths = rounds;
  root.read("faults", spec.faults);
  root.read("crossed", spec.crossed);
  root.read("delay", spec.delay);
  root.read("slow_down", spec.slow_down);
  root.read("post_cost_us", spec.post_cost_us);
  root.read("check_buffers", spec.check_buffers);
  return spec;
}

Wire wire_leaving(const settings::Cabling::Host& host, const std::string& device) {
  Wire wire;
  for (const settings::Cabling::Speed& speed : host.speeds) {
    if (speed.device != device) continue;
    if (speed.rate > 0) wire.gigabytes_per_second = speed.rate / 1e9;
    if (speed.latency > 0) wire.latency_us = speed.latency * 1e6;
  }
  return wire;
}

Spec spec_of(const settings::Cabling& cabling) {
  Spec spec = {.hosts = cabling.size()};
  for (int host = 0; host < spec.hosts; ++host) {
    for (int peer = host + 1; peer < spec.hosts; ++peer) {
      const std::vector<std::string>& near = cabling.devices(host, peer);
      for (std::size_t index = 0; index < near.size(); ++index) {
        const std::string& far = cabling.devices(peer, host)[index];
        spec.cables.push_back({.hosts = {host, peer},
                               .wires = {wire_leaving(cabling.host(host), near[index]),
                                         wire_leaving(cabling.host(peer), far)},
                               .devices = {near[index], far}});
      }
    }
  }
  return spec;
}

}  // namespace

Spec read_spec(const std::filesystem::path& file) {
  const std::string text = settings::read_file(file);
  try {
    const json root = settings::parse_json(text);
    const bool is_cluster = root.is_object() && !root.value("hosts", json()).is_array();
    Spec spec = is_cluster ? spec_of(Value{root, "cluster"})
                           : spec_of(settings::Cabling::parse(text, "as MLX cabling"));
    validate(spec);
    return spec;
  } catch (const Error& error) {
    fail(BOLTCCL_INVALID_SETTING, "{}: {}", file.string(), error.what());
  }
}

}  // namespace boltccl::sim
