// boltccl's C++20 API: a thin, header-only layer on the C ABI. Failures throw boltccl::Error.
//
//   auto world = boltccl::Communicator::from_environment();
//   world.all_reduce(values);                            // blocks
//   auto request = world.async().all_reduce(values);     // runs until request.wait()
#pragma once

#include <boltccl/boltccl.h>
#include <boltccl/buffer.hpp>
#include <boltccl/error.hpp>
#include <boltccl/request.hpp>

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace boltccl {

using Gate = boltccl_gate_t;
using LinkCounters = boltccl_link_counters_t;
using UniqueId = boltccl_unique_id_t;
inline constexpr int any_source = BOLTCCL_ANY_SOURCE;
inline constexpr int any_tag = BOLTCCL_ANY_TAG;

// One of these, or the value of a UserOp.
enum class Op : boltccl_op_t {  // NOLINT(performance-enum-size): also holds user handles
  sum = BOLTCCL_SUM,
  product = BOLTCCL_PRODUCT,
  min = BOLTCCL_MIN,
  max = BOLTCCL_MAX,
  average = BOLTCCL_AVERAGE,
};

enum class Compression : std::uint8_t {
  none = BOLTCCL_COMPRESS_NONE,
  bf16 = BOLTCCL_COMPRESS_BF16,
  int8 = BOLTCCL_COMPRESS_INT8,
};

// An empty or zero field takes its BOLTCCL_ variable, or else its default.
struct Config {
  std::string transport = {};
  std::string algorithm = {};
  std::string hostfile = {};
  double timeout = 0;
  double startup_timeout = 0;
};

// Where each rank's block lies in a buffer, in elements. Without offsets the blocks are packed.
struct Blocks {
  std::span<const std::size_t> counts = {};
  std::span<const std::size_t> offsets = {};
};

namespace detail {

inline void require(bool holds, const char* message) {
  if (!holds) throw Error(BOLTCCL_INVALID_ARGUMENT, message);
}

inline boltccl_config_t to_c(const Config& config) {
  return {sizeof(boltccl_config_t), config.transport.c_str(), config.algorithm.c_str(),
          config.hostfile.c_str(),  config.timeout,           config.startup_timeout};
}

}  // namespace detail

// The calls that move data. Blocking ones return nothing, or a receive's Status; the others return
// a Request. A call with one buffer works in place.
template <bool blocking>
class Calls {
 public:
  explicit Calls(boltccl_comm_t handle) : handle_(handle) {}

  [[nodiscard]] boltccl_comm_t handle() const { return handle_; }
  [[nodiscard]] int rank() const { return ask(boltccl_comm_rank); }
  [[nodiscard]] int size() const { return ask(boltccl_comm_size); }

  auto barrier() const { return run(boltccl_barrier); }

  auto all_reduce(Output data, Op op = Op::sum) const { return all_reduce(data, data, op); }
  auto all_reduce(Input in, Output out, Op op = Op::sum) const {
    match(in, out, 1);
    return run(boltccl_all_reduce, in.data, out.data, in.count, in.type, to_c(op));
  }

  auto all_reduce(Input in, Output out, Compression compression, Op op = Op::sum) const {
    match(in, out, 1);
    return run(boltccl_all_reduce_compressed, in.data, out.data, in.count, in.type, to_c(op),
               static_cast<boltccl_compression_t>(compression));
  }

  // Only the root needs an output.
  auto reduce(Input in, Output out, int root, Op op = Op::sum) const {
    if (root == rank()) match(in, out, 1);
    return run(boltccl_reduce, in.data, out.data, in.count, in.type, to_c(op), root);
  }

  auto broadcast(Output data, int root) const { return broadcast(data, data, root); }
  auto broadcast(Input in, Output out, int root) const {
    if (root == rank()) match(in, out, 1);
    return run(boltccl_broadcast, in.data, out.data, out.count, out.type, root);
  }

  auto all_gather(Input in, Output out) const {
    match(in, out, size());
    return run(boltccl_all_gather, in.data, out.data, in.count, in.type);
  }
  auto all_gather(Input in, Output out, Blocks blocks) const {
    match(in, out, blocks);
    return run(boltccl_all_gather_v, in.data, out.data, blocks.counts.data(), offsets(blocks),
               in.type);
  }

  auto reduce_scatter(Input in, Output out, Op op = Op::sum) const {
    match(out, in, size());
    return run(boltccl_reduce_scatter, in.data, out.data, out.count, in.type, to_c(op));
  }
  auto reduce_scatter(Input in, Blocks blocks, Output out, Op op = Op::sum) const {
    match(out, in, blocks);
    return run(boltccl_reduce_scatter_v, in.data, out.data, blocks.counts.data(), offsets(blocks),
               in.type, to_c(op));
  }

  auto all_to_all(Input in, Output out) const {
    match(in, out, 1);
    const auto ranks = static_cast<std::size_t>(size());
    detail::require(in.count % ranks == 0, "the buffers do not divide into a block for each rank");
    return run(boltccl_all_to_all, in.data, out.data, in.count / ranks, in.type);
  }
  auto all_to_all(Input in, Blocks in_blocks, Output out, Blocks out_blocks) const {
    match_types(in, out);
    hold(in, in_blocks);
    hold(out, out_blocks);
    return run(boltccl_all_to_all_v, in.data, in_blocks.counts.data(), offsets(in_blocks), out.data,
               out_blocks.counts.data(), offsets(out_blocks), in.type);
  }

  // Only the root needs the larger buffer and its blocks.
  auto gather(Input in, Output out, int root) const {
    if (root == rank()) match(in, out, size());
    return run(boltccl_gather, in.data, out.data, in.count, in.type, root);
  }
  auto gather(Input in, Output out, Blocks blocks, int root) const {
    if (root == rank()) match(in, out, blocks);
    return run(boltccl_gather_v, in.data, in.count, out.data, blocks.counts.data(), offsets(blocks),
               in.type, root);
  }
  auto scatter(Input in, Output out, int root) const {
    if (root == rank()) match(out, in, size());
    return run(boltccl_scatter, in.data, out.data, out.count, out.type, root);
  }
  auto scatter(Input in, Blocks blocks, Output out, int root) const {
    if (root == rank()) match(out, in, blocks);
    return run(boltccl_scatter_v, in.data, blocks.counts.data(), offsets(blocks), out.data,
               out.count, out.type, root);
  }

  auto send(Input in, int peer, int tag = 0) const {
    return run(boltccl_send, in.data, in.count, in.type, peer, tag);
  }
  auto receive(Output out, int source, int tag = 0) const {
    return run_with_status(boltccl_receive, out.data, out.count, out.type, source, tag);
  }
  auto send_receive(Input in, int peer, Output out, int source, int send_tag = 0,
                    int receive_tag = 0) const {
    match_types(in, out);
    return run_with_status(boltccl_send_receive, in.data, in.count, peer, send_tag, out.data,
                           out.count, source, receive_tag, in.type);
  }

 protected:
  boltccl_comm_t handle_;
  bool* called_ = nullptr;  // is set when a call reaches the library

 private:
  static boltccl_op_t to_c(Op op) { return static_cast<boltccl_op_t>(op); }
  static const std::size_t* offsets(Blocks blocks) {
    return blocks.offsets.empty() ? nullptr : blocks.offsets.data();
  }

  static void match_types(Input a, Input b) {
    detail::require(a.type == b.type, "the input and the output differ in element type");
  }
  static void match(Input part, Input whole, int parts) {
    match_types(part, whole);
    const std::size_t needed = part.count * static_cast<std::size_t>(parts);
    if (whole.count == needed) return;
    throw Error(BOLTCCL_INVALID_ARGUMENT, "a buffer holds " + std::to_string(whole.count) +
                                              " elements where the call needs " +
                                              std::to_string(needed));
  }
  void match(Input part, Input whole, Blocks blocks) const {
    match_types(part, whole);
    hold(whole, blocks);
    detail::require(part.count == blocks.counts[static_cast<std::size_t>(rank())],
                    "this rank's buffer differs in length from its entry in the counts");
  }
  void hold(Input whole, Blocks blocks) const {
    const auto ranks = static_cast<std::size_t>(size());
    detail::require(
        blocks.counts.size() == ranks && (blocks.offsets.empty() || blocks.offsets.size() == ranks),
        "counts and offsets need one entry for each rank");
    std::size_t end = 0;
    for (std::size_t i = 0; i < ranks; ++i) {
      const std::size_t start = blocks.offsets.empty() ? end : blocks.offsets[i];
      detail::require(start <= whole.count && blocks.counts[i] <= whole.count - start,
                      "a block reaches past the end of its buffer");
      end = start + blocks.counts[i];
    }
  }

  int ask(boltccl_result_t (*query)(boltccl_comm_t, int*)) const {
    int answer = 0;
    detail::check(query(handle_, &answer));
    return answer;
  }

  auto run(auto function, auto... arguments) const {
    if constexpr (blocking) {
      detail::check(function(arguments..., handle_, nullptr));
    } else {
      boltccl_request_t request = nullptr;
      if (called_ != nullptr) *called_ = true;
      detail::check(function(arguments..., handle_, &request));
      return Request(request, handle_);
    }
  }

  auto run_with_status(auto function, auto... arguments) const {
    if constexpr (blocking) {
      Status status{};
      run(function, arguments..., &status);
      return status;
    } else {
      return run(function, arguments..., nullptr);
    }
  }
};

// One collective behind a gate. If none is made, the communicator fails, which releases the GPU.
class GatedCall : Calls<false> {
 public:
  GatedCall(boltccl_comm_t handle, const Gate& gate) : Calls(handle) {
    detail::check(boltccl_gate_next(handle, &gate));
    called_ = &made_;
  }
  GatedCall(const GatedCall&) = delete;
  GatedCall& operator=(const GatedCall&) = delete;
  ~GatedCall() {
    if (made_) return;
    boltccl_comm_abort(handle_);
    boltccl_barrier(handle_, nullptr);
  }

  using Calls::all_gather, Calls::all_reduce, Calls::all_to_all, Calls::barrier, Calls::broadcast,
      Calls::gather, Calls::reduce, Calls::reduce_scatter, Calls::scatter;

 private:
  bool made_ = false;
};

enum class Reach : std::uint8_t { this_host = BOLTCCL_THIS_HOST, any_host = BOLTCCL_ANY_HOST };

inline UniqueId make_unique_id(Reach reach = Reach::this_host) {
  UniqueId id{};
  detail::check(boltccl_get_unique_id(&id, static_cast<boltccl_reach_t>(reach)));
  return id;
}

class Communicator : public Calls<true> {
 public:
  // Stores every rank's `mine` in `all`, in rank order.
  using AllGather = std::function<void(std::span<const std::byte> mine, std::span<std::byte> all)>;

  // Takes ownership of a handle from the C ABI.
  explicit Communicator(boltccl_comm_t handle) : Calls(handle) {}

  Communicator(const UniqueId& id, int rank, int size, const Config& config = {}) : Calls(nullptr) {
    const boltccl_config_t plain = detail::to_c(config);
    detail::check(boltccl_comm_init_rank(&handle_, size, &id, rank, &plain));
  }

  Communicator(const AllGather& all_gather, int rank, int size, const Config& config = {})
      : Calls(nullptr) {
    struct Context {
      const AllGather& all_gather;
      std::size_t ranks;
      std::exception_ptr thrown;
    } context{all_gather, static_cast<std::size_t>(size), nullptr};
    const auto call = [](const void* mine, void* all, std::size_t bytes, void* opaque) {
      auto& self = *static_cast<Context*>(opaque);
      try {
        self.all_gather({static_cast<const std::byte*>(mine), bytes},
                        {static_cast<std::byte*>(all), bytes * self.ranks});
        return 0;
      } catch (...) {
        self.thrown = std::current_exception();
        return 1;
      }
    };
    const boltccl_config_t plain = detail::to_c(config);
    const auto result = boltccl_comm_init_callback(&handle_, size, rank, call, &context, &plain);
    if (context.thrown) std::rethrow_exception(context.thrown);
    detail::check(result);
  }

  static Communicator from_environment(const Config& config = {}) {
    const boltccl_config_t plain = detail::to_c(config);
    boltccl_comm_t handle = nullptr;
    detail::check(boltccl_comm_init_env(&handle, &plain));
    return Communicator(handle);
  }

  Communicator(Communicator&& other) noexcept : Calls(std::exchange(other.handle_, nullptr)) {}
  Communicator& operator=(Communicator&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Communicator() { boltccl_comm_destroy(handle_); }

  [[nodiscard]] Calls<false> async() const { return Calls<false>(handle_); }

  // For one collective, as in world.gated(gate).all_reduce(values).
  [[nodiscard]] GatedCall gated(const Gate& gate) const { return {handle_, gate}; }

  // Empty for a rank that passes BOLTCCL_NO_COLOR.
  [[nodiscard]] std::optional<Communicator> split(int color, int key = 0) const {
    boltccl_comm_t group = nullptr;
    detail::check(boltccl_comm_split(handle_, color, key, &group));
    if (group == nullptr) return std::nullopt;
    return Communicator(group);
  }

  [[nodiscard]] Communicator duplicate() const {
    boltccl_comm_t copy = nullptr;
    detail::check(boltccl_comm_duplicate(handle_, &copy));
    return Communicator(copy);
  }

  // `old_ranks`, if given, gets the rank here of each survivor.
  [[nodiscard]] Communicator shrink(std::vector<int>* old_ranks = nullptr) const {
    if (old_ranks != nullptr) old_ranks->resize(static_cast<std::size_t>(size()));
    boltccl_comm_t handle = nullptr;
    detail::check(boltccl_comm_shrink(handle_, &handle, old_ranks ? old_ranks->data() : nullptr));
    Communicator survivors(handle);
    if (old_ranks != nullptr) old_ranks->resize(static_cast<std::size_t>(survivors.size()));
    return survivors;
  }

  void set_deadline(std::chrono::duration<double> limit) const {
    detail::check(boltccl_comm_set_deadline(handle_, limit.count()));
  }

  // As the destructor, but it reports a disagreement between the ranks that only shows now.
  void close() { detail::check(boltccl_comm_destroy(std::exchange(handle_, nullptr))); }

  [[nodiscard]] LinkCounters counters(int peer) const {
    LinkCounters counted{};
    detail::check(boltccl_comm_counters(handle_, peer, &counted));
    return counted;
  }

  [[nodiscard]] std::string report() const {
    const char* text = nullptr;
    detail::check(boltccl_comm_report(handle_, &text));
    return text;
  }

  void abort() const { detail::check(boltccl_comm_abort(handle_)); }

  [[nodiscard]] std::string_view transport(int peer) const {
    const char* name = nullptr;
    detail::check(boltccl_comm_transport(handle_, peer, &name));
    return name;
  }

  [[nodiscard]] std::string_view describe() const {
    const char* text = nullptr;
    detail::check(boltccl_comm_describe(handle_, &text));
    return text;
  }
};

// A user reduction on one communicator, which must outlive it. `combine(a, b)` gets its operands in
// rank order. If it throws, the communicator fails.
template <Element T, class Combine>
class UserOp {
 public:
  UserOp(const Communicator& comm, std::type_identity<T> /*element*/, Combine combine)
      : comm_(comm.handle()), combine_(std::move(combine)) {
    detail::check(boltccl_op_create(comm_, fold, this, 1, &op_));
  }
  UserOp(const UserOp&) = delete;
  UserOp& operator=(const UserOp&) = delete;
  ~UserOp() { boltccl_op_destroy(comm_, op_); }

  operator Op() const { return static_cast<Op>(op_); }

 private:
  static void fold(void* accumulated, const void* next, std::size_t count, boltccl_type_t /*type*/,
                   void* context) {
    auto* left = static_cast<T*>(accumulated);
    const auto* right = static_cast<const T*>(next);
    auto& combine = static_cast<UserOp*>(context)->combine_;
    for (std::size_t i = 0; i < count; ++i) left[i] = combine(left[i], right[i]);
  }

  boltccl_comm_t comm_;
  Combine combine_;
  boltccl_op_t op_ = 0;
};

template <Element T, class Combine>
UserOp<T, Combine> make_op(const Communicator& comm, Combine combine) {
  return {comm, std::type_identity<T>{}, std::move(combine)};
}

}  // namespace boltccl
