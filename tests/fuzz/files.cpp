// Each input goes to every file parser: cabling, the key file and the simulator's cluster file.
#include <unistd.h>

#include <filesystem>
#include <string>

#include "control/key.hpp"
#include "platform/descriptor.hpp"
#include "platform/fail.hpp"
#include "settings/cabling.hpp"
#include "sim/spec.hpp"
#include "target.hpp"

namespace boltccl::fuzz {
namespace {

class PrivateFile {
 public:
  PrivateFile() = default;
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile() { ::unlink(path_.c_str()); }

  const std::string& holding(std::string_view text) {
    require(::pwrite(file_.get(), text.data(), text.size(), 0) == std::ssize(text) &&
                ::ftruncate(file_.get(), std::ssize(text)) == 0,
            "a temporary file can be written");
    return path_;
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "boltccl-fuzz-XXXXXX";
  platform::Descriptor file_{::mkstemp(path_.data())};
};

void check_cabling(const settings::Cabling& cabling) {
  require(cabling.size() > 0, "a cabling has a host");
  for (int a = 0; a < cabling.size(); ++a) {
    for (int b = 0; b < cabling.size(); ++b) {
      const std::size_t cables = cabling.devices(a, b).size();
      require(cables == cabling.devices(b, a).size(), "a cable has two ends");
      require(cables <= (a == b ? 0 : settings::Cabling::max_cables), "cables are within limits");
    }
  }
}

void check_cluster(const sim::Spec& spec) {
  require(spec.hosts >= 1 && spec.hosts <= sim::max_hosts, "hosts are within limits");
  for (const sim::Cable& cable : spec.cables) {
    for (const int host : cable.hosts) require(host >= 0 && host < spec.hosts, "a cable has hosts");
  }
}

void accept_or_refuse(const std::string& path, auto parse) {
  try {
    parse();
  } catch (const Error& error) {
    require(error.code() == BOLTCCL_INVALID_SETTING, "a bad file is a bad setting");
    require(std::string_view(error.what()).find(path) != std::string::npos, "the file is named");
  }
}

}  // namespace

std::vector<Bytes> seeds() {
  std::vector<Bytes> all;
  for (
      const std::string_view text : {
          R"([[null, "rdma_en2", ["a", "b"]], ["rdma_en3", null, null], [["c", "d"], null, null]])",
          R"([{"ssh": "one", "ips": ["127.0.0.1"], "rdma": [null, "rdma_en2"]},
               {"ssh": "two", "ips": [], "rdma": ["rdma_en2", null]}])",
          R"({"backend": "jaccl", "envs": ["A=b"], "hosts": [{"ssh": "one", "rdma": [null]}]})",
          R"({"hosts": 4, "cables": "ring", "cables_per_pair": 2, "crossed": [[0, 1]],
               "slow_down": 2.5, "post_cost_us": 0.4, "round_depths": true, "delay": true})",
          R"({"hosts": 3, "profile": "27-two", "check_buffers": false, "cables": [
               {"hosts": [0, 1], "gigabytes_per_second": 4.6, "devices": ["a", "b"]},
               {"hosts": [1, 2], "latency_us": [6, 20]}], "faults": [{"kind": "corrupt_frame",
               "cable": 1, "host": 1, "after": 5000, "times": 1, "value": 3}]})",
          " a key for tests\n",
      }) {
    const auto bytes = std::as_bytes(std::span(text));
    all.emplace_back(bytes.begin(), bytes.end());
  }
  return all;
}

}  // namespace boltccl::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace boltccl;
  using namespace boltccl::fuzz;
  static PrivateFile file;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::string& path = file.holding(text);
  accept_or_refuse(path, [&] { check_cabling(settings::Cabling::load(path)); });
  accept_or_refuse(path, [&] { check_cluster(sim::read_spec(path)); });
  accept_or_refuse(path, [&] {
    const control::Key key = control::key_from_file(path);
    require(key == control::key_from_text(text + "\n"), "a pasted copy gives the same key");
  });
  return 0;
}
