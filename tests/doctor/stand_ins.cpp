#include "stand_ins.hpp"

#include "platform/fail.hpp"

namespace boltccl::test {

bool StandIns::are_possible() { return Sshd::is_installed(); }

StandIns::StandIns(const Lab& lab) {
  static const Sshd server;
  std::string config;
  for (const Mac& mac : lab.macs) {
    config += fmt::format("Host {}\nSetEnv MAC={}\n", mac.name, path(mac.name, "."));
  }
  write_text(scratch_.path("config"), config + server.client_config());
  write_program(scratch_.path("bin/ssh"),
                fmt::format("exec /usr/bin/ssh -F {} \"$@\"\n", scratch_.path("config")));
  for (const char* name : {"system_profiler", "networksetup", "ibv_devices", "ibv_devinfo", "ip",
                           "ifconfig", "rdma_ctl", "sw_vers", "uname", "netstat", "sudo"}) {
    std::filesystem::create_symlink(STAND_IN, scratch_.path("bin/") + name);
  }
  install(lab);
}

// The stand-in for ibv_devinfo does not follow changes of address, so it lists none.
void StandIns::install(const Lab& lab) const {
  const doctor::Capture capture = lab.capture();
  for (int index = 0; index < std::ssize(capture); ++index) {
    const doctor::HostCapture& host = capture[index];
    for (const doctor::Probe& probe : doctor::probe::all) {
      if (!host.files.contains(probe.file)) continue;
      std::string text;
      for (const std::string& line : split(host.files.at(probe.file), '\n')) {
        if (!contains(line, "GID[")) text += line + '\n';
      }
      write_text(path(host.name, split(probe.command, ' ').front()), text);
    }
    for (const auto& [name, text] : lab.interfaces(index)) {
      write_text(path(host.name, "interfaces/" + name), text);
    }
    std::filesystem::create_directory(path(host.name, "tmp"));
  }
}

Result StandIns::run(const std::string& line, const Words& more) const {
  const std::string home = path("mac0", ".");
  return invoke(line, more,
                {{{"PATH", scratch_.path("bin:/usr/bin:/bin")}, {"HOME", home}, {"MAC", home}}});
}

void StandIns::type(const std::string& mac, const std::string& script) const {
  run_here(fmt::format("set -e; export PATH={} HOME={} MAC={}\n{}",
                       scratch_.path("bin:/usr/bin:/bin"), path(mac, "."), path(mac, "."), script));
}

}  // namespace boltccl::test
