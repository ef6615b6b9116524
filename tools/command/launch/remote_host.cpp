#include "command/launch/remote_host.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>

#include "command/launch/agent.hpp"
#include "command/remote/parallel.hpp"
#include "command/remote/shell.hpp"
#include "command/status.hpp"

namespace boltccl::command {
namespace {

std::string agent_script(const LaunchOptions& options, const std::string& host) {
  const bool is_own = options.remote_command.empty() || host == remote::this_machine;
  const std::string path = is_own ? platform::executable_path() : options.remote_command;
  const std::string word =
      path.starts_with("~/") ? "\"$HOME\"" + remote::quote(path.substr(1)) : remote::quote(path);
  return fmt::format("exec {} {}", word, agent_word);
}

std::string directory_of(const LaunchOptions& options) {
  if (options.directory.empty()) return std::filesystem::current_path();
  if (options.directory.starts_with('~')) return options.directory;
  return std::filesystem::absolute(options.directory);
}

int style_of(const LaunchOptions& options) {
  return (options.tag_output ? Message::tagged : 0) | (options.no_bind ? Message::unbound : 0) |
         (::isatty(STDOUT_FILENO) ? Message::output_terminal : 0) |
         (::isatty(STDERR_FILENO) ? Message::error_terminal : 0);
}

}  // namespace

RemoteHost::RemoteHost(const Job& job, const Variables& variables, const Hostfile::Host& host,
                       const Signals& signals, LineRelay& relay)
    : job_(job), variables_(variables), host_(host), running_(host.ranks) {
  platform::Pipe orders = platform::make_pipe();
  platform::Pipe reports = platform::make_pipe();
  platform::Pipe errors = platform::make_pipe();
  ssh_.emplace(
      platform::Program{remote::command_line(host.ssh, agent_script(job.options, host.ssh)),
                        {},
                        {orders.read.get(), reports.write.get(), errors.write.get()},
                        [&] { signals.restore(); }});
  errors_ = std::move(errors.read);
  channel_.emplace(std::move(reports.read), std::move(orders.write));
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    platform::Pipe lines = platform::make_pipe();
    relay.add(std::move(lines.read), stream, "");
    channel_->carry_to(stream, std::move(lines.write));
  }
}

void RemoteHost::watch(Watched& watched) const {
  channel_->watch(watched);
  watched.push_back({errors_.get(), POLLIN, 0});
}

void RemoteHost::advance(std::vector<Departure>& departures) {
  const std::optional<platform::Ending> ending = ssh_->ending();  // first, to miss no last words
  read_complaints();
  for (const Message& message : channel_->advance()) {
    if (is_dismissed_) return;
    if (auto departure = hear(message)) departures.push_back(std::move(*departure));
  }
  if (is_dismissed_ || (!ending && !channel_->is_silent())) return;
  if (running_.empty() && channel_->has_ended(STDOUT_FILENO) &&
      channel_->has_ended(STDERR_FILENO)) {
    return dismiss();
  }
  departures.push_back(lose(exit_fault, ending ? cause_of_loss(*ending)
                                               : fmt::format("it has been silent for {} s",
                                                             Channel::longest_silence.count())));
}

void RemoteHost::dismiss() {
  is_dismissed_ = true;
  running_.clear();
  channel_->hang_up();
}

std::optional<Departure> RemoteHost::hear(const Message& message) {
  const auto& [kind, number, text] = message;
  if (kind == Message::Kind::hello) {
    if (text != boltccl_version()) {
      return lose(exit_fault, fmt::format("it has boltccl {:.40}, and this machine has {}; install "
                                          "the same version on every host",
                                          text, boltccl_version()));
    }
    has_greeted_ = true;
    send_orders();
  } else if (kind == Message::Kind::ready) {
    ready_ = number;
  } else if (kind == Message::Kind::links_closed) {
    links_are_closed_ = true;
  } else if (kind == Message::Kind::ended) {
    std::erase(running_, number / 256);
    return Departure{number / 256, number % 256, fmt::format("on {} {}", host_.ssh, text)};
  } else if (kind == Message::Kind::failure) {
    return lose(number, text);
  }
  return std::nullopt;
}

void RemoteHost::send_orders() {
  using Kind = Message::Kind;
  const LaunchOptions& options = job_.options;
  for (const int rank : host_.ranks) channel_->send(Kind::rank, rank);
  // A command that starts itself as the ranks, such as bench, needs no files beside it.
  const bool is_own = job_.arguments.front() == platform::executable_path();
  for (std::size_t i = 0; i < job_.arguments.size(); ++i) {
    channel_->send(Kind::argument, i == 0 && is_own ? 1 : 0, job_.arguments[i]);
  }
  for (const auto& [name, value] : variables_) {
    channel_->send(Kind::variable, 0, fmt::format("{}={}", name, value));
  }
  channel_->send(Kind::variable, 0, "BOLTCCL_HOST=" + host_.name());
  channel_->send(Kind::directory, is_own && options.directory.empty() ? 0 : 1,
                 directory_of(options));
  channel_->send(Kind::hostfile, 0, options.hosts->text);
  channel_->send(Kind::prepare, style_of(options));
}

void RemoteHost::read_complaints() {
  std::array<char, 65536> text;
  if (!errors_ || !is_ready(errors_.get())) return;
  const ssize_t length = ::read(errors_.get(), text.data(), text.size());
  if (length <= 0) {
    errors_ = {};
    return;
  }
  if (complaints_.size() > text.size()) complaints_.erase(0, complaints_.size() - text.size());
  complaints_.append(text.data(), static_cast<std::size_t>(length));
}

std::string RemoteHost::cause_of_loss(const platform::Ending& ending) const {
  const std::string said = remote::Outcome{ending.status, "", complaints_}.cause();
  if (has_greeted_) return "the connection to its agent was lost: " + said;
  if (ending.status == remote::ssh_failed) {
    return fmt::format("ssh failed: {}; check that 'ssh {} true' works without a prompt", said,
                       host_.ssh);
  }
  return fmt::format(
      "boltccl did not start: {}; install it there, and give --remote-command if its path differs",
      said);
}

Departure RemoteHost::lose(int status, const std::string& cause) {
  dismiss();
  return {Departure::whole_host, status, fmt::format("host {}: {}", host_.ssh, cause)};
}

}  // namespace boltccl::command
