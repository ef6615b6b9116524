#include "command/remote/parallel.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <list>

#include "command/remote/shell.hpp"
#include "platform/fail.hpp"
#include "platform/process.hpp"

namespace boltccl::command::remote {
namespace {

// A pipe that already holds all of `text`, so that no write can meet a reader that has gone.
platform::Descriptor pipe_holding(const std::string& text) {
  platform::Pipe pipe = platform::make_pipe();
  ::fcntl(pipe.write.get(), F_SETFL, O_NONBLOCK);
  if (::write(pipe.write.get(), text.data(), text.size()) != std::ssize(text)) {
    fail(BOLTCCL_SYSTEM_ERROR, "cannot pass {} bytes of input to a script", text.size());
  }
  return std::move(pipe.read);
}

void drain(platform::Descriptor& stream, std::string& text) {
  std::array<char, 16384> buffer;
  while (stream && text.size() <= most_output_bytes) {
    const ssize_t count = ::read(stream.get(), buffer.data(), buffer.size());
    if (count < 0) return;
    if (count == 0) stream = {};
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

class Running {
 public:
  Running(const Task& task, Outcome& outcome) : outcome_(outcome) {
    const platform::Descriptor input = pipe_holding(task.input);
    platform::Pipe output = platform::make_pipe();
    platform::Pipe errors = platform::make_pipe();
    child_.emplace(platform::Program{command_line(task.host, task.script),
                                     {},
                                     {input.get(), output.write.get(), errors.write.get()}});
    streams_ = {std::move(output.read), std::move(errors.read)};
    for (const auto& stream : streams_) ::fcntl(stream.get(), F_SETFL, O_NONBLOCK);
  }

  void watch(std::vector<pollfd>& watched) const {
    for (const auto& stream : streams_) watched.push_back({stream.get(), POLLIN, 0});
  }

  // Returns true when it is over. A stuck descendant may hold the pipes open for ever, so it is
  // the child's exit that counts.
  bool advance() {
    const std::optional<platform::Ending> ending = child_->ending();
    drain(streams_[0], outcome_.output);
    drain(streams_[1], outcome_.errors);
    if (std::max(outcome_.output.size(), outcome_.errors.size()) > most_output_bytes) return true;
    if (ending) outcome_.status = ending->status;
    return ending.has_value();
  }

 private:
  Outcome& outcome_;
  std::array<platform::Descriptor, 2> streams_;
  std::optional<platform::Child> child_;
};

}  // namespace

std::string Outcome::cause() const {
  if (std::max(output.size(), errors.size()) > most_output_bytes) {
    return fmt::format("it printed more than {} bytes", most_output_bytes);
  }
  if (!status) return "it did not finish in time";
  const std::string said = errors.substr(0, errors.find_last_not_of(" \r\n") + 1);
  if (said.empty()) return fmt::format("it exited with status {}", *status);
  return said.substr(said.rfind('\n') + 1, 300);
}

std::vector<Outcome> run_on_hosts(const std::vector<Task>& tasks, Seconds limit) {
  constexpr int look_for_exits_ms = 10;
  for (const Task& task : tasks) require_host(task.host);
  platform::allow_descriptors(2 * tasks.size() + 64);
  const Clock::time_point deadline = deadline_after(limit);
  std::vector<Outcome> outcomes(tasks.size());
  std::list<Running> running;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    running.emplace_back(tasks[index], outcomes[index]);
  }
  while (!running.empty() && Clock::now() < deadline) {
    std::vector<pollfd> watched;
    for (const Running& one : running) one.watch(watched);
    ::poll(watched.data(), static_cast<nfds_t>(watched.size()), look_for_exits_ms);
    running.remove_if([](Running& one) { return one.advance(); });
  }
  return outcomes;
}

}  // namespace boltccl::command::remote
