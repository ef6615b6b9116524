#include "command/remote/shell.hpp"

#include <algorithm>
#include <cctype>

#include "command/status.hpp"

namespace boltccl::command::remote {
namespace {

constexpr std::size_t longest_host = 255;

bool is_alphanumeric_or(std::string_view others, char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         others.find(letter) != std::string_view::npos;
}

}  // namespace

// Quotes and backslashes go outside the quotation marks, since fish reads escapes inside them.
std::string quote(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) refuse("a command cannot hold a null character");
  if (text.empty()) return "''";
  const auto is_plain = [](char letter) { return is_alphanumeric_or("_-./:@", letter); };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word;
  bool open = false;
  for (const char letter : text) {
    const bool escaped = letter == '\'' || letter == '\\';
    if (open == escaped) word += '\'';
    open = !escaped;
    if (escaped) word += '\\';
    word += letter;
  }
  return open ? word + '\'' : word;
}

// ssh may itself hand the name to a shell, in a ProxyCommand, so "--" alone is not enough.
void require_host(std::string_view host) {
  const auto is_allowed = [](char letter) {
    return is_alphanumeric_or("_-.:@%+", letter) || static_cast<unsigned char>(letter) > 127;
  };
  const std::string_view name = host.substr(host.rfind('@') + 1);
  if (name.empty() || host.size() > longest_host || name.starts_with('-') ||
      host.starts_with('-') || host.starts_with('.') || !std::ranges::all_of(host, is_allowed)) {
    refuse("'{:.80}' is not a host; give a name, an address or an ssh alias, such as me@studio",
           host);
  }
}

std::vector<std::string> command_line(const std::string& host, const std::string& script) {
  require_host(host);
  if (host == this_machine) return {"/bin/sh", "-c", script};
  return {"ssh",
          "-T",
          "-oBatchMode=yes",
          "-oConnectTimeout=15",
          "-oServerAliveInterval=15",
          "--",
          host,
          "exec /bin/sh -c " + quote(script)};
}

}  // namespace boltccl::command::remote
