// Getting a script to a host's `sh`, with users' text staying text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace boltccl::command::remote {

// Stands for this machine, reached without ssh, as in MLX's hostfile.
inline constexpr std::string_view this_machine = "127.0.0.1";

// One word that means `text` to sh, bash, zsh and fish alike.
std::string quote(std::string_view text);

// Refuses anything but a name, an address or an ssh alias, with or without "user@".
void require_host(std::string_view host);

// The arguments that run `script` with `sh` on `host`. Its standard streams are those of the
// started program. ssh never prompts, and gives up on a silent host with status `ssh_failed`.
std::vector<std::string> command_line(const std::string& host, const std::string& script);
inline constexpr int ssh_failed = 255;

}  // namespace boltccl::command::remote
