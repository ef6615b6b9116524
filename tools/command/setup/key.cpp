#include "command/setup/key.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "command/remote/parallel.hpp"

namespace boltccl::command::setup {
namespace {

constexpr std::size_t longest_key = 4096;

// After the mark come the file's permissions on a line, and then the file; or else nothing.
constexpr std::string_view key_mark = "boltccl-key:";
constexpr std::string_view inspect_key =
    "key=~/.config/boltccl/key; printf boltccl-key:; [ -e \"$key\" ] || exit 0; "
    "ls -lLd \"$key\" | cut -c 1-10; head -c 4097 \"$key\"";

// The file appears whole, and is never readable by others. One that is replaced is kept.
Step install_key(Stage stage, const KeyFile& key, const std::string& purpose, const char* fill) {
  return {
      stage, key.host, purpose,
      fmt::format("umask 077 && mkdir -p ~/.config/boltccl && cd ~/.config/boltccl && {}{} "
                  ">key.new && test -s key.new && {}mv key.new key",
                  key.text ? "" : "test ! -e key && ", fill,
                  key.text ? "cp -p key key.old && " : ""),
      key.text ? "mv ~/.config/boltccl/key.old ~/.config/boltccl/key" : "rm ~/.config/boltccl/key"};
}

}  // namespace

std::vector<KeyFile> read_keys(const Words& hosts, Seconds limit, Plan& plan) {
  std::vector<remote::Task> tasks;
  for (const std::string& host : hosts) tasks.push_back({host, std::string(inspect_key)});
  const std::vector<remote::Outcome> outcomes = remote::run_on_hosts(tasks, limit);
  std::vector<KeyFile> keys;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    const remote::Outcome& outcome = outcomes[index];
    const std::size_t mark = outcome.output.find(key_mark);
    if (outcome.status != 0 || mark == std::string::npos) {
      plan.obstacles.push_back(fmt::format("cannot read the job key of {}: {}", hosts[index],
                                           doctor::printable(outcome.cause())));
      continue;
    }
    KeyFile& key = keys.emplace_back(KeyFile{hosts[index]});
    const std::string reply = outcome.output.substr(mark + key_mark.size());
    if (reply.empty()) continue;
    const std::size_t line_end = reply.find('\n');
    const std::string contents = reply.substr(line_end + 1);
    key.is_private = reply.substr(0, line_end).ends_with("------");
    key.text = contents.size() > longest_key ? "" : doctor::trimmed(contents);
  }
  return keys;
}

void plan_keys(const std::vector<KeyFile>& keys, Plan& plan) {
  if (keys.empty()) return;
  const auto holders = [&](const KeyFile& key) {
    return key.text.value_or("").empty() ? 0 : std::ranges::count(keys, key.text, &KeyFile::text);
  };
  const KeyFile& source = *std::ranges::max_element(keys, {}, holders);
  const bool exists = holders(source) > 0;
  if (!exists) {
    plan.steps.push_back(install_key(Stage::key, source, "make a job key on " + source.host,
                                     "od -An -N32 -tx1 /dev/urandom | tr -cd 0-9a-f"));
  }
  for (const KeyFile& key : keys) {
    if (exists && key.text == source.text) {
      if (key.is_private) continue;
      plan.steps.push_back({Stage::key, key.host,
                            "hide the job key from other users of " + key.host,
                            "chmod 600 ~/.config/boltccl/key", ""});
    } else if (&key != &source) {
      const std::string purpose =
          fmt::format("copy the job key from {} to {}{}", source.host, key.host,
                      key.text ? ", keeping its different one as key.old" : "");
      plan.steps.push_back(install_key(Stage::key_copy, key, purpose, "cat"));
      plan.steps.back().key_from = source.host;
    }
  }
}

}  // namespace boltccl::command::setup
