#include "command/doctor/capture.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "command/output.hpp"
#include "command/status.hpp"
#include "settings/json_file.hpp"

namespace boltccl::command::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* order_file = "hosts.txt";
constexpr const char* failures_file = "failures.txt";

Words lines_in(const fs::path& file) {
  if (!fs::is_regular_file(file)) return {};
  return split(normalised(settings::read_file(file)), "\n");
}

HostCapture load_host(const fs::path& folder) {
  HostCapture host{printable(folder.filename().string()), {}, {}, folder.string()};
  for (const Probe& one : probe::all) {
    const fs::path file = folder / one.file;
    if (!fs::is_regular_file(file)) continue;
    if (fs::file_size(file) > most_file_bytes) {
      refuse("{}: it is longer than the limit of {} bytes", file.string(), most_file_bytes);
    }
    host.files[one.file] = settings::read_file(file);
  }
  for (const std::string& line : lines_in(folder / failures_file)) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    host.failures[trimmed(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  return host;
}

bool is_blank(const HostCapture& host) { return host.files.empty() && host.failures.empty(); }

// Sorts node2 before node10.
std::string padded_name(const std::string& name) {
  const std::size_t digits = name.size() - (name.find_last_not_of("0123456789") + 1);
  return fmt::format("{}{:0>20}", name.substr(0, name.size() - digits),
                     name.substr(name.size() - digits));
}

Capture load_hosts(const fs::path& folder) {
  Capture capture;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory() || name.starts_with('.') || name == "__MACOSX") continue;
    if (capture.size() == most_hosts) {
      refuse("{} has more than {} folders, the limit on hosts", folder.string(), most_hosts);
    }
    capture.push_back(load_host(entry.path()));
  }
  const Words order = lines_in(folder / order_file);
  std::ranges::sort(capture, {}, [&](const HostCapture& host) {
    return std::tuple(std::ranges::find(order, host.name) - order.begin(), padded_name(host.name));
  });
  return capture;
}

void save_hosts(const Capture& capture, const fs::path& folder) {
  std::string order;
  for (const HostCapture& host : capture) {
    order += host.name + '\n';
    fs::create_directories(folder / host.name);
    for (const auto& [file, text] : host.files) save_file(folder / host.name / file, text);
    std::string failures;
    for (const auto& [file, cause] : host.failures) {
      failures += fmt::format("{}: {}\n", file, printable(cause));
    }
    if (!failures.empty()) save_file(folder / host.name / failures_file, failures);
  }
  save_file(folder / order_file, order);
}

// Absolute, through links, and with no slash at the end.
fs::path place_of(const std::string& folder) {
  const fs::path place = fs::weakly_canonical(fs::absolute(folder));
  return place.has_filename() ? place : place.parent_path();
}

}  // namespace

Capture load_capture(const std::string& folder) {
  try {
    if (HostCapture alone = load_host(place_of(folder)); !is_blank(alone)) return {alone};
    Capture capture = load_hosts(folder);
    if (std::ranges::all_of(capture, is_blank)) {
      refuse("{} is not a capture: it needs a folder for each host, with files such as {}", folder,
             probe::ports.file);
    }
    return capture;
  } catch (const fs::filesystem_error& error) {
    refuse("cannot read the capture '{}': {}", folder, error.code().message());
  }
}

void require_room_for_capture(const std::string& folder) {
  try {
    fs::path place = place_of(folder);
    if (fs::exists(place) && !(fs::is_directory(place) && fs::is_empty(place))) {
      refuse("cannot save a capture in '{}': it is in use; name a new or empty folder", folder);
    }
    place = place.parent_path();
    while (!fs::exists(place)) place = place.parent_path();
    if (::access((place / "").c_str(), W_OK) == 0) return;
    refuse("cannot save a capture in '{}': {}", folder, std::generic_category().message(errno));
  } catch (const fs::filesystem_error& error) {
    refuse("cannot save a capture in '{}': {}", folder, error.code().message());
  }
}

void save_capture(const Capture& capture, const std::string& folder) {
  const fs::path place = place_of(folder);
  const fs::path draft = place.parent_path() / fmt::format(".boltccl-capture-{}", ::getpid());
  try {
    save_hosts(capture, draft);
    fs::rename(draft, place);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

}  // namespace boltccl::command::doctor
