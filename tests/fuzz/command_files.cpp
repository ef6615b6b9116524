// The files that the command reads. An input with no form feed goes to the readers of hostfiles and
// of bench's results. Any other is a capture, in which each file is a form feed, a byte for its
// host, a byte for its name, and its text.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "../doctor/lab.hpp"
#include "command/bench/baseline.hpp"
#include "command/doctor/report.hpp"
#include "command/launch/hostfile.hpp"
#include "command/remote/host_list.hpp"
#include "command/setup/plan.hpp"
#include "target.hpp"

namespace boltccl::fuzz {
namespace {

namespace fs = std::filesystem;
namespace doctor = command::doctor;
namespace setup = command::setup;

constexpr int most_macs = 5;
constexpr const char* order_name = "hosts.txt";
constexpr const char* hostfile_name = "hosts.json";

const doctor::Words& file_names() {
  static const doctor::Words names = [] {
    doctor::Words all = {order_name, hostfile_name, "failures.txt"};
    for (const doctor::Probe& probe : doctor::probe::all) all.emplace_back(probe.file);
    return all;
  }();
  return names;
}

class PrivateFolder {
 public:
  PrivateFolder() { require(::mkdtemp(path_.data()) != nullptr, "a temporary folder can be made"); }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(const std::string& name) const { return path_ + '/' + name; }

  void write(const std::string& name, std::string_view text) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    require(!!(std::ofstream(path(name)) << text << std::flush), "a temporary file can be written");
  }

 private:
  std::string path_ = fs::canonical(fs::temp_directory_path()) / "boltccl-fuzz-XXXXXX";
};

// `subject` is what a refusal must name.
void accept_or_refuse(const std::string& subject, auto read) {
  try {
    read();
  } catch (const Error& error) {
    require(command::exit_status_of(error) == command::exit_usage, "bad input is a usage error");
    require(doctor::contains(error.what(), subject), "a refusal names its subject");
  }
}

void check_hostfile(const std::string& path, std::optional<int> ranks) {
  const command::Hostfile file = command::read_hostfile(path, ranks);
  const int count = file.rank_count();
  require(count >= 1 && count <= BOLTCCL_MAX_RANKS, "ranks are within limits");
  require(count == ranks.value_or(count), "there are as many ranks as were asked for");
  require(file.hosts.front().ranks.front() == 0, "rank 0's host is the first");
}

void check_baseline(const std::string& path) {
  command::Sweep sweep;
  sweep.operation = &timing::operations().front();
  sweep.cases.push_back({.op = BOLTCCL_SUM, .count = 2, .bytes = 8});
  require(!command::load_baseline(path, sweep).times.empty(), "a baseline has times");
}

void read_as_each_file(const PrivateFolder& folder, std::string_view text) {
  folder.write("file", text);
  const std::string path = folder.path("file");
  accept_or_refuse(path, [&] { check_hostfile(path, std::nullopt); });
  accept_or_refuse(path, [&] { check_hostfile(path, 3); });
  accept_or_refuse(path, [&] {
    require(command::remote::load_hosts(path).size() > 0, "a hostfile has a host");
  });
  accept_or_refuse(path, [&] { check_baseline(path); });
}

void check_new_hostfile(const doctor::Cluster& cluster) {
  doctor::Hostfile file;
  try {
    file = doctor::make_hostfile(cluster, {});
  } catch (const Error& error) {
    return require(doctor::contains(error.what(), "mac") || doctor::contains(error.what(), "host"),
                   "the host that stands in the way is named");
  }
  require(std::ssize(file.hosts) == cluster.size(), "a new hostfile has every host");
  require(doctor::json_text(file).ends_with("}\n"), "a new hostfile is whole");
}

void check_setup(const doctor::Cluster& cluster) {
  setup::Plan plan;
  setup::plan_network(cluster, std::nullopt, plan);
  for (const setup::Step& step : plan.steps) {
    require((step.command + step.undo).find_first_of("\n`$;&|<>") == std::string::npos,
            "a capture's text cannot run as root");
  }
  require(setup::script_of(plan.steps).empty() == plan.steps.empty(), "steps make a script");
  for (const std::string& line : doctor::split(setup::undo_of(plan.steps), "\n")) {
    require(line.starts_with('#'), "the undo is all comments");
  }
}

void diagnose(const doctor::Capture& capture, const std::string& hostfile) {
  const doctor::Cluster cluster(capture);
  doctor::Findings findings = doctor::examine(cluster);
  if (fs::exists(hostfile)) {
    accept_or_refuse(hostfile, [&] {
      doctor::compare_hostfile(cluster, command::remote::load_hosts(hostfile), hostfile, findings);
    });
  }
  require(!doctor::text_report(cluster, findings, true).empty(), "there is a report");
  require(doctor::json_report(cluster, findings).ends_with("}\n"), "the JSON report is whole");
  check_new_hostfile(cluster);
  accept_or_refuse("--subnet", [&] { check_setup(cluster); });
}

void read_as_capture(const PrivateFolder& folder, std::string_view text) {
  for (const std::string& part : doctor::split(text, "\f")) {
    Input input(reinterpret_cast<const std::uint8_t*>(part.data()), part.size());
    const std::string host = fmt::format("mac{}/", input.below(most_macs));
    const std::string& name = file_names()[input.below(static_cast<int>(file_names().size()))];
    folder.write(name == order_name || name == hostfile_name ? name : host + name,
                 std::string_view(part).substr(part.size() - input.rest().size()));
  }
  doctor::Capture capture;
  accept_or_refuse(folder.path(), [&] {
    capture = doctor::load_capture(folder.path());
    diagnose(capture, folder.path(hostfile_name));
  });
  // This one has no folder, so it is read as a live host is: nothing in it is refused.
  if (!capture.empty()) diagnose(doctor::redacted(capture), "");
}

std::string as_input(const doctor::Capture& capture) {
  std::string text;
  for (std::size_t host = 0; host < capture.size(); ++host) {
    for (const auto& [name, content] : capture[host].files) {
      const auto index = std::ranges::find(file_names(), name) - file_names().begin();
      // One round further on, neither byte is a form feed.
      text += {'\f', static_cast<char>(host + most_macs),
               static_cast<char>(index + std::ssize(file_names()))};
      text += content;
    }
  }
  return text;
}

doctor::Words capture_seeds() {
  doctor::Capture pair = test::Lab::mesh(2, 1).capture();
  pair[0].files.insert({{order_name, "mac1\nmac0\n"},
                        {hostfile_name, R"([{"ssh": "mac0", "ips": ["192.168.1.10"],
                           "rdma": [null, "rdma_en1"]}, {"ssh": "mac1", "rdma": ["rdma_en6", null]}])"},
                        {"uname.txt", "Darwin\n"},
                        {"routes.txt", "default 192.168.1.1 UGS en0\n10.8/16 link#4 UCS utun0\n"},
                        {"ssh_connection.txt", "fe80::1%en1 50000 ::ffff:10.9.0.1 22\n"}});

  test::Lab restarted = test::Lab::mesh(3, 2);
  restarted.restart();

  test::Lab ailing(2, 2);
  ailing.join(0, 1, 1, 1);
  ailing.join(0, 2, 1, 2);
  ailing.macs[0].ports[1].accessory = "Dock";
  ailing.macs[0].ports[2].gbps = 40;
  ailing.macs[1].ports[2].anonymous = true;
  ailing.macs[1].rdma = false;

  const doctor::Capture strangers = {
      {"", {{"uname.txt", "Linux\n"}, {"ip_address.txt", "2: eth0 inet 10.0.0.1/24 scope\n"}}},
      {"", {{"failures.txt", "host: no route\n"}}},
      {"", {{"failures.txt", "ibv_devinfo.txt: did not finish in time\n"}}}};
  return {as_input(pair), as_input(restarted.capture()), as_input(ailing.capture()),
          as_input(strangers)};
}

