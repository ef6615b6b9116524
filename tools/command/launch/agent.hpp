#pragma once

namespace boltccl::command {

// The word after "boltccl" that starts an agent.
inline constexpr const char* agent_word = "launch-agent";

// Runs one host's ranks for a launcher that gives its orders on standard input and output, and
// stops them if it loses that launcher. Returns the exit status.
int serve_as_agent();

}  // namespace boltccl::command
