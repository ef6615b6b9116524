#include "command/remote/host_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "command/remote/shell.hpp"
#include "settings/json_file.hpp"

namespace boltccl::command::remote {
namespace {

using settings::Cabling;

struct ListedHost {
  std::string ssh;
  std::optional<int> slots;
};

int slot_count(const std::string& text) {
  int count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || rest != text.data() + text.size() || count < 1) {
    refuse("'{:.80}' is not a number of slots, which is a whole number from 1", text);
  }
  return count;
}

// Up to any comment. An equals sign is a word by itself.
std::vector<std::string> words_of_line(std::string_view line) {
  std::string spaced;
  for (const char letter : line.substr(0, line.find('#'))) {
    spaced += letter == '=' ? " = " : std::string(1, letter);
  }
  std::istringstream stream(spaced);
  return {std::istream_iterator<std::string>(stream), {}};
}

ListedHost listed_host(const std::vector<std::string>& words) {
  ListedHost host{words.front(), {}};
  if (std::ranges::count(host.ssh, ':') == 1) {  // an IPv6 address has more
    const std::size_t colon = host.ssh.find(':');
    host.slots = slot_count(host.ssh.substr(colon + 1));
    host.ssh.resize(colon);
  }
  require_host(host.ssh);
  if (host.ssh == "localhost") host.ssh = this_machine;

  std::optional<int> most;
  for (std::size_t i = 1; i < words.size(); i += 3) {
    const bool is_most = words[i] == "max_slots" || words[i] == "max-slots";
    if ((!is_most && words[i] != "slots") || i + 2 >= words.size() || words[i + 1] != "=") {
      refuse("expected slots=N after the host, found '{:.80}'; give one host a line", words[i]);
    }
    std::optional<int>& count = is_most ? most : host.slots;
    if (count) refuse("{} is given twice", words[i]);
    count = slot_count(words[i + 2]);
  }
  if (most) host.slots = std::min(host.slots.value_or(*most), *most);
  return host;
}

std::vector<ListedHost> read_plain_list(std::string text, const std::string& path) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::vector<ListedHost> hosts;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string place = fmt::format("{}: line {}", path, ++number);
    const std::vector<std::string> words = words_of_line(line);
    if (!words.empty()) hosts.push_back(at_place(place, [&] { return listed_host(words); }));
  }
  if (hosts.empty()) refuse("{}: it lists no hosts", path);
  return hosts;
}

// Slots fill in order. A list that states none takes any number of ranks, evenly.
std::string as_mlx_hostfile(const std::vector<ListedHost>& hosts, std::optional<int> ranks) {
  const bool is_bare = std::ranges::none_of(hosts, [](const auto& host) { return !!host.slots; });
  const auto wanted = static_cast<std::size_t>(ranks.value_or(BOLTCCL_MAX_RANKS + 1));
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::size_t share = wanted / hosts.size() + (i < wanted % hosts.size() ? 1 : 0);
    const std::size_t slots = is_bare && ranks ? share : hosts[i].slots.value_or(1);
    entries.resize(std::min(entries.size() + slots, wanted),
                   fmt::format(R"({{"ssh": "{}"}})", hosts[i].ssh));
  }
  return fmt::format("[{}]", fmt::join(entries, ",\n"));
}

std::string read_text(const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text = settings::read_file(path);
  if (text.size() > Cabling::max_file_bytes) {
    refuse("{}: it is longer than the limit of {} bytes", path, Cabling::max_file_bytes);
  }
  if (text.find('\0') != std::string::npos) refuse("{}: it is not text in UTF-8", path);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

bool is_json(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string::npos && (text[first] == '[' || text[first] == '{');
}

}  // namespace

std::string mlx_text_of(const std::string& path, std::optional<int> ranks) {
  const std::string text = read_text(path);
  return is_json(text) ? text : as_mlx_hostfile(read_plain_list(text, path), ranks);
}

Cabling load_hosts(const std::string& path) {
  const std::string text = read_text(path);
  if (is_json(text)) return Cabling::parse(text, path);
  std::vector<ListedHost> hosts = read_plain_list(text, path);
  for (ListedHost& host : hosts) host.slots.reset();
  return Cabling::parse(as_mlx_hostfile(hosts, static_cast<int>(hosts.size())), path);
}

}  // namespace boltccl::command::remote
