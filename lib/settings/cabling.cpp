#include "settings/cabling.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "platform/fail.hpp"
#include "settings/json_file.hpp"

namespace boltccl::settings {
namespace {

using nlohmann::json;
using Row = std::vector<std::vector<std::string>>;

constexpr int max_depth = 16;
constexpr std::size_t max_hosts = 1024;
constexpr std::size_t max_text_bytes = 4096;
constexpr double least_figure = 1e-6;
constexpr double greatest_figure = 1e9;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(BOLTCCL_INVALID_SETTING, format, std::forward<Args>(args)...);
}

std::string read_text(const json& value, const std::string& place) {
  if (!value.is_string()) refuse("{}: expected a string, found {}", place, value.type_name());
  auto text = value.get<std::string>();
  if (text.empty()) refuse("{} is an empty string", place);
  if (text.size() > max_text_bytes) refuse("{} is longer than {} bytes", place, max_text_bytes);
  if (text.find('\0') != std::string::npos) refuse("{} holds a null character", place);
  return text;
}

// A device, host name or address.
std::string read_word(const json& value, const std::string& place) {
  std::string word = read_text(value, place);
  if (std::ranges::any_of(word, [](unsigned char letter) { return letter <= ' '; })) {
    refuse("{}: {:.80} holds a space or a control character", place, value.dump());
  }
  return word;
}

// Reads each entry of a list; null stands for an empty one.
template <class Read>
auto read_list(const json& list, const std::string& place, Read read) {
  std::vector<decltype(read(list, place))> entries;
  if (list.is_null()) return entries;
  if (!list.is_array()) refuse("{}: expected a list, found {}", place, list.type_name());
  if (list.size() > max_hosts) refuse("{} has more than {} entries", place, max_hosts);
  for (const json& entry : list) {
    entries.push_back(read(entry, fmt::format("{}[{}]", place, entries.size())));
  }
  return entries;
}

std::string read_device(const json& value, const std::string& place) {
  std::string name = read_word(value, place);
  if (name.find(':') != std::string::npos) {
    refuse(
        "{}: \"{:.80}\" is an address, not a device such as rdma_en2; give the hostfile "
        "itself, not the address list that MLX_HOSTFILE names",
        place, name);
  }
  return name;
}

std::vector<std::string> read_cell(const json& cell, const std::string& place) {
  if (!cell.is_array() && !cell.is_null()) return {read_device(cell, place)};
  if (cell.size() > Cabling::max_cables) {
    refuse("{} names more than {} cables to one peer", place, Cabling::max_cables);
  }
  return read_list(cell, place, read_device);
}

std::string read_env(const json& value, const std::string& place) {
  std::string setting = read_text(value, place);
  if (setting.front() == '=' || setting.find('=') == std::string::npos) {
    refuse("{}: \"{:.80}\" is not of the form NAME=value", place, setting);
  }
  return setting;
}

Cabling::Speed read_speed(const std::string& device, const json& figures,
                          const std::string& place) {
  if (!figures.is_object()) refuse("{}: expected an object, found {}", place, figures.type_name());
  Cabling::Speed speed{.device = device};
  for (const auto& item : figures.items()) {
    const bool is_rate = item.key() == "gigabytes_per_second";
    if (!is_rate && item.key() != "latency_us") {
      refuse("{} has the unknown key \"{:.80}\"; it may have gigabytes_per_second and latency_us",
             place, item.key());
    }
    const double value = item.value().is_number() ? item.value().get<double>() : 0;
    if (value < least_figure || value > greatest_figure) {
      refuse("{}.{}: expected a number from {:g} to {:g}, found {:.80}", place, item.key(),
             least_figure, greatest_figure, item.value().dump());
    }
    if (is_rate) {
      speed.rate = value * 1e9;
    } else {
      speed.latency = value / 1e6;
    }
  }
  return speed;
}

void read_speeds(const json& speeds, const std::string& place, Cabling::Host& host) {
  if (!speeds.is_object()) refuse("{}: expected an object, found {}", place, speeds.type_name());
  for (const auto& item : speeds.items()) {
    const auto has_it = [&](const auto& cell) { return std::ranges::count(cell, item.key()) > 0; };
    if (std::ranges::none_of(host.devices, has_it)) {
      refuse("{}: \"{:.80}\" is not among this host's rdma devices", place, item.key());
    }
    host.speeds.push_back(read_speed(item.key(), item.value(), place + "." + item.key()));
  }
}

Cabling::Host read_host(const json& entry, const std::string& place) {
  if (entry.is_array()) return {{}, {}, read_list(entry, place, read_cell)};
  if (!entry.contains("ssh")) {
    refuse(R"({}: expected a host, such as {{"ssh": "name"}}, or a row of devices)", place);
  }
  Cabling::Host host = {read_word(entry["ssh"], place + ".ssh"),
                        read_list(entry.value("ips", json()), place + ".ips", read_word),
                        read_list(entry.value("rdma", json()), place + ".rdma", read_cell)};
  if (entry.contains("speeds")) read_speeds(entry["speeds"], place + ".speeds", host);
  return host;
}

std::string name_of(const std::vector<Cabling::Host>& hosts, std::size_t index) {
  if (hosts[index].ssh.empty()) return fmt::format("host {}", index);
  return fmt::format("host {} ({})", index, hosts[index].ssh);
}

// A host without a row has no cables.
void make_square(std::vector<Cabling::Host>& hosts) {
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    Row& row = hosts[host].devices;
    if (row.empty() && !hosts[host].ssh.empty()) row.resize(hosts.size());
    if (row.size() != hosts.size()) {
      refuse(
          "the device matrix is not square: the row of {} has {} entries for {} hosts; give "
          "one for each host, null where there is no cable",
          name_of(hosts, host), row.size(), hosts.size());
    }
  }
}

