#include "support/child.hpp"

#include <array>
#include <cstdlib>

#include "platform/fail.hpp"
#include "platform/socket.hpp"
#include "platform/waiting.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"

namespace boltccl::testing {
namespace {

constexpr Seconds longest_silence{120};

Command in_clean_environment(const Command& command, Variables variables) {
  for (const char* name :
       {"PATH", "LD_LIBRARY_PATH", "TMPDIR", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) variables.emplace(name, value);
  }
  Command whole = {"env", "-i"};
  for (const auto& [name, value] : variables) whole.push_back(fmt::format("{}={}", name, value));
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

}  // namespace

Child::Child(const Command& command, const Variables& variables)
    : process_({.arguments = in_clean_environment(command, variables),
                .streams = {input_.read.get(), output_.write.get(), output_.write.get()}}) {
  output_.write = {};
}

void Child::await_output(const std::string& text) {
  while (!contains(printed_, text)) {
    if (read_more()) continue;
    throw std::runtime_error(fmt::format("a child ended before '{}':\n{}", text, printed_));
  }
}

std::string Child::read_line() {
  await_output("\n");
  std::string line = printed_.substr(0, printed_.find('\n'));
  printed_.erase(0, line.size() + 1);
  return line;
}

Ending Child::finish() {
  while (read_more()) {
  }
  await([&] { return process_.ending().has_value(); });
  return {process_.ending()->status, printed_};
}

bool Child::read_more() {
  if (!platform::wait_for(output_.read.get(), POLLIN, deadline_after(longest_silence))) {
    throw std::runtime_error("a child hangs, having printed:\n" + printed_);
  }
  std::array<char, 4096> chunk{};
  const ssize_t bytes = ::read(output_.read.get(), chunk.data(), chunk.size());
  if (bytes > 0) printed_.append(chunk.data(), bytes);
  return bytes > 0;
}

int free_port() { return platform::Listener({platform::Ip::loopback(), 0}).address().port(); }

}  // namespace boltccl::testing
