#include "cluster.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "platform/clock.hpp"
#include "platform/fail.hpp"
#include "sshd.hpp"
#include "support/catch.hpp"

namespace boltccl::test {

bool Cluster::is_possible() {
  if (!Sshd::is_installed()) WARN("skipped: sshd is not installed");
  return Sshd::is_installed();
}

Cluster::Cluster(const std::string& hostfile) {
  static const Sshd server;
  std::string config;
  for (const std::string host : {"alpha", "beta"}) {
    std::filesystem::create_directories(path("homes/" + host + "/tmp"));
    config += fmt::format("Host {}\nSetEnv MAC={}\n", host, path("homes/" + host));
  }
  write_text(path("config"), config + server.client_config());
  write_text(path("hosts"), hostfile);
  std::filesystem::create_directory(path("pids"));
  write_program(path("bin/ssh"), fmt::format(R"(echo "$@" >>{0}lines
for word; do [ "$last" = -- ] && echo $$ >"{0}pids/$word"; last=$word; done
exec /usr/bin/ssh -F {0}config "$@"
)",
                                             path("")));
  if (::mkfifo(path("witness").c_str(), 0600) != 0) fail_system("make a named pipe");
  witness_ = platform::Descriptor(::open(path("witness").c_str(), O_RDONLY | O_NONBLOCK));
}

Words Cluster::command(const Words& more) const {
  Words words = {"run", "--hostfile", path("hosts")};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words Cluster::shell(Words flags, const std::string& script) const {
  flags.insert(flags.end(),
               {"--", "sh", "-c", fmt::format("exec 7>{}\n{}", path("witness"), script)});
  return command(flags);
}

Setting Cluster::setting(Setting base) const {
  base.variables["PATH"] = path("bin:/usr/bin:/bin");
  return base;
}

bool Cluster::await_no_orphan() const {
  const Clock::time_point deadline = deadline_after(Seconds(40));
  for (char letter = 0; ::read(witness_.get(), &letter, 1) != 0;) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace boltccl::test
