// Steps as text to paste into a shell.
#include <fmt/core.h>

#include <algorithm>

#include "command/remote/shell.hpp"
#include "command/setup/key.hpp"
#include "command/setup/plan.hpp"

namespace boltccl::command::setup {
namespace {

std::string from_here(const std::string& host, const std::string& command) {
  if (host == remote::this_machine) return "sh -c " + remote::quote(command);
  remote::require_host(host);  // it may be the name of a folder in a stranger's capture
  return fmt::format("ssh -- {} {}", remote::quote(host), remote::quote(command));
}

// Commands for root are listed under their host. Those for the key join two hosts, so they are
// all written to be run from this machine.
std::string listed(const std::vector<Step>& steps, bool undo) {
  Words hosts;
  std::map<std::string, std::string> by_host;
  std::string keys;
  for (const Step& step : steps) {
    const std::string& command = undo ? step.undo : step.command;
    if (command.empty()) continue;
    const std::string purpose = undo ? "" : comment(step.purpose);
    if (step.needs_root()) {
      if (!by_host.contains(step.host)) hosts.push_back(step.host);
      by_host[step.host] += fmt::format("{}sudo {}\n", purpose, command);
    } else {
      const bool fed = !undo && !step.key_from.empty();
      keys += fmt::format("{}{}{}\n", purpose,
                          fed ? from_here(step.key_from, print_key) + " |\n  " : "",
                          from_here(step.host, command));
    }
  }
  const char* heading = undo ? "To undo, on" : "On";
  std::string text;
  for (const std::string& host : hosts) {
    text += fmt::format("\n#{}{}", comment(heading + (' ' + host)), by_host[host]);
  }
  return keys.empty() ? text : fmt::format("{}\n## {} this machine\n{}", text, heading, keys);
}

}  // namespace

std::string comment(std::string text) {
  std::ranges::replace(text, ';', ',');
  std::erase_if(text, [](char letter) { return doctor::contains("`$&|<>()'\"!\\", {&letter, 1}); });
  return "# " + doctor::printable(text) + '\n';
}

std::string script_of(const std::vector<Step>& steps) { return listed(steps, false); }

// As comments, so that pasting the whole output does not undo it again.
std::string undo_of(const std::vector<Step>& steps) {
  std::string text;
  for (const std::string& line : doctor::split(listed(steps, true), "\n")) {
    text += fmt::format("{}{}\n", line.starts_with('#') ? "\n" : "#   ", line);
  }
  return text;
}

}  // namespace boltccl::command::setup
