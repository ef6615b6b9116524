#include "command/launch/courier.hpp"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>

#include "command/launch/random_text.hpp"
#include "command/output.hpp"
#include "settings/variables.hpp"

namespace boltccl::command {
namespace {

// A record is one of these letters, and then its text in hexadecimal.
enum class Record : char { contents = 'c', path = 'p', stuck = 's' };

constexpr std::size_t record_bytes = std::size_t{32} << 10;

void send_record(Record kind, std::string_view text) {
  const auto mark = settings::find_variable({courier_variable});
  if (!mark) return;
  std::string line = mark->value + static_cast<char>(kind);
  for (const unsigned char letter : text) line += fmt::format("{:02x}", letter);
  print(line + '\n');
}

std::string decoded(std::string_view digits) {
  std::string text;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const std::string_view pair = digits.substr(0, 2);
    unsigned char letter = 0;
    std::from_chars(pair.data(), pair.data() + pair.size(), letter, 16);
    text += static_cast<char>(letter);
  }
  return text;
}

}  // namespace

Courier::Courier(const std::vector<std::string>& paths) : mark_("boltccl-" + random_text(16)) {
  for (const std::string& path : paths) parcels_[path] = {std::filesystem::absolute(path)};
}

void Courier::take(std::string_view record) {
  if (record.empty()) return;
  const std::lock_guard lock(mutex_);
  const std::string text = decoded(record.substr(1));
  switch (static_cast<Record>(record.front())) {
    case Record::contents: unaddressed_ += text; break;
    case Record::path:
      if (const auto found = parcels_.find(text); found != parcels_.end()) {
        found->second.contents = unaddressed_;
        found->second.is_whole = true;
      }
      unaddressed_.clear();
      break;
    case Record::stuck: ranks_are_stuck_ = true;
  }
}

bool Courier::ranks_are_stuck() const {
  const std::lock_guard lock(mutex_);
  return ranks_are_stuck_;
}

void Courier::deliver() const {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, parcel] : parcels_) {
    if (parcel.is_whole) save_file(parcel.destination, parcel.contents);
  }
}

bool has_courier() { return settings::find_variable({courier_variable}).has_value(); }

void send_home(const std::string& path, std::string_view contents) {
  if (!has_courier()) return save_file(path, contents);
  for (std::size_t at = 0; at < contents.size(); at += record_bytes) {
    send_record(Record::contents, contents.substr(at, record_bytes));
  }
  send_record(Record::path, path);
}

void declare_ranks_stuck() { send_record(Record::stuck, {}); }

}  // namespace boltccl::command
