// Times boltccl through its C or its C++ API. Start it with `boltccl run`.
//
//   bench_api_peer c|cpp ARGUMENTS...
#include "command/timing/cpp_call.hpp"
#include "peer.hpp"

namespace {

using boltccl::timing::Call;
using boltccl::timing::Kind;

boltccl_result_t start_in_c(const Call& c, boltccl_comm_t comm, boltccl_request_t* request) {
  const void* in = c.input.data;
  void* out = c.output.data;
  const boltccl_type_t type = c.input.type;
  const int root = c.seat.root;
  switch (c.kind) {
    case Kind::all_reduce: return boltccl_all_reduce(in, out, c.count, type, c.op, comm, request);
    case Kind::all_gather: return boltccl_all_gather(in, out, c.count, type, comm, request);
    case Kind::broadcast: return boltccl_broadcast(in, out, c.count, type, root, comm, request);
    case Kind::reduce: return boltccl_reduce(in, out, c.count, type, c.op, root, comm, request);
    case Kind::reduce_scatter:
      return boltccl_reduce_scatter(in, out, c.count, type, c.op, comm, request);
    case Kind::all_to_all: return boltccl_all_to_all(in, out, c.count, type, comm, request);
    case Kind::gather: return boltccl_gather(in, out, c.count, type, root, comm, request);
    case Kind::scatter: return boltccl_scatter(in, out, c.count, type, root, comm, request);
    case Kind::barrier: return boltccl_barrier(comm, request);
    case Kind::send_receive: break;
  }
  return boltccl_send_receive(in, c.count, c.seat.next(), 0, out, c.count, c.seat.previous(), 0,
                              type, nullptr, comm, request);
}

class Boltccl final : public boltccl::bench::Peer {
 public:
  explicit Boltccl(bool in_c) : in_c_(in_c) {}

  [[nodiscard]] int rank() const override { return comm_->rank(); }
  [[nodiscard]] int size() const override { return comm_->size(); }
  void barrier() override { world_.barrier(); }
  void agree(std::span<double> times) override { world_.all_reduce(times, boltccl::Op::max); }

  void arrange(boltccl::bench::Arrangement arrangement) override {
    if (arrangement.split && !group_) {
      const boltccl::bench::Split split(world_.rank(), world_.size());
      group_ = world_.split(split.color, split.key);
    }
    comm_ = arrangement.split ? &*group_ : &world_;
    blocking_ = arrangement.blocking;
  }

  void call(const Call& call) override {
    if (in_c_) return call_in_c(call);
    if (blocking_) return make_call(*comm_, call);
    make_call(comm_->async(), call);
  }

 private:
  void call_in_c(const Call& call) const {
    boltccl_request_t request = nullptr;
    boltccl_result_t result = start_in_c(call, comm_->handle(), blocking_ ? nullptr : &request);
    if (result == BOLTCCL_SUCCESS && !blocking_) result = boltccl_wait(&request, nullptr);
    if (result != BOLTCCL_SUCCESS) throw boltccl::Error(result, boltccl_last_error());
  }

  bool in_c_;
  bool blocking_ = true;
  boltccl::Communicator world_ = boltccl::Communicator::from_environment();
  std::optional<boltccl::Communicator> group_;
  const boltccl::Communicator* comm_ = &world_;
};

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  const std::string language = argc > 1 ? words[1] : "";
  if (argc > 1) words.erase(words.begin() + 1);
  return boltccl::bench::time_peer(words, [&] {
    if (language != "c" && language != "cpp") throw std::invalid_argument("give c or cpp first");
    return std::make_unique<Boltccl>(language == "c");
  });
}
