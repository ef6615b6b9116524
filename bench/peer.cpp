#include "peer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace boltccl::bench {
namespace {

constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();

struct Request {
  std::string operation;
  std::size_t bytes = 0;
  std::string type = "float32";
  bool in_place = false;
  Arrangement arrangement = {};
  double idle_us = 0;  // before each call, on every rank
  double late_us = 0;  // and then on the last rank alone
};

Request parse_request(const std::string& line) {
  Request request;
  std::string placement;
  std::string mode;
  std::string group;
  std::istringstream words(line);
  words >> request.operation >> request.bytes >> request.type >> placement >> mode >> group >>
      request.idle_us >> request.late_us;
  if (!words) throw std::invalid_argument("'" + line + "' is not a request");
  request.in_place = placement == "in";
  request.arrangement = {mode == "blocking", group == "split"};
  return request;
}

const timing::Operation& find_operation(const std::string& name) {
  const auto found = std::ranges::find(timing::operations(), name, &timing::Operation::name);
  if (found != timing::operations().end()) return *found;
  throw std::invalid_argument("there is no operation '" + name + "'");
}

timing::Case find_case(const timing::Operation& operation, const Request& request, int ranks) {
  static const std::map<std::string, timing::Case> types = {{"float32", {BOLTCCL_FLOAT32, 4}},
                                                            {"bfloat16", {BOLTCCL_BFLOAT16, 2}},
                                                            {"float16", {BOLTCCL_FLOAT16, 2}},
                                                            {"int32", {BOLTCCL_INT32, 4}}};
  const auto found = types.find(request.type);
  if (found == types.end()) throw std::invalid_argument("there is no type '" + request.type + "'");
  timing::Case blank = found->second;
  if (operation.reduces()) blank.op = BOLTCCL_SUM;
  return blank.sized(operation.moves_data() ? request.bytes : 0, operation.blocks(ranks));
}

// Aligned as in `boltccl bench`. The platform layer would bring its hwloc into the peer's process.
std::shared_ptr<std::byte> map_pages(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(pages), [bytes](std::byte* start) { ::munmap(start, bytes); }};
}

// A request with its buffers, for a peer that has been arranged for it.
class Trial {
 public:
  Trial(Peer& peer, const Request& request)
      : request_(request),
        operation_(find_operation(request.operation)),
        case_(find_case(operation_, request, peer.size())),
        output_(map_pages(case_.bytes)),
        input_(request.in_place ? output_ : map_pages(case_.bytes)),
        workload_(peer, operation_, case_, {input_.get(), output_.get()}),
        is_last_(peer.rank() + 1 == peer.size()) {
    check();
  }

  void check() {
    if (const std::uint64_t wrong = workload_.check()) {
      throw std::runtime_error(request_.operation + " of " + std::to_string(case_.bytes) +
                               " bytes gave " + std::to_string(wrong) + " wrong elements");
    }
  }

  std::array<double, 2> time_fully() {
    timing::Timer timer(workload_, clock_);
    return {timer.fresh(), timer.steady()};
  }

  std::array<double, 3> take_turn() {
    auto timer = timing::Timer<timing::Workload>::brief(workload_, clock_);
    if (request_.idle_us + request_.late_us > 0) {
      const double delay_us = request_.idle_us + (is_last_ ? request_.late_us : 0);
      return {timer.after_delay(delay_us), no_figure, no_figure};
    }
    const std::size_t samples = std::min(12 * timer.calls_per_batch(), 2000);
    return {timer.fresh(), timer.steady(),
            samples < 100 ? no_figure : timer.percentiles(samples).p99};
  }

 private:
  Request request_;
  const timing::Operation& operation_;
  timing::Case case_;
  std::shared_ptr<std::byte> output_;
  std::shared_ptr<std::byte> input_;
  timing::Workload workload_;
  timing::Clock clock_;
  bool is_last_;
};

void sweep(Peer& peer, const std::string& operation, std::span<const std::string> sizes) {
  for (const std::string& size : sizes) {
    const std::size_t bytes = std::stoull(size);
    Trial trial(peer,
                {.operation = operation, .bytes = bytes, .in_place = operation == "broadcast"});
    const auto [fresh, steady] = trial.time_fully();
    trial.check();
    if (peer.rank() == 0) std::printf("%zu %.4f %.4f\n", bytes, fresh, steady);
  }
}

void serve(Peer& peer, const std::string& folder) {
  std::ifstream requests(folder + "/" + std::to_string(peer.rank()));
  std::ofstream answers(folder + "/answers");
  if (!requests || !answers) throw std::runtime_error("cannot open the pipes in " + folder);
  std::optional<Trial> trial;
  for (std::string line, last; std::getline(requests, line); last = line) {
    if (line != last) {
      if (trial) trial->check();
      trial.reset();
      if (line != "rest") {
        const Request request = parse_request(line);
        peer.arrange(request.arrangement);
        trial.emplace(peer, request);
      }
    }
    if (trial) {
      for (const double figure : trial->take_turn()) answers << figure << ' ';
    }
    answers << '\n' << std::flush;
  }
}

}  // namespace

int time_peer(const std::vector<std::string>& words,
              const std::function<std::unique_ptr<Peer>()>& join) try {
  if (words.size() < 3) throw std::invalid_argument("give an operation, and then sizes in bytes");
  const std::unique_ptr<Peer> peer = join();
  if (words[1] == "--serve") {
    serve(*peer, words[2]);
  } else {
    sweep(*peer, words[1], std::span(words).subspan(2));
  }
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s: %s\n", words[0].c_str(), error.what()));
  return 1;
}

}  // namespace boltccl::bench