// A host with several ranks has a row for each, and only one of them can own a port.
void check_owners(const std::vector<Cabling::Host>& hosts) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> owners;
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    if (hosts[host].ssh.empty()) continue;
    for (const auto& cables : hosts[host].devices) {
      for (const std::string& device : cables) {
        const std::size_t owner = owners.try_emplace({hosts[host].ssh, device}, host).first->second;
        if (owner == host) continue;
        refuse("ranks {} and {} on {} both use {}; give each cable end to one rank", owner, host,
               hosts[host].ssh, device);
      }
    }
  }
}

void check_cables(const std::vector<Cabling::Host>& hosts, std::size_t host) {
  const Row& row = hosts[host].devices;
  const std::string name = name_of(hosts, host);
  if (!row[host].empty()) {
    refuse("{} has a cable to itself ({}); entry {} of its row must be null", name,
           row[host].front(), host);
  }
  std::map<std::string_view, std::size_t> faces;
  for (std::size_t peer = 0; peer < hosts.size(); ++peer) {
    const std::size_t back = hosts[peer].devices[host].size();
    if (row[peer].empty()) continue;
    if (back == 0) {
      refuse("a cable is one-sided: {} names {} for {}, which names no device in return", name,
             row[peer].front(), name_of(hosts, peer));
    }
    if (back != row[peer].size()) {
      refuse("cable counts are unequal: {} names {} for {}, which names {} in return", name,
             row[peer].size(), name_of(hosts, peer), back);
    }
    for (const std::string& device : row[peer]) {
      const auto [earlier, is_new] = faces.emplace(device, peer);
      if (is_new) continue;
      refuse("{} uses {} twice, for {} and for {}; a device is one end of one cable", name, device,
             name_of(hosts, earlier->second), name_of(hosts, peer));
    }
  }
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  std::string text(Cabling::max_file_bytes + 1, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (stream.fail() && (stream.bad() || !stream.eof())) {
    refuse("{}: cannot read it: {}", file.string(), std::generic_category().message(errno));
  }
  text.resize(stream.gcount());
  return text;
}

json parse_json(std::string_view text) {
  if (text.size() > Cabling::max_file_bytes) {
    refuse("it is longer than the limit of {} bytes", Cabling::max_file_bytes);
  }
  std::vector<std::set<std::string>> open_objects;
  std::size_t objects = 0;
  const auto check = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > max_depth) refuse("it is nested more than {} deep", max_depth);
    if (event == json::parse_event_t::object_start) {
      if (++objects > 8 * max_hosts) refuse("it holds more than {} objects", 8 * max_hosts);
      open_objects.emplace_back();
    }
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key &&
        !open_objects.back().insert(value.get<std::string>()).second) {
      refuse("the key {:.80} appears twice in one object", value.dump());
    }
    return true;
  };
  try {
    return json::parse(text, check);
  } catch (const json::exception& error) {
    const std::string_view what = error.what();  // begins with the library's "[error id] "
    refuse("it is not JSON in UTF-8: {:.300}", what.substr(what.find(' ') + 1));
  }
}

Cabling Cabling::load(const std::filesystem::path& file) {
  return parse(read_file(file), file.string());
}

Cabling Cabling::parse(std::string_view text, std::string_view source) {
  try {
    const json root = parse_json(text);
    Cabling cabling;
    if (root.is_array()) {
      cabling.hosts_ = read_list(root, "entry", read_host);
    } else if (root.contains("hosts")) {
      cabling.hosts_ = read_list(root["hosts"], "hosts", read_host);
      cabling.envs_ = read_list(root.value("envs", json()), "envs", read_env);
    } else {
      refuse("expected a list of hosts, an object with \"hosts\", or a device matrix");
    }
    if (cabling.hosts_.empty()) refuse("it lists no hosts");
    make_square(cabling.hosts_);
    for (int host = 0; host < cabling.size(); ++host) check_cables(cabling.hosts_, host);
    check_owners(cabling.hosts_);
    return cabling;
  } catch (const Error& error) {
    refuse("{}: {}", source, error.what());
  }
}

bool Cabling::has_cables() const {
  return std::ranges::any_of(hosts_, [](const Host& host) {
    return std::ranges::any_of(host.devices, [](const auto& cell) { return !cell.empty(); });
  });
}

}  // namespace boltccl::settings
