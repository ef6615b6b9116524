#include "sshd.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <fstream>
#include <thread>

#include "command/remote/parallel.hpp"
#include "command/remote/shell.hpp"
#include "platform/fail.hpp"

namespace boltccl::test {
namespace {

constexpr const char* sshd_program = "/usr/sbin/sshd";

int free_port() {
  const platform::Descriptor probe(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t length = sizeof address;
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  if (::bind(probe.get(), plain, length) != 0 || ::getsockname(probe.get(), plain, &length) != 0) {
    fail_system("find a free port");
  }
  return ntohs(address.sin_port);
}

}  // namespace

void run_here(const std::string& script) {
  const auto outcome = command::remote::run_on_hosts({{"127.0.0.1", script}}, Seconds(120)).front();
  if (outcome.status != 0) fail(BOLTCCL_SYSTEM_ERROR, "{}: {}", script, outcome.cause());
}

void write_text(const std::string& path, const std::string& text) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path) << text;
}

void write_program(const std::string& path, const std::string& script) {
  write_text(path, "#!/bin/sh\n" + script);
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

bool Sshd::is_installed() { return std::filesystem::exists(sshd_program); }

Sshd::Sshd() : port_(free_port()) {
  const std::string folder = scratch_.path();
  run_here(
      fmt::format("cd {} && for key in host user; do ssh-keygen -q -t ecdsa -N '' -f $key; done",
                  command::remote::quote(folder)));
  write_program(
      scratch_.path("login"),
      R"sh(case $SSH_ORIGINAL_COMMAND in exec*) echo "Welcome, says a login script" ;; esac
[ -d "$MAC" ] || { echo "no such Mac" >&2; exit 255; }
HOME=$MAC PATH=$MAC/../../bin:/usr/bin:/bin TMPDIR=$MAC/tmp exec sh -c "$SSH_ORIGINAL_COMMAND"
)sh");
  write_text(scratch_.path("config"),
             fmt::format("ListenAddress 127.0.0.1:{1}\nHostKey {0}host\nPidFile none\n"
                         "AuthorizedKeysFile {0}user.pub\nStrictModes no\nUsePAM no\n"
                         "PasswordAuthentication no\nPermitUserRC no\nAcceptEnv MAC\n"
                         "ForceCommand {0}login\n",
                         folder, port_));
  write_text(scratch_.path("known"), "lab " + read_file(scratch_.path("host.pub")));
  std::error_code ignored;  // Debian's sshd wants this of root, and a container has not made it
  if (::geteuid() == 0) std::filesystem::create_directory("/run/sshd", ignored);
  const std::string log = scratch_.path("log");
  child_.emplace(platform::Program{
      {sshd_program, "-D", "-f", scratch_.path("config"), "-E", log}, {}, {-1, 2, 2}});
  const Clock::time_point deadline = deadline_after(Seconds(60));
  while (!contains(read_file(log), "listening")) {
    if (child_->ending() || Clock::now() > deadline) {
      fail(BOLTCCL_SYSTEM_ERROR, "sshd did not start: {}", read_file(log));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

std::string Sshd::client_config() const {
  return fmt::format(
      "Host *\nHostName 127.0.0.1\nPort {1}\nIdentityFile {0}user\nIdentitiesOnly yes\n"
      "IdentityAgent none\nHostKeyAlias lab\nUserKnownHostsFile {0}known\n"
      "KexAlgorithms ecdh-sha2-nistp256\n",
      scratch_.path(), port_);
}

}  // namespace boltccl::test
