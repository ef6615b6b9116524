#include "command/doctor/doctor.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "command/doctor/report.hpp"
#include "command/output.hpp"
#include "command/remote/host_list.hpp"
#include "command/remote/shell.hpp"
#include "command/status.hpp"

namespace boltccl::command::doctor {
namespace {

constexpr double longest_timeout = 3600;

Words hosts_to_visit(const Source& source, const std::optional<settings::Cabling>& hostfile) {
  Words hosts;
  if (!source.hosts.empty()) {
    for (const std::string& host : split(source.hosts, ", ")) {
      if (has(hosts, host)) refuse("--hosts names {} twice", printable(host));
      hosts.push_back(host);
      if (hosts.size() > most_hosts) break;
    }
    if (hosts.empty()) refuse("--hosts names no host; give a list, such as mac0,mac1");
  } else if (hostfile) {
    for (int rank = 0; rank < hostfile->size(); ++rank) {
      const std::string& host = hostfile->host(rank).ssh;
      if (host.empty()) refuse("{} names no hosts; add --hosts, in its order", source.hostfile);
      if (!has(hosts, host)) hosts.push_back(host);  // several ranks may share one
    }
  } else {
    hosts.emplace_back(remote::this_machine);
  }
  if (hosts.size() > most_hosts) refuse("there are more hosts than the limit of {}", most_hosts);
  return hosts;
}

// Returns false, having said why, if what is known does not make a hostfile.
bool write_hostfile(const Cluster& cluster, const Survey& seen, const std::string& path) {
  Hostfile file;
  try {
    file = make_hostfile(cluster, seen.hostfile ? seen.hostfile->envs() : Words());
    settings::Cabling::parse(json_text(file), "it would be refused");
  } catch (const Error& error) {
    complain(fmt::format("did not write {}: {}", path, error.what()));
    return false;
  }
  save_file(path, json_text(file));
  print(fmt::format("Wrote the hostfile {} (backend {}).\n", path, file.backend));
  for (const std::string& remark : file.remarks) print(fmt::format("  - {}\n", remark));
  return true;
}

}  // namespace

Survey survey(const Source& source) {
  if (std::isnan(source.timeout) || source.timeout < 0.1 || source.timeout > longest_timeout) {
    refuse("--timeout takes 0.1 to {} seconds, not {}", longest_timeout, source.timeout);
  }
  Survey seen;
  if (!source.hostfile.empty()) seen.hostfile = remote::load_hosts(source.hostfile);
  seen.capture = source.from.empty()
                     ? gather(hosts_to_visit(source, seen.hostfile), Seconds(source.timeout))
                     : load_capture(source.from);
  return seen;
}

int run(const Options& options) {
  if (!options.save.empty()) require_room_for_capture(options.save);
  if (!options.json.empty()) require_savable(options.json);
  if (!options.output.empty()) require_savable(options.output);
  require_different({{"--json", options.json}, {"--output", options.output}});
  require_different({{"--hostfile", options.source.hostfile}, {"--json", options.json}});

  const Survey seen = survey(options.source);
  // First, since a capture is most wanted when the rest goes wrong.
  if (!options.save.empty()) {
    save_capture(options.redact ? redacted(seen.capture) : seen.capture, options.save);
  }
  const Cluster cluster(seen.capture);
  Findings findings = examine(cluster);
  if (seen.hostfile) compare_hostfile(cluster, *seen.hostfile, options.source.hostfile, findings);

  const bool colour = ::isatty(STDOUT_FILENO) == 1 && std::getenv("NO_COLOR") == nullptr;
  print(text_report(cluster, findings, colour));
  if (!options.save.empty()) {
    print(fmt::format("Saved the {}capture in {}.\n", options.redact ? "redacted " : "",
                      options.save));
  }
  if (!options.json.empty()) save_file(options.json, json_report(cluster, findings));
  const bool written = options.output.empty() || write_hostfile(cluster, seen, options.output);
  return written && !has_fault(findings) ? exit_sound : exit_fault;
}

}  // namespace boltccl::command::doctor
