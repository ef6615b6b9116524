#include "api/arguments.hpp"

namespace {

using boltccl::api::Arguments;
using boltccl::collectives::Collective;
namespace api = boltccl::api;

std::size_t traffic_of(const boltccl::collectives::Call& call) {
  std::size_t bytes = call.bytes;
  for (const auto& block : call.input_blocks) bytes += block.bytes;
  for (const auto& block : call.output_blocks) bytes += block.bytes;
  return bytes;
}

// A GPU and the peers may be waiting for a gated call already, and earlier calls may share its
// word. So if it is refused, those fail first.
[[noreturn]] void abandon(boltccl_comm& comm, const boltccl_gate_t& gate, const char* refusal) {
  const boltccl::Error error = boltccl::make_error(
      BOLTCCL_ABORTED, "a gated call was refused on rank {}: {}", comm.rank, refusal);
  comm.node().abort(comm.engine(), error);
  boltccl::engine::release(gate, error.code());
  throw boltccl::Error(error);
}

std::unique_ptr<boltccl_request> prepare_request(boltccl_comm& comm, const Arguments& arguments) {
  const std::optional<boltccl_gate_t> gate = std::exchange(comm.next_gate, std::nullopt);
  try {
    auto request = comm.requests->take(comm);
    request->collective = {};
    if (arguments.uneven) {
      api::prepare_uneven(comm, arguments, *request);
    } else {
      api::prepare_even(comm, arguments, request->collective);
    }
    if (gate) request->state.gate = &(request->gate = *gate);
    return request;
  } catch (const std::exception& error) {
    if (gate) abandon(comm, *gate, error.what());
    throw;
  }
}

[[gnu::noinline]] void run_with_request(boltccl_comm& comm, const Arguments& arguments,
                                        boltccl_request_t* handle) {
  if (handle != nullptr) *handle = nullptr;
  auto request = prepare_request(comm, arguments);
  boltccl::engine::CollectivePart& part = request->collective;
  if (handle != nullptr) {
    *handle = api::run_in_background(std::move(request), traffic_of(part.call), part);
  } else {
    api::run_as(request->state, comm, nullptr, part);
    api::RequestPool::give_back(std::move(request));
  }
}

boltccl_result_t run(const char* function, boltccl_comm_t comm, boltccl_request_t* request,
                     const Arguments& arguments) {
  return api::guard(function, [&] {
    api::given(comm, "comm");
    if (request != nullptr || arguments.uneven || comm->next_gate) {
      return run_with_request(*comm, arguments, request);
    }
    boltccl::engine::CollectivePart part;
    api::prepare_even(*comm, arguments, part);
    api::run_blocking(*comm, nullptr, part);
  });
}

}  // namespace

boltccl_result_t boltccl_gate_next(boltccl_comm_t comm, const boltccl_gate_t* gate) {
  return api::guard(__func__, [&] {
    if (api::given(comm, "comm").next_gate) {
      boltccl::fail(BOLTCCL_INVALID_ARGUMENT, "the next collective has a gate already");
    }
    const std::uint64_t* const end = api::given(gate, "gate").end;
    for (const std::uint64_t* word : {gate->start, end}) {
      if (reinterpret_cast<std::uintptr_t>(word) % sizeof *word == 0) continue;
      boltccl::fail(BOLTCCL_INVALID_ARGUMENT, "the words of a gate must be aligned to 8 bytes");
    }
    comm->next_gate = *gate;
  });
}

// Flattening gives the calls that a model makes most their own copy of the checks, specialised.

[[gnu::flatten]] boltccl_result_t boltccl_all_reduce(const void* input, void* output, size_t count,
                                                     boltccl_type_t type, boltccl_op_t op,
                                                     boltccl_comm_t comm,
                                                     boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_reduce, input, output, count, type, op});
}

boltccl_result_t boltccl_all_reduce_compressed(const void* input, void* output, size_t count,
                                               boltccl_type_t type, boltccl_op_t op,
                                               boltccl_compression_t compression,
                                               boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::all_reduce,
              .input = input,
              .output = output,
              .count = count,
              .type = type,
              .op = op,
              .compression = compression});
}

boltccl_result_t boltccl_reduce(const void* input, void* output, size_t count, boltccl_type_t type,
                                boltccl_op_t op, int root, boltccl_comm_t comm,
                                boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::reduce, input, output, count, type, op, root});
}

[[gnu::flatten]] boltccl_result_t boltccl_broadcast(const void* input, void* output, size_t count,
                                                    boltccl_type_t type, int root,
                                                    boltccl_comm_t comm,
                                                    boltccl_request_t* request) {
  return run(__func__, comm, request,
             {Collective::broadcast, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_barrier(boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {.collective = Collective::barrier, .count = 0});
}

[[gnu::flatten]] boltccl_result_t boltccl_all_gather(const void* input, void* output, size_t count,
                                                     boltccl_type_t type, boltccl_comm_t comm,
                                                     boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_gather, input, output, count, type});
}

[[gnu::flatten]] boltccl_result_t boltccl_reduce_scatter(const void* input, void* output,
                                                         size_t count, boltccl_type_t type,
                                                         boltccl_op_t op, boltccl_comm_t comm,
                                                         boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::reduce_scatter, input, output, count, type, op});
}

boltccl_result_t boltccl_all_to_all(const void* input, void* output, size_t count,
                                    boltccl_type_t type, boltccl_comm_t comm,
                                    boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_to_all, input, output, count, type});
}

boltccl_result_t boltccl_gather(const void* input, void* output, size_t count, boltccl_type_t type,
                                int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::gather, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_scatter(const void* input, void* output, size_t count, boltccl_type_t type,
                                 int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::scatter, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_all_gather_v(const void* input, void* output, const size_t* counts,
                                      const size_t* offsets, boltccl_type_t type,
                                      boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::all_gather,
              .input = input,
              .output = output,
              .type = type,
              .uneven = true,
              .output_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_reduce_scatter_v(const void* input, void* output, const size_t* counts,
                                          const size_t* offsets, boltccl_type_t type,
                                          boltccl_op_t op, boltccl_comm_t comm,
                                          boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::reduce_scatter,
              .input = input,
              .output = output,
              .type = type,
              .op = op,
              .uneven = true,
              .input_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_all_to_all_v(const void* input, const size_t* input_counts,
                                      const size_t* input_offsets, void* output,
                                      const size_t* output_counts, const size_t* output_offsets,
                                      boltccl_type_t type, boltccl_comm_t comm,
                                      boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::all_to_all,
              .input = input,
              .output = output,
              .type = type,
              .uneven = true,
              .input_blocks = {input_counts, input_offsets},
              .output_blocks = {output_counts, output_offsets}});
}

boltccl_result_t boltccl_gather_v(const void* input, size_t count, void* output,
                                  const size_t* counts, const size_t* offsets, boltccl_type_t type,
                                  int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::gather,
              .input = input,
              .output = output,
              .count = count,
              .type = type,
              .root = root,
              .uneven = true,
              .output_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_scatter_v(const void* input, const size_t* counts, const size_t* offsets,
                                   void* output, size_t count, boltccl_type_t type, int root,
                                   boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::scatter,
              .input = input,
              .output = output,
              .count = count,
              .type = type,
              .root = root,
              .uneven = true,
              .input_blocks = {counts, offsets}});
}