std::string results_with(std::string_view number) {
  return fmt::format(R"({{"format": "boltccl bench", "format_version": 1, "operation": "all_reduce",
    "ranks": {0}, "simulated": false, "links": [{{"transport": "tcp"}}], "results": [
    {{"bytes": 8, "type": "float32", "op": "sum", "root": null, "in_place": null,
      "out_of_place": {{"steady_us": 1.5, "fresh_us": 2e1}}}},
    {{"bytes": {0}, "type": null, "op": null, "root": {0}, "out_of_place": null,
      "in_place": {{"steady_us": 0, "fresh_us": 3}}}}]}})",
                     number);
}

}  // namespace

std::vector<Bytes> seeds() {
  doctor::Words texts = capture_seeds();
  texts.insert(texts.end(),
               {"one slots=2 max_slots=4 # first\nme@two:3\r\n\nfe80::1%en0 max-slots = 1\n",
                "\xEF\xBB\xBFlocalhost\rtwo\r",
                R"({"backend": "jaccl", "envs": ["A=b"], "hosts": [
                    {"ssh": "one", "ips": ["127.0.0.1"], "rdma": [null, "rdma_en2"]},
                    {"ssh": "two", "ips": [], "rdma": ["rdma_en2", null]}]})",
                results_with("2"), results_with("1e300")});
  std::vector<Bytes> all;
  for (const std::string& text : texts) {
    const auto bytes = std::as_bytes(std::span(text));
    all.emplace_back(bytes.begin(), bytes.end());
  }
  return all;
}

}  // namespace boltccl::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace boltccl::fuzz;
  const PrivateFolder folder;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (text.find('\f') == std::string_view::npos) {
    read_as_each_file(folder, text);
  } else {
    read_as_capture(folder, text);
  }
  return 0;
}
