#include <fmt/core.h>

#include <random>

#include "command/doctor/capture.hpp"
#include "command/remote/parallel.hpp"

namespace boltccl::command::doctor {
namespace {

// macOS has no `timeout`, and a probe that is stuck in a driver outlives SIGKILL. So each probe
// runs in the background, with only files for streams, and nothing waits for it. The timer is one
// more probe. A report is a line "MARK FILE STATUS" and then the output; "-" is a hung probe, and
// "!" one that printed only errors.
constexpr std::string_view probing = R"sh(
PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin LC_ALL=C
export PATH LC_ALL
work=$(mktemp -d "${TMPDIR:-/tmp}/boltccl.XXXXXX") && cd "$work" || exit
trap 'cd /; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
start() {
  file=$1
  shift
  files="$files $file"
  ("$@" >"$file" 2>"$file.errors" & echo $! >"$file.pid"; wait $!; echo $?) \
    </dev/null >"$file.status" 2>/dev/null &
}
pending() {
  for file in $files; do [ "$file" = timer ] || [ -s "$file.status" ] || return 0; done
  return 1
}
report() {
  while pending && [ ! -s timer.status ]; do sleep 0.1; done
  for file in $files; do
    if ! read -r status <"$file.status"; then
      read -r pid <"$file.pid" && kill -9 "$pid"
      printf '\n%s %s -\n' "$mark" "$file"
    elif [ "$status" = 0 ] || [ "$status" = 127 ] || [ -s "$file" ]; then
      printf '\n%s %s %s\n' "$mark" "$file" "$status"
      head -c "$most" "$file"
    else
      printf '\n%s %s !\n' "$mark" "$file"
      head -c 200 "$file.errors"
    fi
  done 2>/dev/null
  printf '\n%s end 0\n' "$mark"
}
)sh";

std::string probing_script(const std::string& mark, Seconds limit, std::span<const Probe> probes) {
  std::string script = fmt::format("mark={} most={} files={}start timer sleep {:.3f}\n", mark,
                                   most_file_bytes, probing, limit.count());
  for (const Probe& one : probes) script += fmt::format("start {} {}\n", one.file, one.command);
  return script + "report\n";
}

// Whatever a login script printed comes before the first mark.
HostCapture read_reports(const std::string& name, const remote::Outcome& outcome,
                         const std::string& mark) {
  HostCapture host{name};
  const std::string& output = outcome.output;
  if (!contains(output, mark + " end ")) {
    host.failures[HostCapture::whole_host] = outcome.cause();
    return host;
  }
  for (const Probe& one : probe::all) {
    const std::string heading = fmt::format("\n{} {} ", mark, one.file);
    const std::size_t at = output.find(heading);
    if (at == std::string::npos) continue;
    const std::size_t begin = output.find('\n', at + 1) + 1;
    const std::string status = output.substr(at + heading.size(), begin - 1 - at - heading.size());
    const std::string text = output.substr(begin, output.find('\n' + mark, begin) - begin);
    if (status == "-") {
      host.failures[one.file] = HostCapture::hung;
    } else if (status == "127") {
      host.failures[one.file] = HostCapture::absent;
    } else if (status == "!") {
      host.failures[one.file] = trimmed(text).empty() ? "failed" : "failed: " + trimmed(text);
    } else {
      host.files[one.file] = text;
    }
  }
  return host;
}

}  // namespace

Capture gather(const Words& hosts, Seconds limit, std::span<const Probe> probes) {
  const std::string mark = fmt::format("boltccl-{:x}", std::random_device()());
  std::vector<remote::Task> tasks;
  for (const std::string& host : hosts)
    tasks.push_back({host, probing_script(mark, limit, probes)});
  const std::vector<remote::Outcome> outcomes = remote::run_on_hosts(tasks, limit + login_time);
  Capture capture;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    capture.push_back(read_reports(hosts[index], outcomes[index], mark));
  }
  return capture;
}

}  // namespace boltccl::command::doctor
